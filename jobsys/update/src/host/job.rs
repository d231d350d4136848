//! A context on the host. It keeps what an update sends and asks, and panics where an SPU would fault.

use std::any::{Any, TypeId, type_name};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ptr::NonNull;

use spu_data::{Ea, SpuData};

use crate::{Collider, Context, Hit, Query, SweptSphere};

type Entry<A, R> = Box<dyn Fn(A) -> R>;

#[derive(Default)]
pub(crate) struct Job {
    frame: u32,
    time: f32,
    time_step: f32,
    index: usize,
    /// Each with its sender's index.
    commands: RefCell<Vec<(usize, Box<dyn Any>)>>,
    /// An [`Entry`] for each type of arguments.
    entries: HashMap<TypeId, Box<dyn Any>>,
    /// The last query's number, and those of this frame.
    queries: RefCell<(u32, BTreeMap<u32, SweptSphere>)>,
    answers: HashMap<Query, Option<Hit>>,
    /// What has been lent, by its address.
    memory: RefCell<BTreeMap<u32, Vec<u8>>>,
}

impl Default for Context {
    fn default() -> Self {
        Context::new()
    }
}

/// These are for the host alone.
impl Context {
    /// The context of the first instance, in a first frame of 1/60 s.
    pub fn new() -> Context {
        Context::at(0, 0.0, 1.0 / 60.0)
    }

    /// The same in another frame.
    pub fn at(frame: u32, time: f32, time_step: f32) -> Context {
        Context(Job { frame, time, time_step, ..Job::default() })
    }

    /// Makes it the context of another instance.
    pub fn set_index(&mut self, index: usize) {
        self.0.index = index;
    }

    /// Takes out the commands of one type that have been sent, in order, each with its instance's index.
    pub fn take_commands<C: SpuData>(&mut self) -> Vec<(usize, C)> {
        let taken = self.0.commands.get_mut().extract_if(.., |(_, command)| command.is::<C>());
        taken.filter_map(|(index, command)| Some((index, *command.downcast().ok()?))).collect()
    }

    /// Sets what [`Context::call`] does with an `A`.
    pub fn on_call<A: SpuData, R: SpuData>(&mut self, entry: impl Fn(A) -> R + 'static) {
        let entry: Entry<A, R> = Box::new(entry);
        self.0.entries.insert(TypeId::of::<A>(), Box::new(entry));
    }

    /// Puts a copy of some values where transfers find them. [`Context::read`] shows what is there later.
    pub fn lend<T: SpuData>(&mut self, first: Ea<T>, values: &[T]) {
        let mut bytes = vec![0; values.len() * T::SIZE];
        encode(values, &mut bytes);
        self.0.memory.get_mut().insert(first.address(), bytes);
    }

    /// Sets the answer to a query of the last frame.
    pub fn set_answer(&mut self, query: Query, answer: Option<Hit>) {
        self.0.answers.insert(query, answer);
    }

    /// Answers this frame's queries, and moves on to the next.
    pub fn end_frame(&mut self, collider: &impl Collider) {
        let job = &mut self.0;
        let asked = std::mem::take(&mut job.queries.get_mut().1);
        job.answers =
            asked.iter().map(|(&number, it)| (Query(number), collider.sweep(it))).collect();
        job.frame = job.frame.wrapping_add(1);
        job.time += job.time_step;
    }
}

fn encode<T: SpuData>(values: &[T], bytes: &mut [u8]) {
    for (index, value) in values.iter().enumerate() {
        value.write(&mut bytes[index * T::SIZE..]);
    }
}

impl Job {
    pub fn time_step(&self) -> f32 {
        self.time_step
    }

    pub fn time(&self) -> f32 {
        self.time
    }

    pub fn frame(&self) -> u32 {
        self.frame
    }

    pub fn index(&self) -> usize {
        self.index
    }

    pub fn send<C: SpuData>(&self, command: C) {
        self.commands.borrow_mut().push((self.index, Box::new(command)));
    }

    pub fn call<A: SpuData, R: SpuData>(&self, arguments: A) -> R {
        let entry = self.entries.get(&TypeId::of::<A>());
        let Some(entry) = entry.and_then(|it| it.downcast_ref::<Entry<A, R>>()) else {
            let (given, result) = (type_name::<A>(), type_name::<R>());
            panic!(
                "no entry takes a `{given}` and gives a `{result}`; set one with `Context::on_call`"
            )
        };
        entry(arguments)
    }

    pub fn sweep(&self, sphere: SweptSphere) -> Query {
        assert!(sphere.radius >= 0.0, "a swept sphere has a radius of {}", sphere.radius);
        let (last, asked) = &mut *self.queries.borrow_mut();
        *last += 1;
        while self.answers.contains_key(&Query(*last)) {
            *last += 1;
        }
        asked.insert(*last, sphere);
        Query(*last)
    }

    pub fn answer(&self, query: Query) -> Option<Hit> {
        let answer = self.answers.get(&query);
        assert!(answer.is_some() || query == Query::NONE, "{query:?} is not from the last frame");
        answer.copied().flatten()
    }

    pub fn has_expired(&self, query: Query) -> bool {
        let is_pending = self.queries.borrow().1.contains_key(&query.0);
        query != Query::NONE && !is_pending && !self.answers.contains_key(&query)
    }

    fn with_bytes<T: SpuData>(&self, first: Ea<T>, count: usize, work: impl FnOnce(&mut [u8])) {
        let (address, size) = (first.address(), count * T::SIZE);
        let mut memory = self.memory.borrow_mut();
        let loan = memory.range_mut(..=address).next_back();
        match loan
            .and_then(|(start, bytes)| bytes.get_mut((address - start) as usize..)?.get_mut(..size))
        {
            Some(bytes) => work(bytes),
            None => assert!(
                size == 0,
                "the {size} bytes at {address:#x} are not lent; see `Context::lend`"
            ),
        }
    }

    pub fn read<T: SpuData>(&self, from: Ea<T>) -> T {
        let mut copy = vec![0; T::SIZE];
        self.with_bytes(from, 1, |bytes| copy.copy_from_slice(bytes));
        T::read(&copy)
    }

    /// # Safety
    /// Nothing else may be using the buffer.
    pub unsafe fn get<T: SpuData>(&self, mut to: NonNull<[T]>, from: Ea<T>, _tag: u32) {
        // SAFETY: the caller has promised that.
        let values = unsafe { to.as_mut() };
        self.with_bytes(from, values.len(), |bytes| {
            for (index, value) in values.iter_mut().enumerate() {
                *value = T::read(&bytes[index * T::SIZE..]);
            }
        });
    }

    /// # Safety
    /// As for a get.
    pub unsafe fn put<T: SpuData>(&self, to: Ea<T>, from: NonNull<[T]>, _tag: u32) {
        // SAFETY: the caller has promised that.
        let values = unsafe { from.as_ref() };
        self.with_bytes(to, values.len(), |bytes| encode(values, bytes));
    }

    /// Here a transfer ends as it starts.
    pub fn wait(&self, _tags: u32) {}
}
