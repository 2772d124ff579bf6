//! Deluxemaps, external pages and styles: the files that they make, and what becomes of those.

use std::fs;

use glam::DVec3;

use super::{UNDER_BULB, bulb, game, hall, lit, settings};
use crate::sandbox::Sandbox;
use crate::support::*;

const SCRIPT: &str = "scripts/q3map2_test.shader";

/// The width and the height of each file in the map's folder of pages, by name.
fn pages(game: &Game) -> Vec<(String, [u16; 2])> {
    let entries = fs::read_dir(game.path("maps/test")).into_iter().flatten().map(Result::unwrap);
    let size = |file: Vec<u8>| file.get(12..16).map_or([0; 2], bytemuck::pod_read_unaligned);
    let mut pages = Vec::from_iter(
        entries.map(|it| (it.file_name().into_string().unwrap(), size(fs::read(it.path()).unwrap()))),
    );
    pages.sort();
    pages
}

fn command_line(bsp: &Bsp) -> &str {
    bsp.entities[0].get("_q3map2_cmdline").unwrap()
}

fn flickering() -> Map {
    hall().with(light([0, 0, 192], 300).key("style", 3))
}

#[test]
fn a_deluxemap_points_at_the_light_in_either_space() {
    let direction = |keys| {
        let bsp = lit(&bulb(), keys);
        let spot = bsp.spot_at([256, 64, 64]);
        let mut deluxe = *spot.surface;
        deluxe.page += 1;
        assert!(spot.surface.page % 2 == 0 && command_line(&bsp).contains("-deluxe"));
        (
            bsp.lightmap(&Spot { surface: &deluxe, ..spot }) / 127.5 - 1.0,
            bsp.entities[0].get("deluxeMaps").map(String::from),
        )
    };
    let towards = DVec3::new(-255.0, -64.0, 128.0).normalize();
    let [(model, _), (tangent, key)] = ["deluxe", "deluxe deluxe-tangent"].map(direction);
    assert_near(model, towards, 0.03);
    assert_near(tangent, [towards.y, towards.z, -towards.x], 0.03);
    assert_eq!(key.as_deref(), Some("2"));
    assert!(!command_line(&lit(&bulb(), "deluxe-tangent")).contains("-deluxe"));
}

#[test]
fn external_pages_hold_what_embedded_ones_do() {
    let (embedded, game) = (lit(&bulb(), ""), game("external"));
    let bsp = game.compile(&bulb());
    assert!(bsp.texels.is_empty() && command_line(&bsp).contains("-external"));
    let file = fs::read(game.path("maps/test/lm_0000.tga")).unwrap();
    let rows = file[18..].as_chunks::<3>().0.chunks(128).rev();
    assert_eq!(Vec::from_iter(rows.flatten().map(|&[blue, green, red]| [red, green, blue])), embedded.texels);
}

#[test]
fn stale_pages_are_removed_and_nothing_else_is() {
    let mut game = game("lightmap-size=32 collapse=0");
    game.write("maps/test/notes.txt", "mine").compile(&bulb());
    assert!(pages(&game).len() > 3);
    game.settings.light = settings("lightmap-size=512 lightmap-height=256 deluxe");
    game.compile(&bulb());
    let notes = ("notes.txt".to_owned(), [0; 2]);
    assert_eq!(
        pages(&game),
        [("lm_0000.tga".into(), [512, 256]), ("lm_0001.tga".into(), [512, 256]), notes.clone()]
    );
    game.settings.light = settings("");
    game.compile(&bulb());
    assert_eq!(pages(&game), [notes]);
}

#[test]
fn fill_leaves_no_black_beside_a_chart() {
    let black =
        |keys| lit(&bulb().key("_ambient", 50), keys).texels.iter().filter(|&&texel| texel == [0; 3]).count();
    assert!(black("fill") < black(""));
}

#[test]
fn even_charts_shrink_unless_collapse_is_off() {
    let used =
        |keys| lit(&hall().key("_ambient", 50), keys).texels.iter().filter(|&&texel| texel != [0; 3]).count();
    assert!(used("") <= 6 && used("collapse=0") > 4000);
}

#[test]
fn shaders_name_the_pages_that_quake_3_cannot_find() {
    let own = game("");
    own.shader("test/floor", "q3map_lightmapSize 256 64;{;map $lightmap;}");
    for game in [game("ext-lm-hack-size=256 ext-lm-hack-height=64"), own] {
        let bsp = game.compile(&bulb());
        let (spot, script) = (bsp.spot_at([0, 0, 0]), fs::read_to_string(game.path(SCRIPT)).unwrap());
        assert!(spot.surface.page == -3 && spot.shader.starts_with("test/") && script.contains(spot.shader));
        assert!(script.contains("maps/test/lm_0000.tga") && script.contains("tcGen lightmap"), "{script}");
        assert_eq!(pages(&game)[0].1, [256, 64]);
    }
}

