//! Call of Duty's prefabs, which are files.

use hotbrush::Request;

use super::text::cod4::*;
use super::{compile, is_solid, line_of};
use crate::sandbox::Sandbox;
use crate::support::*;

/// A bar that reaches along +X from the origin.
fn bar(length: i32) -> String {
    file(&block([0, 0, 0], [length, 16, 32], "bar"), "")
}

#[test]
fn nested_prefabs_carry_their_brushes_textures_and_entities() {
    let game = Game::new();
    let spawn = entity("mp_ctf_spawn_allies", "origin=64 32 0,angles=0 10 0", "");
    game.write("maps/Prefabs/MP/bar.map", bar(128) + &spawn);
    game.write(
        "maps/Prefabs/MP/pair.map",
        file("", &prefab("prefabs/mp/BAR.map", "origin=100 0 0,angles=0 90 0")),
    );
    let bsp = compile(&game, &yard("", &prefab("prefabs\\mp\\pair.map", "origin=0 50 0,angles=0 90 0")), &[]);
    // Two quarter turns: the bar starts at (0 150) and reaches along -X.
    assert!(
        is_solid(&bsp, [-120, 142, 16]) && !is_solid(&bsp, [-120, 158, 16]) && !is_solid(&bsp, [8, 142, 16])
    );
    bsp.spot_at([-24, 146, 32]).assert_uv([24.0 / 64.0, -4.0 / 64.0]);
    let spawn = bsp.entity("team_CTF_bluespawn");
    assert_eq!((spawn.get("origin"), spawn.get("angles")), (Some("-64 118 24"), Some("0 -170 0")));
}

#[test]
fn roll_comes_first_then_pitch_then_yaw() {
    let game = Game::new();
    game.write("maps/bar.map", bar(128));
    let bsp = compile(&game, &yard("", &prefab("bar.map", "origin=0 0 200,angles=90 90 90")), &[]);
    // X goes to -Z, Y to Y, and Z to X.
    assert_eq!(
        bsp.bounds_of("standin/solid/bar").map(|corner| corner.to_array()),
        [[0.0, 0.0, 72.0], [32.0, 16.0, 200.0]]
    );
}

#[test]
fn each_copy_has_its_own_made_up_names_and_may_lose_its_clip() {
    let game = Game::new();
    let pad = entity("trigger_push", "target=auto1", &block([0, 0, 0], [32, 32, 8], "trigger"));
    let top = entity("target_position", "targetname=auto1,origin=0 0 200", "");
    game.write("maps/pad.map", file(&block([64, 0, 0], [96, 32, 32], "clip"), &(pad + &top)));
    let copies = prefab("pad.map", "origin=0 0 0") + &prefab("pad.map", "origin=0 200 0,spawnflags=1");
    let bsp = compile(&game, &yard("", &copies), &[]);
    let names = |class, key| {
        bsp.all(class).iter().map(|entity| entity.get(key).unwrap().to_owned()).collect::<Vec<_>>()
    };
    let targets = names("trigger_push", "target");
    assert!(targets == names("target_position", "targetname") && targets[0] != targets[1], "{targets:?}");
    assert_eq!([16, 216].map(|y| bsp.contents_at([80, y, 16]) & contents::PLAYER_CLIP != 0), [true, false]);
}

#[test]
fn a_problem_is_located_in_the_prefab_that_has_it() {
    let (game, map) = (Game::new(), yard("", &prefab("a.map", "origin=0 0 0")));
    let place = |code: &str, text: &str| {
        let report = game.write("maps/a.map", text).build(&map);
        let problem = the(code, &report);
        assert_eq!(problem.file.as_deref(), Some("a.map"));
        (report.ok, problem.line, problem.entity, problem.brush)
    };
    let broken = bar(64).replacen("bar 64", "bar wide", 1);
    assert_eq!(place("syntax", &broken), (false, line_of(&broken, "wide"), Some(0), Some(0)));
    let missing = file("", &prefab("nowhere.map", ""));
    assert_eq!(
        place("missing-prefab", &missing),
        (false, line_of(&missing, "nowhere").map(|line| line - 1), Some(1), None)
    );
    assert!(!place("prefab-cycle", &file("", &prefab("A.MAP", ""))).0);

    let ignored = textured([0, 0, 0], [8, 8, 8], "layer \"Old work\"", "a 1 1 0 0 0 0");
    let text = file(&(ignored + &textured([0, 0, 0], [8, 8, 99_999], "// too tall", "b 1 1 0 0 0 0")), "");
    let line = line_of(&text, "too tall").map(|line| line - 1);
    assert_eq!(place("degenerate-brush", &text), (true, line, Some(0), Some(1)));
}

