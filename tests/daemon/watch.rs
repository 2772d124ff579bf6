//! `watch`, under each way that editors and other tools change files.
//!
//! To show that something causes no report, a test then saves the map and checks that this is what comes next.

use std::fs::{self, File};
use std::io::Write;

use crate::desk::{Desk, Running, computed, eventually, room};
use crate::support::{Brush, Map, codes, light};

/// Starts a watch, and waits until it has built the map and has nothing left to do.
fn watching(desk: &Desk, arguments: &str) -> Running {
    let watch = desk.start(&format!("watch --json {arguments}"));
    assert!(watch.report().ok);
    // The second build looks for changes to game files from before their folders were watched.
    eventually("the watch is quiet", || builds(desk) >= 2);
    watch
}

fn builds(desk: &Desk) -> u64 {
    desk.json("status")["maps"][0]["builds"].as_u64().unwrap()
}

/// Asserts that the next report is the success of the save with this `message`.
#[track_caller]
fn expect_built(desk: &Desk, watch: &Running, message: &str) {
    let report = watch.report();
    assert!(report.ok && report.map.ends_with("test.map"), "{report:?}");
    assert!(desk.holds("maps/test.bsp", message), "the BSP is not that of {message:?}");
}

#[test]
fn each_way_of_saving_gives_one_good_build() {
    let desk = Desk::new();
    let watch = watching(&desk, "maps");
    let [source, backup, temporary] = ["map", "bak", "tmp"].map(|extension| desk.game.map_file(extension));
    for round in 0..5 {
        let text = |way: &str| room(&format!("{way} {round}")).to_string();

        fs::write(&source, text("in place")).unwrap();
        expect_built(&desk, &watch, &format!("in place {round}"));

        fs::rename(&source, &backup).unwrap();
        fs::write(&source, text("after a backup")).unwrap();
        expect_built(&desk, &watch, &format!("after a backup {round}"));

        fs::write(&temporary, text("by rename")).unwrap();
        fs::rename(&temporary, &source).unwrap();
        expect_built(&desk, &watch, &format!("by rename {round}"));
    }
}

#[test]
fn a_save_in_two_halves_is_not_reported_as_broken() {
    let desk = Desk::new();
    let watch = watching(&desk, "maps/test.map");
    let text = room("halves").to_string();
    let (head, tail) = text.as_bytes().split_at(text.len() / 2);
    fs::write(desk.game.map_file("map"), head).unwrap();
    File::options().append(true).open(desk.game.map_file("map")).unwrap().write_all(tail).unwrap();
    expect_built(&desk, &watch, "halves");
}

#[test]
fn a_source_that_stays_half_written_or_missing_is_reported_and_costs_no_output() {
    let desk = Desk::new();
    let watch = watching(&desk, "maps");
    let text = room("cut").to_string();
    let before = builds(&desk);
    desk.game.write("maps/test.map", &text[..text.len() / 2]);
    assert_eq!(codes(&watch.report()), ["incomplete-source"]);
    assert!(builds(&desk) >= before + 2, "the first failure should be held back");

    fs::remove_file(desk.game.map_file("map")).unwrap();
    assert_eq!(codes(&watch.report()), ["unreadable-source"]);
    assert!(desk.holds("maps/test.bsp", "first"));

    desk.game.save(&room("back"));
    expect_built(&desk, &watch, "back");
}

#[test]
fn a_writer_that_never_closes_the_file_still_gets_a_build() {
    let desk = Desk::new();
    let watch = watching(&desk, "maps");
    let mut file = File::create(desk.game.map_file("map")).unwrap();
    file.write_all(room("open").to_string().as_bytes()).unwrap();
    expect_built(&desk, &watch, "open");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "other systems report one save as several")]
fn autosaves_backups_logs_and_our_own_outputs_start_no_build() {
    let desk = Desk::new();
    let watch = watching(&desk, "maps");
    let before = builds(&desk);
    for name in
        ["test.bak", "test.map~", "test.autosave.map", "autosave.map", "test_autosave.map", "../games.log"]
    {
        desk.game.write(&format!("maps/{name}"), "not a map");
    }
    for message in ["second", "third"] {
        desk.game.save(&room(message));
        expect_built(&desk, &watch, message);
    }
    assert_eq!(builds(&desk), before + 2);

    for name in ["autosave/test.1.map", "snapshots/test.1.map"] {
        desk.game.write(&format!("maps/{name}"), "not a map");
    }
    desk.game.save(&room("fourth"));
    expect_built(&desk, &watch, "fourth");
    assert_eq!(desk.json("status")["maps"].as_array().unwrap().len(), 1);
}

#[test]
fn new_maps_are_picked_up_unless_their_outputs_clash() {
    let desk = Desk::new();
    let watch = watching(&desk, "maps --out out");
    for (name, output) in [("maps/new.map", "out/new.bsp"), ("maps/a/b/deep.map", "out/deep.bsp")] {
        desk.game.write(name, room(name).to_string());
        while !watch.report().map.ends_with(name) {}
        assert!(desk.holds(output, name));
    }
    desk.game.write("maps/a/test.map", room("rival").to_string());
    while codes(&watch.report()) != ["output-clash"] {}
    assert!(desk.holds("out/test.bsp", "first"));
}

