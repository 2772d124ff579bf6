//! Output depends on sources and settings alone: not on threads, vector width or folder.

use std::process::Command;

use hotbrush::Profile;

use super::edits::Level;
use crate::support::*;

/// Runs the binary on a copy of the level in a new folder, from inside that folder.
fn build_elsewhere(profile: &str, simd: &str, jobs: &str) -> Outputs {
    let game = Level::new(0).game;
    let output = Command::new(env!("CARGO_BIN_EXE_hotbrush"))
        .args(["build", "test.map", "--no-daemon", "--no-cache", "--profile", profile, "--jobs", jobs])
        .current_dir(game.path("maps"))
        .env("HOTBRUSH_SIMD", simd)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    game.outputs()
}

#[test]
fn every_vector_width_thread_count_and_folder_gives_the_same_bytes() {
    for (profile, name) in [(Profile::Default, "default"), (Profile::Release, "release")] {
        let mut game = Level::new(0).game;
        game.settings.profile = profile;
        assert!(game.build_saved().ok);
        let expected = game.outputs();
        assert_eq!(expected.0.keys().copied().collect::<Vec<_>>(), ["aas", "bsp", "prt"]);
        for (simd, jobs) in [("baseline", "3"), ("sse4.2", "1"), ("avx2", "8")] {
            assert_eq!(build_elsewhere(name, simd, jobs), expected, "{name} profile, {simd}, {jobs} jobs");
        }
    }
}
