//! One HTML page that shows where a simulated run's time went, and plays its scene back.
#![allow(dead_code)]

mod scene;

pub use scene::{Mark, Scene};
