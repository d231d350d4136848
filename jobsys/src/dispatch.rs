//! Which job goes next, of all the graphs and stages in flight.
//!
//! An SPU that starts a job also *claims* the one that it is likely to run next, and fetches that
//! meanwhile. Other SPUs leave a claimed job alone while its node has others, until it is overdue, and
//! then take it. So no SPU idles for a claim's sake, and jobs start nearly in order.
//!
//! A job may wait for an earlier one of its node, through an atomic. So an SPU claims no job of its
//! node that comes before the one that it runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use spu_isa::image::Image;
use spu_sim::{Event, GrantId, Simulator, Ticket, Until, nested};

use crate::graph::{Flight, InFlight, Lengths};
use crate::stage::BoundGroup;

/// An SPU stays with its fragment unless another job's path is longer by this and a cycle for each
/// [`BYTES_PER_CYCLE`] of the fragment. That is about what it costs to load it, and another in between.
const LEAST_RELOAD: u64 = 1000;
const BYTES_PER_CYCLE: u64 = 3;

/// How soon a node's jobs go. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    priority: Reverse<i32>,
    flight: GrantId,
    path: Reverse<u64>,
    node: usize,
}

impl Rank {
    pub fn new(priority: i32, flight: GrantId, path: u64, node: usize) -> Rank {
        Rank { priority: Reverse(priority), flight, path: Reverse(path), node }
    }
}

/// A node's rank, and a job's number there.
type Key = (Rank, usize);

struct Ready {
    ticket: Ticket,
    image: Arc<Image>,
    /// The bytes that an SPU which has just run a job of its group need not load.
    resident_bytes: u64,
    is_claimed: bool,
}

/// What an SPU has been given.
struct Held {
    image: Arc<Image>,
    claim: Option<Key>,
}

/// Tells images apart while they are kept.
fn identity(image: &Arc<Image>) -> usize {
    Arc::as_ptr(image).addr()
}

/// The jobs that are ready.
#[derive(Default)]
pub(crate) struct Queue {
    ready: BTreeMap<Key, Ready>,
    by_image: BTreeSet<(usize, Key)>,
    /// By SPU.
    held: Vec<Option<Held>>,
    /// By the grant of a node that has started, its flight and its place there.
    nodes: HashMap<GrantId, (GrantId, usize)>,
}

impl Queue {
    pub fn open(&mut self, grant: GrantId, flight: GrantId, node: usize) {
        self.nodes.insert(grant, (flight, node));
    }

    pub fn close(&mut self, grant: GrantId) {
        self.nodes.remove(&grant);
    }

    pub fn add(&mut self, rank: Rank, job: usize, ticket: Ticket, group: &BoundGroup) {
        let image = group.linked.image.clone();
        let code = image.segments.iter().filter(|it| !it.writable).map(|it| it.range().len());
        let tables = group.extras.tables.iter().map(|table| table.bytes.len());
        let resident_bytes = code.chain(tables).sum::<usize>() as u64;
        self.by_image.insert((identity(&image), (rank, job)));
        self.ready.insert((rank, job), Ready { ticket, image, resident_bytes, is_claimed: false });
    }

    /// Drops the jobs of one node.
    pub fn remove(&mut self, rank: Rank) {
        while let Some(key) = self.first_of(rank) {
            self.take(key);
        }
    }

    fn first_of(&self, rank: Rank) -> Option<Key> {
        self.ready.range((rank, 0)..=(rank, usize::MAX)).next().map(|(&key, _)| key)
    }

    fn take(&mut self, key: Key) -> Ready {
        let ready = self.ready.remove(&key).expect("the job is queued");
        self.by_image.remove(&(identity(&ready.image), key));
        ready
    }

    /// Gives a job to each free SPU, while there are any.
    fn fill(&mut self, simulator: &Simulator) {
        self.held.resize_with(simulator.config().spus, || None);
        while !self.ready.is_empty() {
            let chosen = self.choose(nested::free_spus(simulator));
            let mut has_started_all = true;
            for (spu, key, Ready { ticket, image, .. }) in chosen {
                let claim = self.job_after(key, &image);
                self.held[spu] = Some(Held { image, claim });
                let next = claim.and_then(|claim| self.ready.get_mut(&claim)).map(|next| {
                    next.is_claimed = true;
                    next.ticket
                });
                // The one refusal is of a job whose node has faulted, which is not to run anyway.
                has_started_all &= simulator.start_with_next(ticket, spu, next).is_ok();
            }
            if has_started_all {
                break;
            }
        }
    }

    /// Takes a job for each of the `free` SPUs, which have a bit each.
    fn choose(&mut self, mut free: u64) -> Vec<(usize, Key, Ready)> {
        let mut chosen = Vec::new();
        while free != 0
            && let Some((&best, _)) = self.ready.first_key_value()
        {
            let lowest = free.trailing_zeros() as usize;
            let spus = (lowest..=free.ilog2() as usize).filter(|spu| free >> spu & 1 != 0);
            let claimed = spus.clone().find_map(|spu| Some((spu, self.claimed_job(spu, best)?)));
            let staying = |spu: usize| {
                let key = self.job_without_reload(&self.held[spu].as_ref()?.image, best)?;
                (!self.is_too_early(key)).then_some((spu, key))
            };
            let (spu, key) = (claimed.or_else(|| spus.clone().find_map(staying)))
                .unwrap_or_else(|| (lowest, self.next_of(best.0).unwrap_or(best)));
            let claim = self.held[spu].as_mut().and_then(|held| held.claim.take());
            if let Some(claimed) = claim.and_then(|claim| self.ready.get_mut(&claim)) {
                claimed.is_claimed = false;
            }
            chosen.push((spu, key, self.take(key)));
            free &= !(1 << spu);
        }
        chosen
    }