#[test]
fn a_style_gets_a_chart_and_a_stage_of_its_own() {
    let mut game = game("");
    let bsp = game.compile(&flickering().key("_style3rgbgen", "wave sin 0.5 0.5 0 2"));
    let (spot, script) = (bsp.spot_at([0, 0, 0]), fs::read_to_string(game.path(SCRIPT)).unwrap());
    let own = script.split_once(spot.shader).unwrap().1;
    assert!(own.contains("rgbGen wave sin 0.5 0.5 0 2"), "{own}");
    let shift = own.split_once("tcMod transform 1 0 0 1").unwrap().1.split_whitespace().take(2);
    let mut styled = spot;
    styled.sample.lightmap_uv +=
        glam::DVec2::from_slice(&Vec::from_iter(shift.map(|it| it.parse().unwrap())));
    assert_near(bsp.lightmap(&spot), [0; 3], 0.0);
    assert_near(bsp.lightmap(&styled), [UNDER_BULB; 3], 2.0);

    game.settings.light = settings("styles=0");
    assert_near(game.compile(&flickering()).light_at([0, 0, 0]), [UNDER_BULB; 3], 2.0);
    assert!(!game.path(SCRIPT).exists());
}

#[test]
fn a_style_that_has_no_room_shines_steadily_and_is_named() {
    let lights = Vec::from_iter((1..=4).map(|style| light([style * 8, 0, 192], 300).key("style", style)));
    let game = game("");
    let report = game.build(&hall().with(lights));
    assert!(
        report.ok
            && !report.diagnostics.is_empty()
            && codes(&report).iter().all(|&code| code == "light-styles")
    );
    assert!(game.bsp().light_at([0, 0, 0]).x > 50.0);
}

#[test]
fn pages_and_the_script_are_cached_and_packed() {
    let sandbox = Sandbox::new();
    sandbox.configure("daemon = false\n[light]\next-lm-hack-size = 256");
    sandbox.game.save(&flickering());
    sandbox.build("");
    let files = ["maps/test/lm_0000.tga", SCRIPT];
    let read = || files.map(|name| fs::read(sandbox.game.path(name)).unwrap());
    let first = read();
    files.iter().for_each(|name| fs::remove_file(sandbox.game.path(name)).unwrap());
    assert_eq!((crate::sandbox::computed(&sandbox.build("")), read()), (0, first));
    sandbox.run("pack maps/test.map --to out.pk3").expect(0);
    let archive = zip::ZipArchive::new(fs::File::open(sandbox.game.path("out.pk3")).unwrap()).unwrap();
    assert!(files.iter().all(|name| archive.index_for_name(name).is_some()));
}

#[test]
fn a_build_in_another_folder_leaves_this_one_s_script_alone() {
    let mut game = game("");
    game.compile(&flickering());
    let script = fs::read(game.path(SCRIPT)).unwrap();
    game.settings.out = Some(game.path("maps/draft"));
    for map in [flickering().key("_style3rgbgen", "identity"), bulb()] {
        let report = game.build(&map);
        assert!(report.ok && report.outputs.iter().all(|path| path.starts_with(game.path("maps/draft"))));
        assert_eq!(fs::read(game.path(SCRIPT)).unwrap(), script);
    }
}

#[test]
fn the_drop_in_packs_the_pages_that_the_bsp_needs() {
    let sandbox = Sandbox::new();
    sandbox.configure("daemon = false");
    let packed = |stage: &str| {
        for stage in [stage, "-pk3"] {
            sandbox.run(&format!("q3map2 {stage} maps/test.map")).expect(0);
        }
        let archive =
            zip::ZipArchive::new(fs::File::open(sandbox.game.path("maps/test_autopacked.pk3")).unwrap());
        archive.unwrap().index_for_name("maps/test/lm_0000.tga").is_some()
    };
    sandbox.game.image("maps/test/lm_0000", |_, _| [0; 4]);
    assert_eq!([packed("-meta"), packed("-light -lightmapdir elsewhere")], [false, true]);
    fs::remove_dir_all(sandbox.game.path("elsewhere")).unwrap();
    sandbox.run("q3map2 -pk3 maps/test.map").expect(1).says(&["lightmaps are external"]);
}

#[test]
fn a_script_that_git_or_an_editor_saved_again_is_still_ours() {
    let game = game("");
    game.compile(&flickering());
    let script = fs::read_to_string(game.path(SCRIPT)).unwrap();
    game.write(SCRIPT, format!("\u{feff}{}", script.replace('\n', "\r\n"))).compile(&flickering());
    assert_eq!(fs::read_to_string(game.path(SCRIPT)).unwrap(), script);
}

#[test]
fn a_script_that_the_game_would_not_find_is_told_of() {
    let sandbox = Sandbox::new();
    sandbox.game.write("maps/ctf/a.map", flickering().to_string());
    let report = sandbox.build("maps/ctf/a.map --no-daemon");
    assert!(the("misplaced-script", &report).message.contains("q3map2_a.shader"));
    sandbox.run("build maps/ctf/a.map --no-daemon --deny-warnings").expect(1);
    sandbox.game.write("maps/ctf/a.map", bulb().to_string());
    assert_eq!(sandbox.build("maps/ctf/a.map --no-daemon").diagnostics, []);
}
