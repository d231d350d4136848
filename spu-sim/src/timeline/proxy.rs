//! An MFC's second queue, which takes the PPU's commands. It shares the SPU's port and the bus with the
//! first. Its owner runs the timeline to each cycle at which it is due, and steps it there.

use super::queue::Queue;
use super::{NEVER, Timeline, horizon};
use crate::config::Config;
use crate::fault::Site;
use crate::mfc::{Command, Element, Elements, Kind, Order, TAGS};

const DEPTH: usize = 8;

pub(crate) struct ProxyQueue {
    queue: Queue,
    next_id: u64,
    /// For each tag, the id of its last barrier.
    barriers: [u64; TAGS as usize],
}

impl ProxyQueue {
    pub fn new(config: &Config) -> ProxyQueue {
        let mut queue = Queue::new(&config.machine.dma);
        if !config.timing {
            queue.fixed_time = Some(horizon::least_latency(&config.machine, false));
        }
        ProxyQueue { queue, next_id: 0, barriers: [0; _] }
    }

    /// The id that its next command gets.
    pub fn next_id(&self) -> u64 {
        self.next_id
    }

    pub fn is_full(&self) -> bool {
        self.queue.len() == DEPTH || self.queue.room() == 0
    }

    pub fn busy_tags(&self) -> u32 {
        self.queue.busy_tags()
    }

    /// When it next has something to do.
    pub fn due(&self) -> Option<u64> {
        Some(self.queue.due()).filter(|&due| due != NEVER)
    }
}

impl Timeline {
    /// There must be room.
    pub fn issue_proxy(
        &mut self,
        proxy: &mut ProxyQueue,
        kind: &'static Kind,
        element: Element,
        tag: u8,
    ) {
        let mut command = Command::new(kind, proxy.next_id, tag, Site::default());
        proxy.next_id += 1;
        let barrier = &mut proxy.barriers[usize::from(tag)];
        if kind.order == Order::Barrier {
            *barrier = command.id;
        }
        command.after_tag = if kind.order == Order::Fence { command.id } else { *barrier };
        if element.size > 0 {
            command.elements = Elements::One(element);
        }
        proxy.queue.push(command, self.now, &self.bus);
    }

    /// Books the lines that are due, and gives a command whose data is to move now, if there is one.
    pub fn step_proxy(&mut self, proxy: &mut ProxyQueue, spu: usize) -> Option<Command> {
        let now = self.now;
        proxy.queue.send_lines(spu, now, &mut self.bus);
        let (index, landed) = proxy.queue.landed(now)?;
        let command = landed.command.clone();
        let stats = &mut self.lanes[spu].stats;
        stats.transfers += 1;
        stats.bytes += u64::from(command.bytes());
        if let Some(trace) = &mut self.trace {
            trace.proxy_transfer(spu, landed.slot, &command, landed.issued..now);
        }
        proxy.queue.finish(index, now);
        Some(command)
    }
}
