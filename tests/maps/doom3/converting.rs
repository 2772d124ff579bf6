//! `convert` between Quake 3 and Doom 3, whose games read the same keys in different ways.

use std::fs;

use super::*;
use crate::maps::hall;
use crate::sandbox::Sandbox;

/// Converts `source` into the sandbox's own map, and builds that without a warning.
fn converted(source: &str, to: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.game.settings.stages.light = false;
    let tools = "textures/editor/visportal { areaportal noShadows } textures/common/trigmulti { nonsolid }";
    let materials = format!("{MATERIALS}{tools}");
    sandbox
        .game
        .write("materials/test.mtr", materials)
        .write("source.map", source)
        .write("sound/hum.wav", "");
    sandbox.game.write("models/box.md3", Mesh::cuboid([0; 3], [16, 8, 8], "textures/test/trim").md3());
    sandbox.run(&format!("convert source.map maps/test.map --to {to} --force")).expect(0);
    assert_eq!(sandbox.game.build_saved().diagnostics, []);
    sandbox
}

/// The keys of each entity of a `class` in the sandbox's map.
fn written(sandbox: &Sandbox, class: &str) -> Vec<Entity> {
    let text = fs::read_to_string(sandbox.game.map_file("map")).unwrap();
    let entity = |text: &str| {
        let pairs =
            text.lines().filter_map(|line| line.strip_prefix('"')?.strip_suffix('"')?.split_once("\" \""));
        pairs.fold(Entity::new(""), |mut entity, (key, value)| {
            entity.set(key, value);
            entity
        })
    };
    text.split("// entity").map(entity).filter(|entity| entity.classname() == class).collect()
}

fn slab() -> Brush {
    Brush::cuboid([0, 0, 0], [64, 8, 64]).shader("test/trim")
}

#[test]
fn what_would_stop_quake_3_or_leak_is_recast_or_left_out() {
    let prop =
        Entity::new("func_static").key("model", "models/box.md3").key("rotation", "0 1 0 -1 0 0 0 0 1");
    let map = hall()
        .with(prop.at([64, 32, 96]))
        .with(Entity::new("func_emitter").key("model", "steam.prt").at([0, 0, 64]))
        .with(lamp("outside", [0, 0, 900]).key("noFlood", 1));
    let sandbox = converted(&text(&map), "quake3");
    let bsp = sandbox.game.bsp();
    assert!(bsp.entities.iter().all(|entity| !entity.classname().starts_with("func_")));
    let [min, max] = bsp.bounds_of("test/trim");
    assert_near(min, [56, 32, 96], 0.001);
    assert_near(max, [64, 48, 104], 0.001);
    sandbox.run("convert source.map again.map --to quake3").expect(0).says(&["func_emitter (1), light (1)"]);
}

#[test]
fn only_what_is_targeted_has_a_targetname() {
    let map = hall()
        .with(Entity::new("weapon_shotgun").key("name", "gun").at([0, 0, 0]))
        .with(door([-100, 0, 0]))
        .with(Entity::new("trigger_multiple").key("name", "pad").key("target0", "DOOR").brush(slab()));
    let bsp = converted(&text(&map), "quake3").game.bsp();
    let names =
        ["weapon_shotgun", "func_door", "trigger_multiple"].map(|it| bsp.entity(it).get("targetname"));
    assert_eq!(names, [None, Some("DOOR"), None]);
    assert_eq!(bsp.entity("trigger_multiple").get("target"), Some("DOOR"));
}

#[test]
fn a_turned_door_keeps_its_place_and_its_way_in_quake_3() {
    let source =
        text(&hall().with(door([-100, 0, 0]).key("rotation", "0 1 0 -1 0 0 0 0 1").key("movedir", -1)));
    let mut direct = game();
    direct.settings.target = Some(hotbrush::Target::Quake3);
    for bsp in [direct.compile(&source), converted(&source, "quake3").game.bsp()] {
        assert_eq!(bsp.entity("func_door").get("angle"), Some("-1"));
        assert_near(bsp.models[1].bounds[1], [64, 4, 128], 0.001);
    }
}

