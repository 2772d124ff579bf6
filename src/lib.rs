//! An incremental map compiler for Quake 3.
//!
//! The modules follow the data, and each uses only those listed before it. Everything up to `output` is
//! plain functions on plain data; `docs/architecture.md` has the tour.

mod support;

mod geometry;

mod assets;

mod source;

mod bsp;

mod aas;
mod light;
mod vis;

mod output;

mod cache;

mod build;

mod daemon;

mod cli;

pub use build::{Compiler, Event, MapBuilder, Profile, Report, Request, Settings, StageReport, Stages};
pub use cli::run;
pub use support::{Cancel, Cancelled, Diagnostic, Severity};
