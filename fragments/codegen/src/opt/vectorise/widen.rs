//! Writes the block that does four iterations of a loop.

use rustc_hash::FxHashMap;
use spu_isa::{Opcode, Quad};

use super::{LANES, Plan, find_serial};
use crate::analysis::loops::Loop;
use crate::ir::{Access, Block, Emit, Function, Int, Op, Part, Pattern, Pick, Value, Width};
use crate::opt::duplicate::{Appender, Duplicate};

struct Widener<'a> {
    function: &'a mut Function,
    plan: &'a Plan,
    block: Block,
    /// What each value of the loop is in each iteration, and in all four at once.
    scalars: [FxHashMap<Value, Value>; LANES],
    vectors: FxHashMap<Value, Value>,
}

/// Gives the new block as a copy of the loop, with the values of the fourth iteration.
pub fn widen(function: &mut Function, it: &Loop, plan: &Plan) -> Duplicate {
    let old = function[it.header].clone();
    let serial = find_serial(function, it, &plan.strides);
    let block = function.add_block();
    function[block].exit.line = old.exit.line;
    let mut out = Widener {
        function,
        plan,
        block,
        scalars: Default::default(),
        vectors: FxHashMap::default(),
    };
    for &param in &old.params {
        let first = out.function.add_param(block, Width::Word);
        out.function[first] = out.function[param].clone();
        out.scalars[0].insert(param, first);
        for lane in (1..LANES).filter(|_| !serial.contains(&param)) {
            let distance = plan.strides.of(param).unwrap_or(0) * lane as i32;
            let value = out.appender().offset(first, distance as u32);
            out.function.claim(value, out.function[param].origin);
            out.scalars[lane].insert(param, value);
        }
    }
    for &value in old.insts.iter().filter(|value| !serial.contains(value)) {
        out.function[block].exit.line = out.function[value].line;
        out.all_at_once(value);
    }
    let nexts = &old.exit.edges[it.latch.1].args;
    for lane in 0..LANES {
        for (&param, &next) in old.params.iter().zip(nexts) {
            if lane > 0 && serial.contains(&param) {
                let value = out.scalar(next, lane - 1);
                out.scalars[lane].insert(param, value);
            }
        }
        for &value in old.insts.iter().filter(|value| serial.contains(value)) {
            out.copy(value, lane);
        }
    }
    let mut exit = old.exit;
    for value in exit.uses_mut() {
        *value = out.scalar(*value, LANES - 1);
    }
    out.function[block].exit = exit;
    let [.., last] = out.scalars;
    Duplicate::of_block(it.header, block, last)
}

