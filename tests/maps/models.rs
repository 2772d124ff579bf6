//! `misc_model`: triangles from a file, baked into the world.

use glam::DVec3;

use super::{BYTES, block, hall, point_light};
use crate::support::*;

const TRIM: &str = "textures/test/trim";

/// Holds `models/box` in each format: 32 by 16 by 8 units, with a corner at its origin.
pub fn with_models() -> Game {
    let (game, mesh) = (Game::new(), Mesh::cuboid([0, 0, 0], [32, 16, 8], TRIM));
    game.write("models/box.md3", mesh.md3())
        .write("models/box.ase", mesh.ase())
        .write("models/box.obj", mesh.obj());
    game
}

pub fn model() -> Entity {
    Entity::new("misc_model").key("model", "models/box.md3").at([64, 32, 96])
}

/// The box made 128 by 64 by 32, so that its top is 128 above the floor.
fn table() -> Entity {
    model().key("modelscale", 4)
}

#[test]
fn each_format_gives_the_same_box() {
    for format in ["md3", "ase", "obj"] {
        let bsp = with_models().compile(&hall().with(model().key("model", format!("models/box.{format}"))));
        assert_eq!(bsp.bounds_of("test/trim"), [[64, 32, 96].xyz(), [96, 48, 104].xyz()], "{format}");
        assert_eq!(bsp.area_of("test/trim"), 2.0 * (512.0 + 256.0 + 128.0), "{format}");
        for (point, normal) in
            [([72, 44, 104], DVec3::Z), ([80, 32, 99], -DVec3::Y), ([96, 40, 99], DVec3::X)]
        {
            assert_near(bsp.spot_at(point).facing, normal, 1e-6);
            assert_near(bsp.spot_at(point).sample.normal, normal, 0.05);
        }
        bsp.spot_at([72, 44, 104]).assert_uv([0.25, 0.75]);
        assert!(bsp.contents_at([80, 40, 103]) == 0 && bsp.all("misc_model").is_empty());
    }
}

#[test]
fn keys_scale_and_then_turn_a_model() {
    for (keys, far_corner) in [
        (&[("modelscale", "2")][..], [64, 32, 16]),
        (&[("modelscale_vec", "1 2 4"), ("modelscale", "2")], [32, 32, 32]),
        (&[("modelscale_vec", "-1 1 1")], [-32, 16, 8]),
        (&[("angle", "90")], [-16, 32, 8]),
        (&[("angles", "90 0 0")], [8, 16, -32]),
        (&[("angles", "0 0 90")], [32, -8, 16]),
        (&[("angles", "90 90 90")], [8, 16, -32]),
        (&[("modelscale_vec", "2 1 1"), ("angle", "90")], [-16, 64, 8]),
    ] {
        let placed = keys.iter().fold(model(), |model, (key, value)| model.key(key, value));
        let bsp = with_models().compile(&hall().with(placed));
        let (origin, [min, max]) = ([64, 32, 96].xyz(), bsp.bounds_of("test/trim"));
        assert_near(min, origin + far_corner.xyz().min(DVec3::ZERO), 0.01);
        assert_near(max, origin + far_corner.xyz().max(DVec3::ZERO), 0.01);
        assert_near(bsp.spot_at(min.midpoint(max).with_z(max.z)).facing, DVec3::Z, 1e-3);
    }
}

#[test]
fn the_longest_matching_remap_wins() {
    let anything = model().key("_remap", "*;textures/test/curve");
    let by_name = anything.clone().key("_remap2", "trim;textures/test/wall");
    let longer = by_name.clone().key("_remap3", "test/trim;textures/test/floor");
    for (model, shader) in [(anything, "test/curve"), (by_name, "test/wall"), (longer, "test/floor")] {
        assert_eq!(with_models().compile(&hall().with(model)).shaders_at([72, 44, 104]), [shader]);
    }
}

