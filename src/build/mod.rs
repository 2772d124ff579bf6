//! Connects the stages to the query graph, the cache and the disk.

mod builder;
mod cached;
mod compiler;
mod doom3;
mod forecast;
mod head_start;
mod inputs;
mod publish;
mod queries;
mod receipt;
mod recipe;
mod report;
mod settings;
mod steps;
mod workshop;

pub use builder::{MapBuilder, Request};
pub use compiler::Compiler;
pub use doom3::CollisionFile;
pub use forecast::Miss;
pub use inputs::{game_folders, own_game_folder, read};
pub use recipe::{LightRecipe, Recipe};
pub use report::{Event, Report, StageReport};
pub use settings::{Override, Profile, Settings, Stages, Target};
