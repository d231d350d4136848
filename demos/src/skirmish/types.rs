//! The update types, each named after its C file. What they read and write is what orders a frame.

use glam::{Vec3A, Vec4};
use spu_harness::{Options, Result};
use spu_jobsys::Access::{Read, ReadWrite, Write};
use spu_jobsys::{JobSystem, UpdateHandle, UpdateType};

use super::data::{
    Aim, Blip, Camera, Company, Damage, Field, Figure, Poses, Shell, Tally, Unit, World,
};

pub(super) struct Types {
    pub locate: UpdateHandle,
    pub gather: UpdateHandle,
    pub fly: UpdateHandle,
    pub burst: UpdateHandle,
    pub target: UpdateHandle,
    pub steer: UpdateHandle,
    pub advance: UpdateHandle,
    pub fire: UpdateHandle,
    pub census: UpdateHandle,
    pub lead: UpdateHandle,
    pub cull: UpdateHandle,
    pub animate: UpdateHandle,
}

/// Declares what `near.h` needs.
fn searching(update_type: UpdateType) -> UpdateType {
    update_type.common::<Field>("field").large_table::<u32>("starts").large_table::<Blip>("blips")
}

impl Types {
    pub fn register(system: &mut JobSystem<World>, options: &Options) -> Result<Types> {
        let mut register = |name: &str, declare: fn(UpdateType) -> UpdateType| {
            let build = options.build(&format!("{name}.c"));
            system.register(declare(UpdateType::new(name)).build(build))
        };
        Ok(Types {
            locate: register("locate", |it| {
                it.common::<Field>("field")
                    .stream::<Unit>("unit", Read)
                    .stream::<u32>("cell", Write)
            })?,
            gather: register("gather", |it| {
                it.stream::<u32>("unit", Read)
                    .stream::<Vec3A>("position", Read)
                    .stream::<Blip>("blip", Write)
            })?,
            fly: register("fly", |it| {
                it.stream::<Shell>("shells", ReadWrite).worklist::<u32>("landed")
            })?,
            burst: register("burst", |it| {
                searching(it).stream::<Shell>("shell", Read).command::<Damage>()
            })?,
            target: register("target", |it| {
                searching(it).stream::<Unit>("unit", Read).stream::<Aim>("aim", ReadWrite)
            })?,
            steer: register("steer", |it| {
                searching(it)
                    .large_table::<Company>("companies")
                    .stream::<Unit>("units", Read)
                    .stream::<Vec3A>("urges", Write)
            })?,
            advance: register("advance", |it| {
                it.common::<Field>("field")
                    .large_table::<Vec4>("patches")
                    .large_table::<Company>("companies")
                    .stream::<Unit>("unit", ReadWrite)
                    .stream::<u32>("wound", ReadWrite)
                    .stream::<Vec3A>("urge", Read)
                    .stream::<Aim>("aim", Read)
            })?,
            fire: register("fire", |it| {
                it.stream::<Unit>("unit", Read)
                    .stream::<Aim>("aim", Read)
                    .stream::<Shell>("shell", ReadWrite)
            })?,
            // A company takes as long to count as many units take to update, so jobs have few.
            census: register("census", |it| {
                it.batch(4)
                    .large_table::<Unit>("units")
                    .stream::<Company>("company", Read)
                    .stream::<Tally>("tally", Write)
            })?,
            lead: register("lead", |it| {
                it.large_table::<Tally>("tallies").stream::<Company>("company", ReadWrite)
            })?,
            cull: register("cull", |it| {
                it.common::<Camera>("camera")
                    .stream::<Unit>("unit", Read)
                    .worklist::<u32>("visible")
            })?,
            animate: register("animate", |it| {
                it.common::<Poses>("poses")
                    .stream::<Unit>("unit", Read)
                    .stream::<Figure>("figure", Write)
            })?,
        })
    }
}
