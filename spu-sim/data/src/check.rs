//! Finds the fields, in bytes that come from or go to an SPU, that hold no right value.
//!
//! Nearly all bytes are right, so they are sifted sixteen at a time against a table with a range for
//! each. Only a field with a byte outside its range is decoded.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use wide::u8x16;

use crate::types::Content;
use crate::{Kind, SpuData, Type, Variant};

const STEP: usize = 16;
/// So many bytes are sifted with one test at their end.
const STRIDE: usize = 32 * STEP;
/// Fewer values than this are not worth sifting by columns.
const FEWEST_ROWS: usize = 8;

/// What is wrong with a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// Rust reads it as NaN.
    NotANumber,
    /// Rust reads it as an infinity.
    Infinite,
    /// A `bool` is neither 0 nor 1.
    Bool,
    /// An enum names no variant.
    Enum,
}

impl Flaw {
    /// How to mend a game that hands a fragment a NaN.
    pub const HANDED_OVER_HELP: &str = "the SPU's floats have no NaN, and would take it for a huge number: find where the game made it; if any bits will do, mark the field `#[spu(any_bits)]`";

    /// How to mend a fragment that makes such a value.
    pub fn help(self) -> &'static str {
        match self {
            Flaw::NotANumber | Flaw::Infinite => {
                "look for a division by zero or an overflow; if any bits will do, mark the field `#[spu(any_bits)]`"
            }
            Flaw::Bool => {
                "assign it as a `_Bool`, or look for a stray write; if any bits will do, mark the field `#[spu(any_bits)]`"
            }
            Flaw::Enum => {
                "store one of the enum's constants; if any bits will do, mark the field `#[spu(any_bits)]`"
            }
        }
    }
}

#[derive(Clone, Debug)]
enum Rule {
    Float,
    /// A float in this lane of a vector.
    Lane(usize),
    Bool,
    /// The enum's name, and the bits of its variants in order.
    Enum(Arc<(String, Vec<u64>)>),
}

/// A float, a `bool` or an enum, somewhere in a type.
#[derive(Clone, Debug)]
pub struct CheckedField {
    /// Bytes from the start of the type.
    pub offset: usize,
    /// In bytes: at most 8.
    pub size: usize,
    rule: Rule,
}

