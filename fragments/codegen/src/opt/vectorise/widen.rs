//! Writes the blocks that do a pass of a vectorised loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lane, Plan, Search};
use crate::analysis::loops::Loop;
use crate::ir::{
    Access, Block, BlockData, Edge, Emit, Exit, Function, Int, Op, Part, Pattern, Pick, Slot,
    Value, Width,
};
use crate::opt::duplicate::{Appender, Duplicate};

struct Widener<'a> {
    function: &'a mut Function,
    plan: &'a Plan,
    block: Block,
    /// What each value of the loop is in each iteration, and in all of them at once.
    scalars: Vec<FxHashMap<Value, Value>>,
    vectors: FxHashMap<Value, Value>,
}

/// Gives a block for each vector of iterations in a pass. Each is as a copy of the loop, with the values
/// of its last iteration. The totals of reductions go through slots that are yet to be promoted.
pub fn widen(function: &mut Function, it: &Loop, plan: &Plan) -> Vec<Duplicate> {
    let totals = plan.reductions.iter().map(|reduction| {
        let (start, slot) =
            (it.entry_edge(function).args[reduction.position], function.add_slot(16, 16));
        let first = |byte| match byte {
            _ if byte < 4 || reduction.fold.ignores_repeats() => Pick::Byte(byte % 4),
            _ => Pick::Zero,
        };
        let mut before = Appender(function, it.preheader);
        let starts = before.permute(Pattern::new(first), start, start);
        before.store_slot(slot, starts);
        slot
    });
    let totals: Vec<Slot> = totals.collect();
    let widen_once = |_| {
        let (block, scalars) = (function.add_block(), vec![<_>::default(); plan.lane.count()]);
        Widener { function, plan, block, scalars, vectors: FxHashMap::default() }.write(it, &totals)
    };
    (0..plan.repeats).map(widen_once).collect()
}

