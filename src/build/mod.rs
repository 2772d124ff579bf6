//! Connects the stages to the query graph, the cache and the disk.

mod builder;
mod report;
mod settings;

pub use builder::{Compiler, MapBuilder, Request};
pub use report::{Event, Report, StageReport};
pub use settings::{Profile, Settings, Stages};
