//! Every command on floats, over the whole range of doubles, gives the same bits on every runner.

use fastrand::Rng;
use spu_bic::{Program, Task, Value};

use crate::runners::{on_ppu, on_spus};

/// Each takes registers 1 and 2, and leaves a float in register 0.
const COMMANDS: &str = "radd 1 2, rsub 1 2, rmul 1 2, rdiv 1 2, rmod 1 2, rmin 1 2, rmax 1 2, \
    rcmp 1 2 / ritof 0, rftoi 1 / ritof 0, rneg 1, rabs 1, rfrac 1, rfloor 1, rceil 1, rround 1, \
    rsqrt 1, rsin 1, rcos 1, rtan 1, rasin 1, racos 1, ratan2 1 2, rexp 1, rlog 1, rpow 1 2, \
    rpsf32 10 11 1 / rpgf32 10 11";

/// Exponent fields about which something changes: the range's ends, their roots, a single's range,
/// whole numbers, large angles, and the scales in the SPU's runtime.
const EXPONENTS: [u64; 22] = [
    0, 0, 0, 1, 53, 64, 128, 341, 485, 511, 682, 873, 897, 970, 1022, 1023, 1032, 1068, 1075, 1150,
    1535, 2046,
];

fn float(random: &mut Rng) -> f64 {
    let exponent = match random.u8(..4) {
        0 => random.u64(..2048),
        _ => random.choice(EXPONENTS).unwrap().saturating_add_signed(random.i64(-1..=1)),
    };
    let noise = random.u64(..) >> random.u32(12..64) << random.u32(..52);
    let fraction = random.choice([0, noise, !noise, random.clone().u64(..)]).unwrap();
    f64::from_bits(u64::from(random.bool()) << 63 | exponent << 52 | fraction & ((1 << 52) - 1))
}

fn pairs() -> Vec<[f64; 2]> {
    let edges = [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 0.5, 1.0, 3.0, 740.0, f64::MAX];
    let edges = edges.into_iter().chain([f64::INFINITY, f64::NAN]).flat_map(|x| [x, -x]);
    let mut pairs: Vec<_> =
        edges.clone().flat_map(|a| edges.clone().map(move |b| [a, b])).collect();
    let mut random = Rng::with_seed(1);
    for _ in 0..4000 {
        let (a, b) = (float(&mut random), float(&mut random));
        let neighbour = f64::from_bits(a.to_bits() ^ random.u64(..8));
        pairs.extend([[a, b], [a, neighbour]]);
    }
    pairs
}

#[test]
fn the_runners_agree_on_operands_of_every_size() {
    let pairs = pairs();
    let bytes: Vec<u8> = pairs.iter().flatten().flat_map(|x| x.to_le_bytes()).collect();
    let tasks = [Task::new().port(0, bytes)];
    for command in COMMANDS.split(", ") {
        let source = format!(
            "sinr 0 3 / rplen 3 / rcpr 4 0 / rcpi 5 8 / rpalloc 10 5
             .next rsub 4 5 / rcpr 4 0 / rpgf 3 4 / rcpr 2 0
             rsub 4 5 / rcpr 4 0 / rpgf 3 4 / rcpr 1 0
             {command} / rpsf 3 4 0 / rcpr 0 4 / jumppn .next / srout 0 3"
        );
        let program = Program::compile("floats.bic", &source.replace(" / ", "\n")).unwrap();
        let [ppu, spu] = [on_ppu(&program, &tasks), on_spus(&program, &tasks).1]
            .map(|mut results| results.remove(0).unwrap().ports.remove(&0).unwrap());
        for ((ppu, spu), pair) in answers(&ppu).zip(answers(&spu)).zip(&pairs) {
            assert!(
                ppu.to_bits() == spu.to_bits(),
                "`{command}` on {pair:?}: {spu:e}, not {ppu:e}"
            );
        }
    }
}

/// Each has taken the place of its first operand.
fn answers(port: &Value) -> impl Iterator<Item = f64> {
    let (floats, _) = port.as_buffer().unwrap().as_chunks::<8>();
    floats.iter().step_by(2).map(|&bytes| f64::from_le_bytes(bytes))
}
