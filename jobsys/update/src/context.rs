//! An instance's way to its job and to the rest of the game.

use spu_data::{Ea, SpuData};

use crate::platform::Job;
use crate::{Dma, Hit, Query, SweptSphere};

/// The first parameter of an update.
///
/// On the host it plays the job system's part: make one with [`Context::new`] for a test, or with
/// `JobSystem::context` to verify a frame.
#[repr(transparent)]
pub struct Context(pub(crate) Job);

impl Context {
    /// The frame's length, in seconds.
    #[inline(always)]
    pub fn time_step(&self) -> f32 {
        self.0.time_step()
    }

    /// The game's time at the start of the frame, in seconds.
    #[inline(always)]
    pub fn time(&self) -> f32 {
        self.0.time()
    }

    /// The frame, from 0.
    #[inline(always)]
    pub fn frame(&self) -> u32 {
        self.0.frame()
    }

    /// The instance's place in its group.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.0.index()
    }

    /// Sends a command that the update type declares, or calls the entry of an SPU API that takes a `C`
    /// and gives nothing.
    #[inline(always)]
    pub fn send<C: SpuData>(&self, command: C) {
        self.0.send(command);
    }

    /// Calls the entry of an SPU API that takes an `A`.
    #[inline(always)]
    pub fn call<A: SpuData, R: SpuData>(&self, arguments: A) -> R {
        self.0.call(arguments)
    }

    /// Asks what a sphere meets on its way. Keep the query for the [answer](Self::answer) in the next
    /// frame.
    #[inline(always)]
    pub fn sweep(&self, sphere: SweptSphere) -> Query {
        self.0.sweep(sphere)
    }

    /// Fetches the answer to a query of the last frame, and waits for it. [`Query::NONE`] gives a miss,
    /// and any other query is a fault.
    #[inline(always)]
    pub fn answer(&self, query: Query) -> Option<Hit> {
        self.0.answer(query)
    }

    /// Whether a query is from before the last frame, and so has no answer.
    #[inline(always)]
    pub fn has_expired(&self, query: Query) -> bool {
        self.0.has_expired(query)
    }

    /// Gets a value from main memory, and waits for it.
    #[inline]
    pub fn read<T: SpuData>(&self, from: Ea<T>) -> T {
        self.0.read(from)
    }

    /// Puts a value in main memory, and waits for that.
    #[inline]
    pub fn write<T: SpuData>(&self, to: Ea<T>, mut value: T) {
        self.dma(|dma| _ = dma.put(to, &mut value));
    }

    /// Runs `work`, which can start transfers and compute while they are in flight. All have ended when
    /// this returns, whether or not they were waited for.
    #[inline(always)]
    pub fn dma<'buffer, R>(&self, work: impl FnOnce(&Dma<'_, 'buffer>) -> R) -> R {
        let dma = Dma::new(&self.0);
        let result = work(&dma);
        dma.finish();
        result
    }
}
