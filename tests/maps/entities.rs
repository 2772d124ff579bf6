//! Brush entities, groups, and what the game is told.

use super::{BYTES, block, hall, point_light};
use crate::support::*;

#[test]
fn the_game_gets_its_own_entities_and_none_of_the_compiler_s() {
    let map = hall()
        .key("message", "Hall")
        .with(light([0, 0, 128], 300))
        .with(Entity::new("func_group").brush(block()))
        .with(Entity::new("item_health").at([100, 0, 16]).key("wait", 5));
    let classes = |bsp: &Bsp| bsp.entities.iter().map(Entity::classname).collect::<Vec<_>>().join(" ");
    let bsp = Game::new().compile(&map);
    assert_eq!(classes(&bsp), "worldspawn info_player_deathmatch item_health");
    assert_eq!(bsp.entities[0].get("message"), Some("Hall"));
    assert_eq!(bsp.entity("item_health").get("wait"), Some("5"));
    let kept = Game::new().compile(&map.key("_keepLights", 1));
    assert_eq!(classes(&kept), "worldspawn info_player_deathmatch light item_health");
}

#[test]
fn brush_entities_become_models_in_file_order() {
    let door = Entity::new("func_door").brush(block());
    let trigger = Entity::new("trigger_hurt").brush(block().shader("common/trigger").moved([128, 0, 0]));
    let bsp = Game::new().compile(&hall().with(door).with(trigger));
    assert_eq!(bsp.entity("func_door").get("model"), Some("*1"));
    assert_eq!(bsp.entity("trigger_hurt").get("model"), Some("*2"));
    assert_eq!(bsp.models[2].bounds, [[96.0, -32.0, 0.0], [160.0, 32.0, 64.0]]);
    assert_eq!([1, 2].map(|model| bsp.model_contents_at(model, [128, 0, 32])), [0, contents::SOLID]);
    assert_eq!(bsp.model_spot_at(1, [0, 0, 64]).unwrap().shader, "test/trim");
    assert_eq!(bsp.models[2].surfaces.count, 0);
    assert!(bsp.contents_at([0, 0, 32]) == 0 && bsp.spots_at([0, 0, 64]).is_empty());
    assert_eq!(bsp.shaders_at([0, 0, 0]), ["test/floor"], "the floor shows when the door opens");
}

#[test]
fn an_origin_brush_moves_the_model_but_not_its_texture_or_light() {
    let pivot = Brush::cuboid([136, 8, 24], [152, 24, 40]).shader("common/origin");
    let fan = Entity::new("func_rotating")
        .brush(block().moved([128, 0, 0]))
        .brush(pivot)
        .patch(Patch::arch([96, 64, 32], [160, 128, 32]));
    let bsp = Game::new().compile(&hall().with(fan).with(light([128, 0, 192], 300)));
    assert_near(bsp.entity("func_rotating").vector("origin").unwrap(), [144, 16, 32], 0.0);
    assert_eq!(bsp.models[1].brushes.count, 1);
    assert_eq!(bsp.models[1].bounds, [[-48.0, -48.0, -32.0], [16.0, 112.0, 32.0]]);
    assert_eq!(bsp.model_contents_at(1, [-40, -40, -30]), contents::SOLID);
    assert_eq!(bsp.model_spot_at(1, [-16, 80, 0]).unwrap().shader, "test/curve");
    let top = bsp.model_spot_at(1, [-16, -16, 32]).unwrap();
    top.assert_uv([0.0, 0.0]);
    assert_near(bsp.lightmap(&top), point_light(300, [128, 0, 192], [128, 0, 64]), BYTES);
}

#[test]
fn a_func_group_is_part_of_the_world() {
    let group = Entity::new("func_group").brush(block()).patch(Patch::arch([64, 64, 32], [128, 128, 32]));
    let bsp = Game::new().compile(&hall().with(group));
    assert_eq!(bsp.models.len(), 1);
    assert!(!bsp.is_open([0, 0, 32]));
    assert_eq!([[0, 0, 64], [96, 96, 32]].map(|at| bsp.spot_at(at).shader), ["test/trim", "test/curve"]);
}

