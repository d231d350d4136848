//! Which job goes next, of all the graphs and stages in flight.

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
    /// By SPU, the image that it ran last.
    held: HashMap<usize, Arc<Image>>,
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
        self.ready.insert((rank, job), Ready { ticket, image, resident_bytes });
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
        let mut free = if self.ready.is_empty() { 0 } else { nested::free_spus(simulator) };
        while free != 0
            && let Some((&best, _)) = self.ready.first_key_value()
        {
            let lowest = free.trailing_zeros() as usize;
            let mut spus = (lowest..=free.ilog2() as usize).filter(|spu| free >> spu & 1 != 0);
            let staying = spus.find_map(|spu| Some((spu, self.job_without_reload(spu, best)?)));
            let (spu, key) = staying.unwrap_or((lowest, best));
            let Ready { ticket, image, .. } = self.take(key);
            // The one refusal is of a job whose node has faulted, which is not to run anyway.
            if simulator.start(ticket, spu).is_ok() {
                self.held.insert(spu, image);
                free &= !(1 << spu);
            }
        }
    }

    /// The first job with the fragment that an SPU holds, if it is nearly as urgent as the `best`. A node's
    /// jobs keep their order, since one may wait for an earlier one.
    fn job_without_reload(&self, spu: usize, best: Key) -> Option<Key> {
        let image = identity(self.held.get(&spu)?);
        let &(_, key) =
            self.by_image.range((image, best)..).next().filter(|&&(it, _)| it == image)?;
        let ((rank, _), (best, _)) = (key, best);
        let reload = LEAST_RELOAD + self.ready[&key].resident_bytes / BYTES_PER_CYCLE;
        let is_near = (rank.priority, rank.flight) == (best.priority, best.flight)
            && best.path.0 - rank.path.0 <= reload;
        (is_near && self.first_of(rank) == Some(key)).then_some(key)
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
