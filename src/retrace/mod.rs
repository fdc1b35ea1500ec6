//! Retrace maps, which restore the positions that passes changed.

mod frames;
pub mod map;
mod mappings;
mod sidecars;
mod source_map;
mod stack;

pub use map::{RetraceMap, Section};
pub use sidecars::Sidecars;
pub use source_map::SourceMaps;
pub use stack::Retraced;
