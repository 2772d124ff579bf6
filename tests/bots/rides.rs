//! Each way that the map moves a bot, just within its reach and just beyond.

use super::aas::travel::*;
use super::{WEST, across, compile, corridor, east, terrace, trigger};
use crate::support::*;

fn target(name: &str, origin: [i32; 3]) -> Entity {
    Entity::new("target_position").key("targetname", name).at(origin)
}

/// A trigger on the floor at x = 0, whose bottom is at `bottom`.
fn plate(classname: &str, bottom: i32) -> Entity {
    trigger(classname, Brush::cuboid([-32, -32, bottom], [32, 32, bottom + 8])).key("target", "there")
}

#[test]
fn a_teleporter_works_if_a_standing_player_touches_it() {
    let travel = |bottom| {
        let map = terrace(400).with(plate("trigger_teleport", bottom)).with(target("THERE", [256, 0, 440]));
        compile(&map).moves(WEST, east(400))
    };
    assert_eq!((travel(55), travel(57)), (Some(vec![TELEPORT]), None));
}

#[test]
fn a_teleporter_may_be_relayed_or_kept_from_a_team_or_from_players() {
    let with = |entrance: Entity| compile(&terrace(400).with(entrance).with(target("there", [256, 0, 440])));
    let relay =
        Entity::new("target_teleporter").key("targetname", "relay").key("target", "there").at([0, 0, 64]);
    let entrance = trigger("trigger_multiple", across([-32, 32], [0, 8])).key("target", "relay");
    let relayed = compile(&terrace(400).with(vec![entrance, relay, target("there", [256, 0, 440])]));
    assert_eq!(relayed.moves(WEST, east(400)), Some(vec![TELEPORT]));
    assert_eq!(
        with(plate("trigger_teleport", 0).key("bot_notteam", 2)).link(TELEPORT).travel,
        TELEPORT | 1 << 25
    );
    assert_eq!(with(plate("trigger_teleport", 0).key("spawnflags", 1)).moves(WEST, east(400)), None);
}

#[test]
fn a_jump_pad_must_lift_the_player_over_the_ledge() {
    // The player leaves the trigger with the origin at 32, which is 28 above the middle that the arc is aimed from.
    let throw = |aim: [i32; 3]| {
        compile(&terrace(300).with(plate("trigger_push", 0)).with(target("there", aim)))
            .moves(WEST, east(300))
    };
    assert_eq!(throw([140, 0, 310]), Some(vec![JUMP_PAD]));
    assert_eq!(throw([140, 0, 290]), None);
}

#[test]
fn a_bot_steers_off_an_upright_jump_pad_and_is_given_one_place_to_steer_for() {
    let aas = compile(&terrace(300).with(plate("trigger_push", 0)).with(target("there", [0, 0, 450])));
    assert_eq!(aas.moves(WEST, east(300)), Some(vec![JUMP_PAD]));
    assert_eq!(aas.links.iter().filter(|link| link.travel == JUMP_PAD).count(), 1);
}

#[test]
fn a_lift_must_stop_within_a_barrier_jump_of_the_landing() {
    let lift =
        Entity::new("func_plat").key("height", 292).brush(Brush::cuboid([0, -64, 292], [128, 64, 300]));
    let ride = |landing| compile(&terrace(landing).with(lift.clone()));
    assert_eq!(ride(333).moves(WEST, east(333)), Some(vec![ELEVATOR]));
    assert_eq!(ride(335).moves(WEST, east(335)), None);
    let link = ride(300).link(ELEVATOR);
    assert_eq!((link.face, link.edge), (1, 292));
    assert!(link.start.z > 8.0 && !(-15.0..143.0).contains(&link.start.x) || link.start.y.abs() > 79.0);
}

#[test]
fn a_bobbing_platform_must_come_within_a_stride_of_both_sides() {
    let ferry = |swing: i32| {
        let deck = Brush::cuboid([-64, -64, 240], [64, 64, 256]);
        let ferry = Entity::new("func_bobbing").key("spawnflags", 1).key("height", swing).brush(deck);
        let banks = vec![across([-512, -320], [0, 256]), across([320, 512], [0, 256])];
        compile(
            &corridor()
                .with(banks)
                .with(ferry)
                .with(Entity::new("info_player_deathmatch").at([-448, 0, 280])),
        )
    };
    let aas = ferry(192);
    assert_eq!(aas.moves(east(256), [-448, 0, 256]), Some(vec![BOBBING]));
    let [link] = aas
        .route([-448, 0, 256], east(256))
        .unwrap()
        .into_iter()
        .filter(|link| link.travel == BOBBING)
        .collect::<Vec<_>>()[..]
    else {
        panic!("one ride should do");
    };
    assert_eq!((link.face, link.edge), (1 << 16 | 1, -192 << 16 | 192));
    assert_eq!(ferry(184).moves([-448, 0, 256], east(256)), None);
}

#[test]
fn a_trigger_that_covers_its_island_is_jumped_into() {
    let leap = |gap: i32| {
        let island = [gap - 200, gap - 136];
        let teleporter = trigger("trigger_teleport", across(island, [256, 264])).key("target", "there");
        let ground =
            vec![across([-512, -200], [0, 256]), across(island, [0, 256]), across([384, 512], [0, 500])];
        let spawn = Entity::new("info_player_deathmatch").at([-448, 0, 280]);
        compile(&corridor().with(ground).with(vec![teleporter, spawn, target("there", [448, 0, 530])]))
            .moves([-448, 0, 256], east(500))
    };
    assert_eq!((leap(230), leap(247)), (Some(vec![JUMP, TELEPORT]), None));
}