#[test]
fn a_group_seals_and_an_area_portal_parts_two_rooms_in_doom_3() {
    let mut map = Map::rooms(&ROOMS);
    let group =
        std::mem::take(&mut map.world.brushes).into_iter().fold(Entity::new("func_group"), Entity::brush);
    let across = |x: i32, shader| Brush::cuboid([x, 256, 64], [x + 8, 384, 192]).shader(shader);
    let map = map.with(group).with(across(512, "common/areaportal")).with(across(768, "common/hint"));
    let (_, proc) = outputs(&converted(&map.to_string(), "doom3").game);
    assert_eq!((proc.areas, proc.portals.len()), (2, 1));
}

#[test]
fn two_doors_of_one_name_get_one_each_and_both_are_targeted() {
    let leaf = Entity::new("func_door").key("targetname", "gate").key("angle", 90).brush(slab());
    let button = Entity::new("func_button").key("target", "Gate").brush(slab());
    let sandbox = converted(&hall().with(leaf.clone()).with(leaf).with(button).to_string(), "doom3");
    let (doors, button) = (written(&sandbox, "func_door"), written(&sandbox, "func_button").remove(0));
    assert_ne!(doors[0].get("name"), doors[1].get("name"));
    assert_eq!([button.get("target"), button.get("target1")], [0, 1].map(|at| doors[at].get("name")));
    assert_eq!([doors[0].get("movedir"), doors[0].get("angle")], [Some("90"), None]);
}

#[test]
fn facings_and_pivots_reach_doom_3() {
    let pivot = Brush::cuboid([28, 0, 28], [36, 8, 36]).shader("common/origin");
    let map = hall()
        .with(Entity::new("func_rotating").brush(slab()).brush(pivot))
        .with(Entity::new("target_position").key("angles", "0 45 0").at([0, 0, 64]))
        .with(Entity::new("info_notnull").key("angles", "90 0 0").at([0, 0, 64]));
    let sandbox = converted(&map.to_string(), "doom3");
    assert_eq!(written(&sandbox, "target_null")[0].get("angle"), Some("45"));
    assert_eq!(written(&sandbox, "target_null")[1].get("rotation"), Some("0 0 -1 0 1 0 1 0 0"));
    assert_eq!(written(&sandbox, "func_rotating")[0].get("origin"), Some("32 4 32"));
    let (file, _) = outputs(&sandbox.game);
    let fan = file.models().nth(1).unwrap();
    let is_solid = |point| fan.contents(point).contains(hotbrush::Contents::SOLID);
    assert_eq!([[-30.0, 0.0, -30.0], [60.0, 4.0, 60.0]].map(is_solid), [true, false]);
}

#[test]
fn an_angle_is_a_way_for_a_door_and_a_facing_for_a_pendulum() {
    let swing = Entity::new("func_pendulum").key("angle", 90).at([0, 0, 64]).brush(slab());
    let map = hall().with(door([-100, 0, 0]).key("angle", 90)).with(swing.clone());
    let bsp = converted(&text(&map), "quake3").game.bsp();
    assert_eq!(["func_door", "func_pendulum"].map(|it| bsp.entity(it).get("angle")), [Some("90"); 2]);
    assert_near(bsp.models[1].bounds[1], [4, 64, 128], 0.001);
    assert_near(bsp.models[2].bounds[1], [64, 8, 64], 0.001);
    let sandbox = converted(&hall().with(swing).to_string(), "doom3");
    assert_eq!(written(&sandbox, "func_pendulum")[0].get("angle"), Some("90"));
}