#[test]
fn a_flag_or_a_shader_makes_a_model_solid() {
    let game = with_models();
    game.shader("test/rock", "q3map_clipModel");
    for model in [table().key("spawnflags", 2), table().key("_remap", "*;textures/test/rock")] {
        let bsp = game.compile(&hall().with(model));
        let stop = |from, to| bsp.trace(from, to, [8; 3], contents::SOLID).map(|hit| hit.position);
        assert_near(stop([100, 60, 200], [100, 60, 20]).unwrap(), [100, 60, 136], 0.1);
        assert_near(stop([0, 60, 110], [150, 60, 110]).unwrap(), [56, 60, 110], 0.1);
        assert_eq!(stop([50, 60, 200], [50, 60, 20]), None);
    }
}

#[test]
fn a_model_is_lit_at_its_vertices_and_casts_a_shadow() {
    let bsp = with_models().compile(&hall().with(table()).with(light([128, 64, 240], 300)));
    let top = bsp.spot_at([128, 64, 128]);
    assert!(top.surface.page < 0 || top.surface.kind == SurfaceKind::SOUP);
    assert_near(top.sample.colour.truncate(), point_light(300, [128, 64, 240], [64, 32, 127]), 2.0 * BYTES);
    assert_near(bsp.light_at([128, 64, 0]), [0; 3], 0.0);
}

#[test]
fn a_flag_or_a_shader_gives_a_model_a_lightmap() {
    let game = with_models();
    game.shader("test/rock", "q3map_forceMeta");
    for model in [table().key("spawnflags", 4), table().key("_remap", "*;textures/test/rock")] {
        let bsp = game.compile(&hall().with(model).with(light([128, 64, 240], 300)));
        assert_near(bsp.light_at([128, 64, 128]), point_light(300, [128, 64, 240], [128, 64, 128]), BYTES);
    }
}

#[test]
fn a_model_with_a_target_moves_with_that_entity() {
    let door = Entity::new("func_door").key("targetname", "gate").brush(block().shader("common/clip"));
    let bsp = with_models().compile(&hall().with(door).with(model().key("target", "gate")));
    assert_eq!(bsp.model_spot_at(1, [72, 44, 104]).unwrap().shader, "test/trim");
    assert!(bsp.spots_at([72, 44, 104]).is_empty());
}

#[test]
fn a_model_cut_short_is_a_warning_and_the_map_is_built() {
    let (game, md3) = (Game::new(), Mesh::cuboid([0; 3], [8; 3], TRIM).md3());
    let report = game.write("models/box.md3", &md3[..md3.len() / 2]).build(&hall().with(model()));
    assert!(report.ok);
    assert_eq!(the("damaged-model", &report).file.as_deref(), Some("models/box.md3"));
}

#[test]
fn a_model_stays_where_it_was_put_in_every_entity_that_it_targets() {
    let door = Entity::new("func_door").key("targetname", "gate").brush(block().shader("common/clip"));
    let map = hall().with(door.clone()).with(door.at([64, 0, 0])).with(model().key("target", "gate"));
    let bsp = with_models().compile(&map);
    // A model's surfaces are stored about its entity's origin.
    let span = bsp.bounds_of("test/trim").map(|corner| corner.x);
    assert_eq!((span, bsp.area_of("test/trim")), ([0.0, 96.0], 4.0 * (512.0 + 256.0 + 128.0)));
}

#[test]
fn a_model_casts_shadows_as_its_owner_does() {
    let shaded = |map: Map| {
        with_models().compile(&map.with(light([128, 64, 200], 300))).light_at([128, 64, 0]).x == 0.0
    };
    let door = Entity::new("func_door").key("targetname", "gate").brush(block().shader("common/clip"));
    let attached = table().key("target", "gate");
    assert!(shaded(hall().with(door.clone().key("_cs", 1)).with(attached.clone())));
    assert!(!shaded(hall().with(door).with(attached)) && !shaded(hall().key("_cs", 0).with(table())));
}

#[test]
fn a_shade_angle_smooths_a_lightmapped_model() {
    for (angle, normal) in [(80, DVec3::Z), (120, DVec3::ONE.normalize())] {
        let bsp = with_models().compile(&hall().with(table().key("spawnflags", 4).key("_shadeangle", angle)));
        assert_near(bsp.spot_at([191, 95, 128]).sample.normal, normal, 0.05);
    }
}
