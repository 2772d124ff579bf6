//! The `convert` command.

use std::fs;

use hotbrush::{CollisionFile, Contents};

use super::text::{cod4, reflex};
use crate::sandbox::Sandbox;
use crate::support::*;

const DIALECTS: [&str; 5] = ["quake3", "doom3", "quake4", "cod4", "reflex"];

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.game.path(name)).unwrap()
}

#[test]
fn neither_the_input_nor_its_prefabs_are_overwritten() {
    let sandbox = Sandbox::new();
    let (map, prefab) = (cod4::yard("", &cod4::prefab("a.map", "")), cod4::file("", ""));
    sandbox.game.save(&map).write("maps/a.map", &prefab);
    for output in ["maps/test.map", "maps/../maps/test.map", "maps/a.map"] {
        sandbox.run(&format!("convert maps/test.map {output} --to quake3")).expect(2).says(&["overwrite"]);
    }
    fs::hard_link(sandbox.game.map_file("map"), sandbox.game.path("link.map")).unwrap();
    sandbox.run("convert maps/test.map link.map --to reflex --force").expect(0);
    assert_eq!([read(&sandbox, "maps/test.map"), read(&sandbox, "maps/a.map")], [map, prefab]);
}

#[test]
fn a_broken_input_leaves_the_output_alone() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&"iwmap 4\n{\n{\n( 0 0").write("out.map", "old");
    sandbox.run("convert maps/test.map out.map --to quake3").expect(1).says(&["test.map:4"]);
    assert_eq!(read(&sandbox, "out.map"), "old");
}

#[test]
fn what_the_destination_cannot_hold_is_listed() {
    let sandbox = Sandbox::new();
    let door = Entity::new("func_door").brush(Brush::cuboid([0, 0, 0], [8, 64, 64]).shader("test/gone"));
    let map = Map::room([-128, -128, 0], [128, 128, 128]).key("music", "a.wav").with(light([0, 0, 96], 200));
    let hint = Brush::cuboid([0, 0, 0], [64, 64, 64]).shader("common/hint");
    sandbox.game.save(&map.with(door).with(hint).with(Patch::arch([0, 0, 0], [64, 64, 32])));
    let report = sandbox.json("convert maps/test.map out.map --to reflex");
    assert_eq!(report["read"], serde_json::json!({"entities": 4, "brushes": 8, "patches": 1, "prefabs": 0}));
    let message = report["diagnostics"][0]["message"].as_str().unwrap();
    for loss in ["func_door (1)", "music (1)", "common/hint (1)", "curves (1)", "lights (1)", "test/gone (6)"]
    {
        assert!(message.contains(loss), "{loss} is not in: {message}");
    }
}

#[test]
fn terrain_and_skew_survive_every_dialect_that_has_them() {
    let mut sandbox = Sandbox::new();
    sandbox.game.settings.stages.light = false;
    let hill: [&[&str]; 2] = [
        &["0 0 16 t 0 0 1 1 f 1", "0 128 16 t 100 1024 1 9"],
        &["128 0 16 t 2048 0 9 1", "128 128 80 t 2000 1200 9 9"],
    ];
    let slab = cod4::textured([-128, 0, 0], [-64, 64, 8], "", "tiles 64 -32 16 8 33 0.5");
    let map = cod4::yard(&(cod4::patch("mesh", "", "grass", &hill) + &slab), "");
    sandbox.game.write("hill.map", &map);
    let before = super::compile(&sandbox.game, &map, &[]);
    for dialect in DIALECTS {
        sandbox.run(&format!("convert hill.map there.map --to {dialect}")).expect(0);
        sandbox.run("convert there.map maps/test.map --to quake3 --force").expect(0);
        assert!(sandbox.game.build_saved().ok, "{dialect}");
        let after = sandbox.game.bsp();
        for [x, y, z] in [[96, 32, 32], [32, 96, 32], [-100, 20, 8]] {
            let ground = after.trace([x, y, 200], [x, y, -8], [0, 0, 0], contents::SOLID).unwrap();
            assert_near(ground.position, [x, y, z], 0.2);
            if dialect != "reflex" {
                after.spot_at([x, y, z]).assert_uv(before.spot_at([x, y, z]).sample.uv);
            }
        }
    }
}

#[test]
fn each_example_converts_to_each_dialect_and_is_read_back_whole() {
    let sandbox = Sandbox::new();
    for example in ["cod4/map_source/mp_yard.map", "reflex/maps/islands.map", "arena/maps/arena.map"] {
        for dialect in DIALECTS {
            let input = format!("{}/examples/{example}", env!("CARGO_MANIFEST_DIR"));
            crate::sandbox::Run::of(
                sandbox.command(&format!("convert --to {dialect}")).args([&input, "a.map"]),
            )
            .expect(0);
            let first = sandbox.json(&format!("convert a.map b.map --to {dialect}"));
            let second = sandbox.json(&format!("convert b.map c.map --to {dialect}"));
            assert!(
                first["read"] == second["read"] && first["read"]["brushes"].as_u64() > Some(10),
                "{first}"
            );
        }
    }
}

