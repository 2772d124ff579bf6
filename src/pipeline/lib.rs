//! The incremental build of one map. This is the one layer that joins the stages to salsa, the cache and the disk.
//!
//! A [`MapBuilder`] reads the inputs, looks for finished outputs, and publishes them; it knows no target. What is
//! compiled, and in which order, is up to a `Pipeline` in `targets`, which has its own options, queries and memos.
//!
//! Finished output is a pure function of the inputs. Memos and the cache change only how long a build takes.
//! Watching, sockets and printing are left to the crates above.

mod builder;
mod compiler;
mod context;
mod database;
mod dry_run;
mod game;
mod inputs;
mod light_options;
mod map_cache;
mod monster_files;
mod navigation;
mod options;
mod output;
mod places;
mod preview;
mod publish;
mod report;
mod settings;
mod stamp;
mod targets;
mod units;
mod up_to_date;

use std::sync::LazyLock;

pub use self::builder::{BuildKind, MapBuilder, Request};
pub use self::compiler::{Compiler, STACK_BYTES};
pub use self::dry_run::Miss;
pub use self::inputs::{game_folders, own_game_folder, read};
pub use self::light_options::{LIGHT_SETTINGS, LightOptions, LightSetting, LightSettings};
pub use self::monster_files::{outdated_by, size_of_file};
pub use self::navigation::is_stamped_for;
pub use self::options::{Options, Quake3Options, Scaling};
pub use self::output::OutputKind;
pub use self::places::{Places, is_page};
pub use self::preview::{has_preview, is_preview, read_finished};
pub use self::report::{Event, Report, Stage, StageReport};
pub use self::settings::{Override, Profile, Settings, Stages, Target};
pub use self::targets::CollisionFile;

/// Stands for all the code that shapes an output, or the form in which one is cached. Every cache key holds it.
pub static FINGERPRINT: LazyLock<String> = LazyLock::new(|| {
    let crates = [
        base::FINGERPRINT,
        assets::FINGERPRINT,
        mapfile::FINGERPRINT,
        bspfile::FINGERPRINT,
        tree::FINGERPRINT,
        vis::FINGERPRINT,
        aas::FINGERPRINT,
        quake3::FINGERPRINT,
        light::FINGERPRINT,
        doom3::FINGERPRINT,
        cache::FINGERPRINT,
        cache_format::FINGERPRINT,
        env!("HOTBRUSH_FINGERPRINT"),
    ];
    blake3::hash(crates.concat().as_bytes()).to_hex()[..32].into()
});