    fn first_unclaimed_of(&self, rank: Rank) -> Option<Key> {
        let mut jobs = self.ready.range((rank, 0)..=(rank, usize::MAX));
        jobs.find(|(_, job)| !job.is_claimed).map(|(&key, _)| key)
    }

    /// Whether a node's first job has been passed by as many as there are SPUs, if `key` goes now.
    fn is_too_early(&self, (rank, job): Key) -> bool {
        self.first_of(rank).is_some_and(|(_, first)| first + self.held.len() <= job)
    }

    /// The job of a node for an SPU that has no claim.
    fn next_of(&self, rank: Rank) -> Option<Key> {
        self.first_unclaimed_of(rank).filter(|&key| !self.is_too_early(key))
    }

    /// The job for an SPU to claim as it starts this one.
    fn job_after(&self, started: Key, image: &Arc<Image>) -> Option<Key> {
        let (&first, _) = self.ready.iter().find(|(_, job)| !job.is_claimed)?;
        Some(self.job_without_reload(image, first).unwrap_or(first))
            .filter(|&key| key.0 != started.0 || key > started)
    }

    /// The job that an SPU has claimed, if that is still to run and is nearly as urgent as the `best`.
    fn claimed_job(&self, spu: usize, best: Key) -> Option<Key> {
        let claim = self.held[spu].as_ref()?.claim.filter(|it| self.ready.contains_key(it))?;
        let is_in_turn = self.first_unclaimed_of(claim.0).is_none_or(|other| claim < other);
        (is_in_turn && !self.is_too_early(claim) && self.is_near(claim, best)).then_some(claim)
    }

    /// The first job with this fragment that no SPU has claimed, if it is nearly as urgent as the `best`.
    /// A node's jobs keep their order, since one may wait for an earlier one.
    fn job_without_reload(&self, image: &Arc<Image>, best: Key) -> Option<Key> {
        let image = identity(image);
        let jobs = self.by_image.range((image, best)..).take_while(|&&(it, _)| it == image);
        let key = jobs.map(|&(_, key)| key).find(|key| !self.ready[key].is_claimed)?;
        (self.is_near(key, best) && self.first_unclaimed_of(key.0) == Some(key)).then_some(key)
    }

    /// Whether a job is worth running before the `best` to spare a load.
    fn is_near(&self, key: Key, (best, _): Key) -> bool {
        let (rank, _) = key;
        let reload = LEAST_RELOAD + self.ready[&key].resident_bytes / BYTES_PER_CYCLE;
        (rank.priority, rank.flight) == (best.priority, best.flight)
            && best.path.0 - rank.path.0 <= reload
    }
}

/// All that has been kicked and not waited for.
#[derive(Default)]
pub(crate) struct Dispatcher {
    pub flights: BTreeMap<GrantId, Flight>,
    pub queue: Queue,
    pub lengths: Lengths,
    pub in_flight: InFlight,
}

impl Dispatcher {
    pub fn add(&mut self, mut flight: Flight, simulator: &Simulator) -> GrantId {
        let id = flight.id();
        flight.take_off(simulator, &mut self.queue);
        self.flights.insert(id, flight);
        id
    }

    pub fn flight(&mut self, id: GrantId) -> &mut Flight {
        self.flights.get_mut(&id).expect("it is in flight")
    }

    /// Keeps the SPUs at work until the `awaited` flight has finished or has a task to run, or as far as
    /// `until` lets them run.
    pub fn run(
        &mut self,
        simulator: &Simulator,
        until: Until,
        awaited: Option<GrantId>,
        print: &mut dyn FnMut(&[u8]),
    ) {
        self.drop_orphans(simulator);
        // The game may have work of its own on the machine.
        let mut not_ours = Vec::new();
        loop {
            self.queue.fill(simulator);
            let awaited = awaited.map(|id| &self.flights[&id]);
            if awaited.is_some_and(|flight| flight.is_finished() || flight.has_ready_task()) {
                break;
            }
            let event = simulator.run_until(until);
            let Some(ticket) = event.ticket() else {
                if matches!(event, Event::Reached | Event::Idle) {
                    break;
                }
                continue;
            };
            let Some(&(flight, node)) = self.queue.nodes.get(&ticket.grant()) else {
                not_ours.push(event);
                continue;
            };
            let flight = self.flights.get_mut(&flight).expect("its node has a grant");
            match event {
                Event::Printed { text, .. } => flight.add_text(node, ticket, text),
                Event::Ended { spu, cycles, .. } => {
                    flight.end_job(node, ticket, (spu, cycles), simulator, &mut self.queue);
                    while let Some(text) = flight.surplus_text() {
                        print(&text);
                    }
                }
                Event::Faulted { mut fault, .. } => {
                    let address = fault.address.and_then(|it| u32::try_from(it).ok());
                    if let Some(loan) =
                        self.in_flight.borrower_of(address, &flight.setting.borrowers.loans)
                    {
                        fault.help =
                            format!("{loan}; wait for that first, or add this group to it");
                    }
                    flight.fail(node, fault.into(), &mut self.queue);
                }
                _ => {}
            }
        }
        simulator.put_back(not_ours);
    }

    /// Stops the flights whose [`Background`](crate::Background) has been dropped, with their buffers.
    fn drop_orphans(&mut self, simulator: &Simulator) {
        let is_orphan = |_: &GrantId, flight: &mut Flight| {
            flight.owner.as_ref().is_some_and(|it| it.strong_count() == 0)
        };
        for (_, mut flight) in self.flights.extract_if(.., is_orphan) {
            flight.halt(&mut self.queue);
            drop(flight.land(simulator));
        }
    }
}