#[test]
fn an_entity_s_targets_share_a_name_unless_another_has_only_some_of_them() {
    let speaker = Entity::new("target_speaker").key("noise", "sound/hum.wav").at([0, 0, 64]);
    let named = |name: &str| speaker.clone().key("name", name);
    let relay =
        |one, other| Entity::new("target_relay").key("target1", one).key("target2", other).at([0, 0, 64]);
    let map = ["a", "b", "c", "d", "e"].map(named).into_iter().fold(hall(), Map::with);
    let map = map.with(relay("a", "b")).with(relay("B", "A")).with(relay("c", "d")).with(relay("d", "e"));
    let sandbox = converted(&text(&map), "quake3");
    let all = |class, key| {
        Vec::from_iter(written(&sandbox, class).iter().map(|it| it.get(key).unwrap_or("").to_owned()))
    };
    assert_eq!(all("target_speaker", "targetname"), ["a", "a", "c", "d", ""]);
    assert_eq!(all("target_relay", "target"), ["a", "a", "c", "d"]);
    sandbox
        .run("convert source.map again.map --to quake3")
        .expect(0)
        .says(&["first target of target_relay (2)"]);
}

#[test]
fn a_trigger_keeps_its_volume_and_nothing_is_left_without_brushes() {
    let unseen = || slab().shader("common/hint");
    let map = hall()
        .with(Entity::new("trigger_hurt").brush(unseen()))
        .with(Entity::new("func_static").brush(unseen()));
    let sandbox = converted(&map.to_string(), "doom3");
    assert!(written(&sandbox, "func_static").is_empty());
    assert!(fs::read_to_string(sandbox.game.map_file("map")).unwrap().contains("textures/common/trigmulti"));
}

/// The text of `source` in another dialect, and the warnings.
fn rewritten(sandbox: &Sandbox, source: &str, to: &str) -> (String, String) {
    sandbox.game.write("maps/source.map", source);
    let run = sandbox.run(&format!("convert maps/source.map maps/test.map --to {to} --force")).expect(0);
    (fs::read_to_string(sandbox.game.map_file("map")).unwrap(), run.stderr)
}

#[test]
fn the_unseen_sides_of_a_pool_do_not_become_solid() {
    let sandbox = Sandbox::new();
    sandbox.game.shader("unseen", "surfaceparm nodraw;surfaceparm nonsolid");
    let pool = slab().shader("unseen").face(Side::Top, "common/water");
    let (text, _) = rewritten(&sandbox, &hall().with(pool).to_string(), "doom3");
    assert_eq!(["common/nodraw", "common/caulk"].map(|name| text.matches(name).count()), [5, 0]);
}

#[test]
fn a_key_without_a_value_stays_between_the_two_games() {
    let map = hall().with(Entity::new("monster_imp").key("name", "imp").key("def_head", "").at([0, 0, 0]));
    assert!(rewritten(&Sandbox::new(), &text(&map), "quake4").0.contains("\"def_head\" \"\"\n"));
}

#[test]
fn the_origin_of_the_world_moves_no_patch() {
    let (sandbox, map) = (Sandbox::new(), hall().with(Patch::arch([0, 0, 0], [64, 64, 32])));
    let [plain, moved] = [map.clone(), map.key("origin", "100 0 0")].map(|map| {
        let (text, _) = rewritten(&sandbox, &text(&map), "quake4");
        text[text.find("// primitive").unwrap()..text.find("// entity 1").unwrap()].to_owned()
    });
    assert!(plain == moved);
}

#[test]
fn a_valve_face_is_scaled_by_its_material_s_image() {
    let sandbox = Sandbox::new();
    sandbox
        .game
        .write("materials/a.mtr", "textures/test/wall { qer_editorimage textures/small diffusemap a }");
    sandbox.game.image_sized("textures/small", [32, 32], |_, _| [255; 4]);
    let source = format!("// Game: Doom 3\n{}", Map::room([0; 3], [128; 3]).syntax(Syntax::Valve220));
    let (text, _) = rewritten(&sandbox, &source, "doom3");
    assert!(text.contains("0.03125 ") && !text.contains("0.0078125 "), "{text}");
}

#[test]
fn a_material_that_has_to_move_below_textures_is_named() {
    let source = text(&hall().with(slab())).replace("textures/test/trim", "models/crate");
    let (_, said) = rewritten(&Sandbox::new(), &source, "quake3");
    assert!(said.contains("models/crate (6)"), "{said}");
}
