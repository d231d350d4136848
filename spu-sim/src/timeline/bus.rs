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

    /// The way between an SPU and main memory, for some lines that are booked at `now`.
    #[inline(always)]
    pub fn heap_route(&mut self, spu: usize, put: bool, now: Fine) -> HeapRoute<'_> {
        let direction = usize::from(put);
        let servers = [&mut self.ports[spu][direction], &mut self.rings, &mut self.memory];
        HeapRoute {
            turns: [0, 1, 2].map(|server| servers[server].free_at.max(now)),
            servers,
            costs: [self.port_cost, self.ring_cost, self.memory_cost[direction]],
            latency: self.memory_latency[direction],
            writes: &mut self.writes,
            same_line_write: self.same_line_write,
        }
    }
}

/// Where lines go.
pub(super) trait Route {
    /// Sends one line that `spu` starts at `start`, and gives when it is done.
    fn line(&mut self, spu: usize, ea: u32, put: bool, now: Fine, start: Fine) -> Fine;
}

/// No other SPU books a line while this lives, so each server's turns are a sum.
pub(super) struct HeapRoute<'a> {
    /// The SPU's port, the rings and main memory.
    servers: [&'a mut Server; 3],
    turns: [Fine; 3],
    costs: [Fine; 3],
    latency: Fine,
    writes: &'a mut LineTurns,
    same_line_write: Fine,
}

impl Route for HeapRoute<'_> {
    #[inline(always)]
    fn line(&mut self, _: usize, ea: u32, put: bool, _: Fine, start: Fine) -> Fine {
        let mut turn = start;
        for server in 0..3 {
            turn = turn.max(self.turns[server]);
            self.turns[server] += self.costs[server];
        }
        if put {
            turn = self.writes.book(ea, turn, self.same_line_write);
        }
        turn + self.latency
    }
}

impl Drop for HeapRoute<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        for server in 0..3 {
            self.servers[server].free_at = self.turns[server];
        }
    }
}

impl Route for &mut Bus {
    fn line(&mut self, spu: usize, ea: u32, put: bool, now: Fine, start: Fine) -> Fine {
        let direction = usize::from(put);
        match address_map::target(ea) {
            Target::Spu { spu: other, .. } => {
                let own_port = self.ports[spu][direction].book(now, self.port_cost);
                let rings = self.rings.book(now, self.ring_cost);
                let other_port = self.ports[other][1 - direction].book(now, self.port_cost);
                start.max(own_port).max(rings).max(other_port) + self.local_store_latency
            }
            // Only a line of the heap has writers that take turns.
            target => {
                let takes_turns = put && target == Target::Heap;
                self.heap_route(spu, put, now).line(spu, ea, takes_turns, now, start)
            }
        }
    }
}
