//! The public face: start, draw, save.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use serde_json::json;
use spu_sim::Simulator;

use crate::frames::Frames;
use crate::packed::clip;
use crate::record::{Outcome, RunRecord};
use crate::scene::{Film, Scene};
use crate::sources::{Sources, Supplied};
use crate::timeline::Timeline;
use crate::{code, page, summary};

/// A frame at 60 Hz, in milliseconds.
const BUDGET: f64 = 1000.0 / 60.0;

/// Records a run, and writes it as one HTML page that needs no network or server.
///
/// The verdict, the code and the local store come from the profile, so turn that on.
///
/// ```
/// use glam::Vec3;
/// use spu_report::{Mark, Report};
/// use spu_sim::{Config, Simulator};
///
/// let mut simulator = Simulator::new(Config::default().profile(true))?;
/// let mut report = Report::start("my game", &mut simulator);
/// for frame in 0..60 {
///     simulator.ppu_work("audio", 10_000);
///     simulator.end_frame(&format!("frame {frame}"));
///     report.draw(|scene| scene.add("hero", Mark::ball(Vec3::X * frame as f32, 1.0)));
/// }
/// assert!(report.html(&simulator).contains("my game"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Report {
    title: String,
    about: Option<String>,
    cycles_per_millisecond: f64,
    timeline: Arc<Mutex<Timeline>>,
    film: Film,
    outcome: Option<String>,
    failure: Option<String>,
    sources: Supplied,
}

impl Report {
    /// Records all that `simulator` does from now until the report is dropped. That changes no
    /// result and no timing.
    ///
    /// # Panics
    /// If the simulator's [`timing`](spu_sim::Config#structfield.timing) is off.
    pub fn start(title: &str, simulator: &mut Simulator) -> Report {
        assert!(simulator.config().timing, "a report needs cycles, and `Config::timing` is off");
        let config = simulator.config();
        let cycles_per_millisecond = config.machine.clock.ghz * 1e6;
        let frames = Frames::new(BUDGET * cycles_per_millisecond);
        let timeline = Arc::new(Mutex::new(Timeline::new(config.spus, simulator.cycles(), frames)));
        let listener = Arc::downgrade(&timeline);
        spu_sim::trace::observe(simulator, move |cycles, event| {
            if let Some(timeline) = listener.upgrade() {
                lock(&timeline).record(cycles, event);
            }
        });
        Report {
            title: clip(title),
            about: None,
            cycles_per_millisecond,
            timeline,
            film: Film::new(),
            outcome: None,
            failure: None,
            sources: Supplied::new(),
        }
    }

    /// Sets the time that a frame may take, in place of 16.7 ms. Call it before the first frame.
    ///
    /// # Panics
    /// Unless `milliseconds` is positive and finite.
    #[must_use]
    pub fn budget(self, milliseconds: f64) -> Report {
        assert!(
            milliseconds > 0.0 && milliseconds.is_finite(),
            "a frame's budget must be positive and finite, but it is {milliseconds} ms"
        );
        lock(&self.timeline).frames.budget = milliseconds * self.cycles_per_millisecond;
        self
    }

    /// Has `draw` show the world as the frame that has just ended left it.
    pub fn draw(&mut self, draw: impl FnOnce(&mut Scene)) {
        let frame = lock(&self.timeline).frames.latest.clone();
        self.film.shoot(frame, draw);
    }

    /// Sets a line under the title that says what the game is, and what its scene shows.
    pub fn set_about(&mut self, text: impl fmt::Display) {
        self.about = Some(text.to_string());
    }

    /// Sets a line under the title that says what came of the run, such as a score.
    pub fn set_outcome(&mut self, text: impl fmt::Display) {
        self.outcome = Some(text.to_string());
    }

    /// Has the page open with this error. A fault needs no such call.
    pub fn set_failure(&mut self, error: impl fmt::Display) {
        self.failure = Some(error.to_string());
    }

    /// Supplies the text of a source file, for code from an ELF file whose sources cannot be found
    /// or checked. `name` is the file's name in that code's line table.
    pub fn add_source(&mut self, name: &str, text: &str) {
        self.sources.insert(name.into(), text.into());
    }

    /// The page, for the run so far. `simulator` is the one that the report was started on.
    pub fn html(&self, simulator: &Simulator) -> String {
        // The listing needs each instruction's cycles, which a record leaves out.
        let profile = simulator.profile();
        let run =
            RunRecord::with_profile(simulator, profile.as_ref(), Outcome::default(), Vec::new());
        let timeline = lock(&self.timeline);
        let sources = &mut Sources::new(&self.sources);
        // What each section leaves out.
        let [frames, scene, graph, events, code] = &mut <[Vec<String>; 5]>::default();
        let programs = profile.as_ref().map_or(&[][..], |profile| &profile.programs);
        let faulted = timeline.fault.as_ref().and_then(|first| summary::faulted(first, programs));
        let programs = code::shown(programs, faulted, code);
        let fault = (timeline.fault.as_ref())
            .map(|first| summary::fault(first, faulted, &programs, sources));
        // A fault leaves part of a frame, so the means of a frame would be too high.
        let whole_frames =
            profile.as_ref().filter(|_| fault.is_none()).map_or(0, |it| it.verdict.frames);
        page::render(&json!({
            "title": self.title,
            "about": self.about,
            "outcome": self.outcome,
            "failure": self.failure,
            "fault": fault,
            "machine": summary::machine(&run, simulator.config()),
            "verdict": summary::verdict(&run, whole_frames),
            "frames": timeline.frames.to_json(frames),
            "scene": self.film.to_json(scene),
            "timeline": timeline.to_json(simulator.cycles(), events, graph),
            "programs": code::to_json(&programs, faulted, sources, code),
            "files": sources.to_json(code),
            "leftOut": { "frames": frames, "scene": scene, "graph": graph, "timeline": events, "code": code },
        }))
    }

    /// Writes [`Report::html`] to a file, whole or not at all. A source of the game's fragments, or a
    /// read-only file, is not replaced. An error names the path.
    pub fn save(&self, simulator: &Simulator, path: impl AsRef<Path>) -> io::Result<()> {
        Ok(spu_source::write_file(path.as_ref(), self.html(simulator))?)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report").field("title", &self.title).finish_non_exhaustive()
    }
}

fn lock(timeline: &Mutex<Timeline>) -> MutexGuard<'_, Timeline> {
    timeline.lock().unwrap_or_else(PoisonError::into_inner)
}
