//! Jets fly routes, circle and crash (the talk's slides 20, 32 and 66).
//!
//! A jet is an ordinary Rust value. Each frame the jets are grouped by AI state and packed into one
//! array, each group runs its own fragment, and the flags that those raise become events at unpacking.

mod flight;
mod reference;

use glam::Vec3A;
use spu_harness::{Game, GameInfo, Options, Result, Source, System, Variant, source};
use spu_jobsys::{
    Access, Effects, Flags, Instance, JobSystem, Pack, PackedArray, Stage, UpdateType, Updater,
};
use spu_report::{Mark, Scene};
use spu_update::Context;

use self::flight::{Flight, JetEvent, Sky, WAYPOINTS};
use crate::random::Random;
use crate::{Plain, build, demo, plain, vectors};

const SOURCES: &[Source] = &[
    source!("jet_follow_path.c"),
    source!("jet_circle.c"),
    source!("jet_crash.c"),
    source!("jet.h"),
    crate::ONE_AT_A_TIME,
    vectors::HEADER,
];

pub(crate) const DEMO: GameInfo = demo::<Jets>("jets")
    .about("jets fly routes, circle and crash: a packed array, and a fragment for each AI state")
    .variants(&[
        Variant { name: "tuned", about: "moves the array in large batches", sources: SOURCES },
        Variant { name: "naive", about: "gets, waits for and puts each jet", sources: SOURCES },
        Variant {
            name: "rust",
            about: "as tuned, with fragments in Rust",
            sources: &[source!("flight.rs"), vectors::MODULE],
        },
    ])
    .instances(1000)
    .frames(120);

const ROUTE_LENGTH: u16 = 4;
/// In frames.
const HOLDING_TIME: u16 = 150;
const FULL_TANK: u32 = 1500;
/// What packing or unpacking one jet costs the PPU.
const PACK_CYCLES: u64 = 10;

/// A jet's AI state, which chooses its fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    FollowPath,
    Circle,
    Crash,
}

const STATES: [(State, &str); 3] = [
    (State::FollowPath, "jet_follow_path"),
    (State::Circle, "jet_circle"),
    (State::Crash, "jet_crash"),
];

/// A jet's update class, which stays on the PPU.
#[derive(Clone, Copy)]
struct Jet {
    flight: Flight,
    state: State,
    routes_flown: u32,
    crashes: u32,
}

impl Pack for Jet {
    type Packed = Flight;

    fn pack(&self) -> Flight {
        self.flight
    }

    fn unpack(&mut self, flight: Flight) {
        self.flight = flight;
    }
}

impl Jet {
    /// A jet at any point of its life, so that the first frames have every event.
    fn new(random: &mut Random) -> Jet {
        let (sine, cosine) = random.angle(0.1);
        let flight = Flight {
            position: random.point([-200.0, 1.0, -200.0], [200.0, 120.0, 200.0]),
            forward: Vec3A::new(sine, 0.0, cosine),
            up: Vec3A::Y,
            speed: random.between(40.0, 60.0),
            fuel: 1 + random.below(FULL_TANK as usize) as u32,
            waypoint: random.below(WAYPOINTS.into()) as u16,
            holding: 1 + random.below(HOLDING_TIME.into()) as u16,
            events: Flags::NONE,
        };
        let state = match random.below(10) {
            0 => State::Crash,
            1..4 => State::Circle,
            _ => State::FollowPath,
        };
        Jet { flight, state, routes_flown: 0, crashes: 0 }
    }

    /// The PPU's shim: an event moves the jet to another group from the next frame on.
    fn handle(&mut self, event: JetEvent) {
        let flight = &mut self.flight;
        self.state = match event {
            JetEvent::Arrived => {
                self.routes_flown += 1;
                flight.holding = HOLDING_TIME;
                State::Circle
            }
            JetEvent::Cleared => {
                flight.waypoint = flight.waypoint.wrapping_add(1) % WAYPOINTS;
                State::FollowPath
            }
            JetEvent::OutOfFuel => State::Crash,
            JetEvent::Crashed => {
                self.crashes += 1;
                flight.position.y = 0.0;
                flight.fuel = FULL_TANK;
                flight.forward = Vec3A::Y;
                flight.up = Vec3A::Z;
                State::FollowPath
            }
        };
    }
}

