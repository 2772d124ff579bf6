//! A source of one family, built for the other.

use hotbrush::Target;

use super::*;
use crate::maps::{block, hall};

#[test]
fn a_quake_3_source_keeps_the_meaning_of_its_shaders() {
    let mut game = crate::maps::models::with_models();
    game.settings.target = Some(Target::Doom3);
    let pool =
        Brush::cuboid([100, 100, 0], [200, 200, 32]).shader("common/nodraw").face(Side::Top, "common/water");
    let gate = Brush::cuboid([-200, -200, 0], [-100, -190, 64]).shader("common/clip");
    let statue = crate::maps::models::model().key("modelscale", 2);
    let report =
        game.build(&hall().with(block().shader("test/curve").detail()).with(vec![pool, gate]).with(statue));
    assert_eq!(report.diagnostics, []);
    let (file, proc) = outputs(&game);
    let found = [[0, 0, 32], [150, 150, 16], [-150, -195, 32]].map(|point| contents_at(&file, point));
    assert_eq!(found, ["solid,opaque", "water", "playerclip"]);
    let areas = ["common/water", "common/clip", "test/trim"].map(|name| proc.area_of(name));
    assert_eq!(areas, [100.0 * 100.0, 0.0, 8.0 * (512.0 + 256.0 + 128.0)]);
    assert!(!game.map_file("bsp").exists());
}

#[test]
fn a_doom_3_source_keeps_the_meaning_of_its_materials() {
    let mut game = game();
    game.settings.target = Some(Target::Quake3);
    game.write("materials/a.mtr", "textures/pool { water { blend blend } }");
    let pool = Brush::cuboid([100, 100, 0], [200, 200, 32]).shader("pool");
    let bsp = game.compile(&text(
        &hall().with(block()).with(pool).with(door([-100, 0, 0])).with(lamp("lamp", [0, 0, 200])),
    ));
    assert_eq!(
        [[0, 0, 32], [150, 150, 16]].map(|point| bsp.contents_at(point) & 0xffff),
        [contents::SOLID, contents::WATER]
    );
    assert_eq!(bsp.all("func_door")[0].get("model"), Some("*1"));
    assert!(bsp.light_at([100, -100, 0]).x > 10.0);
    bsp.spot_at([96, -32, 0]).assert_uv([0.75, 0.75]);
}

#[test]
fn doom_3_s_entities_are_made_fit_for_quake_3() {
    let mut game = game();
    game.settings.target = Some(Target::Quake3);
    let prop = Entity::new("func_static").key("model", "models/box.ase").key("rotation", "0 1 0 0 0 1 1 0 0");
    let map = hall()
        .with(Entity::new("info_player_start").at([64, 64, 0]))
        .with(prop.at([64, 32, 96]))
        .with(Entity::new("func_emitter").key("model", "steam.prt").at([0, 0, 64]))
        .with(lamp("outside", [0, 0, 900]).key("light_start", "0 0 -8"))
        .with(lamp("small", [0, 0, 32]).key("light_radius", "128 128 128"));
    let lost = "func_emitter (1), light (1); the collision of models/box.ase (1)";
    assert!(the("no-counterpart", &build(&game, &map)).message.ends_with(lost));
    let bsp = game.bsp();
    assert_eq!(bsp.all("info_player_start")[0].get("origin"), Some("64 64 24"));
    assert!(bsp.all("func_static").is_empty() && bsp.all("func_emitter").is_empty());
    let [min, max] = bsp.bounds_of("test/trim");
    assert_near(min, [64, 32, 96], 0.001);
    assert_near(max, [72, 64, 112], 0.001);
    assert!(bsp.light_at([-32, 0, 0]).x > 20.0 && bsp.light_at([-160, 0, 0]).x == 0.0);
}

#[test]
fn a_light_with_brushes_both_shows_and_shines() {
    let mut game = game();
    game.settings.target = Some(Target::Quake3);
    let shade = Brush::cuboid([-8, -8, 0], [8, 8, 8]).shader("test/trim");
    let fixture = lamp("lamp", [0, 0, 200]).key("model", "lamp").key("light_origin", "100 0 64").brush(shade);
    let outside = fixture.clone().key("light_origin", "0 0 900");
    assert_eq!(the("leak", &build(&game, &hall().with(outside))).entity, Some(2));
    let bsp = game.compile(&text(&hall().with(fixture.key("light", 400))));
    assert_eq!(["model", "light"].map(|key| bsp.entity("func_static").get(key)), [Some("*1"), None]);
    assert!(bsp.light_at([100, 0, 0]).x > bsp.light_at([-100, 0, 0]).x + 10.0);
}

#[test]
fn a_bsp_is_held_to_quake_3_s_limits_whatever_the_game() {
    let sandbox = crate::sandbox::Sandbox::new();
    sandbox.game.save(&hall().with(vec![Entity::new("func_static").brush(block()); 300]));
    let run = sandbox.run("build --no-daemon --game doom3 --target quake3 --stages bsp");
    run.expect(1).says(&["301 brush models, and the limit is 254"]);
}
