//! One HTML page that shows where a simulated run's time went, and plays its scene back.
//!
//! A [`Report`] listens to a [`Simulator`](spu_sim::Simulator) while it runs, in bounded memory. The
//! page is the files in `page/` with the run's data as JSON, which `page/data.js` describes.

mod advice;
mod code;
pub mod figures;
mod frames;
mod packed;
mod page;
pub mod record;
mod report;
mod sampler;
mod scene;
mod source_text;
mod sources;
mod summary;
mod timeline;

pub use report::Report;
pub use scene::{Mark, Scene};
pub use source_text::SourceText;
