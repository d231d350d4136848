//! What the game and its fragments share, and the five updates in Rust. Those are the `rust` variant's
//! fragments, and on the host they are what `--verify` holds every variant to.

use std::hint::cold_path;

use glam::Vec3A;
use spu_data::SpuData;
use spu_jobsys::Flags;
use spu_update::Context;

use crate::vectors::{direction, inside};

const MAGNET: f32 = 6.0;
const REACH: f32 = 1.0;
const PULL_SPEED: f32 = 25.0;

/// The game's update classes.
#[derive(SpuData, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Class {
    Moby,
    Hero,
    Ranger,
    PickupBolt,
    PickupHealth,
}

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum PickupEvent {
    PickedUp = 1,
}

#[derive(SpuData, Clone, Copy)]
pub struct Pickup {
    pub position: Vec3A,
    pub velocity: Vec3A,
    /// How far it has spun, in whole turns.
    pub turn: f32,
    /// From 0 to 1.
    pub glow: f32,
    /// It is away until this frame.
    pub wake_frame: u32,
    pub class: Class,
    /// In bolts, or in health.
    pub value: u8,
    pub is_attracted: bool,
    pub flags: Flags<PickupEvent>,
}

/// What all pickups share.
#[derive(SpuData, Clone, Copy)]
pub struct Common {
    /// Where the hero is, in multiples of 1/16.
    pub hero: Vec3A,
    pub hero_class: Class,
    pub hero_is_hurt: bool,
    /// Every job may change these two, and their changes are added up.
    pub active_bolt_delta: i32,
    pub healing: u32,
}

/// The parameters of the SPU API's `derived_from`, which is SPU code.
#[derive(SpuData)]
pub struct DerivedFrom {
    pub update_class: Class,
    pub base_class: Class,
}

/// The parameters of its `add_bolts`, which is a deferred command.
#[derive(SpuData)]
pub struct AddBolts {
    pub update_class: Class,
    pub value: u32,
}

/// The base class. An SPU cannot follow the PPU's vtables, so each leaf class has fragments of its own.
trait Leaf {
    fn is_wanted(_: &Common) -> bool {
        true
    }

    fn on_pickup(cx: &Context, common: &mut Common, pickup: &Pickup);

    /// Falls, and bounces ever lower.
    fn idle(pickup: &mut Pickup, step: f32) {
        let Pickup { position, velocity, .. } = *pickup;
        let has_landed = position.y <= 0.0 && velocity.y <= 0.0;
        pickup.velocity =
            if has_landed { velocity * -0.5 } else { velocity - Vec3A::Y * (10.0 * step) };
    }

    /// Perception: is the hero near enough to draw a pickup in, or to take it?
    fn preupdate(cx: &Context, common: &mut Common, pickup: &mut Pickup) {
        if !inside(pickup.position, common.hero, MAGNET) {
            return;
        }
        cold_path();
        pickup.is_attracted |= Self::is_wanted(common);
        if pickup.is_attracted && inside(pickup.position, common.hero, REACH) {
            pickup.flags.raise(PickupEvent::PickedUp);
            Self::on_pickup(cx, common, pickup);
        }
    }

    /// Action: a pickup spins, and flies to the hero or idles.
    fn update(cx: &Context, common: &Common, pickup: &mut Pickup) {
        let (step, turn) = (cx.time_step(), pickup.turn);
        pickup.turn = if turn < 1.0 { turn } else { turn - 1.0 } + step;
        if pickup.is_attracted {
            cold_path();
            let desired = direction(common.hero - pickup.position) * PULL_SPEED;
            pickup.velocity += (desired - pickup.velocity) * (12.0 * step);
        } else {
            Self::idle(pickup, step);
        }
        pickup.position += pickup.velocity * step;
    }
}

/// Money, which the hero is credited with through the game's SPU API.
struct Bolt;

impl Leaf for Bolt {
    fn on_pickup(cx: &Context, common: &mut Common, pickup: &Pickup) {
        common.active_bolt_delta -= 1;
        let update_class = common.hero_class;
        let is_hero: u32 = cx.call(DerivedFrom { update_class, base_class: Class::Hero });
        if is_hero != 0 {
            cx.send(AddBolts { update_class, value: pickup.value.into() });
        }
    }
}

/// It hovers, and comes only to a hero who needs it.
struct Health;

impl Leaf for Health {
    fn is_wanted(common: &Common) -> bool {
        common.hero_is_hurt
    }

    fn on_pickup(_: &Context, common: &mut Common, pickup: &Pickup) {
        common.healing += u32::from(pickup.value);
    }

    fn idle(pickup: &mut Pickup, step: f32) {
        pickup.velocity += Vec3A::Y * ((1.5 - pickup.position.y) * 8.0 * step);
    }
}

pub fn pickupbolt_preupdate(cx: &Context, common: &mut Common, pickup: &mut Pickup) {
    Bolt::preupdate(cx, common, pickup);
}

pub fn pickupbolt_update(cx: &Context, common: &Common, pickup: &mut Pickup) {
    Bolt::update(cx, common, pickup);
}

pub fn pickuphealth_preupdate(cx: &Context, common: &mut Common, pickup: &mut Pickup) {
    Health::preupdate(cx, common, pickup);
}

pub fn pickuphealth_update(cx: &Context, common: &Common, pickup: &mut Pickup) {
    Health::update(cx, common, pickup);
}

/// Once it has moved, a health pack tells the renderer to glow as the hero comes near.
pub fn pickuphealth_postupdate(_: &Context, common: &Common, pickup: &mut Pickup) {
    pickup.glow = ((pickup.position - common.hero) * 0.125).extend(1.0).length_recip();
}
