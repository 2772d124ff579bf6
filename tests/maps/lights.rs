//! How bright each kind of light makes a floor.

use std::f64::consts::TAU;

use glam::DVec3;

use super::{BYTES, hall, point_light};
use crate::support::*;

const LAMP: [i32; 3] = [0, 0, 128];
const BELOW: [i32; 3] = [0, 0, 0];
const ASIDE: [i32; 3] = [128, 0, 0];

fn lit_by(light: Entity) -> Bsp {
    Game::new().compile(&hall().with(light))
}

#[test]
fn a_point_light_falls_off_with_distance_and_angle() {
    let bsp = lit_by(light(LAMP, 300));
    for floor in [BELOW, ASIDE, [-64, 192, 0], [224, -224, 0]] {
        assert_near(bsp.light_at(floor), point_light(300, LAMP, floor), BYTES);
    }
    assert_near(bsp.light_at([256, 0, 128]), [34.6; 3], BYTES);
}

#[test]
fn keys_set_a_light_s_strength_and_colour() {
    let full = point_light(300, LAMP, ASIDE);
    let lamp = || Entity::new("light").at(LAMP);
    for (lamp, factor) in [
        (lamp(), [1.0; 3]),
        (lamp().key("light", 900).key("_light", 150), [0.5; 3]),
        (lamp().key("scale", 2), [2.0; 3]),
        (lamp().key("_color", "0.5 0.25 0"), [1.0, 0.5, 0.0]),
        (lamp().key("_color", "0.5 0.25 0").key("spawnflags", 32), [0.5, 0.25, 0.0]),
        (lamp().key("_color", "0 0 0"), [1.0; 3]),
        (lamp().key("spawnflags", 2), [1.42; 3]),
        (lamp().key("_anglescale", 0.5), [1.42; 3]),
        (lamp().key("_samples", 8).key("_deviance", 2), [1.0; 3]),
    ] {
        assert_near(lit_by(lamp).light_at(ASIDE), full * factor.xyz(), BYTES);
    }
}

#[test]
fn extra_distance_softens_the_hot_spot() {
    let bsp = lit_by(light(LAMP, 300).key("_extradist", 127));
    assert_near(bsp.light_at(BELOW), point_light(150, LAMP, BELOW), BYTES);
}

#[test]
fn lights_add_up_and_a_negative_one_subtracts() {
    let bsp = Game::new().compile(&hall().with(vec![light(LAMP, 200), light(LAMP, 200), light(LAMP, -300)]));
    assert_near(bsp.light_at(BELOW), point_light(100, LAMP, BELOW), BYTES);
}

#[test]
fn a_colour_that_is_too_bright_keeps_its_hue() {
    assert_near(lit_by(light(LAMP, 2000).key("_color", "1 0.5 0")).light_at(BELOW), [255, 127, 0], 1.0);
}

#[test]
fn lights_too_faint_to_count_do_not_add_up() {
    let bsp = Game::new().compile(&hall().with(vec![light(LAMP, 2); 20]));
    assert_near(bsp.light_at(BELOW), [0; 3], 0.0);
}

#[test]
fn a_linear_light_fades_evenly() {
    let linear = light(LAMP, 300).key("spawnflags", 1);
    let distance = 127_f64.hypot(128.0);
    assert_near(lit_by(linear.clone()).light_at(ASIDE), [281.25 - distance; 3], BYTES);
    let faded = lit_by(linear.key("fade", 2));
    assert_near(faded.light_at(BELOW), [281.25 - 2.0 * 127.0; 3], BYTES);
    assert_near(faded.light_at(ASIDE), [0; 3], 0.0);
}

#[test]
fn a_spot_lights_its_cone() {
    let aim = Entity::new("info_null").key("targetname", "aim").at([0, 0, 1]);
    let bsp =
        Game::new().compile(&hall().with(light(LAMP, 300).key("target", "aim").key("radius", 64)).with(aim));
    for (x, factor) in [(0, 1.0), (48, 1.0), (64, 0.5), (96, 0.0)] {
        assert_near(bsp.light_at([x, 0, 0]), point_light(300, LAMP, [x, 0, 0]) * factor, BYTES);
    }
}