impl Widener<'_> {
    fn appender(&mut self) -> Appender<'_> {
        Appender(self.function, self.block)
    }

    fn op(&mut self, opcode: Opcode, args: &[Value]) -> Value {
        self.appender().op(opcode, Width::Quad, args)
    }

    fn all_at_once(&mut self, value: Value) {
        let vector = match self.function[value].op {
            Op::Load(access) if self.plan.joined.contains(&value) => self.load(value, access),
            Op::Store(access) if self.plan.joined.contains(&value) => self.store(value, access),
            _ if self.plan.in_lanes.contains(&value) => self.compute(value),
            _ => return (0..LANES).for_each(|lane| self.copy(value, lane)),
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
        match (self.scalars[lane].get(&value), self.vectors.get(&value)) {
            (Some(&scalar), _) => scalar,
            (None, Some(&vector)) => self.appender().move_bytes(vector, 4, 4 * lane as u32, 0),
            (None, None) => value,
        }
    }

    fn vector(&mut self, value: Value) -> Value {
        if let Some(&vector) = self.vectors.get(&value) {
            return vector;
        }
        let [a, b, c, d] = std::array::from_fn(|lane| self.scalar(value, lane));
        let step = if a == b { Some(0) } else { self.plan.strides.of(value).filter(|&it| it != 0) };
        let vector = match (self.function.constant_word(value), step) {
            (Some(word), _) => self.appender().word(word),
            (None, Some(step)) if step != 0 || [c, d] == [a, a] => {
                let first =
                    self.appender().permute(Pattern::new(|byte| Pick::Byte(byte % 4)), a, a);
                let distances = Quad::from_words([0, 1, 2, 3].map(|lane| (lane * step) as u32));
                let distances = self.appender().quad(distances.to_u128());
                self.op(Opcode::A, &[first, distances])
            }
            _ => {
                let mut out = self.appender();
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
        let inst = self.function[value].clone();
        let args: Vec<Value> = inst.args.iter().map(|&arg| self.vector(arg)).collect();
        match inst.op {
            Op::Int(Int::Mul) => self.multiply(&inst.args, args[0], args[1]),
            Op::Int(op) => self.integer(op, args[0], args[1]),
            Op::Select => self.op(Opcode::Selb, &[args[2], args[1], args[0]]),
            Op::SignExtend(1) => {
                let halfwords = self.op(Opcode::Xsbh, &args);
                self.op(Opcode::Xshw, &[halfwords])
            }
            Op::SignExtend(_) => self.op(Opcode::Xshw, &args),
            op => self.appender().emit(op, Width::Quad, &args),
        }
    }

    fn integer(&mut self, op: Int, a: Value, b: Value) -> Value {
        let opcode = match op {
            Int::Add => Opcode::A,
            Int::Sub => return self.op(Opcode::Sf, &[b, a]),
            Int::And => Opcode::And,
            Int::Or => Opcode::Or,
            Int::Xor => Opcode::Xor,
            Int::Shl => Opcode::Shl,
            Int::ShrSigned | Int::ShrUnsigned => {
                let count = self.appender().op_with(Opcode::Sfi, Width::Quad, b, 0);
                return self.op(
                    if op == Int::ShrSigned { Opcode::Rotma } else { Opcode::Rotm },
                    &[a, count],
                );
            }
            Int::Equal => Opcode::Ceq,
            Int::GreaterSigned => Opcode::Cgt,
            Int::GreaterUnsigned => Opcode::Clgt,
            _ => unreachable!("{op:?} is not done in lanes"),
        };
        self.op(opcode, &[a, b])
    }

    /// `factors` are the scalars, of which bits are known.
    fn multiply(&mut self, factors: &[Value], a: Value, b: Value) -> Value {
        let [left, right] = [0, 1].map(|position| self.function[factors[position]].known);
        if left.signs > 16 && right.signs > 16 {
            return self.op(Opcode::Mpy, &[a, b]);
        }
        let mut product = self.op(Opcode::Mpyu, &[a, b]);
        for (x, y, known) in [(a, b, left), (b, a, right)] {
            if known.max() > 0xFFFF {
                let high = self.op(Opcode::Mpyh, &[x, y]);
                product = self.op(Opcode::A, &[product, high]);
            }
        }
        product
    }

    /// Loads four neighbours, and puts each where a scalar of its size is in its word.
    fn load(&mut self, value: Value, access: Access) -> Value {
        let (size, position) = (u32::from(access.size), Access::position(access.size.into()));
        let loaded =
            self.join(value, Op::Load(Access { size: access.size * LANES as u8, ..access }), None);
        let spread = Pattern::new(|byte| match (byte % 4).checked_sub(position) {
            Some(index) => Pick::Byte(byte / 4 * size + index),
            None => Pick::Any,
        });
        self.appender().permute(spread, loaded, loaded)
    }

    fn store(&mut self, value: Value, access: Access) -> Value {
        let (size, position) = (u32::from(access.size), Access::position(access.size.into()));
        let packed = Pattern::new(|byte| match byte / size {
            lane @ 0..4 => Pick::Byte(4 * lane + position + byte % size),
            _ => Pick::Any,
        });
        let lanes = self.vector(self.function[value].args[1]);
        let stored = self.appender().permute(packed, lanes, lanes);
        self.join(
            value,
            Op::Store(Access { size: access.size * LANES as u8, ..access }),
            Some(stored),
        )
    }

    /// One access, which serves those of all four iterations.
    fn join(&mut self, access: Value, op: Op, stored: Option<Value>) -> Value {
        let address = self.scalar(self.function[access].args[0], 0);
        let own = self.function.parts(access);
        let moved = |lane: usize| {
            own.iter().map(move |part| Part {
                offset: part.offset + (lane as u8 * part.size) as i8,
                ..*part
            })
        };
        let parts: Vec<Part> = (0..LANES).flat_map(moved).collect();
        let width = Width::holding(LANES as u32 * u32::from(own[0].size));
        let args: Vec<Value> = [address].into_iter().chain(stored).collect();
        let joined = self.appender().emit(op, width, &args);
        self.function[joined].parts = parts;
        joined
    }
}
