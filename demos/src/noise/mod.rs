//! A BIC program, compiled when the demo starts, paints terrain one chunk to a task.

mod reference;

use std::path::PathBuf;

use spu_bic::{ExternalRunner, InternalRunner, Outcome, Program, RunError, Task, Value};
use spu_harness::verify::Mismatch;
use spu_harness::{Error, Game, GameInfo, Options, Result, Source, System, Variant, source};
use spu_jobsys::{Buffer, JobSystem};
use spu_report::Scene;

use crate::demo;
use crate::random::Random;

const SOURCE: Source = source!("terrain.bic");

pub(crate) const DEMO: GameInfo = demo::<Terrain>("noise")
    .about("a BIC program paints terrain, a chunk for each instance, and it is saved as a PNG")
    .variants(&[
        Variant {
            name: "spu",
            about: "the external runner: a job for each chunk",
            sources: &[SOURCE],
        },
        Variant {
            name: "internal",
            about: "the internal runner, which takes no simulated time",
            sources: &[SOURCE],
        },
    ])
    .instances(48)
    .frames(1);

/// A chunk's width and height in pixels.
const SIDE: usize = 32;
const CHUNK_ROW_BYTES: usize = 3 * SIDE;

/// Heights, and the colours between which the palette blends.
const SHADES: [(i32, [i32; 3]); 8] = [
    (0, [8, 24, 72]),
    (118, [40, 110, 180]),
    (121, [220, 208, 156]),
    (130, [104, 164, 76]),
    (170, [40, 100, 52]),
    (195, [124, 112, 100]),
    (215, [240, 240, 246]),
    (256, [255, 255, 255]),
];

fn palette() -> Vec<u8> {
    let bands = SHADES.array_windows().flat_map(|&[(low, from), (high, to)]| {
        (0..high - low).map(move |step| {
            [0, 1, 2].map(|c| (from[c] + (to[c] - from[c]) * step / (high - low)) as u8)
        })
    });
    bands.flatten().collect()
}

struct Terrain {
    system: JobSystem,
    program: Program,
    /// The user's copy of its source, and why that did not compile when it was last tried.
    file: Option<PathBuf>,
    failure: Option<String>,
    /// None for the internal runner.
    runner: Option<ExternalRunner>,
    /// The chunks of the latest frame, as one picture.
    map: Buffer<u8>,
    chunks: usize,
    columns: usize,
    /// Where in the world the next frame's first pixel is. Each frame moves one map to the east.
    origin: (i64, i64),
    commands: u64,
}

impl Terrain {
    /// Runs `program` from now on, and says whether it is a new one.
    fn take_up(&mut self, program: Program) -> Result<bool> {
        let is_new = program.to_bytes() != self.program.to_bytes();
        if is_new && self.runner.is_some() {
            self.runner = Some(ExternalRunner::new(&mut self.system, &program)?);
        }
        self.program = program;
        Ok(is_new)
    }

    /// The map's width and height in pixels.
    fn size(&self) -> (u32, u32) {
        ((self.columns * SIDE) as u32, (self.chunks.div_ceil(self.columns) * SIDE) as u32)
    }

    fn corner(&self, chunk: usize) -> (i64, i64) {
        let (column, row) = (chunk % self.columns, chunk / self.columns);
        let (x, y) = self.origin;
        (x + (column * SIDE) as i64, y + (row * SIDE) as i64)
    }

    fn run(&mut self, tasks: Vec<Task>) -> Result<Vec<Result<Outcome, RunError>>> {
        Ok(match &mut self.runner {
            Some(runner) => runner.run(&mut self.system, tasks)?,
            None => tasks
                .into_iter()
                .map(|task| InternalRunner::new(&self.program, task).finish())
                .collect(),
        })
    }

    fn paste(&mut self, chunk: usize, pixels: &[u8]) {
        let first_row = chunk / self.columns * SIDE;
        for (row, bytes) in (first_row..).zip(pixels.chunks(CHUNK_ROW_BYTES)) {
            self.map
                .write_bytes((row * self.columns + chunk % self.columns) * CHUNK_ROW_BYTES, bytes);
        }
    }

