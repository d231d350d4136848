//! Data that Rust would lay out otherwise than C, if it were left to.

use spu_jobs::glam::{I16Vec3, Mat3, Quat, U8Vec2, Vec3A};
use spu_jobs::update::Context;
use spu_jobs::{Ea, Flags, Handle, SpuData, Word};

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
pub enum Mood {
    #[default]
    Calm = -1,
    #[spu(name = "Cross")]
    Angry = 1 << 20,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
#[derive(spu_jobs::SpuData)]
pub enum Event {
    Woke = 1,
    Slept = 128,
}

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
#[spu(align = 32, name = "inner_t")]
pub struct Inner {
    pub(crate) small: u8,
    #[spu(name = "wide_number", any_bits)]
    pub(crate) r#type: u64,
}

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
pub struct Awkward {
    pub flag: bool,
    pub exact: f64,
    pub events: Flags<Event>,
    pub inners: [Inner; 2],
    pub thirds: [i16; 3],
    pub position: Vec3A,
    pub mood: Mood,
    pub cell: I16Vec3,
    pub pair: U8Vec2,
    pub basis: Mat3,
    pub turn: Quat,
    pub word: Word,
    pub next: Ea<Awkward>,
    pub turn_of_next: Ea<Quat>,
    pub friend: Handle<Awkward>,
}

pub fn change_all(cx: &Context, it: &mut Awkward) {
    let number = cx.index() as u8;
    it.flag = !it.flag;
    it.exact += f64::from(number) * 0.25;
    it.events.raise(if it.events.contains(Event::Woke) { Event::Slept } else { Event::Woke });
    it.inners[usize::from(number % 2)] =
        Inner { small: number, r#type: u64::MAX / (u64::from(number) + 1) };
    it.thirds.reverse();
    it.position.z = number.into();
    it.mood = if it.mood == Mood::Calm { Mood::Angry } else { Mood::Calm };
    it.cell -= I16Vec3::new(1, 2, number.into());
    it.pair = U8Vec2::new(it.friend.index() as u8, number);
    it.basis.y_axis.z = 3.0;
    it.turn = it.turn.conjugate();
    it.word = Word::from(it.word.as_f32() + 1.5);
    it.next = it.next.at(number.into());
    it.turn_of_next = it.next.field(Awkward::TURN);
}
