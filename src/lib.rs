//! An incremental map compiler for Quake 3, Doom 3 and Quake 4.
//!
//! The modules follow the data, and each uses only those listed before it. Everything up to `output` is
//! plain functions on plain data; `docs/architecture.md` has the tour.

mod support;

mod geometry;

mod assets;

mod source;

mod bsp;

mod level;

mod aas;
mod collision;
mod light;
mod render;
mod vis;

mod output;

mod cache;

mod build;

mod daemon;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use assets::Contents;
pub use build::{
    CollisionFile, Compiler, Event, MapBuilder, Profile, Report, Request, Settings, StageReport, Stages,
    Target,
};
pub use cli::run;
pub use collision::{CollisionModel, Hit};
pub use support::{Cancel, Cancelled, Diagnostic, Severity};