#[test]
fn a_missing_prefab_can_be_skipped() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&yard("", &prefab("../config.toml", "")));
    sandbox.run("build --no-daemon").expect(1).says(&["missing-prefab", "test.map:"]);
    sandbox.configure("dialects.skip-missing-prefabs = true");
    the("missing-prefab", &sandbox.build("--no-daemon --stages bsp"));
}

#[test]
fn deep_and_explosive_nesting_is_refused() {
    for (levels, copies, complaint) in [(40, 1, "32 deep"), (30, 9, "more than 1048576")] {
        let game = Game::new();
        for level in 0..levels {
            game.write(
                &format!("maps/{level}.map"),
                file("", &prefab(&format!("{}.map", level + 1), "").repeat(copies)),
            );
        }
        let report = game.write(&format!("maps/{levels}.map"), bar(8)).build(&yard("", &prefab("0.map", "")));
        assert!(the("limit", &report).message.contains(complaint), "{report:?}");
    }
}

#[test]
fn editing_a_prefab_redoes_only_its_part_and_matches_a_clean_build() {
    let game = Game::new();
    game.write("maps/a.map", bar(64)).write("maps/b.map", bar(96));
    game.save(&yard("", &(prefab("a.map", "origin=-300 300 0") + &prefab("b.map", "origin=300 -300 0"))));
    let mut builder = game.open();
    let cold = builder.build(&Request::default()).unwrap();
    game.write("maps/a.map", bar(100));
    let report = builder.build(&Request::default()).unwrap();
    assert_eq!((report.stages["parse"].computed, report.stages["parse"].reused), (1, 2));
    assert!(report.stages["surfaces"].computed <= 2 && cold.stages["surfaces"].computed > 6, "{report:?}");
    assert!(is_solid(&game.bsp(), [-210, 308, 16]));
    let incremental = game.outputs();
    game.build_saved();
    assert_eq!(game.outputs(), incremental);
}

#[test]
fn a_prefab_is_watched_and_is_in_the_cache_key() {
    let sandbox = Sandbox::new();
    sandbox.game.write("map_source/mp/a.map", yard("", &prefab("prefabs/bar.map", "")));
    let reaches = |x: i32| is_solid(&Bsp::read(&sandbox.game.path("map_source/mp/a.bsp")), [x, 8, 16]);
    let watch = sandbox.start("watch --json map_source/mp/a.map --stages bsp --no-cache");
    the("missing-prefab", &watch.report());
    // The first save makes the folder, which alone would start a build or two.
    for length in [64, 200, 120, 160] {
        sandbox.game.write("map_source/prefabs/bar.map", bar(length));
        while !(watch.report().ok && reaches(length - 1) && !reaches(length + 1)) {}
    }
    drop(watch);
    for (length, parsed) in [(100, 2), (300, 2), (100, 0)] {
        sandbox.game.write("map_source/prefabs/bar.map", bar(length));
        let report = sandbox.build("map_source --stages bsp --no-daemon");
        assert!(report.stages["parse"].computed == parsed && reaches(length - 1) && !reaches(length + 1));
    }
}

#[test]
fn a_door_opens_the_way_that_its_prefab_is_turned() {
    let game = Game::new();
    let door = |keys| entity("func_door", keys, &block([0, 0, 0], [64, 8, 64], "door"));
    game.write("maps/doors.map", file("", &["", "angle=90", "angle=-1"].map(door).concat()));
    let bsp = compile(&game, &yard("", &prefab("doors.map", "angles=0 90 0")), &[]);
    let ways = Vec::from_iter(bsp.all("func_door").iter().map(|door| door.get("angle").unwrap()));
    assert_eq!(ways, ["90", "180", "-1"]);
}

#[test]
fn two_prefabs_in_one_place_keep_their_made_up_names_apart() {
    let game = Game::new();
    for (name, x) in [("west", -200), ("east", 200)] {
        let pad = entity("trigger_push", "target=auto1", &block([x, 0, 0], [x + 32, 32, 8], "trigger"));
        let top = entity("target_position", &format!("targetname=auto1,origin={x} 0 200"), "");
        game.write(&format!("maps/{name}.map"), file("", &(pad + &top)));
    }
    let bsp = compile(&game, &yard("", &(prefab("west.map", "") + &prefab("east.map", ""))), &[]);
    let names = |class, key| Vec::from_iter(bsp.all(class).into_iter().map(|it| it.get(key).unwrap()));
    let targets = names("trigger_push", "target");
    assert!(targets == names("target_position", "targetname") && targets[0] != targets[1], "{targets:?}");
}

#[test]
fn a_clip_in_capitals_is_left_out_of_a_prefab_like_any_other() {
    let game = Game::new();
    game.write("maps/gate.map", file(&block([64, 0, 0], [96, 32, 32], "CLIP"), ""));
    let bsp = compile(&game, &yard("", &prefab("gate.map", "spawnflags=1")), &[]);
    assert_eq!(bsp.contents_at([80, 16, 16]) & contents::PLAYER_CLIP, 0);
}