#[test]
fn a_changed_shader_or_image_rebuilds_as_a_clean_build_would() {
    let desk = Desk::new();
    let lamp = |strength| format!("q3map_surfacelight {strength};q3map_lightimage textures/glow/lamp");
    desk.game.shader("test/lamp", &lamp(500)).image("textures/glow/lamp", |_, _| [255; 4]);
    desk.game.save(&room("lamp").with(Brush::cuboid([-16, -16, 120], [16, 16, 128]).shader("test/lamp")));
    let watch = watching(&desk, "maps");
    let edits: [&dyn Fn(); 2] = [&|| _ = desk.game.shader("test/lamp", &lamp(3000)), &|| {
        desk.game.image("textures/glow/lamp", |_, _| [255, 0, 0, 255]);
    }];
    for edit in edits {
        let before = desk.game.outputs();
        edit();
        assert!(computed(&watch.report()) > 0);
        assert_ne!(desk.game.outputs(), before);
        desk.build("--no-daemon --no-cache --out clean");
        assert!(fs::read(desk.game.path("clean/test.bsp")).unwrap() == desk.game.outputs().0["bsp"]);
    }
}

#[test]
fn a_missing_image_that_arrives_in_a_new_folder_rebuilds() {
    let desk = Desk::new();
    desk.game.save(&room("first").with(Brush::cuboid([0, 0, 0], [16, 16, 16]).shader("late/image")));
    let watch = watching(&desk, "maps");
    desk.game.image("textures/late/image", |_, _| [255; 4]);
    while !watch.report().diagnostics.is_empty() {}
}

#[test]
fn a_newer_save_cancels_the_running_build() {
    let desk = Desk::new();
    let watch = watching(&desk, "maps --profile release --jobs 1");
    let lights = (0..900).map(|n| light([n % 30 * 64 - 960, n / 30 * 64 - 960, 256], 2000));
    desk.game
        .save(&lights.fold(Map::room([-1024, -1024, 0], [1024, 1024, 512]), |map, light| map.with(light)));
    eventually("the slow build starts", || desk.json("status")["maps"][0]["building"] == true);
    desk.game.save(&room("newer"));
    expect_built(&desk, &watch, "newer");
    assert!(desk.json("status")["maps"][0]["cancelled"].as_u64().unwrap() > 0);
}

#[test]
fn a_slow_build_does_not_publish_a_source_that_was_saved_over() {
    let desk = Desk::new();
    desk.build("");
    let lights = (0..400).map(|n| light([n % 20 * 64 - 640, n / 20 * 64 - 640, 256], 2000));
    desk.game.save(&lights.fold(Map::room([-768, -768, 0], [768, 768, 512]), |map, light| map.with(light)));
    let build = desk.start("build --json --profile release --jobs 1");
    eventually("the slow build starts", || desk.json("status")["maps"][1]["building"] == true);
    desk.game.save(&room("newer"));
    expect_built(&desk, &build, "newer");
}

#[test]
fn the_first_preview_after_a_cached_start_brings_the_bot_file_along() {
    let desk = Desk::new();
    desk.build("--no-daemon");
    let watch = watching(&desk, "maps");
    desk.game.save(&room("first").with(Brush::cuboid([0, 0, 0], [16, 16, 16])));
    let preview: hotbrush::Report = serde_json::from_str(&watch.line()).unwrap();
    assert!(
        !preview.finished && preview.outputs.iter().any(|path| path.ends_with("test.aas")),
        "{preview:?}"
    );
}

#[test]
fn a_folder_may_be_deleted_or_moved_away_and_made_again() {
    let desk = Desk::new();
    let watch = watching(&desk, "maps");
    let maps = desk.game.path("maps");
    let removals: [&dyn Fn() -> std::io::Result<()>; 2] =
        [&|| fs::remove_dir_all(&maps), &|| fs::rename(&maps, desk.game.path("old"))];
    for remove in removals {
        remove().unwrap();
        while watch.report().ok {}
        // The first may be found by listing the new folder; the second shows that it is watched.
        for message in ["recreated", "saved again"] {
            desk.game.save(&room(message));
            while !(watch.report().ok && desk.holds("maps/test.bsp", message)) {}
        }
    }
}

#[cfg(unix)]
#[test]
fn a_save_through_a_symbolic_link_is_seen() {
    let desk = Desk::new();
    desk.game.write("elsewhere/real.map", room("first").to_string());
    fs::remove_file(desk.game.map_file("map")).unwrap();
    std::os::unix::fs::symlink("../elsewhere/real.map", desk.game.map_file("map")).unwrap();
    let watch = watching(&desk, "maps");
    desk.game.save(&room("linked"));
    expect_built(&desk, &watch, "linked");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_of_game_files_may_be_turned_elsewhere() {
    let desk = Desk::new();
    desk.game.image("whole/image", |_, _| [255; 4]).write("empty/readme", "");
    desk.game.save(&room("first").with(Brush::cuboid([0, 0, 0], [16, 16, 16]).shader("linked/image")));
    let link = |target: &str| {
        std::os::unix::fs::symlink(desk.game.path(target), desk.game.path("new")).unwrap();
        fs::rename(desk.game.path("new"), desk.game.path("textures/linked")).unwrap();
    };
    link("whole");
    let watch = watching(&desk, "maps");
    link("empty");
    assert_eq!(watch.report().diagnostics.len(), 1);
}

#[test]
fn polling_works_and_so_does_a_watch_without_the_daemon() {
    for arguments in ["--poll=20", "--no-daemon"] {
        let desk = Desk::new();
        let watch = desk.start(&format!("watch maps --json {arguments}"));
        expect_built(&desk, &watch, "first");
        desk.game.save(&room("a second save"));
        expect_built(&desk, &watch, "a second save");
    }
}
