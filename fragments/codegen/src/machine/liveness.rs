//! Where each register is live, as ranges of positions. Instruction `i` reads at `2i` and writes at
//! `2i + 1`.

use smallvec::SmallVec;

use super::{Code, Reg};

/// The walks that find where registers are live may take this many steps for each block and each
/// register. That runs out only where far more values are live than registers could hold, and keeps
/// the time linear there.
const STEPS_FOR_EACH: usize = 200;

/// A list of ranges this short takes additions directly.
const SHORT: usize = 256;

/// Half-open ranges that do not overlap, in two sorted lists.
#[derive(Clone, Default)]
pub struct Ranges {
    main: SmallVec<[(u32, u32); 2]>,
    /// Additions to a long `main` wait here, so that it is not moved for each of them.
    recent: Vec<(u32, u32)>,
}

impl Ranges {
    pub fn len(&self) -> usize {
        self.main.len() + self.recent.len()
    }

    fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        self.main.iter().chain(&self.recent).copied()
    }

    /// How many positions it covers.
    pub fn extent(&self) -> u32 {
        self.iter().map(|(start, end)| end - start).sum()
    }

    fn meets(&self, (start, end): (u32, u32)) -> bool {
        let is_in = |list: &[(u32, u32)]| {
            let next = list.partition_point(|range| range.1 <= start);
            list.get(next).is_some_and(|range| range.0 < end)
        };
        is_in(&self.main) || is_in(&self.recent)
    }

    pub fn contains(&self, position: u32) -> bool {
        self.meets((position, position + 1))
    }

    pub fn overlaps(&self, other: &Ranges) -> bool {
        let (short, long) = if self.len() < other.len() { (self, other) } else { (other, self) };
        short.iter().any(|range| long.meets(range))
    }

    /// Whether it is live both before and after any of these reading positions, which are sorted.
    pub fn spans_any(&self, positions: &[u32]) -> bool {
        self.iter().any(|(start, end)| {
            let next = positions.partition_point(|&position| position < start);
            positions.get(next).is_some_and(|position| position + 1 < end)
        })
    }

    /// Adds ranges that do not overlap these.
    pub fn add(&mut self, other: &Ranges) {
        if self.recent.len() + other.len() > 8 * (self.main.len().isqrt() + 1) {
            self.main.extend(self.recent.drain(..).chain(other.iter()));
            return self.main.sort();
        }
        for range in other.iter() {
            if self.main.len() < SHORT {
                self.main.insert(self.main.partition_point(|&it| it < range), range);
            } else {
                self.recent.insert(self.recent.partition_point(|&it| it < range), range);
            }
        }
    }

    /// Adds a range before all the others, while they are kept in reverse.
    fn push_earlier(&mut self, start: u32, end: u32) {
        match self.main.last_mut() {
            Some(later) if later.0 <= end => later.0 = start,
            _ => self.main.push((start, end)),
        }
    }
}

/// The ranges of every register. A real one lives within a block.
pub(super) fn live_ranges(code: &Code) -> Vec<Ranges> {
    let mut ranges = vec![Ranges::default(); code.registers];
    let mut position = 2 * code.blocks.iter().map(|block| block.instrs.len() as u32).sum::<u32>();
    // Where each register that is live at this point of the backward walk stops being so.
    let mut live_until: Vec<Option<u32>> = vec![None; code.registers];
    let whole = (0, position);
    let (live_out, abandoned) = live_out(code);
    for (block, mut seen) in code.blocks.iter().zip(live_out).rev() {
        seen.iter().for_each(|reg| live_until[reg.index()] = Some(position));
        for instr in block.instrs.iter().rev() {
            position -= 2;
            for def in &instr.defs {
                let end = live_until[def.index()].take().unwrap_or(position + 2);
                ranges[def.index()].push_earlier(position + 1, end);
            }
            for &reg in &instr.uses {
                live_until[reg.index()].get_or_insert(position + 1);
                seen.push(reg);
            }
        }
        for reg in seen {
            if let Some(end) = live_until[reg.index()].take() {
                ranges[reg.index()].push_earlier(position, end);
            }
        }
    }
    ranges.iter_mut().for_each(|ranges| ranges.main.reverse());
    for reg in abandoned {
        ranges[reg.index()].main = SmallVec::from_slice(&[whole]);
    }
    ranges
}

/// The virtual registers that are live at the end of each block, found by walking back from their uses;
/// and those whose walks were abandoned, which must be taken to be live everywhere.
fn live_out(code: &Code) -> (Vec<Vec<Reg>>, Vec<Reg>) {
    let count = code.blocks.len();
    let mut predecessors: Vec<SmallVec<[u32; 4]>> = vec![SmallVec::new(); count];
    // Each register's blocks: those that write it (true), and those that read it before that.
    let mut events: Vec<(Reg, bool, u32)> = Vec::new();
    let mut written_in = vec![u32::MAX; code.registers];
    for (index, block) in (0..).zip(&code.blocks) {
        block.successors.iter().for_each(|&(to, _)| predecessors[to].push(index));
        for instr in &block.instrs {
            let exposed = instr
                .uses
                .iter()
                .filter(|reg| reg.is_virtual() && written_in[reg.index()] != index);
            events.extend(exposed.map(|&reg| (reg, false, index)));
            for &def in &instr.defs {
                written_in[def.index()] = index;
                events.push((def, true, index));
            }
        }
    }
    events.sort_unstable();
    let mut live_out: Vec<Vec<Reg>> = vec![Vec::new(); count];
    let mut is_walked = vec![Reg::LINK; count];
    let mut pending = Vec::new();
    let mut abandoned = Vec::new();
    let mut steps = STEPS_FOR_EACH * count;
    for events in events.chunk_by(|a, b| a.0 == b.0).filter(|events| !events[0].1) {
        let reg = events[0].0;
        for &(_, is_write, block) in events {
            if std::mem::replace(&mut is_walked[block as usize], reg) != reg && !is_write {
                pending.push(block);
            }
        }
        steps += STEPS_FOR_EACH;
        while let Some(block) = pending.pop() {
            if steps == 0 {
                abandoned.push(reg);
                pending.clear();
                break;
            }
            steps -= 1;
            for &from in &predecessors[block as usize] {
                if live_out[from as usize].last() != Some(&reg) {
                    live_out[from as usize].push(reg);
                }
                if std::mem::replace(&mut is_walked[from as usize], reg) != reg {
                    pending.push(from);
                }
            }
        }
    }
    (live_out, abandoned)
}