pub(crate) struct Jets {
    /// Its commands are all requests for effects.
    system: JobSystem<Effects>,
    effects: Effects,
    updater: Updater<State>,
    packed: PackedArray<Flight>,
    jets: Vec<Jet>,
    sky: Sky,
}

impl Jets {
    fn play(&mut self, verify: bool) -> Result<u64> {
        let expected = verify.then(|| reference::frame(self));
        let Jets { system, effects, updater, packed, jets, sky, .. } = self;

        let by_state = jets.iter().enumerate().map(|(n, jet)| Instance::in_state(n, jet.state));
        updater.regroup(system.frame(), by_state);
        packed.pack(jets, updater.order())?;
        system.ppu_work("pack", PACK_CYCLES * packed.len() as u64);

        let mut stage = Stage::update();
        let flights = stage.add(&mut *packed);
        updater.add_to(&mut stage, |group, members| {
            group.common("sky", sky).stream("jet", flights.clone().range(members.packed))
        })?;
        stage.add(&mut *effects)?;
        system.run(stage)?;
        system.deliver(effects);

        let events = packed.unpack_events(jets, Flight::EVENTS)?;
        system.ppu_work("unpack", PACK_CYCLES * packed.len() as u64);
        let verdict = expected.map(|expected| expected.check(self, &events));
        for (jet, event) in events {
            self.jets[jet].handle(event);
        }
        let cycles = self.system.end_frame(&mut self.effects);
        verdict.transpose()?;
        Ok(cycles)
    }

    pub fn plain(&self) -> Box<dyn Plain> {
        let sky = self.sky;
        let step = self.system.time_step();
        plain::in_context(
            self.jets.clone(),
            move || Context::at(0, 0.0, step),
            move |cx, jet| reference::update(cx, &sky, jet),
        )
    }
}

impl Game for Jets {
    type Flags = ();

    fn start(options: &Options, (): ()) -> Result<Jets> {
        let mut system = options.job_system()?;
        let effects = Effects::new(&mut system, options.instances, |effects| effects)?;
        let mut updater = Updater::new();
        for (state, name) in STATES {
            let update_type = UpdateType::new(name)
                .common::<Sky>("sky")
                .stream::<Flight>("jet", Access::ReadWrite)
                .effects()
                .build(build(options, "flight.rs", name));
            updater = updater.state(state, system.register(update_type)?);
        }

        let mut random = Random(options.seed);
        let waypoint = |_| random.point([-160.0, 50.0, -160.0], [160.0, 120.0, 160.0]).round();
        let sky = Sky { waypoints: std::array::from_fn(waypoint), route_length: ROUTE_LENGTH };
        let jets = (0..options.instances).map(|_| Jet::new(&mut random)).collect();
        let packed = PackedArray::new(system.memory(), "packed jets")?;
        Ok(Jets { system, effects, updater, packed, jets, sky })
    }

    fn frame(&mut self) -> Result<u64> {
        self.play(false)
    }

    fn verified_frame(&mut self) -> Result<u64> {
        self.play(true)
    }

    fn score(&self) -> String {
        let sum = |count: fn(&Jet) -> u32| self.jets.iter().map(count).map(u64::from).sum::<u64>();
        let routes = sum(|jet| jet.routes_flown);
        let crashes = sum(|jet| jet.crashes);
        format!("{} jets flew {routes} routes and had {crashes} crashes", self.jets.len())
    }

    fn draw(&self, scene: &mut Scene) {
        for (id, Jet { flight, state, .. }) in (0..).zip(&self.jets) {
            let jet = Mark::dart(flight.position, 8.0).facing(flight.forward);
            let (_, layer) = STATES[*state as usize];
            scene.add(layer, jet.id(id).trail());
        }
        crate::effects::draw(&self.effects, scene, |_| "explosions");
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }
}
