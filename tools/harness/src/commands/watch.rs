//! `--watch`: plays a game while its sources are edited.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use spu_jobsys::UpdateHandle;
use spu_sim::StopSwitch;

use crate::figures::grouped;
use crate::game::Game;
use crate::options::Options;
use crate::terminal::{BadUsage, say};
use crate::{ending, summary};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// How often the files are read, and how often the score is shown.
const POLL: Duration = Duration::from_millis(100);
const STATUS: Duration = Duration::from_secs(1);

/// Runs frames in real time, and reloads between them.
pub struct Watcher {
    verify: bool,
    stop: StopSwitch,
    frames: u64,
    polled: Instant,
    shown: Instant,
}

impl Watcher {
    pub fn start(
        options: &Options,
        game: &mut dyn Game,
        verify: bool,
        stop: &StopSwitch,
    ) -> Result<Watcher, BadUsage> {
        let is_on_disk = |it: &UpdateHandle| !it.fragment().files_read().is_empty();
        let watched = match options.source_folder() {
            Some(folder) => folder.display().to_string(),
            None if game.system().update_types().iter().any(is_on_disk) => "the sources".into(),
            None => {
                let message = "--watch needs sources on disk: --fragments DIR copies them there";
                return Err(BadUsage(message.into()));
            }
        };
        say(format!("watching {watched}; Ctrl-C ends the run"));
        let now = Instant::now();
        Ok(Watcher { verify, stop: stop.clone(), frames: 0, polled: now, shown: now })
    }

    /// A frame that fails is run again after the next change that builds.
    pub fn frame(&mut self, game: &mut dyn Game) -> Result<u64> {
        let start = Instant::now();
        if self.polled.elapsed() >= POLL {
            self.reload(game);
        }
        let cycles = loop {
            match game.play_frame(self.verify) {
                Ok(cycles) => break cycles,
                Err(error) => self.await_change(game, error)?,
            }
        };
        if self.shown.elapsed() >= STATUS {
            self.shown = Instant::now();
            let time = game.simulator().config().timing.then(|| grouped(cycles) + " cycles; ");
            let status =
                format!("frame {}: {}{}", self.frames, time.unwrap_or_default(), game.score());
            say(status.trim_end_matches([';', ':', ' ']));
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
    fn await_change(&mut self, game: &mut dyn Game, error: Error) -> Result<()> {
        let simulator = game.simulator();
        let is_out_of_time =
            simulator.config().max_cycles.is_some_and(|it| simulator.cycles() >= it);
        if is_out_of_time || self.stop.is_set() || error.is::<BadUsage>() {
            return Err(error);
        }
        say(summary::error(&ending::of_game(Some(&error), self.frames as usize)));
        say(format!("frame {} waits for a change", self.frames));
        while !self.reload(game) {
            if self.stop.is_set() {
                return Err(error);
            }
            thread::sleep(POLL);
        }
        Ok(())
    }
}