impl CheckedField {
    fn bits(&self, bytes: &[u8]) -> u64 {
        bytes[..self.size].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// What is wrong with it, if it holds the first of these bytes.
    pub fn flaw(&self, bytes: &[u8]) -> Option<Flaw> {
        let bits = self.bits(bytes);
        match &self.rule {
            Rule::Bool => (bits > 1).then_some(Flaw::Bool),
            Rule::Enum(named) => {
                let (_, values) = &**named;
                values.binary_search(&bits).is_err().then_some(Flaw::Enum)
            }
            Rule::Float | Rule::Lane(_) => {
                let value = if self.size == 4 { f32::read(bytes).into() } else { f64::read(bytes) };
                let flaw = if value.is_nan() { Flaw::NotANumber } else { Flaw::Infinite };
                (!value.is_finite()).then_some(flaw)
            }
        }
    }

    /// Words a value that has a flaw: "7, which is not a value of enum `Mode`".
    pub fn explain(&self, bytes: &[u8]) -> String {
        let bits = self.bits(bytes);
        match (&self.rule, self.flaw(bytes)) {
            (Rule::Bool, _) => format!("{bits}, which is not a `bool`"),
            (Rule::Enum(named), _) => {
                let (name, _) = &**named;
                let number = if self.size == 4 { i32::read(bytes).into() } else { bits as i64 };
                format!("{number}, which is not a value of enum `{name}`")
            }
            (_, Some(Flaw::NotANumber)) => format!("{bits:#x}, which Rust reads as NaN"),
            _ => format!("{bits:#x}, which Rust reads as infinite"),
        }
    }

    /// The range of its byte `index` within which it cannot be the cause of a flaw.
    fn sieve(&self, index: usize) -> Sieve {
        match &self.rule {
            Rule::Bool => Sieve { low: 0, mask: 0xFF, limit: 1 },
            // An exponent of all ones has at least these seven bits.
            Rule::Float | Rule::Lane(_) if index == 0 => Sieve { low: 0, mask: 0x7F, limit: 0x7E },
            Rule::Float | Rule::Lane(_) => Sieve::default(),
            Rule::Enum(named) => {
                let (_, values) = &**named;
                let runs = values.chunk_by(|a, b| a + 1 == *b && a >> 8 == b >> 8);
                let run = runs.max_by_key(|run| run.len()).expect("an enum has a variant");
                let later_bytes = self.size - 1 - index;
                let limit = if later_bytes == 0 { (run.len() - 1) as u8 } else { 0 };
                Sieve { low: (run[0] >> (8 * later_bytes)) as u8, mask: 0xFF, limit }
            }
        }
    }
}

/// A byte passes if `(byte - low) & mask` is at most `limit`. The default passes all.
#[derive(Clone, Copy, Default)]
struct Sieve {
    low: u8,
    mask: u8,
    limit: u8,
}

/// The checks of one type, or of any number of its values side by side.
pub struct ValueCheck {
    ty: Type,
    /// In order of offset.
    fields: Vec<CheckedField>,
    has_enum: bool,
    /// The tables repeat after this.
    period: u32,
    /// The fewest periods that are whole steps, in bytes.
    row: usize,
    /// The parts of each byte's [`Sieve`], for one period and one stride.
    lows: Vec<u8>,
    masks: Vec<u8>,
    limits: Vec<u8>,
}

impl ValueCheck {
    /// The checks of `T`, which are worked out once.
    pub fn of<T: SpuData>() -> &'static ValueCheck {
        static KNOWN: RwLock<BTreeMap<TypeId, &ValueCheck>> = RwLock::new(BTreeMap::new());
        let id = TypeId::of::<T>();
        if let Some(&known) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
            return known;
        }
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        known.entry(id).or_insert_with(|| Box::leak(Box::new(ValueCheck::new(T::describe()))))
    }

    fn new(ty: Type) -> ValueCheck {
        let mut fields = Vec::new();
        collect(&ty, 0, &mut fields);
        let size = if fields.is_empty() { 1 } else { ty.size() };
        let mut sieves = vec![Sieve::default(); size];
        for field in &fields {
            for index in 0..field.size {
                sieves[field.offset + index] = field.sieve(index);
            }
        }
        let table = |part: fn(&Sieve) -> u8| -> Vec<u8> {
            sieves.iter().cycle().take(size + STRIDE).map(part).collect()
        };
        ValueCheck {
            ty,
            has_enum: fields.iter().any(|field| matches!(field.rule, Rule::Enum(_))),
            fields,
            period: size as u32,
            row: size * (STEP >> size.trailing_zeros().min(STEP.ilog2())),
            lows: table(|sieve| sieve.low),
            masks: table(|sieve| sieve.mask),
            limits: table(|sieve| sieve.limit),
        }
    }

    /// The type that it checks.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Whether any bits will do.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Whether one of its fields is an enum.
    #[inline]
    pub fn has_enum(&self) -> bool {
        self.has_enum
    }

    /// Names one of its fields, for a message: "`Truck.wheels[2].grip`".
    pub fn name(&self, field: &CheckedField) -> String {
        let name = self.ty.name();
        let mut path = self.ty.path_at("", field.offset);
        if let Rule::Lane(lane) = field.rule {
            path += &format!("[{lane}]");
        }
        match self.ty.kind() {
            Kind::Struct(_) => format!("`{name}{path}`"),
            _ if path.is_empty() => format!("the `{name}`"),
            _ => format!("`{path}` of the `{name}`"),
        }
    }

    /// The fields of one whole value that have a flaw, each with that and with its bytes.
    pub fn flaws<'a>(
        &'a self,
        bytes: &'a [u8],
    ) -> impl Iterator<Item = (&'a CheckedField, Flaw, &'a [u8])> {
        let mut found = Vec::new();
        self.sift(0, &bytes[..self.ty.size()], &mut |_, field| found.push(field));
        found.into_iter().filter_map(|field| {
            let value = &bytes[field.offset..][..field.size];
            Some((field, field.flaw(value)?, value))
        })
    }

    /// Gives `doubt` each field that may have a flaw, with its offset. `bytes` lie `start` bytes into an
    /// array of the type, and may hold only a part of the first field and of the last.
    #[inline(always)]
    pub fn sift<'a>(
        &'a self,
        start: u32,
        bytes: &[u8],
        doubt: &mut dyn FnMut(usize, &'a CheckedField),
    ) {
        let mut sifted = 0;
        for (start, bytes) in (start..).step_by(STRIDE).zip(bytes.chunks(STRIDE)) {
            if self.has_excess(start, bytes) {
                self.report(start, bytes, &mut sifted, doubt);
            }
        }
    }

    /// Whether [`ValueCheck::sift`] would doubt no field of the pieces that lie side by side in `bytes`. Each
    /// is given by its `start` and its size.
    #[inline]
    pub fn passes(
        &self,
        mut bytes: &[u8],
        pieces: impl Iterator<Item = (u32, u32)> + Clone,
    ) -> bool {
        let Some((first, size)) = pieces.clone().next() else { return true };
        let is_in_step = |a: u32, b: u32| a.abs_diff(b).is_multiple_of(self.period);
        let mut next = first;
        let continues = |(start, size)| {
            next += size;
            is_in_step(start, next - size)
        };
        let row = if bytes.len() < FEWEST_ROWS * self.row.min(size as usize) {
            usize::MAX
        } else if pieces.clone().all(continues) {
            self.row
        } else if pieces.clone().all(|piece| piece.1 == size && is_in_step(piece.0, first)) {
            size as usize
        } else {
            usize::MAX
        };
        if let (steps, []) = bytes.as_chunks()
            && row.is_multiple_of(STEP)
            && row <= bytes.len() / FEWEST_ROWS
        {
            return self.rows_pass(first, steps, row / STEP);
        }
        pieces.into_iter().all(|(start, size)| {
            let piece = bytes.split_off(..size as usize).expect("the pieces fill the bytes");
            let mut strides = (start..).step_by(STRIDE).zip(piece.chunks(STRIDE));
            strides.all(|(start, stride)| !self.has_excess(start, stride))
        })
    }

    /// The same for rows of so many `columns` that all begin at `start`. A column has one sieve for all its
    /// rows, and most types have columns that need none.
    fn rows_pass(&self, start: u32, steps: &[[u8; STEP]], columns: usize) -> bool {
        let mut excess = u8x16::ZERO;
        for (column, start) in (0..columns).zip((start..).step_by(STEP)) {
            let part = |table: &[u8]| u8x16::from_array(table.try_into().expect("it has one step"));
            let [lows, masks, limits] = self.tables(start, STEP);
            let (low, mask, limit) = (part(lows), part(masks), part(limits));
            if mask == u8x16::ZERO {
                continue;
            }
            let mut sift = |step: [u8; STEP]| {
                excess |= ((u8x16::from_array(step) - low) & mask).saturating_sub(limit);
            };
            let mut fours = steps[column..].chunks_exact(4 * columns);
            for four in &mut fours {
                (0..4).for_each(|row| sift(four[row * columns]));
            }
            fours.remainder().iter().step_by(columns).for_each(|&step| sift(step));
        }
        excess == u8x16::ZERO
    }

    /// The sieves' three parts, for `length` bytes from `start`: at most a stride.
    #[inline(always)]
    fn tables(&self, start: u32, length: usize) -> [&[u8]; 3] {
        let place = (start % self.period) as usize;
        let part = place..place + length;
        [&self.lows[part.clone()], &self.masks[part.clone()], &self.limits[part]]
    }

    /// Whether any of the bytes of one stride is outside its range.
    #[inline(always)]
    fn has_excess(&self, start: u32, bytes: &[u8]) -> bool {
        let [lows, masks, limits] = self.tables(start, bytes.len());
        let mut excess = u8x16::ZERO;
        let (steps, rest) = bytes.as_chunks::<STEP>();
        let lows = lows.as_chunks::<STEP>().0;
        let masks = masks.as_chunks::<STEP>().0;
        let limits = limits.as_chunks::<STEP>().0;
        for (((&step, &low), &mask), &limit) in steps.iter().zip(lows).zip(masks).zip(limits) {
            let [step, low, mask, limit] = [step, low, mask, limit].map(u8x16::from_array);
            excess |= ((step - low) & mask).saturating_sub(limit);
        }
        let rest_start = start + (bytes.len() - rest.len()) as u32;
        excess != u8x16::ZERO || !rest.is_empty() && self.has_outliers(rest_start, rest)
    }

    #[inline(never)]
    fn has_outliers(&self, start: u32, bytes: &[u8]) -> bool {
        self.outliers(start, bytes).next().is_some()
    }

    /// The offsets of the bytes of one stride that are outside their ranges.
    fn outliers(&self, start: u32, bytes: &[u8]) -> impl Iterator<Item = usize> {
        let [lows, masks, limits] = self.tables(start, bytes.len());
        let is_outside =
            move |&at: &usize| bytes[at].wrapping_sub(lows[at]) & masks[at] > limits[at];
        (0..bytes.len()).filter(is_outside).map(move |at| start as usize + at)
    }

    /// Finds the fields of those bytes of a stride that are outside their ranges. Fields below `sifted`
    /// have been given already.
    #[cold]
    fn report<'a>(
        &'a self,
        start: u32,
        bytes: &[u8],
        sifted: &mut usize,
        doubt: &mut dyn FnMut(usize, &'a CheckedField),
    ) {
        let steps = (start..).step_by(STEP).zip(bytes.chunks(STEP));
        let doubtful = steps.filter(|&(start, step)| self.has_excess(start, step));
        for offset in doubtful.flat_map(|(start, step)| self.outliers(start, step)) {
            if offset >= *sifted {
                let within = offset % self.ty.size();
                let field = &self.fields[self.fields.partition_point(|it| it.offset <= within) - 1];
                let field_start = offset - within + field.offset;
                *sifted = field_start + field.size;
                doubt(field_start, field);
            }
        }
    }
}