    fn play(&mut self, verify: bool) -> Result<u64> {
        let palette = palette();
        let task = |(left, top): (i64, i64)| {
            let task =
                Task::new().port(1, left).port(2, top).port(3, SIDE as i64).port(4, &palette[..]);
            task.max_memory(2 * SIDE * CHUNK_ROW_BYTES + palette.len())
        };
        let tasks = (0..self.chunks).map(|chunk| task(self.corner(chunk))).collect();
        for (chunk, result) in self.run(tasks)?.into_iter().enumerate() {
            let outcome = result?;
            let pixels = outcome.port(0).and_then(Value::as_buffer).unwrap_or_default();
            if verify && pixels != reference::chunk(self.corner(chunk), &palette) {
                return Err(Mismatch(format!("chunk {chunk} has other pixels")).into());
            }
            self.paste(chunk, pixels);
            self.commands += outcome.commands;
        }
        self.origin.0 += (self.columns * SIDE) as i64;
        Ok(self.system.end_frame(&mut ()))
    }
}

impl Game for Terrain {
    type Flags = ();

    fn start(options: &Options, (): ()) -> Result<Terrain> {
        let mut system = options.job_system()?;
        let file = options.source_folder().map(|folder| folder.join(SOURCE.0));
        let program = match &file {
            Some(file) => Program::open(file)?,
            None => Program::compile(SOURCE.0, SOURCE.1).expect("the demo's program compiles"),
        };
        let on_spus = options.variant == "spu";
        let runner = on_spus.then(|| ExternalRunner::new(&mut system, &program)).transpose()?;
        let chunks = options.instances;
        let columns = (chunks * 4 / 3).isqrt().max(1);
        let map = system
            .memory()
            .alloc("map", chunks.next_multiple_of(columns) * SIDE * CHUNK_ROW_BYTES)?;
        let mut random = Random(options.seed);
        let origin = (i64::from(random.word() as i16), i64::from(random.word() as i16));
        Ok(Terrain {
            system,
            program,
            file,
            failure: None,
            runner,
            map,
            chunks,
            columns,
            origin,
            commands: 0,
        })
    }

    fn frame(&mut self) -> Result<u64> {
        self.play(false)
    }

    fn verified_frame(&mut self) -> Result<u64> {
        self.play(true)
    }

    fn score(&self) -> String {
        let chunks = self.chunks as u64 * u64::from(self.system.frame());
        format!("{chunks} chunks of {SIDE} x {SIDE} pixels took {} BIC commands", self.commands)
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }

    fn reload(&mut self) -> Vec<Result<String, String>> {
        let Some(opened) = self.file.as_ref().map(Program::open) else { return Vec::new() };
        let outcome = opened.map_err(Error::from).and_then(|program| self.take_up(program));
        let failure = outcome.as_ref().err().map(|error| error.to_string().trim_end().to_owned());
        let has_changed = failure != self.failure || outcome.is_ok_and(|is_new| is_new);
        self.failure = failure;
        match &self.failure {
            _ if !has_changed => Vec::new(),
            None => vec![Ok("`terrain` has been reloaded".into())],
            Some(error) => vec![Err(format!("{error}\n`terrain` keeps its old program"))],
        }
    }

    fn draw(&self, scene: &mut Scene) {
        let (width, height) = self.size();
        scene.image("terrain", width, height, |x, y| {
            let mut pixel = [0; 3];
            self.map.read_bytes(3 * (y as usize * width as usize + x as usize), &mut pixel);
            pixel
        });
    }

    fn has_picture(&self) -> bool {
        self.chunks > 0
    }

    fn picture(&self) -> Option<Vec<u8>> {
        let (width, height) = self.size();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        // Writing to memory fails only for a picture without pixels.
        encoder.write_header().ok()?.write_image_data(&self.map.to_vec()).ok()?;
        Some(file)
    }
}
