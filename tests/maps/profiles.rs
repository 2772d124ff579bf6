//! What the three profiles and the choice of stages change.

use hotbrush::Profile;

use super::lightmaps::spacing;
use super::structure::{FAR_ROOM, NEAR_ROOM, dogleg};
use super::{hall, point_light};
use crate::support::*;

fn at(profile: Profile) -> Game {
    let mut game = Game::new();
    game.settings.profile = profile;
    game
}

/// The middle of the floor is in shadow.
fn shaded() -> Map {
    hall().with(light([0, 0, 192], 1500)).with(Brush::cuboid([-40, -40, 120], [40, 40, 128]).detail())
}

#[test]
fn draft_has_coarse_light_and_hides_no_more_than_full_vis() {
    let lit = at(Profile::Draft).compile(&hall().with(light([0, 0, 192], 300)));
    assert_eq!(spacing(&lit, [3, 9, 0]), 64.0);
    assert_near(lit.light_at([0; 3]), point_light(300, [0, 0, 192], [0; 3]), super::BYTES);

    let [draft, full] = [Profile::Draft, Profile::Default].map(|profile| at(profile).compile(&dogleg()));
    assert_eq!(draft.visibility.len(), full.visibility.len());
    let bytes = draft.visibility.concat().into_iter().zip(full.visibility.concat());
    assert!(bytes.into_iter().all(|(draft, full)| draft & full == full));
}

#[test]
fn bounce_lights_a_shadow_in_the_colour_of_the_walls() {
    assert_near(at(Profile::Default).compile(&shaded()).light_at([0; 3]), [0; 3], 0.0);
    let game = at(Profile::Release);
    let white = game.compile(&shaded()).light_at([0; 3]);
    assert!((40.0..160.0).contains(&white.x) && white.x == white.z, "{white}");
    let red = game.image("textures/test/wall", |_, _| [255, 0, 0, 255]).compile(&shaded()).light_at([0; 3]);
    assert!(red.x == white.x && red.z < 0.1 * red.x, "{red}");
}

#[test]
fn a_shader_can_keep_its_light_from_bouncing() {
    let game = at(Profile::Release);
    game.shader("test/wall", "q3map_bounceScale 0").shader("test/floor", "q3map_bounceScale 0");
    assert_near(game.compile(&shaded()).light_at([0; 3]), [0; 3], 0.0);
}

#[test]
fn dirt_darkens_a_corner_unless_the_shader_refuses_it() {
    let game = at(Profile::Release);
    let middle_and_corner = |directive| {
        game.shader("test/wall", "q3map_bounceScale 0");
        game.shader("test/floor", &format!("q3map_bounceScale 0; {directive}"));
        let bsp = game.compile(&hall().key("_ambient", 100).with(light([0, 0, 250], 1)));
        [[0; 3], [240, 240, 0]].map(|floor| bsp.light_at(floor).x)
    };
    let [middle, corner] = middle_and_corner("");
    assert!(middle >= 99.0 && (45.0..70.0).contains(&corner), "{middle} and {corner}");
    assert!(middle_and_corner("q3map_noDirty").iter().all(|&light| light >= 99.0));
}

#[test]
fn release_smooths_the_edge_of_a_shadow() {
    let part_lit = |profile| {
        let game = at(profile);
        let plain = "q3map_bounceScale 0; q3map_noDirty";
        game.shader("test/wall", plain).shader("test/floor", plain);
        let awning = Brush::prism(&[[-200, -200, 200], [200, -200, 200], [200, 30, 200]], [0, 0, 4]).detail();
        let bsp = game.compile(&super::lights::outdoors(&game, "q3map_sun 1 1 1 100 0 90").with(awning));
        let samples = (0..15 * 12).map(|i| bsp.light_at([i % 15 * 16 - 112, i / 15 * 16 - 176, 0]).x);
        samples.filter(|light| (10.0..90.0).contains(light)).count()
    };
    assert_eq!(part_lit(Profile::Default), 0);
    assert!(part_lit(Profile::Release) >= 5);
}

#[test]
fn a_stage_that_is_off_leaves_its_lumps_empty() {
    let map = dogleg().with(light(NEAR_ROOM, 100));
    let mut game = Game::new();
    let whole = game.compile(&map);
    game.settings.stages.vis = false;
    let unvised = game.compile(&map);
    assert!(unvised.sees(NEAR_ROOM, FAR_ROOM));
    assert!(unvised.texels == whole.texels, "light does not depend on VIS");
    game.settings.stages.light = false;
    let bare = game.compile(&map);
    assert!(bare.texels.is_empty() && bare.grid.is_empty() && !game.map_file("aas").exists());
}
