//! Plain Rust, with parts of `core` that are not inline.

use std::fmt::{self, Write};

use spu_jobs::glam::Vec3A;
use spu_jobs::update::Context;

use super::shapes::{Inner, Mood};

trait Weapon {
    fn damage(&self, range: u32) -> u32;
}

struct Bow(u32);
struct Axe;

impl Weapon for Bow {
    fn damage(&self, range: u32) -> u32 {
        self.0 / (range + 1)
    }
}

impl Weapon for Axe {
    fn damage(&self, range: u32) -> u32 {
        50_u32.saturating_sub(range)
    }
}

enum Order {
    Wait,
    Go { to: u16, hurry: bool },
    Hit(Option<f32>),
}

fn order(number: u32) -> Order {
    match number % 4 {
        0 => Order::Wait,
        1 => Order::Go { to: number as u16, hurry: number & 16 == 0 },
        rest => Order::Hit((rest == 2).then_some(1.5)),
    }
}

pub fn computes(_: &Context, numbers: &mut [u32; 16]) {
    let old = *numbers;
    let weapons: [&dyn Weapon; 2] = [&Bow(old[0]), &Axe];
    let score = |number| match order(number) {
        Order::Wait | Order::Hit(None) => 0,
        Order::Go { to, hurry } => u32::from(to) << u8::from(hurry),
        Order::Hit(Some(force)) => (force * 2.0) as u32,
    };
    let wide = u64::from(old[1]) << 20 | u64::from(old[2]);
    *numbers = [
        weapons[old[3] as usize % 2].damage(old[4] % 64),
        old.iter().map(|&it| score(it)).sum(),
        old.iter()
            .zip(1..)
            .filter(|(it, _)| *it % 3 == 0)
            .fold(0, |sum: u32, (it, n)| sum.wrapping_add(it.wrapping_mul(n))),
        old.windows(2).position(|it| it[0] > it[1]).map_or(99, |it| it as u32),
        old.chunks(3).map(|it| it[it.len() - 1]).min_by_key(|it| it.count_ones()).unwrap(),
        (wide / u64::from(old[5] | 1)) as u32,
        ((u128::from(wide) * u128::from(wide)) >> 64) as u32,
        old[6].checked_mul(old[7] % 4).unwrap_or(7),
        old[8].isqrt() + (old[8] | 1).ilog10(),
        old[9].rotate_left(old[10]).reverse_bits(),
        (old[11] as i32).rem_euclid(-17).pow(3) as u32,
        u32::from(old[..4] == old[4..8]) + u32::from(old.contains(&old[12])),
        ["fire", "ice", "gale"][old[13] as usize % 3].bytes().map(u32::from).sum(),
        u32::from_le_bytes(old[14].to_be_bytes()),
        old.iter().rev().skip(2).step_by(3).fold(0, |all, it| all ^ it),
        old.iter().copied().max().unwrap_or_default(),
    ];
}

pub fn sorts(_: &Context, numbers: &mut [u32; 16]) {
    numbers.sort_unstable_by_key(|it| it % 1000);
    numbers[0] = numbers.binary_search_by_key(&500, |it| it % 1000).unwrap_or_else(|it| it) as u32;
    numbers[4..].rotate_left(5);
    // So few need no heap, though the code that would is compiled.
    numbers[..3].sort();
}

/// `core` works on 256 bits for this, and to print a `u128`.
pub fn multiplies(_: &Context, numbers: &mut [u32; 16]) {
    let wide =
        |at: usize| numbers[at..at + 4].iter().fold(0, |all, &it| all << 32 | u128::from(it));
    let (low, high) = wide(0).carrying_mul_add(wide(4), wide(8), wide(12));
    for (index, pair) in numbers[..8].chunks_mut(2).enumerate() {
        pair.copy_from_slice(&[low, high].map(|it| (it >> (32 * index)) as u32));
    }
}

pub fn describe(out: &mut impl Write, number: u32) -> fmt::Result {
    let float = f32::from_bits(number & !(1 << 23));
    write!(out, "{} ", -i128::from(number).pow(4))?;
    write!(
        out,
        "{number} {number:#x} {:+05} {:?}|{:>6}|",
        number as i8,
        number.checked_sub(1 << 31),
        "é"
    )?;
    write!(
        out,
        "{float} {float:?} {float:e} {:9.2} {:08.1E} ",
        f64::from(number) / -7.0,
        f64::from(number)
    )?;
    write!(
        out,
        "{:?} {:.1} {:?}",
        Inner { small: 1, r#type: u64::from(number) << 9 },
        Vec3A::X,
        Mood::Angry
    )
}

pub fn prints(_: &Context, number: &u32) {
    println!("{}", fmt::from_fn(|f| describe(f, *number)));
}
