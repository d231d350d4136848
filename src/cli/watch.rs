//! `spu demo --fragments DIR --watch`: plays a demo while its sources are edited.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use spu_demos::{DemoError, Game, Variant};

use super::ending;
use super::figures::{count, grouped};
use super::interrupt::STOP;
use super::summary;
use super::terminal::say;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// How often the files are read, and how often the score is shown.
const POLL: Duration = Duration::from_millis(100);
const STATUS: Duration = Duration::from_secs(1);

/// Gives `folder` the variant's sources that it lacks.
pub fn copy_out(variant: &Variant, folder: &Path) -> Result<()> {
    let failure = || format!("cannot copy the demo's sources to {}", folder.display());
    let copied = variant.copy_out(folder).with_context(failure)?;
    if !copied.is_empty() {
        say(format!("copied {} to {}", count(copied.len() as u64, "file"), folder.display()));
    }
    Ok(())
}

/// Runs frames in real time, and reloads between them.
pub struct Watcher {
    frames: u64,
    polled: Instant,
    shown: Instant,
}

impl Watcher {
    pub fn start(folder: &Path) -> Watcher {
        say(format!("watching {}; Ctrl-C ends the run", folder.display()));
        Watcher { frames: 0, polled: Instant::now(), shown: Instant::now() }
    }

    /// A frame that fails is run again after the next change that builds.
    pub fn frame(&mut self, game: &mut dyn Game) -> Result<u64, DemoError> {
        let start = Instant::now();
        if self.polled.elapsed() >= POLL {
            self.reload(game);
        }
        let cycles = loop {
            match game.frame() {
                Ok(cycles) => break cycles,
                Err(error) => self.await_change(game, error)?,
            }
        };
        if self.shown.elapsed() >= STATUS {
            self.shown = Instant::now();
            say(format!("frame {}: {} cycles; {}", self.frames, grouped(cycles), game.score()));
        }
        self.frames += 1;
        thread::sleep(FRAME.saturating_sub(start.elapsed()));
        Ok(cycles)
    }

    /// Says whether any code is new.
    fn reload(&mut self, game: &mut dyn Game) -> bool {
        let changes = game.reload();
        for Ok(message) | Err(message) in &changes {
            say(message);
        }
        self.polled = Instant::now();
        changes.iter().any(Result::is_ok)
    }

    /// Gives `error` back if the run is to end first.
    fn await_change(&mut self, game: &mut dyn Game, error: DemoError) -> Result<(), DemoError> {
        let simulator = game.simulator();
        let is_out_of_time =
            simulator.config().max_cycles.is_some_and(|it| simulator.cycles() >= it);
        if is_out_of_time || STOP.is_set() {
            return Err(error);
        }
        say(summary::error(&ending::of_error(&error, error.fault())));
        say(format!("frame {} waits for a change", self.frames));
        while !self.reload(game) {
            if STOP.is_set() {
                return Err(error);
            }
            thread::sleep(POLL);
        }
        Ok(())
    }
}
