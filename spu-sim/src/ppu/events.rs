//! lv2's event queues and event flags, and the threads' calls that use them.

use std::collections::VecDeque;

use super::threads::State;
use super::{Condition, Handle, Process, Result, Thread, Wait, refuse};
use crate::fault::FaultKind;
use crate::lv2::{self, KernelCall};
use crate::spu::unanswered_stop;
use crate::timeline::Mailbox;

const PORTS: u8 = 64;
/// No queue of lv2 holds more events.
const LARGEST_QUEUE: usize = 127;

/// Events, in the order in which they were sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventQueue(pub(super) Handle);

/// 64 bits that threads can set, and that the PPU can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventFlag(pub(super) Handle);

impl EventFlag {
    /// What a thread passes to `sys_event_flag_set_bit`. A process numbers its flags from 1.
    pub fn id(self) -> u32 {
        self.0.index as u32 + 1
    }
}

/// An event, as lv2 gives it to the PPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueuedEvent {
    /// [`QueuedEvent::FROM_THREAD`], or 0 for one that the PPU has sent.
    pub source: u64,
    /// From a thread: its [id](Thread::id), its port times 2³² plus its first word, and its second word.
    pub data: [u64; 3],
}

impl QueuedEvent {
    /// The source of an event that an SPU thread has sent.
    pub const FROM_THREAD: u64 = 0xFFFF_FFFF_5350_5501;
}

pub(super) struct QueueState {
    pub events: VecDeque<QueuedEvent>,
    capacity: usize,
    /// The threads that have asked to receive while it was empty.
    receivers: VecDeque<Thread>,
}

