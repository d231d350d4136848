pub mod language;
pub mod maths;
pub mod services;
pub mod shapes;
