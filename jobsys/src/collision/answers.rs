//! One frame's answers in main memory, and the offset table that leads from a handle to its own.

use spu_data::SpuData;
use spu_sim::{Buffer, Loan, MainMemory, OutOfMemory};
use spu_update::{Answer, Query};

use super::Hit;
use super::handles::{LANES, Quota};

/// The name of the offset table's buffer.
pub(crate) const OFFSET_TABLE: &str = "collision offset table";

/// Where one job's answers are. The table starts with the root of a search tree for each lane.
#[derive(SpuData, Clone, Copy, Default)]
#[spu(align = 16)]
pub(crate) struct TableEntry {
    /// The job's first handle.
    first: u32,
    count: u32,
    answers: u32,
    /// The entry for earlier handles, followed by that for later ones; or 0.
    children: u32,
}

/// The queries of one job.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub quota: Quota,
    pub count: u32,
    /// The place of the first among the frame's.
    pub place: usize,
}

#[derive(Default)]
pub(super) struct Answers {
    /// They are kept from frame to frame, and only grow.
    answers: Option<Buffer<Answer>>,
    table: Option<Buffer<TableEntry>>,
    len: usize,
    /// Whose they are.
    runs: Vec<Run>,
}

/// A new buffer, if this one has no room for `count`.
fn larger<T: SpuData>(
    buffer: Option<&Buffer<T>>,
    memory: &MainMemory,
    name: &str,
    count: usize,
) -> Result<Option<Buffer<T>>, OutOfMemory> {
    let fits = buffer.is_some_and(|buffer| count <= buffer.len());
    (!fits).then(|| memory.alloc(name, count + count / 2)).transpose()
}

impl Answers {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
        self.runs.clear();
    }

    /// Each query with its answer.
    pub fn iter(&self) -> impl Iterator<Item = (Query, Option<Hit>)> {
        let places = self.runs.iter().flat_map(|run| (0..run.count).map(move |it| (run, it)));
        places.filter_map(|(run, number)| {
            let answer = self.answers.as_ref()?.get(run.place + number as usize);
            Some((Query(run.quota.first() + number), answer.hit()))
        })
    }

    /// The offset table's address, or 0 if there are no answers.
    pub fn table(&self) -> u32 {
        self.table.as_ref().filter(|_| self.len > 0).map_or(0, |table| table.address(0).address())
    }

    pub fn loans(&self) -> impl Iterator<Item = Loan<'_>> {
        self.answers.iter().map(Buffer::lend).chain(self.table.iter().map(Buffer::lend))
    }

    /// Adds the answers that complete `runs`, which are all of the frame's so far.
    pub fn extend(
        &mut self,
        memory: &MainMemory,
        runs: &[Run],
        hits: impl Iterator<Item = Option<Hit>>,
    ) -> Result<(), OutOfMemory> {
        let total = runs.last().map_or(0, |run| run.place + run.count as usize);
        let entries = LANES + 2 * runs.len();
        let table = larger(self.table.as_ref(), memory, OFFSET_TABLE, entries)?;
        let mut answers = larger(self.answers.as_ref(), memory, "collision answers", total)?;
        if let (Some(new), Some(old)) = (&mut answers, &self.answers) {
            for index in 0..self.len {
                new.set(index, &old.get(index));
            }
        }
        self.answers = answers.or(self.answers.take());
        self.table = table.or(self.table.take());
        let (Some(answers), Some(table)) = (&mut self.answers, &mut self.table) else {
            unreachable!("both have just been made if they were missing")
        };

        for (index, hit) in (self.len..total).zip(hits) {
            answers.set(index, &Answer::new(hit));
        }
        self.len = total;
        runs.clone_into(&mut self.runs);

        let mut by_lane = runs.to_vec();
        by_lane.sort_by_key(|run| run.quota.order());
        let mut tree = Tree { table, answers, used: LANES };
        for lane in 0..LANES {
            tree.plant(lane, &[]);
        }
        for runs in by_lane.chunk_by(|a, b| a.quota.first() >> 24 == b.quota.first() >> 24) {
            tree.plant(runs[0].quota.first() as usize >> 24, runs);
        }
        Ok(())
    }
}

struct Tree<'a> {
    table: &'a mut Buffer<TableEntry>,
    answers: &'a Buffer<Answer>,
    used: usize,
}

impl Tree<'_> {
    /// Makes the entry at `index` the root for `runs`, which are in the order of their handles.
    fn plant(&mut self, index: usize, runs: &[Run]) {
        let middle = runs.len() / 2;
        let Some(&Run { quota, count, place }) = runs.get(middle) else {
            return self.table.set(index, &TableEntry::default());
        };
        let mut children = 0;
        if runs.len() > 1 {
            let pair = self.used;
            self.used += 2;
            self.plant(pair, &runs[..middle]);
            self.plant(pair + 1, &runs[middle + 1..]);
            children = self.table.address(pair).address();
        }
        let answers = self.answers.address(place).address();
        self.table.set(index, &TableEntry { first: quota.first(), count, answers, children });
    }
}
