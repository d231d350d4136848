//! Which groups have which buffers on loan, for the errors of those who ask for one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use spu_sim::Permission;

use super::Plan;
use crate::stage::{Finder, Loans};

/// An error names no more groups or buffers than this.
const MOST_NAMED: usize = 4;

/// The loans of a graph or a stage in flight.
pub(crate) struct Borrowers {
    pub loans: Loans,
    /// As "graph `frame`".
    pub title: String,
    pub frame: u32,
    /// The name of a group or a task, and a buffer that it uses.
    users: Vec<(Arc<str>, u32)>,
}

impl Borrowers {
    pub fn new(name: &str, frame: u32, loans: Loans, plan: &Plan) -> Borrowers {
        let mut users = Vec::new();
        for step in &plan.steps {
            let node = &step.node;
            let own = step.uses().filter(|_| !plan.is_stage);
            users.extend(own.map(|(_, used)| (node.name.clone(), used.buffer)));
            for group in &node.groups {
                let name =
                    if plan.is_stage { &group.update_type.declaration().name } else { &node.name };
                let buffers = group.streams.iter().flat_map(|stream| &stream.buffers);
                users.extend(buffers.map(|&buffer| (name.clone(), buffer)));
            }
        }
        let title = format!("{} `{name}`", if plan.is_stage { "stage" } else { "graph" });
        Borrowers { loans, title, frame, users }
    }

    /// Names the users of some buffers, and the graph.
    pub fn users_of(&self, is_wanted: impl Fn(u32) -> bool) -> String {
        let users = self.users.iter().filter(|&&(_, buffer)| is_wanted(buffer));
        match some_of(users.map(|(name, _)| name)) {
            Some(users) => format!("{users} of {}", self.title),
            None => self.title.clone(),
        }
    }

    /// Says that some buffers are on loan, and to whom.
    fn describe(&self, is_wanted: impl Fn(u32) -> bool) -> String {
        let buffers = self.loans.iter().filter(|&(&buffer, _)| is_wanted(buffer));
        let verb = if buffers.clone().count() > 1 { "are" } else { "is" };
        let names = some_of(buffers.map(|(_, loan)| &loan.region().name));
        format!(
            "{} {verb} still on loan to {}, which was kicked in frame {}",
            names.as_deref().unwrap_or("the data"),
            self.users_of(&is_wanted),
            self.frame
        )
    }

    /// The same for all that may change, or else for all.
    pub fn describe_all(&self) -> String {
        let is_writable = |buffer: u32| self.loans[&buffer].region().permission > Permission::Read;
        let has_writable = self.loans.keys().copied().any(is_writable);
        self.describe(|buffer| is_writable(buffer) || !has_writable)
    }
}

/// Those of all a system's flights. Its update types share this, since a group is added without the system.
#[derive(Clone, Default)]
pub(crate) struct InFlight(Arc<Mutex<Vec<Weak<Borrowers>>>>);

impl InFlight {
    pub fn add(&self, borrowers: Borrowers) -> Arc<Borrowers> {
        let borrowers = Arc::new(borrowers);
        let mut all = self.all();
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(&borrowers));
        borrowers
    }

    /// If one of these addresses is not among the `own` loans and a flight may write it, says whose it is.
    pub fn borrower_of(
        &self,
        addresses: impl IntoIterator<Item = u32>,
        own: &Loans,
    ) -> Option<String> {
        let flights: Vec<Arc<Borrowers>> = self.all().iter().filter_map(Weak::upgrade).collect();
        if flights.is_empty() {
            return None;
        }
        let mut own = Finder::new(own);
        let address = addresses.into_iter().find(|&address| own.find(address).is_none())?;
        flights.iter().find_map(|flight| {
            let region = Finder::new(&flight.loans).find(address)?.region();
            (region.permission > Permission::Read)
                .then(|| flight.describe(|it| it == region.address))
        })
    }

    fn all(&self) -> MutexGuard<'_, Vec<Weak<Borrowers>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lists the first few different names, if there are any.
fn some_of<'a>(names: impl Iterator<Item = &'a Arc<str>>) -> Option<String> {
    let mut listed: Vec<String> = Vec::new();
    for name in names.map(|name| format!("`{name}`")) {
        if listed.contains(&name) {
            continue;
        } else if listed.len() == MOST_NAMED {
            listed.push("others".into());
            break;
        }
        listed.push(name);
    }
    let last = listed.pop()?;
    Some(if listed.is_empty() { last } else { format!("{} and {last}", listed.join(", ")) })
}
