//! A game is held to its own engine's limits, and not to Quake 3's.

use super::*;
use crate::support::Entity;

#[test]
fn brush_models_are_counted_against_the_games_own_limit() {
    let sandbox = Sandbox::new();
    let with_models = |count: i32| {
        let place = |at: i32| [at % 24 * 8 - 64, at / 24 * 8 - 64, 0];
        let model =
            |at| Entity::new("func_static").brush(Brush::cuboid([0, 0, 8], [4, 4, 12]).moved(place(at)));
        sandbox.game.save(&(0..count).map(model).fold(room("many"), Map::with));
    };
    with_models(300);
    sandbox.run(BUILD).expect(1).says(&["301 brush models, and the limit is 254"]);
    sandbox.run(&format!("{BUILD} --game et")).expect(0);
    with_models(520);
    sandbox.run(&format!("{BUILD} --game et")).expect(1).says(&["521 brush models, and the limit is 510"]);
    sandbox.run(&format!("{BUILD} --game xonotic")).expect(0);
}

#[test]
fn inspect_shows_the_limits_that_the_game_has() {
    let sandbox = Sandbox::new();
    let limit = |flags: &str, name: &str| {
        let limits = sandbox.json(&format!("inspect maps/test.map {flags}"))["limits"].clone();
        limits
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name)
            .map(|it| it["limit"].as_u64().unwrap())
    };
    assert_eq!(["", "--game nexuiz"].map(|flags| limit(flags, "brush models")), [Some(254), Some(8192)]);
    assert_eq!(["", "--game nexuiz"].map(|flags| limit(flags, "sounds")), [Some(255), None]);
}

#[test]
fn quake_3s_rules_for_entities_hold_only_where_its_code_runs() {
    let sandbox = Sandbox::new();
    let wordy =
        (0..70).fold(Entity::new("info_null").at([0, 0, 32]), |it, key| it.key(&format!("k{key}"), 1));
    for entity in [Entity::new("target_speaker").at([0, 0, 32]), wordy] {
        sandbox.game.save(&room("first").with(entity));
        sandbox.run(BUILD).expect(1);
        assert_silent(sandbox.run(&format!("{BUILD} --game xonotic")));
    }
}

#[test]
fn a_script_is_said_to_be_dropped_only_by_an_engine_that_drops_it() {
    let sandbox = Sandbox::new();
    project(&sandbox, "m", "scripts", &[]);
    sandbox.game.write("m/scripts/t.shader", shader("t/wall", "") + "stray\nwords\n");
    sandbox.run(&format!("{BUILD} m/maps")).expect(0).says(&["dropped-script"]);
    assert_silent(sandbox.run(&format!("{BUILD} --game nexuiz m/maps")));
}

#[test]
fn raven_s_and_wolfenstein_s_engines_hold_less_of_some_things() {
    let sandbox = Sandbox::new();
    for (game, name, most) in [
        ("jk2", "brush models", 254),
        ("ja", "brush models", 510),
        ("ja", "lightmap pages", 256),
        ("wolf", "bytes in one entity", 2048),
    ] {
        let facts = sandbox.json(&format!("inspect maps/test.map --game {game}"));
        let limit = facts["limits"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        assert_eq!(limit["limit"], most, "{game}");
    }
}

#[test]
fn external_pages_have_a_limit_of_their_own() {
    assert_eq!(base::game::Game::named(b"et").unwrap().limits.external_pages, 256);
    let sandbox = Sandbox::new();
    sandbox.configure("light.external = true\n[games.tight]\nextends = 'et'\nlimits.external-pages = 0");
    sandbox
        .run(&format!("{BUILD},light --game tight"))
        .expect(1)
        .says(&["lightmap pages, and the limit is 0"]);
}
