//! Each way that a bot moves by itself, just within its reach and just beyond.

use super::aas::travel::*;
use super::{WEST, across, compile, corridor, east, terrace};
use crate::support::*;

#[test]
fn a_rise_is_a_step_then_a_barrier_then_a_jump_and_then_too_high() {
    let climb = |height| compile(&terrace(height)).moves(WEST, east(height));
    assert_eq!(climb(18), Some(vec![]));
    assert_eq!(climb(19), Some(vec![BARRIER_JUMP]));
    assert_eq!(climb(33), Some(vec![BARRIER_JUMP]));
    assert_eq!(climb(34), Some(vec![JUMP]));
    // A jump peaks at 45.6.
    assert_eq!(climb(44), Some(vec![JUMP]));
    assert_eq!(climb(46), None);
}

#[test]
fn a_drop_is_a_step_and_then_a_ledge() {
    let descend = |height| compile(&terrace(height)).moves(east(height), WEST);
    assert_eq!(descend(18), Some(vec![]));
    assert_eq!(descend(19), Some(vec![WALK_OFF_LEDGE]));
    assert_eq!(descend(500), Some(vec![WALK_OFF_LEDGE]));
}

#[test]
fn a_fall_that_hurts_costs_more() {
    let time = |height| compile(&terrace(height)).link(WALK_OFF_LEDGE).time;
    assert!(time(248) < 100 && time(256) > 380 && time(384) > 880);
}

#[test]
fn no_link_drops_into_harm() {
    let pit = super::trigger("trigger_hurt", across([-512, 128], [0, 8]));
    assert!(compile(&terrace(200).with(pit)).links.iter().all(|link| link.travel != WALK_OFF_LEDGE));
}

#[test]
fn a_low_passage_is_walked_then_crouched_through_and_then_shut() {
    let pass = |height| compile(&corridor().with(across([128, 256], [height, 640]))).moves(WEST, east(0));
    assert_eq!(pass(57), Some(vec![]));
    assert_eq!(pass(56), Some(vec![CROUCH]));
    assert_eq!(pass(41), Some(vec![CROUCH]));
    assert_eq!(pass(40), None);
}

#[test]
fn a_slot_must_be_wider_than_the_player() {
    let pass = |width: i32| {
        let wall = Brush::cuboid([128, -128 + width, 0], [256, 128, 640]);
        compile(&corridor().with(wall)).moves(WEST, east(0))
    };
    assert_eq!((pass(31), pass(30)), (Some(vec![]), None));
}

#[test]
fn a_ramp_is_walked_up_to_45_degrees() {
    let climb = |run: i32| {
        let ramp = Brush::wedge([128 - run, -128, 0], [128, 128, 128]).detail();
        compile(&terrace(128).with(ramp)).moves(WEST, east(128))
    };
    assert_eq!((climb(128), climb(120)), (Some(vec![]), None));
}

/// From a platform 256 high that ends at x = -200, across `gap`, to one that is `drop` lower.
fn leap(gap: i32, drop: i32, gravity: i32) -> Option<Vec<u32>> {
    let platforms = vec![across([-512, -200], [0, 256]), across([gap - 200, 512], [0, 256 - drop])];
    let spawn = Entity::new("info_player_deathmatch").at([-448, 0, 280]);
    compile(&corridor().with(platforms).with(spawn).key("gravity", gravity))
        .moves([-448, 0, 256], east(256 - drop))
}

#[test]
fn a_jump_carries_216_units_plus_the_player_s_width() {
    assert_eq!(leap(238, 0, 800), Some(vec![JUMP]));
    assert_eq!(leap(247, 0, 800), None);
}

#[test]
fn a_jump_carries_twice_as_far_in_half_the_gravity() {
    assert_eq!(leap(452, 0, 400), Some(vec![JUMP]));
    assert_eq!(leap(463, 0, 400), None);
}