impl Widener<'_> {
    fn write(mut self, it: &Loop, totals: &[Slot]) -> Duplicate {
        let (plan, block) = (self.plan, self.block);
        let old = BlockData {
            params: self.function[it.header].params.clone(),
            insts: it.insts(self.function).collect(),
            exit: self.function[it.latch.0].exit.clone(),
        };
        // Isolating the loop has added loads that bring values in, and stores that take them out.
        let (mut leading, mut serial) = (plan.leading.clone(), plan.serial.clone());
        for &value in old.insts.iter().filter(|&&value| !plan.strides.is_inside(value)) {
            if self.function[value].op.is_store() { &mut serial } else { &mut leading }
                .insert(value);
        }
        let (nexts, count) = (&old.exit.edges[it.latch.1].args, plan.lane.count());
        self.function[block].exit.line = old.exit.line;
        for &param in &old.params {
            self.add_param(param);
        }
        for (reduction, &slot) in plan.reductions.iter().zip(totals) {
            let so_far = self.appender().load_slot(slot);
            self.vectors.insert(old.params[reduction.position], so_far);
        }
        self.in_turn(&old, nexts, &leading);
        let is_apart = |value: &&Value| !serial.contains(value) && !leading.contains(value);
        for &value in old.insts.iter().filter(is_apart) {
            self.function[block].exit.line = self.function[value].line;
            self.all_at_once(value);
            let mut reductions = plan.reductions.iter().zip(totals);
            if let Some((reduction, &slot)) = reductions.find(|it| nexts[it.0.position] == value) {
                let lanes = self.vectors[&value];
                self.appender().store_slot(slot, lanes);
                let total = reduction.fold.across(&mut self.appender(), lanes);
                self.scalars[count - 1].insert(value, total);
            }
        }
        self.in_turn(&old, nexts, &serial);
        let mut exit = old.exit.clone();
        for value in exit.uses_mut() {
            *value = self.scalar(*value, count - 1);
        }
        let latch = plan.search.as_ref().map_or(block, |search| self.leave_if_found(it, search));
        self.function[latch].exit = exit;
        let blocks = [(it.header, block), (it.latch.0, latch)];
        Duplicate::of_blocks(blocks, self.scalars.swap_remove(count - 1))
    }

    /// Ends the block with a branch to the old loop, and gives the block that follows if it is not taken.
    fn leave_if_found(&mut self, it: &Loop, search: &Search) -> Block {
        let (tests, lane) = (self.vector(search.test), self.plan.lane);
        let finds = search.finds(&mut self.appender(), lane, tests);
        let again = Edge { to: it.header, args: self.function[self.block].params.clone() };
        let (onward, line) = (self.function.add_block(), self.function[it.header].exit.line);
        self.function[self.block].exit = Exit::branch(finds, [again, onward.into()], line);
        onward
    }

    /// Works out some of the loop's values for one lane after another.
    fn in_turn(&mut self, old: &BlockData, nexts: &[Value], values: &FxHashSet<Value>) {
        for lane in 0..self.plan.lane.count() {
            for (&param, &next) in old.params.iter().zip(nexts) {
                if lane > 0 && values.contains(&param) && self.plan.strides.of(param).is_none() {
                    let value = self.scalar(next, lane - 1);
                    self.scalars[lane].insert(param, value);
                }
            }
            for &value in old.insts.iter().filter(|value| values.contains(value)) {
                self.copy(value, lane);
            }
        }
    }

    fn appender(&mut self) -> Appender<'_> {
        Appender(self.function, self.block)
    }

    fn add_param(&mut self, param: Value) {
        let first = self.function.add_param(self.block, Width::Word);
        self.function[first] = self.function[param].clone();
        self.scalars[0].insert(param, first);
        let Some(step) = self.plan.strides.of(param) else { return };
        for lane in 1..self.plan.lane.count() {
            let value = self.appender().offset(first, (step * lane as i32) as u32);
            self.function.claim(value, self.function[param].origin);
            self.scalars[lane].insert(param, value);
        }
    }

    fn all_at_once(&mut self, value: Value) {
        let vector = match self.function[value].op {
            _ if !self.plan.is_wide(value) => {
                return (0..self.plan.lane.count()).for_each(|lane| self.copy(value, lane));
            }
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => self.store(value, access),
            _ => self.compute(value),
        };
        self.vectors.insert(value, vector);
    }

    fn copy(&mut self, value: Value, lane: usize) {
        let args = self.function[value].args.clone();
        let args = args.into_iter().map(|arg| self.scalar(arg, lane)).collect();
        let copy = self.appender().copy_of(value, args);
        self.scalars[lane].insert(value, copy);
    }

    fn scalar(&mut self, value: Value, lane: usize) -> Value {
        let lanes = self.vectors.get(&value).filter(|_| self.plan.is_wide(value));
        match (self.scalars[lane].get(&value), lanes) {
            (Some(&scalar), _) => scalar,
            (None, Some(&vector)) => self.appender().move_bytes(vector, 4, 4 * lane as u32, 0),
            (None, None) => value,
        }
    }

    fn vector(&mut self, value: Value) -> Value {
        if let Some(&vector) = self.vectors.get(&value) {
            return vector;
        }
        let (lane, step) = (self.plan.lane, self.plan.strides.of(value));
        let [a, b, c, d] = std::array::from_fn(|lane| self.scalar(value, lane));
        let mut out = self.appender();
        let vector = match (out.0.constant_word(value), step) {
            (Some(word), _) => lane.constant(&mut out, |_| word),
            (None, Some(0)) => lane.splat(&mut out, a),
            (None, Some(step)) => {
                let first = lane.splat(&mut out, a);
                let distances = lane.constant(&mut out, |index| index.wrapping_mul(step as u32));
                lane.sum(&mut out, Int::Add, first, distances)
            }
            (None, None) => {
                let (high, low) = (out.join(a, b), out.join(c, d));
                let halves =
                    Pattern::new(|byte| Pick::Byte(if byte < 8 { byte } else { byte + 8 }));
                out.permute(halves, high, low)
            }
        };
        self.vectors.insert(value, vector);
        vector
    }

    fn compute(&mut self, value: Value) -> Value {
        let (inst, lane) = (self.function[value].clone(), self.plan.lane);
        let args: Vec<Value> = inst.args.iter().map(|&arg| self.vector(arg)).collect();
        // The shuffle that brings an element to its lane can clear the bytes above it too.
        if let Some((source, mask @ (0xFF | 0xFFFF))) = self.function.with_constant(value, Int::And)
            && self.function[source].op.is_load()
        {
            let is_kept = |byte: u32| mask >> (8 * (lane.bytes() - 1 - byte % lane.bytes())) != 0;
            let kept =
                Pattern::new(|byte| if is_kept(byte) { Pick::Byte(byte) } else { Pick::Zero });
            return self.appender().permute(kept, args[0], args[0]);
        }
        lane.compute(&mut self.appender(), &inst, &args)
    }

    /// Loads neighbours, and puts each at the end of its lane.
    fn load(&mut self, value: Value, access: Access) -> Value {
        let (size, lane) = (u32::from(access.size), self.plan.lane.bytes());
        let loaded = self.join(value, Op::Load(widened(access, self.plan.lane)), None);
        let spread = Pattern::new(|byte| match (byte % lane + size).checked_sub(lane) {
            Some(index) => Pick::Byte(byte / lane * size + index),
            None => Pick::Any,
        });
        self.appender().permute(spread, loaded, loaded)
    }

    fn store(&mut self, value: Value, access: Access) -> Value {
        let (size, lane) = (u32::from(access.size), self.plan.lane.bytes());
        let packed = Pattern::new(|byte| match (byte / size + 1) * lane - size + byte % size {
            from @ ..16 => Pick::Byte(from),
            _ => Pick::Any,
        });
        let lanes = self.vector(self.function[value].args[1]);
        let stored = self.appender().permute(packed, lanes, lanes);
        self.join(value, Op::Store(widened(access, self.plan.lane)), Some(stored))
    }

    /// One access, which serves those of all lanes.
    fn join(&mut self, access: Value, op: Op, stored: Option<Value>) -> Value {
        let address = self.scalar(self.function[access].args[0], 0);
        let (own, count) = (self.function.parts(access), self.plan.lane.count());
        let moved = |lane: usize| {
            own.iter().map(move |part| Part {
                offset: part.offset + (lane as u8 * part.size) as i8,
                ..*part
            })
        };
        let parts: Vec<Part> = (0..count).flat_map(moved).collect();
        let width = Width::holding(count as u32 * u32::from(own[0].size));
        let args: Vec<Value> = [address].into_iter().chain(stored).collect();
        let joined = self.appender().emit(op, width, &args);
        self.function[joined].parts = parts;
        joined
    }
}

fn widened(access: Access, lane: Lane) -> Access {
    Access { size: access.size * lane.count() as u8, ..access }
}
