//! The grid that lights players and items.

use glam::DVec3;

use super::{BYTES, hall};
use crate::support::*;

const MIDDLE: [i32; 3] = [0, 0, 128];

/// What a light of 300 gives at 128 units.
const NEAR: f64 = 7500.0 * 300.0 / (128.0 * 128.0);

/// Directions are stored in steps of 1.4 degrees.
const DIRECTION: f64 = 0.05;

#[test]
fn a_grid_point_holds_the_light_s_colour_and_direction() {
    let bsp =
        Game::new().compile(&hall().key("_ambient", 12).with(light(MIDDLE, 300).key("_color", "1 0.5 0")));
    for towards in [DVec3::X, -DVec3::X, DVec3::Y, -DVec3::Y] {
        let point = bsp.grid_at(MIDDLE.xyz() - towards * 128.0);
        assert_near(point.directed, [NEAR, NEAR / 2.0, 0.0], BYTES);
        assert_near(point.ambient, [12; 3], 1.0);
        assert_near(point.direction(), towards, DIRECTION);
    }
}

#[test]
fn light_from_other_directions_becomes_ambient() {
    let bsp = Game::new().compile(&hall().with(light([128, 0, 128], 300)).with(light([-128, 0, 128], 200)));
    let point = bsp.grid_at(MIDDLE);
    assert_near(point.directed, [NEAR; 3], BYTES);
    assert_near(point.ambient, [0.25 * NEAR * 2.0 / 3.0; 3], BYTES);
}

#[test]
fn only_points_in_solid_have_no_ambient() {
    let rock = Brush::cuboid([64, 64, 0], [256, 256, 256]);
    let bsp = Game::new().compile(&hall().with(rock).with(light([0, 0, 250], 300)));
    assert_eq!([MIDDLE, [192, 192, 128]].map(|point| bsp.grid_at(point).ambient), [[1; 3], [0; 3]]);
    assert_near(bsp.grid_at(MIDDLE).direction(), DVec3::Z, DIRECTION);
}

#[test]
fn walls_shade_the_grid() {
    let wall = Brush::cuboid([88, -200, 0], [104, 200, 256]);
    let bsp = Game::new().compile(&hall().key("_mingridlight", 20).with(wall).with(light(MIDDLE, 300)));
    let shaded = bsp.grid_at([192, 0, 128]);
    assert_eq!((shaded.directed, shaded.ambient), ([0; 3], [20; 3]));
}

#[test]
fn a_light_can_be_for_the_grid_alone_or_left_out_of_it() {
    for (lamp, in_grid) in [
        (light(MIDDLE, 300).key("classname", "lightJunior"), true),
        (light(MIDDLE, 300).key("spawnflags", 16), false),
    ] {
        let bsp = Game::new().compile(&hall().with(lamp));
        assert_eq!(bsp.grid_at([128, 0, 128]).directed[0] > 100, in_grid);
        assert_eq!(bsp.light_at([0; 3]).x == 0.0, in_grid);
    }
}

#[test]
fn the_sun_reaches_the_grid() {
    let game = Game::new();
    let point = game.compile(&super::lights::outdoors(&game, "q3map_sun 1 1 1 100 90 30")).grid_at(MIDDLE);
    assert_near(point.directed, [100; 3], BYTES);
    assert_near(point.direction(), [0.0, 0.866, 0.5], DIRECTION);
}

#[test]
fn gridsize_and_a_lightgrid_brush_lay_the_grid_out() {
    let map = hall().key("gridsize", "32 32 32").with(light(MIDDLE, 300));
    let bounds = Brush::cuboid([-128, -64, 64], [128, 64, 128]).shader("common/lightgrid");
    for (map, points) in [(map.clone(), 17 * 17 * 9), (map.with(bounds), 9 * 5 * 3)] {
        let bsp = Game::new().compile(&map);
        assert_eq!(bsp.grid.len(), points);
        assert_near(bsp.grid_at([96, 0, 128]).directed, [NEAR / 0.5625; 3], BYTES);
    }
}
