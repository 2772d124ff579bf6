//! `inspect`: what is in a file. Its extension picks the module that answers.

mod pictures;
mod quake3;

use std::path::PathBuf;

use clap::Args;
use serde_json::Value;

use super::{Failure, Outcome, terminal};
use crate::support::Diagnostic;

pub const EXAMPLES: &str = "\
Examples:
  hotbrush inspect maps/arena.map                         limits, costly views, and where a build's time goes
  hotbrush inspect maps/arena.map --pictures pictures     also the plan or the leak, lightmaps, VIS and bot areas";

#[derive(Args)]
pub struct InspectFlags {
    /// A .map or .bsp file
    file: PathBuf,
    #[command(flatten)]
    map: quake3::MapFlags,
}

/// The same facts for programs, and as lines for people.
struct Answer {
    json: Value,
    lines: Vec<String>,
}

pub fn run(flags: &InspectFlags, json: bool) -> Outcome {
    let extension = flags.file.extension().unwrap_or_default().to_ascii_lowercase();
    let answer = match extension.to_str() {
        Some("map" | "bsp") => quake3::inspect(flags)?,
        _ => {
            let message = format!("{}: this is not a .map or .bsp file", flags.file.display());
            return Err(Failure::usage(Diagnostic::error("bad-path", message)));
        }
    };
    let lines: Vec<_> = answer.lines.iter().map(|line| terminal::printable(line)).collect();
    if json || !lines.is_empty() {
        terminal::answer(json, &answer.json, &lines.join("\n"));
    }
    Ok(answer.json["ok"] != false)
}

/// Names the file in full, so that the line at fault can be shown.
fn damaged(flags: &InspectFlags, error: Diagnostic) -> Failure {
    Failure::fault(error.in_file(std::path::absolute(&flags.file).unwrap_or_default().to_string_lossy()))
}

/// As mappers write a point: `(32 224 0)`.
fn place(point: impl Into<[f64; 3]>) -> String {
    let [x, y, z] = point.into().map(|value| (value * 1000.0).round() / 1000.0 + 0.0);
    format!("({x} {y} {z})")
}