#[test]
fn ambient_is_added_and_minlight_is_a_floor() {
    let lit = hall().with(light(LAMP, 300)).key("_color", "0.5 1 0");
    let (direct, dark) = (point_light(300, LAMP, BELOW), [240, 240, 0]);
    let ambient = Game::new().compile(&lit.clone().key("_ambient", 40));
    assert_near(ambient.light_at(BELOW), direct + [20, 40, 0].xyz(), BYTES);
    let floored = Game::new().compile(&lit.clone().key("_minlight", 40));
    assert_near(floored.light_at(BELOW), direct, BYTES);
    assert_near(floored.light_at(dark), point_light(300, LAMP, dark).max([20, 40, 0].xyz()), BYTES);
    assert_near(
        Game::new().compile(&lit.key("_color", "1 1 1").key("_maxlight", 99)).light_at(BELOW),
        [99; 3],
        1.0,
    );
}

#[test]
fn a_group_may_have_its_own_ambient() {
    let group = Entity::new("func_group").key("_ambient", 80).key("_color", "1 0 0").brush(super::block());
    let bsp = Game::new().compile(&hall().key("_ambient", 20).with(group));
    assert_near(bsp.light_at([0, 0, 64]), [80, 0, 0], 1.0);
    assert_near(bsp.light_at(ASIDE), [20; 3], 1.0);
}

/// The share of a horizontal surface's view that a 64-unit square, centred over the origin, fills.
fn form_factor(sample: [i32; 3], height: i32) -> f64 {
    let corners = [[-32, -32], [32, -32], [32, 32], [-32, 32], [-32, -32]];
    let rays = corners.map(|[x, y]| ([x, y, height].xyz() - sample.xyz()).normalize());
    rays.array_windows().map(|&[a, b]| a.angle_between(b) * a.cross(b).normalize().z).sum::<f64>().abs() / TAU
}

/// The hall with that square as a lamp, looking down from `height`.
fn panel(game: &Game, directives: &str, height: i32) -> Bsp {
    let lamp = Brush::cuboid([-32, -32, height], [32, 32, height + 1]).shader("common/caulk");
    game.shader("test/lamp", directives).compile(&hall().with(lamp.face(Side::Bottom, "test/lamp").detail()))
}

#[test]
fn a_surface_light_gives_its_form_factor() {
    let bsp = panel(&Game::new(), "q3map_surfaceLight 2000; q3map_backSplash 0 0", 128);
    for x in [0, 64, 192] {
        assert_near(bsp.light_at([x, 0, 0]), [1500.0 * form_factor([x, 0, 1], 128); 3], 1.5 * BYTES);
    }
    assert_near(bsp.light_at([64, 0, 256]), [0; 3], 0.0);
}

#[test]
fn a_surface_light_takes_its_colour_from_an_image_or_a_directive() {
    let game = Game::new();
    game.image("textures/test/stripes", |x, _| [[200, 0, 0, 255], [0, 100, 0, 255]][x as usize % 2]);
    for (directive, colour) in [
        ("qer_editorImage textures/test/stripes", [1.0, 0.5, 0.0]),
        ("q3map_lightImage textures/test/stripes", [1.0, 0.5, 0.0]),
        ("q3map_lightRGB 0 0.25 0.5", [0.0, 0.5, 1.0]),
    ] {
        let bsp = panel(&game, &format!("q3map_surfaceLight 2000; {directive}"), 128);
        assert_near(bsp.light_at(BELOW), colour.xyz() * 1500.0 * form_factor([0, 0, 1], 128), 1.5 * BYTES);
    }
}

