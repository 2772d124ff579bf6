//! Outputs that something else has altered, or keeps from being replaced.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use hotbrush::Request;
use walkdir::WalkDir;

use super::{assert_recovers, system, version};
use crate::sandbox::Sandbox;
use crate::support::{Brush, codes};

/// Alters one byte, and keeps the size and the modification time.
fn spoil(path: &Path) {
    let (mut bytes, time) = (fs::read(path).unwrap(), path.metadata().unwrap().modified().unwrap());
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, bytes).unwrap();
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn an_output_that_was_altered_with_its_size_and_time_kept_is_written_again() {
    let mut sandbox = Sandbox::new();
    sandbox.game.settings.stages.aas = true;
    sandbox.game.write("maps/other.map", version(0).to_string());
    let builder = std::cell::RefCell::new(sandbox.game.open());
    let in_process = || assert!(builder.borrow_mut().build(&Request::default()).unwrap().ok);
    let run = |arguments| _ = sandbox.run(arguments).expect(0);
    let builds: [&dyn Fn(); 4] =
        [&in_process, &|| run("build maps/test.map"), &|| run("build"), &|| run("build --no-daemon")];
    for (way, build) in builds.into_iter().enumerate() {
        build();
        let good = sandbox.game.outputs();
        for extension in ["bsp", "prt", "aas"] {
            build();
            spoil(&sandbox.game.map_file(extension));
            build();
            assert_eq!(sandbox.game.outputs(), good, "way {way}, {extension}");
        }
    }
}

/// Asserts that while `block` has been done to any one output, a build changes nothing in the folder.
fn assert_old_set_stays(block: fn(&Path), unblock: fn(&Path)) {
    let sandbox = Sandbox::new();
    let count = || fs::read_dir(sandbox.game.path("maps")).unwrap().count();
    sandbox.build("");
    for (number, extension) in (1..).zip(["aas", "prt", "bsp"]) {
        // One output is new each time, and must go again.
        fs::remove_file(sandbox.game.map_file(if extension == "prt" { "aas" } else { "prt" })).unwrap();
        block(&sandbox.game.map_file(extension));
        let before = (sandbox.game.outputs(), count());
        // A structural brush alters every output, the portals too.
        let map = version(number).with(Brush::cuboid([32, 32, 0], [48, 48, 16 * number]));
        sandbox.game.save(&map);
        let run = sandbox.run("build --json");
        let after = (sandbox.game.outputs(), count());
        unblock(&sandbox.game.map_file(extension));
        assert_eq!(codes(&run.expect(1).reports()[0]), ["unwritable-output"]);
        assert_eq!(after, before, "{extension}");
        assert_recovers(&sandbox, "", &map);
        assert_eq!(count(), 4);
    }
}

#[test]
fn a_folder_in_the_place_of_one_output_keeps_the_old_set_whole() {
    assert_old_set_stays(
        |path| fs::remove_file(path).and_then(|()| fs::create_dir(path)).unwrap(),
        |path| fs::remove_dir(path).unwrap(),
    );
}

#[test]
#[ignore = "needs root, to mount a file"]
fn one_output_that_is_busy_keeps_the_old_set_whole() {
    assert_old_set_stays(
        |path| system(Command::new("mount").arg("--bind").args([path, path])),
        |path| system(Command::new("umount").arg("--lazy").arg(path)),
    );
}

/// A map whose light lies in a folder of several pages, with a script that names them.
fn with_pages() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.game.write("config.toml", "[light]\next-lm-hack-size = 32\ncollapse = false\nsample-size = 8\n");
    sandbox.game.save(&version(0));
    sandbox.build("--no-daemon");
    assert!(sandbox.game.path("maps/test/lm_0002.tga").is_file());
    sandbox
}

/// Every file that the engine reads for the map, and anything left beside those.
fn published(sandbox: &Sandbox) -> BTreeMap<PathBuf, blake3::Hash> {
    let entries = ["maps", "scripts"].into_iter().flat_map(|folder| WalkDir::new(sandbox.game.path(folder)));
    let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| !path.ends_with("test.map"));
    paths.filter_map(|path| Some((path.clone(), blake3::hash(&fs::read(path).ok()?)))).collect()
}

#[test]
fn an_external_page_that_was_altered_or_deleted_is_written_again() {
    let sandbox = with_pages();
    let good = published(&sandbox);
    for arguments in ["", "--no-daemon"] {
        sandbox.build(arguments);
        spoil(&sandbox.game.path("maps/test/lm_0001.tga"));
        fs::remove_file(sandbox.game.path("maps/test/lm_0000.tga")).unwrap();
        sandbox.build(arguments);
        assert_eq!(published(&sandbox), good);
        fs::remove_dir_all(sandbox.game.path("maps/test")).unwrap();
        sandbox.build(arguments);
        assert_eq!(published(&sandbox), good);
    }
}

#[test]
fn a_page_or_a_script_that_cannot_be_replaced_keeps_the_old_set_whole() {
    let sandbox = with_pages();
    for (number, name) in (1..).zip(["maps/test/lm_0001.tga", "scripts/q3map2_test.shader", "maps/test.bsp"])
    {
        let path = sandbox.game.path(name);
        fs::remove_file(&path).and_then(|()| fs::create_dir(&path)).unwrap();
        let before = published(&sandbox);
        sandbox.game.save(&version(number * 40));
        assert_eq!(
            codes(&sandbox.run("build --json --no-daemon").expect(1).reports()[0]),
            ["unwritable-output"]
        );
        assert_eq!(published(&sandbox), before, "{name}");
        fs::remove_dir(path).unwrap();
        sandbox.build("--no-daemon");
        assert_ne!(published(&sandbox), before);
    }
}

#[test]
fn an_output_that_is_a_link_is_written_at_its_target_if_that_is_of_its_kind() {
    let sandbox = Sandbox::new();
    let game = sandbox.game.write("installed/a.bsp", "old").write("notes.txt", "mine");
    std::os::unix::fs::symlink("../installed/a.bsp", game.map_file("bsp")).unwrap();
    std::os::unix::fs::symlink("../notes.txt", game.map_file("prt")).unwrap();
    sandbox.build("--no-daemon");
    assert!(game.map_file("bsp").is_symlink() && sandbox.holds("installed/a.bsp", "first"));
    assert_eq!(std::fs::read(game.path("notes.txt")).unwrap(), b"mine");
}
