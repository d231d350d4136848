//! Proxy DMA: commands that the PPU gives to an SPU's MFC.

use spu_data::Ea;
use spu_isa::LOCAL_STORE_SIZE;

use super::memory::resolve;
use super::waiting::Poll;
use super::{Condition, Process, Result, Thread, Wait, refuse};
use crate::address_map;
use crate::memory::Permission;
use crate::mfc::{Command, Element, Kind, check_transfer};

/// libspe2 leaves the others to the kernel.
const TAGS: u8 = 16;

/// A proxy command. As for the SPU's own, a get fills the local store and a put sends from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proxy {
    /// `get`.
    Get = 0x40,
    /// `getb`, for which earlier commands of its tag come first, as they do for all later ones.
    GetBarrier = 0x41,
    /// `getf`, for which earlier commands of its tag come first.
    GetFence = 0x42,
    /// `put`.
    Put = 0x20,
    /// `putb`.
    PutBarrier = 0x21,
    /// `putf`.
    PutFence = 0x22,
}

impl Process<'_> {
    /// Starts a transfer of `size` bytes between the address `ls` of a thread's local store and `ea`, by the
    /// MFC's rules for sizes and alignment. The tags are 0 to 15, and are not the thread's own. It waits
    /// while eight are under way.
    pub fn proxy<T>(
        &mut self,
        thread: Thread,
        command: Proxy,
        ls: u32,
        ea: Ea<T>,
        size: u32,
        tag: u8,
    ) -> Result<()> {
        self.access()?;
        self.find(thread)?;
        let kind = Kind::decode(command as u16).expect("each is an MFC command");
        let ea = ea.address();
        let problem = if tag >= TAGS {
            Some(format!("its tag is {tag}, and proxy tags go from 0 to {}", TAGS - 1))
        } else if ls.saturating_add(size) > LOCAL_STORE_SIZE {
            Some(format!("its {size} bytes at {ls:#x} go past the local store"))
        } else {
            check_transfer(ls, ea.into(), size)
                .err()
                .map(|(_, cause, help)| format!("{cause}; {help}"))
        };
        if let Some(problem) = problem {
            return refuse(format!("a proxy {} is refused: {problem}", kind.name));
        }
        if size > 0 {
            let needed = if kind.action.is_get() { Permission::Read } else { Permission::Write };
            self.admit(ea, size as usize, needed)?;
        }
        self.run(None, |process| !process.state(thread).proxy.is_full())?;
        let element = Element { ls, ea: resolve(ea), size };
        self.begin_proxy(thread, kind, element, tag)?;
        let queue = &mut self.threads[thread.ticket.index()].proxy;
        self.simulator.driver().timeline.issue_proxy(queue, kind, element, tag);
        Ok(())
    }

    /// Waits for a thread's proxy tags, and gives those of `mask` that are idle. A mask of 0 stands for
    /// the tags that are in use.
    pub fn wait_tags(&mut self, thread: Thread, mask: u32, wait: Wait) -> Result<u32> {
        let mask = if mask == 0 { self.find(thread)?.proxy.busy_tags() } else { mask };
        if mask != 0 {
            self.wait_for(Condition::Tags(thread, mask, wait))?;
        }
        Ok(self.idle_tags(thread)? & mask)
    }

    /// A bit for each of its proxy tags that is idle now.
    pub fn idle_tags(&mut self, thread: Thread) -> Result<u32> {
        self.check_owner(thread.ticket.grant(), "thread")?;
        self.poll(Poll::Condition(Condition::Tags(thread, u32::MAX, Wait::Any)))?;
        self.confirm_proxies();
        Ok(!self.find(thread)?.proxy.busy_tags())
    }

    /// When a proxy queue next has something to do. The SPUs run no further than that.
    pub(super) fn next_proxy_step(&self) -> Option<u64> {
        self.occupants().filter_map(|thread| self.state(thread).proxy.due()).min()
    }

    /// Does what is due, and moves the data of the commands that are complete.
    pub(super) fn step_proxies(&mut self) {
        for spu in 0..self.occupants.len() {
            let Some(thread) = self.occupants[spu] else { continue };
            while let Some(command) = self.step_proxy(thread) {
                for &Element { ls, ea, size } in &command.elements {
                    let local = address_map::local_store(spu).start + ls;
                    let (from, to) =
                        if command.action().is_get() { (ea, local) } else { (local, ea) };
                    let mut bytes = vec![0; size as usize];
                    self.simulator.driver().ppu_read(self.grant.id(), from, &mut bytes);
                    self.simulator.driver().ppu_write(self.grant.id(), to, &bytes);
                }
                self.land_proxy(thread, &command);
            }
        }
    }

    fn step_proxy(&mut self, thread: Thread) -> Option<Command> {
        let queue = &mut self.threads[thread.ticket.index()].proxy;
        self.simulator.driver().timeline.step_proxy(queue, thread.spu)
    }
}