#[test]
fn a_short_gap_to_lower_ground_is_run_off() {
    // A fall of 100 lasts half a second.
    assert_eq!(leap(140, 100, 800), Some(vec![WALK_OFF_LEDGE]));
    assert_eq!(leap(200, 100, 800), Some(vec![JUMP]));
}

#[test]
fn a_curved_floor_is_walked_until_it_is_too_steep() {
    let cross = |height: i32| {
        let aas = compile(&corridor().with(Patch::arch([-128, -128, 0], [128, 128, height])));
        assert_eq!(aas.number_on([0, 0, height - 8]), 0);
        aas.moves(WEST, [0, 0, height])
    };
    // The engine collides with two facets for the low hump, and with four for the high one.
    assert_eq!((cross(48), cross(160)), (Some(vec![]), None));
}

#[test]
fn a_curved_wall_leaves_a_way_past_or_does_not() {
    let pass = |room: i32| {
        // The curve reaches halfway from its ends to its control point.
        let profile = [[-128, -128, 0], [0, 384 - 2 * room, 0], [128, -128, 0]];
        compile(&corridor().with(Patch::swept(&profile, [0, 0, 640]))).moves(WEST, east(0))
    };
    assert_eq!((pass(32), pass(29)), (Some(vec![]), None));
}

#[test]
fn a_ladder_must_come_within_a_jump_of_the_top() {
    let climb = |top: i32| {
        let ladder = Brush::cuboid([120, -32, 0], [128, 32, top]).shader("common/ladder");
        compile(&terrace(400).with(ladder))
    };
    let whole = climb(400);
    assert_eq!(whole.moves(WEST, east(400)), Some(vec![LADDER]));
    // The engine knows that a bot is on a ladder by its area's flag and face.
    let area = whole.number_at([103, 0, 200]);
    assert!(whole.areas[area].flags & 2 != 0 && whole.faces.iter().any(|face| face[4] == area as i32));
    assert_eq!(climb(356).moves(WEST, east(400)), Some(vec![LADDER, JUMP]));
    assert_eq!(climb(352).moves(WEST, east(400)), None);
}

#[test]
fn a_swimmer_needs_an_opening_wider_than_the_player() {
    let swim = |width: i32| {
        let wall = Brush::cuboid([128, -128 + width, 0], [256, 128, 640]);
        compile(&corridor().with(wall).with(across([-512, 512], [0, 640]).shader("common/water")))
            .moves(WEST, east(300))
    };
    assert_eq!((swim(31), swim(30)), (Some(vec![SWIM]), None));
}

#[test]
fn a_water_jump_clears_a_bank_of_18() {
    let leave = |bank: i32| {
        let pool = across([-512, 128], [0, 128]).shader("common/water");
        compile(&terrace(128 + bank).with(pool))
            .moves([64, 16, 64], east(128 + bank))
            .and_then(|moves| moves.last().copied())
    };
    assert_eq!((leave(18), leave(20)), (Some(WATER_JUMP), None));
}

#[test]
fn a_beach_is_walked_into_and_swum_out_of() {
    let ramp = Brush::wedge([-256, -128, 0], [128, 128, 128]).detail();
    let aas = compile(&terrace(128).with(ramp).with(across([-512, 128], [0, 96]).shader("common/water")));
    assert_eq!(aas.moves(WEST, east(128)), Some(vec![SWIM]));
    assert!(aas.route(east(128), WEST).is_some());
}

#[test]
fn a_rocket_jump_reaches_a_prize_but_not_one_too_high_nor_a_trifle() {
    let fetch = |item: &str, height: i32| {
        let map = terrace(height).with(Entity::new(item).at([160, 64, height + 16]));
        compile(&map).moves(WEST, east(height))
    };
    assert_eq!(fetch("item_armor_body", 260), Some(vec![ROCKET_JUMP]));
    assert_eq!(fetch("item_armor_body", 300), None);
    assert_eq!(fetch("ammo_shells", 260), None);
}
