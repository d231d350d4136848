//! Runs a fragment on plain Rust values, for unit tests.

mod data;

use std::any::TypeId;
use std::fmt;
use std::sync::mpsc;

use spu_data::SpuData;
use spu_sim::{Config, Profile, Stats};

use crate::api::SpuApi;
use crate::arrays::AtomicInteger;
use crate::collision::{Collider, SweptSphere};
use crate::error::Result;
use crate::group::Group;
use crate::report::StageReport;
use crate::stage::Stage;
use crate::system::JobSystem;
use crate::update_type::{UpdateHandle, UpdateType};
use crate::worklist::WorklistItem;

/// A command's type, its sender unless that is an API, and its payload.
type Sent = Vec<(TypeId, Option<usize>, Vec<u8>)>;

/// One group's update stage, on a machine of its own.
///
/// ```
/// # use spu_jobsys::*;
/// let double = UpdateType::new("double").stream::<u32>("n", Access::ReadWrite).source("double.c", r#"
///     #include "update_type.h"
///     static void update(const instance_t *self, u32 *n) { *n *= 2; }
///     FOR_EACH_INSTANCE(update)
/// "#);
/// let mut numbers = [1u32, 2, 3];
/// let run = FragmentTest::new(double).stream("n", &mut numbers).run()?;
/// assert_eq!(numbers, [2, 4, 6]);
/// assert!(run.cycles < 10_000);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a test does nothing until it is run"]
pub struct FragmentTest<'a> {
    update_type: UpdateType,
    config: Config,
    apis: Vec<SpuApi>,
    collider: Option<Box<dyn Collider + 'a>>,
    frames: u32,
    commons: Vec<Box<dyn Fn(Group<'static>) -> Group<'static> + 'a>>,
    data: Vec<(&'a str, Box<dyn data::Slice + 'a>)>,
}

impl<'a> FragmentTest<'a> {
    /// A test on one SPU, with the checker on.
    pub fn new(update_type: UpdateType) -> Self {
        FragmentTest {
            update_type,
            config: Config::default().spus(1).threads(1),
            apis: Vec::new(),
            collider: None,
            frames: 1,
            commons: Vec::new(),
            data: Vec::new(),
        }
    }

    /// Runs it on another machine.
    pub fn config(self, config: Config) -> Self {
        FragmentTest { config, ..self }
    }

    /// Runs the stage in this many frames, in place of one. Each has the same common blocks.
    pub fn frames(self, frames: u32) -> Self {
        FragmentTest { frames, ..self }
    }

    /// Publishes an SPU API.
    pub fn api(mut self, api: SpuApi) -> Self {
        self.apis.push(api);
        self
    }

    /// Sets what answers collision queries. By default they all miss.
    pub fn collider(self, collider: impl Collider + 'a) -> Self {
        FragmentTest { collider: Some(Box::new(collider)), ..self }
    }

    /// Sets a common block.
    pub fn common<T: SpuData>(mut self, name: &'a str, value: &'a T) -> Self {
        self.commons.push(Box::new(move |group| group.common(name, value)));
        self
    }

    /// Sets a stream. What the fragment writes ends up in `instances`.
    pub fn stream<T: SpuData>(mut self, name: &'a str, instances: &'a mut [T]) -> Self {
        self.data.push((name, Box::new(data::Instances(instances))));
        self
    }

    /// Sets a stream of lists. The fragment may make each as long as `capacity`, or as it is now, and what
    /// it leaves ends up in `lists`.
    pub fn lists<T: SpuData>(
        mut self,
        name: &'a str,
        lists: &'a mut [Vec<T>],
        capacity: usize,
    ) -> Self {
        self.data.push((name, Box::new(data::Vectors { vectors: lists, capacity })));
        self
    }

    /// Sets a table or a large table.
    pub fn table<T: SpuData>(mut self, name: &'a str, elements: &'a [T]) -> Self {
        self.data.push((name, Box::new(data::Table(elements))));
        self
    }

    /// Sets some atomics. Their last values end up in `integers`.
    pub fn atomics<T: AtomicInteger>(mut self, name: &'a str, integers: &'a mut [T]) -> Self {
        self.data.push((name, Box::new(data::Atomics(integers))));
        self
    }

