//! Items and spawn points that bots cannot reach or leave.

use super::{across, build, corridor, terrace, trigger};
use crate::support::*;

fn shells(origin: [i32; 3]) -> Entity {
    Entity::new("ammo_shells").at(origin)
}

#[test]
fn an_item_out_of_reach_is_pointed_at_unless_it_is_not_for_bots() {
    let (_, report) = build(&terrace(46).with(shells([300, 0, 62])));
    let warning = the("bots-cannot-reach", &report);
    assert_eq!((warning.position, warning.message.contains("ammo_shells")), (Some([300.0, 0.0, 62.0]), true));
    assert!(warning.entity == Some(2) && warning.line.is_some());
    assert_eq!(build(&terrace(44).with(shells([300, 0, 60]))).1.diagnostics, []);
    assert_eq!(build(&terrace(46).with(shells([300, 0, 62]).key("notbot", 1))).1.diagnostics, []);
}

#[test]
fn an_item_in_bot_clip_or_beyond_lava_cannot_be_reached() {
    let clip = across([200, 400], [0, 128]).shader("common/botclip");
    the("bots-cannot-reach", &build(&corridor().with(clip).with(shells([300, 0, 16]))).1);
    let lava = across([-200, 200], [0, 8]).shader("common/lava");
    the("bots-cannot-reach", &build(&corridor().with(lava).with(shells([300, 0, 16]))).1);
}

#[test]
fn a_spawn_point_in_a_pit_cannot_be_left_but_one_on_a_balcony_can() {
    let spawn = |origin: [i32; 3]| Entity::new("info_player_deathmatch").at(origin);
    let above = vec![spawn([300, 0, 152]), shells([400, 0, 144])];
    let (_, report) = build(&terrace(128).with(above));
    assert_eq!(the("bots-cannot-leave", &report).position.unwrap()[..2], [-488.0, -104.0]);
    let balcony = terrace(128).with(vec![spawn([300, 0, 152]), shells([-300, 0, 16])]);
    assert_eq!(build(&balcony).1.diagnostics, []);
}

#[test]
fn a_suspended_item_must_hang_in_a_jump_pad_s_arc() {
    let pad = trigger("trigger_push", Brush::cuboid([-32, -32, 0], [32, 32, 8])).key("target", "apex");
    let map =
        corridor().with(pad).with(Entity::new("target_position").key("targetname", "apex").at([200, 0, 300]));
    let hung = |origin| build(&map.clone().with(shells(origin).key("spawnflags", 1))).1;
    assert_eq!(hung([200, 0, 300]).diagnostics, []);
    the("bots-cannot-reach", &hung([200, 64, 300]));
}

#[test]
fn a_suspended_item_is_taken_on_foot_up_to_60_units_above_the_floor() {
    let hung = |height| build(&corridor().with(shells([300, 0, height]).key("spawnflags", 1))).1;
    assert_eq!(hung(59).diagnostics, []);
    the("bots-cannot-reach", &hung(61));
}

#[test]
fn an_item_that_is_only_handed_out_may_be_anywhere() {
    let map = terrace(128).with(shells([300, 0, 144]).key("targetname", "gift"));
    the("bots-cannot-reach", &build(&map).1);
    let giver = Entity::new("target_give").key("target", "gift").at([0, 0, 64]);
    assert_eq!(build(&map.with(giver)).1.diagnostics, []);
}

#[test]
fn bots_go_into_do_not_enter_for_an_item_but_not_through_it() {
    let shunned = across([0, 128], [0, 640]).shader("common/donotenter");
    let with_item = |x| build(&corridor().with(shunned.clone()).with(shells([x, 0, 16]))).1;
    assert_eq!(with_item(64).diagnostics, []);
    assert!(the("bots-cannot-reach", &with_item(300)).hint.as_ref().unwrap().contains("donotenter"));
}