#[test]
fn backsplash_lights_the_ceiling_round_a_lamp() {
    for (directive, strength, distance) in [("", 0.35, 23), ("q3map_backSplash 10 48", 0.7, 48)] {
        let bsp = panel(&Game::new(), &format!("q3map_surfaceLight 2000; {directive}"), 255);
        let expected = 1500.0 * strength * form_factor([64, 0, 255], 255 - distance);
        assert_near(bsp.light_at([64, 0, 256]), [expected; 3], 0.1 * expected);
    }
}

/// A floor with sky on every other side.
pub fn outdoors(game: &Game, directives: &str) -> Map {
    game.shader("test/sky", &format!("surfaceparm sky; surfaceparm nolightmap; {directives}"));
    let mut map = hall();
    map.world.brushes = map.world.brushes.into_iter().map(|brush| brush.shader("test/sky")).collect();
    map.world.brushes[0] = map.world.brushes[0].clone().shader("test/floor");
    map
}

#[test]
fn the_sun_lights_by_angle_alone() {
    let game = Game::new();
    let sunny = outdoors(&game, "q3map_sun 2 1 0 100 0 30");
    let bsp = game.compile(&sunny.clone().with(super::block()));
    assert_near(bsp.light_at([224, -224, 0]), [50, 25, 0], BYTES);
    assert_near(bsp.light_at([32, 0, 32]), [86.6, 43.3, 0.0], BYTES);
    // The shadow is 64 / tan 30 = 111 units long.
    assert_eq!([-112, -176].map(|x| bsp.light_at([x, 0, 0]).x > 0.0), [false, true]);
    assert_near(game.compile(&sunny.key("_noshadersun", 1)).light_at(BELOW), [0; 3], 0.0);
}

#[test]
fn the_sun_shines_only_through_sky() {
    let game = Game::new();
    game.shader("test/sky", "surfaceparm sky; surfaceparm nolightmap; q3map_sun 1 1 1 100 0 90");
    let skylight = Brush::cuboid([-64, -64, 248], [64, 64, 256]).face(Side::Bottom, "test/sky");
    let bsp = game.compile(&hall().with(skylight));
    assert_near(bsp.light_at(BELOW), [100; 3], BYTES);
    assert_near(bsp.light_at(ASIDE), [0; 3], 0.0);
}

#[test]
fn a_light_entity_can_be_the_sun() {
    let game = Game::new();
    let sun = light([0, 120, 190], 100).key("_sun", 1).key("target", "aim");
    let map =
        outdoors(&game, "").with(sun).with(Entity::new("info_null").key("targetname", "aim").at([0, 0, 100]));
    assert_near(game.compile(&map).light_at([-192, 64, 0]), [60; 3], BYTES);
}

#[test]
fn a_soft_sun_blurs_the_edge_of_a_shadow() {
    let in_penumbra = |directive| {
        let game = Game::new();
        let bsp =
            game.compile(&outdoors(&game, directive).with(Brush::cuboid([72, -256, 0], [88, 256, 144])));
        assert_near(bsp.light_at([192, 0, 0]), [70.7; 3], 5.0);
        (-10..0).filter(|step| (5.0..60.0).contains(&bsp.light_at([step * 16, 0, 0]).x)).count()
    };
    assert!(in_penumbra("q3map_sunExt 1 1 1 100 0 45 12 32") >= in_penumbra("q3map_sun 1 1 1 100 0 45") + 2);
}

#[test]
fn sky_light_comes_from_all_round() {
    let game = Game::new();
    let bsp =
        game.compile(&outdoors(&game, "q3map_skyLight 200 3; q3map_lightRGB 1 1 0.5").key("_noshadersun", 1));
    // One sun at the zenith, and rings of eight at 15 and 45 degrees.
    let share = (1.0 + 8.0 * 15_f64.to_radians().sin() + 8.0 * 45_f64.to_radians().sin()) / 17.0;
    assert_near(bsp.light_at(BELOW), DVec3::new(200.0, 200.0, 100.0) * share, BYTES);
}
