//! Packed arrays: the part of the PPU's objects that a fragment needs, copied side by side.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use spu_data::{Field, SpuData};
use spu_sim::{Buffer, MainMemory, OutOfMemory};

use crate::error::Error;
use crate::flags::{Flags, UnknownFlag};
use crate::stage::Stage;
use crate::stream::Stream;

/// The hooks of an object that lives on the PPU and is updated through a [`PackedArray`].
pub trait Pack {
    /// What the fragment sees of it.
    type Packed: SpuData;

    /// Makes the fragment's input.
    fn pack(&self) -> Self::Packed;

    /// Takes the fragment's output.
    fn unpack(&mut self, packed: Self::Packed);
}

/// An array that is filled from objects before a stage, and emptied into them after it. The objects
/// may be any Rust values, and a job's instances move in a few large transfers.
///
/// ```
/// # use spu_jobsys::*;
/// struct Jet { name: String, fuel: u32 }
///
/// impl Pack for Jet {
///     type Packed = u32;
///     fn pack(&self) -> u32 { self.fuel }
///     fn unpack(&mut self, fuel: u32) { self.fuel = fuel }
/// }
///
/// # let mut system = JobSystem::new(Config::default())?;
/// # let burn = system.register(UpdateType::new("burn").stream::<u32>("fuel", Access::ReadWrite).source("burn.c",
/// #     "#include \"update_type.h\"\nstatic void burn(const instance_t *self, u32 *fuel) { --*fuel; }\nFOR_EACH_INSTANCE(burn)"))?;
/// let mut jets = [Jet { name: "parked".into(), fuel: 9 }, Jet { name: "flying".into(), fuel: 9 }];
/// let mut packed = PackedArray::new(system.memory(), "jets")?;
///
/// packed.pack(&jets, &[1])?;
/// let mut stage = Stage::update();
/// let fuel = stage.add(&mut packed);
/// stage.add(Group::new(&burn).stream("fuel", fuel))?;
/// system.run(stage)?;
/// packed.unpack(&mut jets);
/// system.end_frame(&mut ());
/// assert_eq!(jets.map(|jet| jet.fuel), [9, 8]);
/// # Ok::<(), Error>(())
/// ```
pub struct PackedArray<P> {
    memory: MainMemory,
    buffer: Buffer<P>,
    /// The object that each element came from.
    objects: Vec<u32>,
    /// A stage has written it since it was last unpacked.
    has_results: Arc<AtomicBool>,
    /// It was packed again while that was so, and no stage has been told.
    has_lost_results: bool,
}

impl<P: SpuData> PackedArray<P> {
    /// How many elements are converted between two visits to main memory.
    const RUN: usize = 1 + 4096 / (P::SIZE + 1);

    /// An empty array, which grows as needed. `name` appears in faults.
    pub fn new(memory: &MainMemory, name: &str) -> Result<Self, OutOfMemory> {
        Ok(PackedArray {
            memory: memory.clone(),
            buffer: memory.alloc(name, 0)?,
            objects: Vec::new(),
            has_results: Arc::default(),
            has_lost_results: false,
        })
    }

    /// How many objects are packed.
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Packs the objects with these indices, in this order, in place of what it held.
    /// [`Updater::order`](crate::Updater::order) makes each group one range of the array. If a stage has
    /// written what it held, and that was not unpacked, the next stage that it joins is an error.
    ///
    /// # Panics
    /// If an index is outside `objects`.
    pub fn pack<O: Pack<Packed = P>>(
        &mut self,
        objects: &[O],
        order: &[u32],
    ) -> Result<(), OutOfMemory> {
        self.has_lost_results |= self.has_results.swap(false, Relaxed);
        self.objects.clear();
        if order.len() > self.buffer.len() {
            let room = order.len().max(objects.len().min(2 * order.len()));
            self.buffer = self.memory.alloc(self.buffer.name(), room)?;
        }
        let mut bytes = vec![0; Self::RUN * P::SIZE];
        for (first, run) in (0..).step_by(Self::RUN).zip(order.chunks(Self::RUN)) {
            for (place, &object) in run.iter().enumerate() {
                prefetch_after(objects, order, first + place);
                objects[object as usize].pack().write(&mut bytes[place * P::SIZE..]);
            }
            self.buffer.write_bytes(first * P::SIZE, &bytes[..run.len() * P::SIZE]);
        }
        self.objects.extend(order);
        Ok(())
    }

    /// The index of the object that is packed at `place`, such as a command's
    /// [`Sender::index`](crate::Sender::index).
    pub fn object(&self, place: usize) -> Option<usize> {
        self.objects.get(place).map(|&object| object as usize)
    }

    /// Lends it to a stage for reading and writing, and gives all that is packed.
    pub fn stream<'a>(&'a mut self, stage: &mut Stage<'a>) -> Stream<'a, P> {
        if std::mem::take(&mut self.has_lost_results) {
            stage.mistake.get_or_insert(Error::Frame(format!(
                "packed array `{}` was packed again, and what a stage had written in it is lost; \
                 `unpack` it first, or declare its stream `Access::Read`",
                self.buffer.name()
            )));
        }
        let packed = stage.lend_mut(&mut self.buffer).truncated(self.objects.len());
        stage.on_write.insert(packed.address(), self.has_results.clone());
        Stream::direct(packed)
    }

    /// Hands each element back to its object, which must be where it was when it was packed.
    pub fn unpack<O: Pack<Packed = P>>(&self, objects: &mut [O]) {
        self.has_results.store(false, Relaxed);
        let mut bytes = vec![0; Self::RUN * P::SIZE];
        for (first, run) in (0..).step_by(Self::RUN).zip(self.objects.chunks(Self::RUN)) {
            self.buffer.read_bytes(first * P::SIZE, &mut bytes[..run.len() * P::SIZE]);
            for (place, &object) in run.iter().enumerate() {
                prefetch_after(objects, &self.objects, first + place);
                objects[object as usize].unpack(P::read(&bytes[place * P::SIZE..]));
            }
        }
    }

    /// Clears each element's flags, unpacks it, and lists the flags as events, each with the index of
    /// its object. A bit that is no variant of `E` is an error, and then nothing is unpacked.
    pub fn unpack_events<O: Pack<Packed = P>, E: SpuData>(
        &mut self,
        objects: &mut [O],
        flags: Field<P, Flags<E>>,
    ) -> Result<Vec<(usize, E)>, UnknownFlag> {
        let mut events = crate::flags::take(&mut self.buffer, 0..self.objects.len(), flags)?;
        for (place, _) in events.iter_mut() {
            *place = self.objects[*place] as usize;
        }
        self.unpack(objects);
        Ok(events)
    }
}

/// Has the host start to fetch an object that comes a little after `place` in `order`. Those of one group lie
/// too unevenly for it to foresee them.
#[inline(always)]
fn prefetch_after<O>(objects: &[O], order: &[u32], place: usize) {
    const AHEAD: usize = 24;
    let later = order.get(place + AHEAD).and_then(|&object| objects.get(object as usize..));
    later.into_iter().flatten().take(2).for_each(spu_sim::prefetch);
}

impl<P> fmt::Debug for PackedArray<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PackedArray({} packed in {:?})", self.objects.len(), self.buffer)
    }
}