#[test]
fn a_decal_is_projected_towards_its_target() {
    let game = Game::new();
    game.shader("test/stain", "polygonOffset; surfaceparm nonsolid; surfaceparm trans");
    game.shader("test/clean", "surfaceparm nomarks");
    let sheet = Patch::arch([64, 64, 48], [192, 128, 48]).shader("test/stain");
    let map = hall()
        .with(Entity::new("_decal").key("target", "below").patch(sheet))
        .with(Entity::new("info_null").key("targetname", "below").at([128, 96, -8]));
    // The target has to lie past the floor, and so in it.
    assert!(game.build(&map).ok);
    let bsp = game.bsp();
    assert_eq!(bsp.shaders_at([96, 112, 0]), ["test/floor", "test/stain"]);
    assert!((bsp.area_of("test/stain") - 128.0 * 64.0).abs() < 32.0);
    bsp.spots_at([96, 112, 0])
        .iter()
        .find(|spot| spot.shader == "test/stain")
        .unwrap()
        .assert_uv([0.25, 0.75]);
    assert!(bsp.spots_at([96, 112, 48]).is_empty() && bsp.all("_decal").is_empty());

    assert!(game.build(&map.faces(Side::Top, "test/clean")).ok);
    assert_eq!(game.bsp().area_of("test/stain"), 0.0);
}

#[test]
fn a_skybox_room_is_scaled_up_and_shown_wherever_there_is_sky() {
    let map = Map::rooms(&[[[-256, -256, 0], [256, 256, 256]], [[1900, -100, 0], [2100, 100, 200]]])
        .faces(Side::Bottom, "common/sky")
        .with(Brush::cuboid([2040, -16, 120], [2072, 16, 152]).shader("test/trim").detail())
        .with(Entity::new("_skybox").at([2000, 0, 100]).key("_scale", 32));
    let bsp = Game::new().compile(&map);
    let listed = &bsp.leaf_surfaces[bsp.leaf_at([50, 50, 250]).surfaces.range()];
    let scenery = listed.iter().map(|&index| &bsp.surfaces[index as usize]);
    let corners: Vec<_> = scenery
        .filter(|surface| bsp.shader_of(surface) == "test/trim")
        .flat_map(|surface| bsp.vertices[surface.vertices.range()].iter().map(|vertex| vertex.position))
        .collect();
    assert!(corners.contains(&[1280.0, -512.0, 640.0]) && corners.contains(&[2304.0, 512.0, 1664.0]));
    assert!(bsp.all("_skybox").is_empty());
}

#[test]
fn a_terrain_s_index_map_picks_its_shaders() {
    let game = Game::new();
    game.image_sized("textures/test/index", [2, 2], |x, _| [[0, 0, 0, 255], [255; 4]][x as usize]);
    for name in ["test/land_0", "test/land_1", "test/land_0to1"] {
        game.shader(name, "surfaceparm dust");
    }
    let strip =
        |x| Brush::cuboid([x, 0, 0], [x + 64, 64, 16]).shader("common/caulk").face(Side::Top, "test/land");
    let terrain = [-96, -32, 32].into_iter().map(|x| strip(x).detail()).fold(
        Entity::new("func_group").key("_indexmap", "textures/test/index.tga").key("_layers", 2),
        Entity::brush,
    );
    let bsp =
        game.shader("test/land", "q3map_indexed").compile(&hall().with(terrain.key("_shader", "test/land")));
    let shaders = [-64, 0, 64].map(|x| bsp.spot_at([x, 32, 16]).shader);
    assert_eq!(shaders, ["test/land_0", "test/land_0to1", "test/land_1"]);
    assert!((bsp.spot_at([16, 32, 16]).sample.colour.w - 191.0).abs() <= 1.0);
}

#[test]
fn the_patches_of_one_decal_are_thrown_the_same_way() {
    let game = Game::new();
    game.shader("test/stain", "polygonOffset; surfaceparm nonsolid; surfaceparm trans");
    let sheet = |x| Patch::arch([x, 0, 48], [x + 64, 64, 48]).shader("test/stain");
    let map = hall()
        .with(Entity::new("_decal").key("target", "below").patch(sheet(-192)).patch(sheet(128)))
        .with(Entity::new("info_null").key("targetname", "below").at([0, 32, -8]));
    assert!(game.build(&map).ok);
    assert_eq!(game.bsp().bounds_of("test/stain").map(|corner| corner.x.round()), [-192.0, 192.0]);
}
