//! Aggregate updating: all instances of a type go through one updater, which groups them by fragment.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::group::Group;
use crate::stage::{STANDARD, Stage};
use crate::update_type::UpdateHandle;

/// What an [`Updater`] needs to know of one instance.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Instance<S = ()> {
    index: u32,
    state: S,
    sort_key: u32,
    wake_frame: u32,
}

impl Instance {
    /// The instance at `index` in its pool, buffer or slice, of a type that has no AI states.
    pub fn new(index: usize) -> Self {
        Instance::in_state(index, ())
    }
}

impl<S> Instance<S> {
    /// The instance at `index`, whose `state` chooses its fragment.
    pub fn in_state(index: usize, state: S) -> Self {
        // No buffer has `u32::MAX` elements, so a larger index is refused when its group is added.
        let index = index.try_into().unwrap_or(u32::MAX);
        Instance { index, state, sort_key: 0, wake_frame: 0 }
    }

    /// Puts it beside those of its group that have the same key. Lower keys go first.
    pub fn sort_key(self, sort_key: u32) -> Self {
        Instance { sort_key, ..self }
    }

    /// Leaves it out of every group before this frame, so that it costs no transfer.
    pub fn asleep_until(self, wake_frame: u32) -> Self {
        Instance { wake_frame, ..self }
    }
}

/// The instances that are awake and in one state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Members<'a, S = ()> {
    /// Their state.
    pub state: S,
    /// Their indices, for [`Stream::indexed`](crate::Stream::indexed).
    pub indices: &'a [u32],
    /// Their places in [`Updater::order`], for [`Stream::range`](crate::Stream::range) of a
    /// [`PackedArray`](crate::PackedArray).
    pub packed: Range<usize>,
}

#[derive(Clone, Debug)]
struct Routine<S> {
    stage: String,
    /// `None` serves the states that have no routine of their own.
    state: Option<S>,
    update_type: UpdateHandle,
}

#[derive(Clone, Debug)]
struct Bucket<S> {
    state: S,
    /// Each one's sort key and index.
    members: Vec<(u32, u32)>,
}

/// One type's fragments, by stage and by AI state `S`, and this frame's groups.
///
/// ```
/// # use spu_jobsys::*;
/// # let mut system = JobSystem::new(Config::default())?;
/// # let mut register = |statement: &str| system.register(UpdateType::new("n").stream::<u32>("n", Access::ReadWrite)
/// #     .source("n.c", &format!("#include \"update_type.h\"\nstatic void update(const instance_t *self, u32 *n) {{ {statement} }}\nFOR_EACH_INSTANCE(update)")));
/// let (halve, triple) = (register("*n /= 2;")?, register("*n = 3 * *n + 1;")?);
/// let mut updater = Updater::new().state(0, halve).state(1, triple);
/// let mut numbers = system.memory().alloc_from("numbers", &[6u32, 7, 8])?;
///
/// let by_parity = numbers.iter().enumerate().map(|(index, n)| Instance::in_state(index, n % 2));
/// updater.regroup(system.frame(), by_parity);
/// let mut stage = Stage::update();
/// let all = stage.add(&mut numbers);
/// updater.add_to(&mut stage, |group, members| group.stream("n", all.clone().indexed(members.indices)))?;
/// system.run(stage)?;
/// system.end_frame(&mut ());
/// assert_eq!(numbers.to_vec(), [3, 22, 4]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Updater<S = ()> {
    routines: Vec<Routine<S>>,
    order: Vec<u32>,
    /// In the order of their states. They are kept, so that a frame allocates nothing.
    buckets: Vec<Bucket<S>>,
    asleep: usize,
    is_grouped: bool,
}

impl<S: Copy + Ord> Updater<S> {
    /// An updater with no fragments and no instances.
    pub fn new() -> Self {
        Updater {
            routines: Vec::new(),
            order: Vec::new(),
            buckets: Vec::new(),
            asleep: 0,
            is_grouped: false,
        }
    }

    /// Sets the fragment of the preupdate stage.
    pub fn preupdate(self, update_type: UpdateHandle) -> Self {
        self.fragment(STANDARD[0], None, update_type)
    }

    /// Sets the fragment of the update stage, for states that have none of their own.
    pub fn update(self, update_type: UpdateHandle) -> Self {
        self.fragment(STANDARD[1], None, update_type)
    }

    /// Sets the fragment of the postupdate stage.
    pub fn postupdate(self, update_type: UpdateHandle) -> Self {
        self.fragment(STANDARD[2], None, update_type)
    }

    /// Sets one state's fragment of the update stage.
    pub fn state(self, state: S, update_type: UpdateHandle) -> Self {
        self.fragment(STANDARD[1], Some(state), update_type)
    }

