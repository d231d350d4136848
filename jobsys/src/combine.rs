//! Common fields that jobs may change, and how their changes become one.

use std::ops::Range;

use spu_data::{Field, SpuData};

use crate::abi::COMMAND_BUFFER_SIZE;
use crate::update_type::UpdateHandle;

/// How the changes that jobs make to their copies of a common field combine. No way depends on the
/// order of the jobs, or on how a group is cut into them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Combine {
    /// What each job added or subtracted is summed, wrapping.
    Add,
    /// Jobs may only lower it, and the lowest value stays.
    Min,
    /// Jobs may only raise it, and the highest value stays.
    Max,
    /// Jobs may only set bits, and all of those stay.
    Or,
}

impl Combine {
    fn join(self, a: i128, b: i128) -> i128 {
        match self {
            Combine::Add => a.wrapping_add(b),
            Combine::Min => a.min(b),
            Combine::Max => a.max(b),
            Combine::Or => a | b,
        }
    }
}

/// An integer, or an array of them: what a field must be to [`Combine`].
#[diagnostic::on_unimplemented(
    message = "changes to a `{Self}` cannot be combined",
    note = "only integers and arrays of them combine to the same value in any order"
)]
pub trait Combinable: SpuData + sealed::Lanes {}

mod sealed {
    pub trait Lanes {
        const WIDTH: usize;
        const SIGNED: bool;
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Combinable for $integer {}

        impl sealed::Lanes for $integer {
            const WIDTH: usize = size_of::<$integer>();
            const SIGNED: bool = <$integer>::MIN != 0;
        }
    )*};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);

impl<T: Combinable, const N: usize> Combinable for [T; N] {}

impl<T: Combinable, const N: usize> sealed::Lanes for [T; N] {
    const WIDTH: usize = T::WIDTH;
    const SIGNED: bool = T::SIGNED;
}

/// A combining field, or as much of a long one as goes back in one command.
#[derive(Clone)]
pub(crate) struct Combining {
    /// Its common block's place in the type.
    pub block: usize,
    /// Its place in that block.
    pub bytes: Range<usize>,
    pub how: Combine,
    width: usize,
    signed: bool,
}

impl Combining {
    pub fn parts<S, F: Combinable>(
        block: usize,
        field: Field<S, F>,
        how: Combine,
    ) -> impl Iterator<Item = Combining> {
        let end = field.offset() + F::SIZE;
        let most = COMMAND_BUFFER_SIZE as usize / 2;
        (field.offset()..end).step_by(most).map(move |start| Combining {
            block,
            bytes: start..end.min(start + most),
            how,
            width: F::WIDTH,
            signed: F::SIGNED,
        })
    }

    fn lane(&self, bytes: &[u8]) -> i128 {
        let sign = -i128::from(self.signed && bytes[0] >= 0x80);
        bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte))
    }

    /// Each of its integers before a job and after it.
    fn pairs<'a>(&'a self, old: &'a [u8], new: &'a [u8]) -> impl Iterator<Item = (i128, i128)> {
        let pairs = old.chunks(self.width).zip(new.chunks(self.width));
        pairs.map(|(old, new)| (self.lane(old), self.lane(new)))
    }

    /// The first change that combining would lose: its offset in the block, and the two values.
    pub fn lost_change(&self, old: &[u8], new: &[u8]) -> Option<(usize, i128, i128)> {
        let offsets = self.bytes.clone().step_by(self.width);
        let mut changes = offsets.zip(self.pairs(old, new)).map(|(at, (old, new))| (at, old, new));
        changes.find(|&(_, old, new)| self.how != Combine::Add && self.how.join(old, new) != new)
    }
}

/// What the jobs of one type have done to its combining fields in a stage.
#[derive(Clone, Debug)]
pub(crate) struct Changes {
    pub update_type: UpdateHandle,
    /// For each integer of each field, the sum of the differences or the join of the new values.
    fields: Vec<Vec<Option<i128>>>,
}

impl Changes {
    pub fn new(update_type: &UpdateHandle) -> Changes {
        let unchanged = |field: &Combining| vec![None; field.bytes.len() / field.width];
        let fields = update_type.declaration().combining.iter().map(unchanged).collect();
        Changes { update_type: update_type.clone(), fields }
    }

    /// Takes in a field that a job has sent back. `commons` are the blocks that it started with.
    pub fn add(&mut self, index: usize, commons: &[Vec<u8>], new: &[u8]) {
        let field = &self.update_type.declaration().combining[index];
        let pairs = field.pairs(&commons[field.block][field.bytes.clone()], new);
        for (total, (old, new)) in self.fields[index].iter_mut().zip(pairs) {
            if old != new {
                let change = if field.how == Combine::Add { new - old } else { new };
                *total = Some(total.map_or(change, |total| field.how.join(total, change)));
            }
        }
    }

    /// The common block of each field that a job has changed.
    pub fn changed_blocks(&self) -> impl Iterator<Item = usize> {
        let fields = self.update_type.declaration().combining.iter().zip(&self.fields);
        fields
            .filter(|(_, totals)| totals.iter().any(Option::is_some))
            .map(|(field, _)| field.block)
    }

    /// Makes the changes in the bytes of one common block.
    pub fn apply(&self, block: usize, bytes: &mut [u8]) {
        let fields = self.update_type.declaration().combining.iter().zip(&self.fields);
        for (field, totals) in fields.filter(|(field, _)| field.block == block) {
            for (lane, total) in bytes[field.bytes.clone()].chunks_mut(field.width).zip(totals) {
                if let &Some(total) = total {
                    let value = field.how.join(field.lane(lane), total).to_be_bytes();
                    lane.copy_from_slice(&value[value.len() - field.width..]);
                }
            }
        }
    }
}