impl Process<'_> {
    /// An empty queue with room for 1 to 127 events. To send to a full one is `EBUSY`.
    pub fn create_queue(&mut self, capacity: usize) -> Result<EventQueue> {
        if !(1..=LARGEST_QUEUE).contains(&capacity) {
            return refuse(format!(
                "an event queue holds 1 to {LARGEST_QUEUE} events, not {capacity}"
            ));
        }
        self.queues.push(QueueState {
            events: VecDeque::new(),
            capacity,
            receivers: VecDeque::new(),
        });
        Ok(EventQueue(self.new_handle(self.queues.len() - 1)))
    }

    /// Has what a group's thread sends on `port`, 0 to 63, go to `queue`.
    pub fn connect_event(&mut self, thread: Thread, port: u8, queue: EventQueue) -> Result<()> {
        let queue = self.prepare_tie(thread, queue)?;
        if port >= PORTS {
            return refuse(format!("there is no port {port}; they go from 0 to {}", PORTS - 1));
        }
        self.state_mut(thread).ports.insert(port, queue);
        Ok(())
    }

    /// Lets a group's thread receive from `queue`, which it knows by `number`.
    pub fn bind_queue(&mut self, thread: Thread, number: u32, queue: EventQueue) -> Result<()> {
        let queue = self.prepare_tie(thread, queue)?;
        self.state_mut(thread).bound.insert(number, queue);
        Ok(())
    }

    fn prepare_tie(&mut self, thread: Thread, queue: EventQueue) -> Result<usize> {
        self.pass(0)?;
        let state = self.find(thread)?;
        if state.group.is_none() {
            return refuse(format!("`{}` has no events, since it is in no group", state.label));
        }
        self.index(queue.0, "queue")
    }

    /// Sends an event, of which a thread receives the low halves. It is an error if the queue is full.
    pub fn send_event(&mut self, queue: EventQueue, data: [u64; 3]) -> Result<()> {
        self.access()?;
        let index = self.index(queue.0, "queue")?;
        if self.post(index, QueuedEvent { source: 0, data }) == lv2::OK {
            return Ok(());
        }
        refuse(format!("the event queue is full, with {} events", self.queues[index].capacity))
    }

    /// Waits for a queue's next event, and takes it.
    pub fn receive_event(&mut self, queue: EventQueue) -> Result<QueuedEvent> {
        self.wait_for(Condition::Event(queue))?;
        Ok(self.queues[queue.0.index].events.pop_front().expect("the wait ends with one there"))
    }

    /// Takes it, if there is one.
    pub fn try_receive_event(&mut self, queue: EventQueue) -> Result<Option<QueuedEvent>> {
        self.is_met(Condition::Event(queue))?;
        Ok(self.queues[queue.0.index].events.pop_front())
    }

    /// A flag that has these bits.
    pub fn create_flag(&mut self, bits: u64) -> EventFlag {
        self.flags.push(bits);
        EventFlag(self.new_handle(self.flags.len() - 1))
    }

    /// Waits for the bits of `mask`, and gives all the flag's bits.
    pub fn wait_flag(&mut self, flag: EventFlag, mask: u64, wait: Wait) -> Result<u64> {
        self.wait_for(Condition::Flag(flag, mask, wait))?;
        Ok(self.flags[flag.0.index])
    }

    /// Replaces a flag's bits with what `change` makes of them, and gives the old ones. It takes no time, so
    /// right after a wait it clears just what that has seen.
    pub fn update_flag(&mut self, flag: EventFlag, change: impl FnOnce(u64) -> u64) -> Result<u64> {
        self.pass(0)?;
        let index = self.index(flag.0, "flag")?;
        let old = self.flags[index];
        self.flags[index] = change(old);
        Ok(old)
    }

    /// Hands an event to a thread that waits for one, or else queues it. The result is lv2's.
    fn post(&mut self, index: usize, event: QueuedEvent) -> u32 {
        while let Some(thread) = self.queues[index].receivers.pop_front() {
            if self.state(thread).state == State::Receiving {
                self.deliver(thread, Ok(event));
                return lv2::OK;
            }
        }
        let queue = &mut self.queues[index];
        if queue.events.len() == queue.capacity {
            return lv2::EBUSY;
        }
        queue.events.push_back(event);
        lv2::OK
    }

    /// Ends a thread's call to receive an event.
    fn deliver(&mut self, thread: Thread, answer: std::result::Result<QueuedEvent, u32>) {
        let words = match answer {
            Ok(QueuedEvent { data: [a, b, c], .. }) => &[lv2::OK, a as u32, b as u32, c as u32][..],
            Err(error) => &[error],
        };
        self.simulator.driver().use_mailboxes(thread.spu, None, words);
        self.set_state_in_group(thread, State::Running);
    }

    fn set_state_in_group(&mut self, thread: Thread, state: State) {
        self.state_mut(thread).state = state;
        self.update_holds(self.state(thread).group.expect("lv2 serves only a group's threads"));
    }

    /// The word of plain mail that a call of the kernel has as its argument.
    fn take_argument(&self, thread: Thread) -> Option<u32> {
        let mut driver = self.simulator.driver();
        let word = driver.timeline.outbound(thread.spu, Mailbox::Plain)?;
        driver.use_mailboxes(thread.spu, Some(Mailbox::Plain), &[]);
        Some(word)
    }

    pub(super) fn serve_kernel_mail(&mut self, thread: Thread, mailbox: Mailbox, word: u32) {
        if self.state(thread).group.is_none() || mailbox == Mailbox::Plain {
            return;
        }
        let Some(call) = self.take_argument(thread).and_then(|it| KernelCall::decode(it, word))
        else {
            let cause = format!("the interrupt mail {word:#010x} is no call of lv2");
            let help = "write the call's argument as plain mail first; to read the mail itself, load the \
                        thread outside a group";
            return self.simulator.driver().refuse(thread.spu, FaultKind::BadCall, cause, help);
        };
        let result = match call {
            KernelCall::SendEvent { port, data: [first, second], .. } => {
                let data = [thread.id(), u64::from(port) << 32 | u64::from(first), second.into()];
                match self.state(thread).ports.get(&port) {
                    Some(&queue) => {
                        self.post(queue, QueuedEvent { source: QueuedEvent::FROM_THREAD, data })
                    }
                    None => lv2::ENOTCONN,
                }
            }
            KernelCall::SetFlagBit { bit: u64::BITS.., .. } => lv2::EINVAL,
            KernelCall::SetFlagBit { flag, bit, .. } => {
                match self.flags.get_mut((flag as usize).wrapping_sub(1)) {
                    Some(bits) => {
                        *bits |= 1 << bit;
                        lv2::OK
                    }
                    None => lv2::ESRCH,
                }
            }
        };
        let answer: &[u32] = if call.is_answered() { &[result] } else { &[] };
        self.simulator.driver().use_mailboxes(thread.spu, Some(Mailbox::Interrupt), answer);
    }

    pub(super) fn serve_kernel_stop(&mut self, thread: Thread, code: u16) {
        if !matches!(code, lv2::RECEIVE_EVENT | lv2::TRY_RECEIVE_EVENT) {
            let (cause, _) = unanswered_stop(code);
            let help = "lv2 has no such call; to hear of the code, load the thread outside a group";
            return self.simulator.driver().refuse(thread.spu, FaultKind::Halt, cause, help);
        }
        let number = self.take_argument(thread);
        let Some(&index) = number.and_then(|number| self.state(thread).bound.get(&number)) else {
            return self.deliver(thread, Err(lv2::EINVAL));
        };
        match self.queues[index].events.pop_front() {
            None if code == lv2::RECEIVE_EVENT => {
                self.queues[index].receivers.push_back(thread);
                self.set_state_in_group(thread, State::Receiving);
            }
            event => self.deliver(thread, event.ok_or(lv2::EBUSY)),
        }
    }
}