    /// Sets a worklist of this capacity. What the last frame appends ends up in `values`.
    pub fn worklist<T: WorklistItem>(
        mut self,
        name: &'a str,
        values: &'a mut Vec<T>,
        capacity: usize,
    ) -> Self {
        self.data.push((name, Box::new(data::Appended { values, capacity })));
        self
    }

    /// Builds the fragment and runs it. After an error, such as a [fault](crate::Error::fault), the
    /// instances are as they were.
    pub fn run(mut self) -> Result<TestRun> {
        let mut system = JobSystem::<Sent>::new(self.config.profile(true))?;
        let (texts, printed) = mpsc::channel();
        system.on_print(move |text| drop(texts.send(text.to_owned())));
        for id in self.update_type.commands.iter().map(|command| command.rust_type) {
            system.mailroom().set_handler(
                id,
                Box::new(move |sent, sender, bytes| {
                    sent.push((id, Some(sender.instance), bytes.into()))
                }),
            );
        }
        for api in self.apis {
            for id in api.commands.iter().map(|command| command.rust_type) {
                let handler =
                    move |sent: &mut Sent, bytes: &[u8]| sent.push((id, None, bytes.into()));
                system.mailroom().set_api_handler(id, Box::new(handler));
            }
            system.publish(api)?;
        }
        let update_type = system.register(self.update_type)?;
        let mut copies = Vec::new();
        for (name, slice) in &mut self.data {
            copies.push((*name, slice.upload(name, system.memory())?));
        }

        let collider = self.collider.unwrap_or_else(|| Box::new(|_: &SweptSphere| None));
        let mut sent = Sent::new();
        let mut queries = Vec::new();
        let mut reports = Vec::new();
        for _ in 0..self.frames {
            let mut stage = Stage::update();
            let mut group =
                self.commons.iter().fold(Group::new(&update_type), |group, bind| bind(group));
            for (name, copy) in &mut copies {
                group = copy.bind(name, &mut stage, group);
            }
            stage.add(group)?;
            reports.push(system.run(stage)?);
            queries.extend(system.waiting_queries());
            system.answer_queries(&*collider)?;
            system.end_frame(&mut sent);
        }

        for (_, copy) in &mut copies {
            copy.hand_back();
        }
        Ok(TestRun {
            cycles: reports.iter().map(|report| report.cycles).sum(),
            queries,
            update_type,
            reports,
            printed: printed.try_iter().collect(),
            stats: system.simulator().stats(),
            profile: system.simulator().profile().expect("a test is always profiled"),
            sent,
        })
    }
}

impl fmt::Debug for FragmentTest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FragmentTest")
            .field("update_type", &self.update_type)
            .finish_non_exhaustive()
    }
}

/// What a [`FragmentTest`] found, besides the instances.
#[derive(Debug)]
#[non_exhaustive]
pub struct TestRun {
    /// The simulated time, the loading of jobs included.
    pub cycles: u64,
    /// What the fragment printed.
    pub printed: String,
    /// Where the cycles went.
    pub stats: Stats,
    /// The cycles by function and line.
    pub profile: Profile,
    /// The collision queries that it made, in order.
    pub queries: Vec<SweptSphere>,
    sent: Sent,
    update_type: UpdateHandle,
    reports: Vec<StageReport>,
}

impl TestRun {
    /// The commands of one type that were sent, in order, each with the index of its instance.
    pub fn commands<C: SpuData>(&self) -> Vec<(usize, C)> {
        self.sent_as().filter_map(|(instance, command)| Some((instance?, command))).collect()
    }

    /// The commands of one type that SPU APIs sent, in order.
    pub fn api_commands<C: SpuData>(&self) -> Vec<C> {
        self.sent_as()
            .filter_map(|(instance, command)| instance.is_none().then_some(command))
            .collect()
    }

    /// Makes in `value` the changes that the jobs made to the common block `name`.
    pub fn combine<T: SpuData>(&self, name: &str, value: &mut T) -> Result<()> {
        self.reports.iter().try_for_each(|report| report.combine(&self.update_type, name, value))
    }

    fn sent_as<C: SpuData>(&self) -> impl Iterator<Item = (Option<usize>, C)> {
        let of_type = self.sent.iter().filter(|(id, ..)| *id == TypeId::of::<C>());
        of_type.map(|(_, instance, bytes)| (*instance, C::read(bytes)))
    }
}
