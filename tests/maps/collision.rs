//! What a player bumps into.

use glam::DVec3;

use super::{block, hall};
use crate::support::*;

const PLAYER: [i32; 3] = [15, 15, 28];

#[test]
fn a_player_stops_at_every_wall() {
    let bsp = Game::new().compile(&hall());
    let centre = DVec3::new(0.0, 0.0, 128.0);
    for direction in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let hit = bsp.trace(centre, centre + direction * 300.0, PLAYER, contents::SOLID).unwrap();
        assert_near(hit.position, centre + direction * ([256, 256, 128].xyz() - PLAYER.xyz()), 0.01);
        assert_near(hit.normal, -direction, 0.0);
    }
}

#[test]
fn axial_bevels_let_a_box_reach_the_tip_of_a_ramp() {
    let bsp = Game::new().compile(&hall().with(Brush::wedge([0, -64, 100], [128, 64, 132])));
    let hit = bsp.trace([-200, 0, 90], [100, 0, 90], PLAYER, contents::SOLID).unwrap();
    assert_near(hit.position, [-15, 0, 90], 0.01);
}

#[test]
fn edge_bevels_let_a_box_reach_a_slanted_edge() {
    // The top is a ridge from (-64, -64, 64) to (64, 64, 192). No face and no axis bounds it from the side.
    let ridge = Brush::prism(&[[-64, -64, 64], [-32, -96, 16], [-96, -32, 16]], [128, 128, 128]);
    let bsp = Game::new().compile(&hall().with(ridge.detail()));
    // The box's lower edge at x = 16 meets the ridge where the ridge is 144 high.
    let hit = bsp.trace([0, 8, 230], [0, 8, 100], [16; 3], contents::SOLID).unwrap();
    assert_near(hit.position, [0, 8, 160], 0.1);
}

#[test]
fn each_side_keeps_its_own_surface_flags() {
    let game = Game::new();
    game.shader("test/ice", "surfaceparm slick").shader("test/grate", "surfaceparm metalsteps");
    let bsp = game.compile(&hall().with(block().face(Side::Top, "test/ice").face(Side::East, "test/grate")));
    let flags = |from| bsp.trace(from, [0, 0, 32], [0; 3], contents::SOLID).unwrap().surface;
    assert_eq!([[0, 0, 99], [99, 0, 32], [0, 99, 32]].map(flags), [surface::SLICK, surface::METAL_STEPS, 0]);
}

#[test]
fn a_bevel_is_as_slippery_as_the_face_it_touches() {
    let ramp = Brush::wedge([0, -64, 0], [128, 64, 32]).face(Side::Top, "test/ice");
    let bsp = Game::new().shader("test/ice", "surfaceparm slick").compile(&hall().with(ramp));
    let hit = bsp.trace([128, 0, 200], [128, 0, 0], PLAYER, contents::SOLID).unwrap();
    assert_eq!((hit.normal, hit.surface & surface::SLICK), (DVec3::Z, surface::SLICK));
}

#[test]
fn clip_stops_players_but_not_shots_and_is_not_drawn() {
    let bsp = Game::new().compile(&hall().with(block().shader("common/clip")));
    assert!(bsp.trace([0, 0, 200], [0, 0, 10], [0; 3], contents::PLAYER_CLIP).is_some());
    assert!(bsp.trace([0, 0, 200], [0, 0, 10], [0; 3], contents::SOLID).is_none());
    assert!(bsp.surfaces_of("common/clip").is_empty());
    assert_eq!(bsp.shaders_at([0, 0, 0]), ["test/floor"]);
}

#[test]
fn one_face_gives_a_mixed_brush_its_contents() {
    let kinds = contents::SOLID | contents::WATER | contents::PLAYER_CLIP;
    let clip_on_top = block().face(Side::Top, "common/clip");
    for (brush, expected) in [
        (clip_on_top.clone().face(Side::East, "common/water"), contents::WATER),
        (clip_on_top.face(Side::Bottom, "common/nodraw"), contents::PLAYER_CLIP),
        (block().face(Side::East, "common/nodraw"), 0),
    ] {
        assert_eq!(Game::new().compile(&hall().with(brush)).contents_at([0, 0, 32]) & kinds, expected);
    }
}

#[test]
fn a_brush_collides_in_every_block_it_crosses() {
    let beam = Brush::cuboid([-1100, -8, 100], [1100, 8, 116]).detail();
    let bsp = Game::new().compile(&Map::room([-1200, -64, 0], [1200, 64, 192]).with(beam));
    for x in [-1090, -500, 500, 1090] {
        assert_eq!([[x, -4, 108], [x, 4, 108]].map(|at| bsp.contents_at(at) & contents::SOLID), [1, 1]);
        assert_eq!(bsp.shaders_at([x, 4, 116]), ["test/wall"]);
    }
}