#[test]
fn both_dialects_reach_the_doom_3_target_directly_and_by_conversion() {
    let yard = cod4::yard(&cod4::block([0, 100, 0], [64, 132, 64], "wall"), "");
    for map in [yard, reflex::island("", &reflex::block([0, 0, 100], [64, 64, 132], "wall"))] {
        let sandbox = Sandbox::new();
        sandbox.game.save(&map);
        sandbox.build("maps/test.map --target doom3 --no-daemon");
        sandbox.run("convert maps/test.map maps/native.map --to doom3").expect(0);
        fs::copy(sandbox.game.map_file("standins.pk4"), sandbox.game.path("test.standins.pk4")).unwrap();
        sandbox.build("maps/native.map --no-daemon");
        for name in ["test", "native"] {
            assert!(
                read(&sandbox, &format!("maps/{name}.proc")).contains("textures/standin/solid/wall"),
                "{name}"
            );
            let file = CollisionFile::open(&sandbox.game.path(&format!("maps/{name}.cm")), None).unwrap();
            let world = file.models().next().unwrap();
            let is_solid = |point| world.contents(point).contains(Contents::SOLID);
            assert_eq!([[32.0, 116.0, 32.0], [116.0, 32.0, 32.0]].map(is_solid), [true, false], "{name}");
        }
    }
}

/// A room with a `trigger` and its `aim`, converted to Reflex and then built.
fn through_reflex(trigger: Entity, aim: Entity) -> Bsp {
    let sandbox = Sandbox::new();
    let map = Map::room([-128, -128, 0], [128, 128, 128])
        .with(trigger.brush(Brush::cuboid([0, 0, 0], [64, 64, 8]).shader("common/trigger")))
        .with(aim);
    sandbox.game.write("source.map", map.to_string());
    sandbox.run("convert source.map maps/test.map --to reflex --force").expect(0);
    assert!(sandbox.game.build_saved().ok);
    sandbox.game.bsp()
}

#[test]
fn a_jump_pad_keeps_its_aim_in_reflex_whatever_that_is_called() {
    let pad = Entity::new("trigger_push").key("target", "Apex");
    let bsp = through_reflex(pad, Entity::new("target_push").key("targetname", "apex").at([0, 0, 96]));
    assert_eq!(bsp.entity("trigger_push").get("target"), Some("Apex"));
    assert_eq!(bsp.entity("target_position").get("origin"), Some("0 0 96"));
}

#[test]
fn a_spawn_point_that_is_a_teleporter_s_exit_stays_both_in_reflex() {
    let gate = Entity::new("trigger_teleport").key("target", "exit");
    let bsp =
        through_reflex(gate, Entity::new("team_CTF_redspawn").key("targetname", "exit").at([-64, 0, 32]));
    for class in ["team_CTF_redspawn", "misc_teleporter_dest"] {
        assert_eq!(bsp.entity(class).get("origin"), Some("-64 0 32"));
    }
}

#[test]
fn a_light_that_gives_none_stays_dark() {
    let sandbox = Sandbox::new();
    let dark = cod4::yard("", &cod4::entity("light", "origin=0 0 64,intensity=0", ""));
    let negative = Map::room([-128, -128, 0], [128, 128, 128]).with(light([0, 0, 96], -200)).to_string();
    for (map, to, expected) in
        [(dark, "quake3", "\"light\" \"0.001\""), (negative, "cod4", "\"intensity\" \"0\"")]
    {
        sandbox.game.save(&map);
        sandbox.run(&format!("convert maps/test.map out.map --to {to}")).expect(0);
        assert!(read(&sandbox, "out.map").contains(expected), "{to}");
    }
}

#[test]
fn padding_after_a_reflex_map_is_blank() {
    let sandbox = Sandbox::new();
    let converted = ["", "\0\0", "\x1a"].map(|padding| {
        sandbox.game.save(&(reflex::island("", "") + padding));
        sandbox.run("convert maps/test.map out.map --to reflex").expect(0);
        read(&sandbox, "out.map")
    });
    assert!(converted.iter().all(|text| *text == converted[0]));
}

#[test]
fn a_conversion_that_cannot_replace_one_file_replaces_none() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&cod4::yard("", "")).write("a.map", "old").write("a.standins.pk3/in-the-way", "");
    sandbox.run("convert maps/test.map a.map --to quake3 --force").expect(1).says(&["unwritable-output"]);
    assert!(read(&sandbox, "a.map") == "old");
}

#[test]
fn an_ignored_layer_and_a_damaged_image_are_named() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&cod4::yard("", ""));
    sandbox.run("convert maps/test.map a.map --to cod4").expect(0).says(&["ignored layers Old work (1)"]);
    sandbox.game.write("textures/test/wall.tga", "no image").save(&Map::room([0; 3], [128; 3]));
    sandbox
        .run("convert maps/test.map b.map --to doom3")
        .expect(0)
        .says(&["the scale of textures/test/wall"]);
}

#[test]
fn a_group_stays_where_a_build_has_it_whatever_its_origin() {
    let sandbox = Sandbox::new();
    let group = Entity::new("func_group").at([64, 0, 0]).brush(Brush::cuboid([0; 3], [32; 3]));
    sandbox.game.write("a.map", Map::room([-128, -128, 0], [128; 3]).with(group).to_string());
    sandbox.run("convert a.map maps/test.map --to cod4 --force").expect(0).says(&["origin of func_group"]);
    assert!(sandbox.game.build_saved().ok);
    assert_eq!([16, 80].map(|x| super::is_solid(&sandbox.game.bsp(), [x, 16, 16])), [true, false]);
}
