//! What all SPUs share: main memory, the rings, and each other's ports.

use crate::address_map::{self, Target};
use crate::machine::DmaTiming;
use crate::memory::LINE;
use crate::mfc::Command;

/// Time on the bus, in 64ths of a cycle, since rates are not whole cycles per line.
pub(super) type Fine = u64;
pub(super) const FINE: Fine = 64;

pub(super) fn fine(cycles: f64) -> Fine {
    (cycles * FINE as f64).round() as Fine
}

/// Something that serves one line at a time.
///
/// An MFC books a short burst of lines at once, some of which start a little later than now. So this
/// keeps the backlog of work and not a calendar: a gap inside one burst is not lost to the others.
#[derive(Clone, Copy, Default)]
struct Server {
    free_at: Fine,
}

impl Server {
    /// When the line's turn comes.
    #[inline]
    fn book(&mut self, now: Fine, cost: Fine) -> Fine {
        let turn = self.free_at.max(now);
        self.free_at = turn + cost;
        turn
    }
}

/// When each of the lines used lately is free again. Two that share a slot forget each other.
pub(super) struct LineTurns(Box<[(u32, u64); 256]>);

impl LineTurns {
    pub fn new() -> LineTurns {
        LineTurns(Box::new([(0, 0); 256]))
    }

    #[inline]
    pub fn free_at(&self, ea: u32) -> u64 {
        let (line, free_at) = self.0[Self::slot(ea)];
        if line == ea / LINE { free_at } else { 0 }
    }

    /// When a use of the line at `ea` that is ready at `ready` may begin.
    #[inline]
    pub fn book(&mut self, ea: u32, ready: u64, cost: u64) -> u64 {
        let turn = ready.max(self.free_at(ea));
        self.0[Self::slot(ea)] = (ea / LINE, turn + cost);
        turn
    }

    #[inline]
    fn slot(ea: u32) -> usize {
        let line = ea / LINE;
        (line ^ line >> 8) as usize % 256
    }
}

/// Indexed by whether the line is a put.
type ByDirection<T> = [T; 2];

pub(super) struct Bus {
    memory: Server,
    rings: Server,
    /// Each SPU's inbound port, then its outbound one.
    ports: Vec<ByDirection<Server>>,
    writes: LineTurns,
    memory_cost: ByDirection<Fine>,
    memory_latency: ByDirection<Fine>,
    local_store_latency: Fine,
    port_cost: Fine,
    ring_cost: Fine,
    same_line_write: Fine,
    cold_start: Fine,
    /// No line takes a port or the rings longer than it takes main memory.
    is_memory_slowest: bool,
    /// Work has begun that can reach other SPUs.
    pub has_traffic_between_spus: bool,
}

impl Bus {
    pub fn new(timing: &DmaTiming, spus: usize) -> Bus {
        Bus {
            memory: Server::default(),
            rings: Server::default(),
            ports: vec![Default::default(); spus],
            writes: LineTurns::new(),
            memory_cost: [timing.memory_read_line, timing.memory_write_line].map(fine),
            memory_latency: [timing.get_latency, timing.put_latency].map(fine),
            local_store_latency: fine(timing.local_store_latency),
            port_cost: fine(timing.port_line),
            ring_cost: fine(timing.ring_line),
            same_line_write: fine(timing.same_line_write),
            cold_start: fine(timing.cold_start),
            is_memory_slowest: timing.memory_read_line.min(timing.memory_write_line)
                >= timing.port_line.max(timing.ring_line),
            has_traffic_between_spus: false,
        }
    }

    /// How long an MFC with nothing in flight waits before it can start a line to `ea`.
    pub fn cold_start(&self, ea: u32, now: Fine) -> Fine {
        match address_map::target(ea) {
            Target::Spu { .. } => 0,
            _ => self.memory.free_at.saturating_sub(now) * self.cold_start / FINE,
        }
    }

    /// The cycles that the command's first line takes on an idle bus.
    pub fn latency(&self, command: &Command) -> u64 {
        let latency = match command.elements.first().map(|first| address_map::target(first.ea)) {
            Some(Target::Spu { .. }) => self.local_store_latency,
            _ => self.memory_latency[usize::from(!command.action().is_get())],
        };
        latency.div_ceil(FINE)
    }

    /// The way for some lines that `spu` books at `now`.
    pub fn any_route(&mut self, spu: usize, now: Fine) -> AnyRoute<'_> {
        AnyRoute { bus: self, spu, now }
    }

    /// A shorter way, for as long as every line goes to main memory and waits longest for that. The ports and
    /// the rings then hold up nothing.
    #[inline(always)]
    pub fn memory_route(&mut self, now: Fine) -> Option<MemoryRoute<'_>> {
        if self.has_traffic_between_spus || !self.is_memory_slowest {
            return None;
        }
        self.memory.free_at = self.memory.free_at.max(now);
        Some(MemoryRoute(self))
    }

    /// When a line whose turn in main memory has come is done.
    #[inline(always)]
    fn done_in_memory(&mut self, ea: u32, put: bool, mut turn: Fine) -> Fine {
        // Only a line of the heap has writers that take turns.
        if put && address_map::target(ea) == Target::Heap {
            turn = self.writes.book(ea, turn, self.same_line_write);
        }
        turn + self.memory_latency[usize::from(put)]
    }
}

/// Where lines go.
pub(super) trait Route {
    /// Sends one line that starts at `start`, and gives when it is done.
    fn line(&mut self, ea: u32, put: bool, start: Fine) -> Fine;
}

pub(super) struct AnyRoute<'a> {
    bus: &'a mut Bus,
    spu: usize,
    now: Fine,
}

impl Route for AnyRoute<'_> {
    #[inline(always)]
    fn line(&mut self, ea: u32, put: bool, start: Fine) -> Fine {
        let AnyRoute { ref mut bus, spu, now } = *self;
        let direction = usize::from(put);
        let own_port = bus.ports[spu][direction].book(now, bus.port_cost);
        let turn = start.max(own_port).max(bus.rings.book(now, bus.ring_cost));
        if let Target::Spu { spu: other, .. } = address_map::target(ea) {
            let other_port = bus.ports[other][1 - direction].book(now, bus.port_cost);
            return turn.max(other_port) + bus.local_store_latency;
        }
        let memory = bus.memory.book(now, bus.memory_cost[direction]);
        bus.done_in_memory(ea, put, turn.max(memory))
    }
}

pub(super) struct MemoryRoute<'a>(&'a mut Bus);

impl Route for MemoryRoute<'_> {
    #[inline(always)]
    fn line(&mut self, ea: u32, put: bool, start: Fine) -> Fine {
        let MemoryRoute(bus) = self;
        let turn = start.max(bus.memory.free_at);
        bus.memory.free_at += bus.memory_cost[usize::from(put)];
        bus.done_in_memory(ea, put, turn)
    }
}
