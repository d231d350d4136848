//! Makes doctests of the manual's Rust examples.

#[doc = include_str!("../docs/job-system.md")]
struct JobSystem;

#[doc = include_str!("../docs/bic.md")]
struct Bic;

#[doc = include_str!("../docs/faults.md")]
struct Faults;

#[doc = include_str!("../docs/gameplay.md")]
struct Gameplay;

#[doc = include_str!("../docs/graphs.md")]
struct Graphs;

#[doc = include_str!("../docs/harness.md")]
struct Harness;

#[doc = include_str!("../docs/ppu-in-rust.md")]
struct PpuInRust;

#[doc = include_str!("../docs/profiling.md")]
struct Profiling;

#[doc = include_str!("../docs/report.md")]
struct Report;

#[doc = include_str!("../docs/scheduling.md")]
struct Scheduling;

#[doc = include_str!("../docs/services.md")]
struct Services;

#[doc = include_str!("../docs/shared-data.md")]
struct SharedData;

#[doc = include_str!("../docs/debugger.md")]
struct Debugger;