impl fmt::Debug for ValueCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ValueCheck").field(&self.ty.name()).finish()
    }
}

fn collect(ty: &Type, offset: usize, fields: &mut Vec<CheckedField>) {
    let size = ty.size();
    match (ty.kind(), ty.content) {
        _ if ty.any_bits => {}
        (Kind::Struct(members), _) => {
            for member in members {
                collect(&member.ty, offset + member.offset, fields);
            }
        }
        (Kind::Array { element, len }, _) => {
            let mut parts = Vec::new();
            collect(element, 0, &mut parts);
            let count = if parts.is_empty() { 0 } else { *len };
            for start in (0..count).map(|index| offset + index * element.size()) {
                let moved =
                    |it: &CheckedField| CheckedField { offset: start + it.offset, ..it.clone() };
                fields.extend(parts.iter().map(moved));
            }
        }
        (Kind::Enum { variants, .. }, _) => {
            let bits = |variant: &Variant| variant.value as u64 & u64::MAX >> (64 - 8 * size);
            let mut values: Vec<u64> = variants.iter().map(bits).collect();
            values.sort_unstable();
            let rule = Rule::Enum(Arc::new((ty.name().to_owned(), values)));
            fields.push(CheckedField { offset, size, rule });
        }
        (Kind::Vector, Content::Floats { count, size }) => {
            let lane =
                |lane| CheckedField { offset: offset + lane * size, size, rule: Rule::Lane(lane) };
            fields.extend((0..count).map(lane));
        }
        (_, Content::Floats { .. }) => {
            fields.push(CheckedField { offset, size, rule: Rule::Float })
        }
        (_, Content::Bool) => fields.push(CheckedField { offset, size, rule: Rule::Bool }),
        // A union's bits are whatever its user says.
        (_, Content::Other) => {}
    }
}
