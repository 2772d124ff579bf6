//! What a source asks for and the compiler does not do is named, however the map reaches it.

use super::models::{model, with_models};
use super::{block, hall};
use crate::support::*;

const FUR: &str = "q3map_fur 8 1 1";

#[test]
fn a_key_that_is_not_honoured_is_named() {
    let game = Game::new();
    game.write("models/a.md3", "");
    let door = || Entity::new("func_door").brush(block());
    for (entity, key) in [
        (door().key("_cs", 1).key("model2", "models/a.md3"), "model2"),
        (Entity::new("misc_gamemodel").at([0, 0, 99]).key("_castShadows", 1).key("model", "a.md3"), "model"),
        (Entity::new("func_group").at([0, 0, 8]).brush(block()), "origin"),
    ] {
        let report = game.build(&hall().with(entity));
        let warning = the("unsupported-key", &report);
        assert!(warning.message.contains(key) && warning.entity == Some(2), "{warning:?}");
    }
}

#[test]
fn a_key_that_is_no_number_is_named() {
    let game = Game::new();
    for (key, value) in
        [("_color", "1 0,5 0"), ("light", "bright"), ("origin", "0, 0, 99"), ("light", "1.2.3")]
    {
        let report = game.build(&hall().with(light([0, 0, 99], 300).key(key, value)));
        assert!(the("bad-number", &report).message.contains(key));
    }
    assert!(the("bad-number", &game.build(&hall().key("_farplanedist", "4,096"))).message.contains("4,096"));
    game.compile(&hall().key("message", "1,5").with(light([0, 0, 99], 300).key("_color", "+1 5e-1\t.5")));
}

#[test]
fn a_brush_in_a_decal_is_named() {
    let decal = Entity::new("_decal").key("target", "below").brush(block());
    let map = hall().with(decal).with(Entity::new("info_null").key("targetname", "below").at([0, 0, 8]));
    assert_eq!(the("misplaced-brush", &Game::new().build(&map)).entity, Some(2));
}

#[test]
fn a_shader_is_checked_however_it_is_reached() {
    let game = with_models();
    game.shader("far", &format!("{FUR}; fogparms ( 1 1 1 ) 512"));
    let check = |map: Map, way: &str| {
        let report = game.build(&map);
        let warning = the("unsupported-directive", &report);
        assert_eq!((warning.file.as_deref(), warning.line), (Some("scripts/far.shader"), Some(3)), "{way}");
    };
    for link in ["base", "back", "clone", "remap", "flare", "deprecate"] {
        game.shader("near", &format!("q3map_{link}Shader textures/far"));
        check(hall().with(block().shader("near")), link);
    }
    check(hall().key("_celshader", "far"), "outline");
    check(hall().key("_fog", "textures/far"), "fog");
    check(hall().with(light([0, 0, 99], 300).key("_flareshader", "textures/far")), "light");
    check(hall().with(model().key("_remap", "*;textures/far")), "model");
}

#[test]
fn the_layers_that_a_terrain_uses_are_checked() {
    let game = Game::new();
    game.image("textures/index", |x, _| [if x < 64 { 0 } else { 255 }; 4]);
    game.shader("land", "q3map_indexed").shader("land_0", "").shader("land_1", FUR);
    let patch = Brush::cuboid([0, 0, 0], [64, 64, 16]).shader("common/caulk").face(Side::Top, "land");
    let terrain = Entity::new("func_group").key("_indexmap", "textures/index.tga").key("_layers", 2);
    let terrain = terrain.key("_shader", "land").brush(patch);
    let between = |min: &str, max: &str| hall().with(terrain.clone().key("min", min).key("max", max));
    assert_eq!(game.compile(&between("0 0 0", "512 64 16")).spot_at([32, 32, 16]).shader, "land_0");
    the("unsupported-directive", &game.build(&between("-512 0 0", "64 64 16")));
    let blended = game.build(&hall().with(terrain.clone()));
    assert!(the("missing-shader", &blended).message.contains("textures/land_0to1"));
}

#[test]
fn directives_that_change_nothing_here_are_named() {
    let game = Game::new();
    for (directive, code) in [
        ("q3map_splotchFix", "unsupported-directive"),
        ("q3map_deprecateShader textures/it", "bad-directive"),
    ] {
        the(code, &game.shader("it", directive).build(&hall().with(block().shader("it"))));
    }
}

#[test]
fn a_second_world_s_keys_and_a_second_skybox_are_named() {
    let game = Game::new();
    let world = Entity::new("worldspawn").brush(block());
    game.compile(&hall().with(world.clone()));
    assert_eq!(the("bad-key", &game.build(&hall().with(world.key("gravity", 200)))).entity, Some(2));
    let skyboxes = [64, 96].map(|x| Entity::new("_skybox").at([x, 0, 99]));
    assert_eq!(the("bad-key", &game.build(&hall().with(skyboxes.to_vec()))).entity, Some(3));
}

#[test]
fn foggy_water_in_an_entity_loses_only_its_fog() {
    let game = Game::new();
    game.shader("murk", "surfaceparm water;surfaceparm fog;surfaceparm trans;fogparms ( 0 0 1 ) 256");
    the("misplaced-brush", &game.build(&hall().with(Entity::new("func_door").brush(block().shader("murk")))));
    let bsp = game.bsp();
    assert!(bsp.fogs.is_empty() && bsp.area_of("murk") > 0.0);
}