    /// Sets the fragment of the stage with this name: for one state, or for all that have none.
    pub fn fragment(mut self, stage: &str, state: Option<S>, update_type: UpdateHandle) -> Self {
        self.routines.retain(|routine| routine.stage != stage || routine.state != state);
        self.routines.push(Routine { stage: stage.into(), state, update_type });
        self
    }

    /// Makes the groups for `frame`: those that are awake, by state, then by sort key, then as given.
    pub fn regroup(&mut self, frame: u32, instances: impl IntoIterator<Item = Instance<S>>) {
        self.buckets.retain(|bucket| !bucket.members.is_empty());
        for bucket in &mut self.buckets {
            bucket.members.clear();
        }
        self.asleep = 0;
        self.is_grouped = true;
        for Instance { index, state, sort_key, wake_frame } in instances {
            if wake_frame > frame {
                self.asleep += 1;
            } else {
                self.bucket(state).push((sort_key, index));
            }
        }
        self.order.clear();
        for Bucket { members, .. } in &mut self.buckets {
            if !members.is_sorted_by_key(|&(key, _)| key) {
                members.sort_by_key(|&(key, _)| key);
            }
            self.order.extend(members.iter().map(|&(_, index)| index));
        }
    }

    #[inline]
    fn bucket(&mut self, state: S) -> &mut Vec<(u32, u32)> {
        let found = self.buckets.binary_search_by_key(&state, |bucket| bucket.state);
        let place = found.unwrap_or_else(|place| {
            self.buckets.insert(place, Bucket { state, members: Vec::new() });
            place
        });
        &mut self.buckets[place].members
    }

    /// The indices of all that are awake, group after group.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// How many the last [`Updater::regroup`] left out.
    pub fn asleep(&self) -> usize {
        self.asleep
    }

    /// The groups that have members. Those without a fragment are the PPU's to update, which it can do
    /// between [`kick`](crate::JobSystem::kick) and [`wait`](crate::Running::wait).
    pub fn groups(&self) -> impl Iterator<Item = Members<'_, S>> {
        let mut end = 0;
        self.buckets.iter().filter(|bucket| !bucket.members.is_empty()).map(move |bucket| {
            let packed = end..end + bucket.members.len();
            end = packed.end;
            Members { state: bucket.state, indices: &self.order[packed.clone()], packed }
        })
    }

    /// Whether any state has a fragment for this stage.
    pub fn serves(&self, stage: &Stage<'_>) -> bool {
        self.routines.iter().any(|routine| routine.stage == stage.name)
    }

    /// Adds to `stage` each group that has a fragment for it. `bind` gives the group its common blocks
    /// and streams.
    ///
    /// In a graph those are one node. [`Graph::stage`](crate::Graph::stage) says which stage that is.
    ///
    /// A stage that it does not [serve](Updater::serves) is an error, except that an updater with a
    /// fragment for one of the three standard stages may be added to all three.
    pub fn add_to<'g>(
        &'g self,
        stage: &mut Stage<'_>,
        bind: impl FnMut(Group<'g>, Members<'g, S>) -> Group<'g>,
    ) -> Result<()> {
        match self.problem_with(stage) {
            Some(problem) => Err(Error::Updater { stage: stage.name.clone(), problem }),
            None => self.add_as(&stage.name.clone(), stage, bind),
        }
    }

    fn problem_with(&self, stage: &Stage<'_>) -> Option<String> {
        let is_standard = |name: &str| STANDARD.contains(&name);
        let names = || self.routines.iter().map(|routine| routine.stage.as_str());
        let may_pass =
            self.routines.is_empty() || is_standard(&stage.name) && names().any(is_standard);
        if !self.serves(stage) && !may_pass {
            let mut known: Vec<String> = names().map(|name| format!("`{name}`")).collect();
            known.sort_unstable();
            known.dedup();
            return Some(format!(
                "has fragments only for {}, so it would run no jobs; give it one with \
                 `Updater::fragment({:?}, ..)`, or ask `Updater::serves` first",
                known.join(", "),
                stage.name
            ));
        }
        (!self.is_grouped).then(|| "has no groups; call `regroup` first, once a frame".into())
    }

    /// As [`Updater::add_to`], with the fragments of the stage called `name`.
    pub(crate) fn add_as<'g>(
        &'g self,
        name: &str,
        stage: &mut Stage<'_>,
        mut bind: impl FnMut(Group<'g>, Members<'g, S>) -> Group<'g>,
    ) -> Result<()> {
        stage.together(name, |stage| {
            for members in self.groups() {
                let routine =
                    |state| self.routines.iter().find(|r| r.stage == name && r.state == state);
                if let Some(routine) = routine(Some(members.state)).or_else(|| routine(None)) {
                    stage.add(bind(Group::new(&routine.update_type), members))?;
                }
            }
            Ok(())
        })
    }
}

impl<S: Copy + Ord> Default for Updater<S> {
    fn default() -> Self {
        Updater::new()
    }
}
