//! `pack --check`, with a script in the server's place. `.ci/real_maps.py` checks in the real one.

use std::fs;
use std::io::Cursor;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::pack::packed;
use super::{project, room};
use crate::cli::overwriting::add_member;
use crate::sandbox::{Run, Sandbox};
use crate::support::{Brush, Entity};

/// What a server prints when all is well.
const PLAYS: &str = "echo 'InitGame: \\mapname\\a'; echo ClientBegin: 0; echo 'Item: 0 weapon_shotgun'; \
                     sed -n 's/^echo //p' home/*/*.cfg";

/// Puts a server beside the game folders. It notes its arguments, its files and its script, and then `acts`.
fn serve(sandbox: &Sandbox, name: &str, acts: &str) {
    let notes = "PATH=/usr/bin:/bin\n(echo \"$@\"; ls -d game/*/*; cat home/*/*.cfg) >\"${0%/*}/seen\"";
    sandbox.game.write(name, format!("#!/bin/sh\n{notes}\n{acts}\n"));
    fs::set_permissions(sandbox.game.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

fn seen(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.game.path("seen")).unwrap()
}

/// A map that needs a sound of the game's, one from a download, and a shader, images and lightmaps of its own.
fn game() -> Sandbox {
    let sandbox = project(&[]);
    sandbox.configure("base = ['baseq3']\nlight.external = true");
    add_member(&sandbox, "baseq3/pak0.pk3", "scripts/bots.txt", b"{\nname \"Sarge\"\nmodel sarge\n}\n");
    add_member(&sandbox, "baseq3/pak0.pk3", "sound/stock.wav", b"hum");
    add_member(&sandbox, "baseq3/download.pk3", "sound/other.wav", b"hiss");
    let speaker = |sound| Entity::new("target_speaker").key("noise", sound).at([0, 0, 32]);
    let sign = Brush::cuboid([0, 64, 0], [16, 80, 16]).shader("own/sign").detail();
    let map = room("").with(speaker("sound/stock.wav")).with(speaker("sound/other.wav")).with(sign);
    sandbox.game.write("maps/a.map", map.to_string()).image("textures/own/glow", |_, _| [255; 4]);
    sandbox.game.write("scripts/own.shader", "textures/own/sign\n{\n{\nmap textures/own/glow.tga\n}\n}\n");
    serve(&sandbox, "ioq3ded", PLAYS);
    sandbox
}

#[track_caller]
fn check(sandbox: &Sandbox, words: &str, status: i32) -> Value {
    let run =
        Run::of(sandbox.command(&format!("pack --check --json {words}")).env("PATH", "")).expect(status);
    serde_json::from_str(run.stdout.lines().last().unwrap()).unwrap()
}

/// The code and the message of each problem.
fn problems(answer: &Value) -> String {
    let line =
        |it: &Value| format!("{} {}: {}\n", it["severity"], it["code"], it["message"]).replace('"', "");
    answer["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

/// Copies `archive` to `to`, without the file `name`.
fn take_out(sandbox: &Sandbox, archive: &str, name: &str, to: &str) {
    let mut old = zip::ZipArchive::new(fs::File::open(sandbox.game.path(archive)).unwrap()).unwrap();
    let (mut new, taken) =
        (zip::ZipWriter::new(Cursor::new(Vec::new())), old.index_for_name(name).expect(name));
    for index in (0..old.len()).filter(|&index| index != taken) {
        new.raw_copy_file(old.by_index(index).unwrap()).unwrap();
    }
    sandbox.game.write(to, new.finish().unwrap().into_inner());
}

#[test]
fn a_whole_archive_is_played_with_the_stock_files_alone_and_no_network() {
    let sandbox = game();
    let answer = check(&sandbox, "", 0);
    let bots = json!({ "joined": 1, "seconds": 60, "pickups": 1, "deaths": 0 });
    assert_eq!((&answer["played"], problems(&answer)), (&json!([{ "map": "a", "bots": bots }]), "".into()));
    let seen = seen(&sandbox);
    let files = Vec::from_iter(seen.lines().filter(|line| line.ends_with(".pk3")));
    assert_eq!(files, ["game/baseq3/a.pk3", "game/baseq3/pak0.pk3"]);
    assert!(
        ["+set net_enabled 0", "devmap \"a\"", "addbot Sarge"].iter().all(|it| seen.contains(it)),
        "{seen}"
    );
    assert!(sandbox.run("pack --check maps/a.pk3").expect(0).stdout.contains("1 bot played for 60 s"));
}

#[test]
fn an_archive_that_could_give_the_server_commands_is_not_played() {
    let sandbox = game();
    packed(&sandbox, "");
    add_member(&sandbox, "maps/a.pk3", "Default.cfg", b"echo hello");
    assert!(problems(&check(&sandbox, "maps/a.pk3", 0)).starts_with("warning no-engine"));
    assert!(!sandbox.game.path("seen").exists());
}

#[test]
fn any_file_that_is_taken_out_is_missed_though_the_mapper_has_it() {
    let sandbox = game();
    check(&sandbox, "", 0);
    for (name, missed) in [
        ("textures/test/wall.tga", "textures/test/wall"),
        ("textures/own/glow.tga", "textures/own/glow.tga"),
        ("scripts/own.shader", "textures/own/sign"),
        ("sound/other.wav", "sound/other.wav"),
        ("maps/a/lm_0000.tga", "maps/a/lm_0000.tga"),
        ("maps/a.bsp", "maps/a.bsp"),
    ] {
        // The whole archive may lie beside it, and be no more help than the loose files are.
        for place in ["maps/cut.pk3", "baseq3/cut.pk3"] {
            take_out(&sandbox, "maps/a.pk3", name, place);
            let answer = check(&sandbox, place, 1);
            assert_eq!(answer["missing"], json!([missed]), "{place}");
            assert!(problems(&answer).starts_with("error missing-file"), "{answer}");
        }
    }
    take_out(&sandbox, "maps/a.pk3", "maps/a.aas", "alone.pk3");
    serve(&sandbox, "ioq3ded", &PLAYS.replace("ClientBegin", "Nobody"));
    assert_eq!(check(&sandbox, "alone.pk3", 0)["played"], json!([{ "map": "a", "bots": null }]));
    assert!(!seen(&sandbox).contains("addbot"));
}

#[test]
fn an_archive_that_is_broken_empty_or_hidden_by_the_game_s_own_fails() {
    let sandbox = game();
    sandbox.game.write("broken.pk3", "no zip");
    assert!(problems(&check(&sandbox, "broken.pk3", 1)).contains("cannot be checked"));
    assert!(problems(&check(&sandbox, "baseq3/download.pk3", 1)).contains("holds no compiled map"));
    add_member(&sandbox, "bad.pk3", "maps/bad.bsp", b"IBSP");
    assert!(problems(&check(&sandbox, "bad.pk3", 1)).contains("bad-bsp"));
    sandbox.run("pack --check absent.pk3").expect(2).says(&["no such archive"]);

    sandbox.game.write("sound/stock.wav", "louder");
    assert!(
        problems(&check(&sandbox, "", 0)).starts_with("warning hidden-file: the game takes sound/stock.wav")
    );
    check(&sandbox, "maps/a.pk3 --deny-warnings", 1);
    assert_eq!(problems(&check(&sandbox, "--to dist/z.pk3", 0)), "");
    add_member(&sandbox, "baseq3/pak1.pk3", "maps/a.bsp", b"the game's own");
    assert!(problems(&check(&sandbox, "", 1)).starts_with("error hidden-file: the game takes maps/a.bsp"));
}

#[test]
fn what_the_server_complains_of_is_passed_on() {
    let sandbox = game();
    for (acts, status, expected) in [
        (
            "echo '^1Fatal: aas file is out of date'; exec sleep 600",
            1,
            "failed on a: Fatal: aas file is out of date",
        ),
        ("echo Segmentation fault", 1, "it ended early, and last said: Segmentation fault"),
        (&PLAYS.replace("ClientBegin", "Nobody"), 1, "only 0 of 1 bots entered"),
        (&format!("echo \"odd doesn't have a spawn function\"; {PLAYS}"), 0, "warning server-complaint"),
    ] {
        serve(&sandbox, "ioq3ded", acts);
        let problems = problems(&check(&sandbox, "", status));
        assert!(problems.contains(expected), "{problems}");
    }
}

#[test]
fn without_a_server_or_a_game_it_says_which_it_needs() {
    let sandbox = game();
    // It would be found in /usr/games.
    if !["ioq3ded", "quake3-server"].iter().any(|name| std::path::Path::new("/usr/games").join(name).exists())
    {
        fs::remove_file(sandbox.game.path("ioq3ded")).unwrap();
        assert!(problems(&check(&sandbox, "", 1)).contains("needs Quake 3's dedicated server, ioq3ded"));
    }
    serve(&sandbox, "mine", PLAYS);
    sandbox.configure("pack.server = ['mine', '+set', 'net_enabled', '1']");
    assert!(problems(&check(&sandbox, "--base baseq3", 0)).is_empty());
    assert!(seen(&sandbox).starts_with("+set net_enabled 1 +set dedicated 1 +set net_enabled 0"));
    assert!(problems(&check(&sandbox, "maps/a.pk3", 1)).contains("needs the stock archives of Quake 3"));
}

#[test]
fn a_mod_is_loaded_over_the_game_without_the_mapper_s_loose_files() {
    let sandbox = game();
    add_member(&sandbox, "mymod/pak0.pk3", "sound/other.wav", b"hiss");
    fs::rename(sandbox.game.path("maps"), sandbox.game.path("mymod/maps")).unwrap();
    fs::rename(sandbox.game.path("textures"), sandbox.game.path("mymod/textures")).unwrap();
    let flags = "--base . --base baseq3 --shipped baseq3 --shipped home/mymod --shipped mymod";
    sandbox.game.write("home/mymod/q3config.cfg", "");
    check(&sandbox, &format!("mymod/maps {flags}"), 0);
    assert!(
        ["+set fs_game mymod", "game/mymod/a.pk3\ngame/mymod/pak0.pk3\nset"]
            .iter()
            .all(|it| seen(&sandbox).contains(it))
    );
    take_out(&sandbox, "mymod/maps/a.pk3", "textures/own/glow.tga", "mymod/cut.pk3");
    fs::remove_file(sandbox.game.path("mymod/maps/a.pk3")).unwrap();
    assert_eq!(
        check(&sandbox, &format!("mymod/cut.pk3 {flags}"), 1)["missing"],
        json!(["textures/own/glow.tga"])
    );
}

#[test]
fn a_pk4_has_its_files_checked() {
    let sandbox = project(&[]);
    sandbox.game.write("maps/a.map", super::doom3::cell("textures/test/wall"));
    assert!(problems(&check(&sandbox, "", 0)).starts_with("warning no-engine: only the files were checked"));
    for (name, missed) in [("maps/a.cm", "maps/a.cm"), ("textures/test/wall.tga", "textures/test/wall")] {
        take_out(&sandbox, "maps/a.pk4", name, "cut.pk4");
        assert_eq!(check(&sandbox, "cut.pk4", 1)["missing"], json!([missed]));
    }
}

#[test]
fn a_dpk_has_only_the_packs_that_it_names() {
    let (sandbox, own) = (project(&[]), "pkg/map-a_src.dpkdir");
    sandbox.configure("game = 'unvanquished'");
    add_member(&sandbox, "pkg/unvanquished_1.dpk", "readme", b"");
    add_member(
        &sandbox,
        "pkg/tex-t_1.dpk",
        "textures/test/wall.tga",
        &fs::read(sandbox.game.path("textures/test/wall.tga")).unwrap(),
    );
    sandbox
        .game
        .write(&format!("{own}/maps/a.map"), room("").to_string())
        .write(&format!("{own}/DEPS"), "tex-t");
    let problems = problems(&check(&sandbox, own, 0));
    assert!(problems.starts_with("warning no-engine") && problems.lines().count() == 1, "{problems}");
    take_out(&sandbox, &format!("{own}/maps/map-a_0.dpk"), "DEPS", "pkg/map-a_1.dpk");
    assert_eq!(check(&sandbox, "pkg/map-a_1.dpk", 1)["missing"], json!(["textures/test/wall"]));
}

#[test]
fn the_server_is_given_the_memory_that_the_bots_need() {
    let sandbox = game();
    check(&sandbox, "", 0);
    assert!(!seen(&sandbox).contains("com_zoneMegs"));
    sandbox.game.write("maps/a.map", crate::bots::lattice().to_string());
    check(&sandbox, "--stages bsp,aas", 0);
    assert!(seen(&sandbox).contains("+set com_zoneMegs "), "{}", seen(&sandbox));
}
