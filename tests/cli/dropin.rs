//! The editors' build menus, run against us in place of q3map2 and bspc.

use std::fs;
use std::process::Command;

use crate::sandbox::{Run, Sandbox, computed, room};
use crate::support::{Brush, Entity, Map, light};

const BSPC: &str = "bspc -forcesidesvisible -optimize -bsp2aas maps/test.bsp";

/// Runs one stage on the map, which must succeed in silence.
#[track_caller]
fn stage(sandbox: &Sandbox, flags: &str) {
    std::fs::create_dir_all(sandbox.game.path("mod")).unwrap();
    let run =
        sandbox.run(&format!("q3map2 -v -game quake3 -fs_basepath . -fs_game mod {flags} maps/test.map"));
    assert_eq!(run.expect(0).stderr, "", "{flags}");
}

fn has(sandbox: &Sandbox, extension: &str) -> bool {
    sandbox.game.map_file(extension).exists()
}

fn hall(crate_x: i32) -> Map {
    let rooms = [[[0, 0, 0], [256, 256, 128]], [[256, 96, 0], [512, 160, 128]]];
    let box_ = Brush::cuboid([crate_x, 128, 0], [crate_x + 32, 160, 32]).detail();
    Map::rooms(&rooms).with(light([128, 64, 96], 200)).with(box_)
}

#[test]
fn each_stage_adds_its_part_and_together_they_equal_a_build() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&hall(64));
    let parts = || {
        let bsp = sandbox.game.bsp();
        [!bsp.visibility.is_empty(), !bsp.texels.is_empty(), has(&sandbox, "prt"), has(&sandbox, "aas")]
    };
    stage(&sandbox, "-meta");
    assert_eq!(parts(), [false, false, true, false]);
    stage(&sandbox, "-vis -saveprt");
    assert_eq!(parts(), [true, false, true, false]);
    stage(&sandbox, "-light -fast");
    assert_eq!(parts(), [true, true, true, false]);
    sandbox.run(BSPC).expect(0);

    let staged = sandbox.game.outputs();
    sandbox.build("--no-daemon --no-cache");
    assert_eq!(staged, sandbox.game.outputs());

    stage(&sandbox, "-vis");
    assert_eq!(parts(), [true, true, false, true]);
}

#[test]
fn every_stock_menu_entry_runs_without_a_warning_and_its_flags_show() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&hall(64));
    let run = |stages: &[&str]| {
        stages.iter().for_each(|flags| stage(&sandbox, flags));
        sandbox.game.bsp()
    };
    let plain = run(&["-meta", "-vis -saveprt", "-light -fast"]);
    let test = run(&["-meta -samplesize 64", "-vis -fast -saveprt", "-light -fast -nogrid"]);
    let lit = |texels: &[[u8; 3]]| texels.iter().filter(|texel| texel[0] > 0).count();
    assert!(test.grid.is_empty() && !plain.grid.is_empty() && lit(&test.texels) * 4 < lit(&plain.texels));

    let mut seen = vec![run(&["-meta", "-vis", "-light -fast"]).texels];
    for light in ["-filter", "-filter -super 2", "-patchshadows -samples 2 -filter -bounce 8"] {
        let texels = run(&[&format!("-light -fast {light}")]).texels;
        assert!(!seen.contains(&texels), "{light} changed nothing");
        seen.push(texels);
    }

    sandbox.game.save(&hall(64).key("message", "renamed"));
    assert_eq!(run(&["-onlyents"]).texels, seen[3]);
    assert!(sandbox.holds("maps/test.bsp", "renamed"));
}

#[test]
fn a_moved_detail_brush_costs_no_vis_in_any_stage() {
    let sandbox = Sandbox::new();
    let run =
        |flags| sandbox.run(&format!("--json q3map2 {flags} maps/test.map")).expect(0).reports().remove(0);
    let mut passes = [64, 96].map(|x| {
        sandbox.game.save(&hall(x));
        ["-meta", "-vis", "-light -fast"].map(run)
    });
    let [_, vis, light] = std::mem::take(&mut passes[1]);
    assert_eq!((computed(&vis), light.stages["surfaces"].computed), (0, 0));
    assert!(computed(&passes[0][1]) > 0 && light.stages["light"].reused > 0);
}

#[test]
fn another_mode_and_a_bad_value_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("q3map2 -shift 64 maps/test.bsp").expect(2).says(&["-shift is not supported"]);
    sandbox.run("q3map2 -light -bounce lots maps/test.map").expect(2).says(&["-bounce", "lots"]);
    sandbox.run("q3map2 -meta").expect(2).says(&["no file"]);
    sandbox.run("bspc -bsp2map maps/test.bsp").expect(2).says(&["-bsp2map"]);
    assert!(sandbox.game.outputs().0.is_empty());
}

#[test]
fn a_copy_under_a_tools_name_is_that_tool() {
    let sandbox = Sandbox::new();
    // A link needs the same disk, and unlike a fresh copy is never busy.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for (name, flags) in [("Q3map2.x86_64", "-meta maps/test"), ("mbspc.exe", "-bsp2aas maps/test.bsp")] {
        let program = folder.path().join(name);
        fs::hard_link(env!("CARGO_BIN_EXE_hotbrush"), &program).unwrap();
        let mut command = Command::new(program);
        command
            .args(flags.split(' '))
            .current_dir(sandbox.game.root())
            .env("HOTBRUSH_SOCKET", sandbox.socket());
        assert_eq!(Run::of(&mut command).expect(0).stderr, "");
    }
    assert!(has(&sandbox, "aas") && sandbox.json("status")["running"] == true);
}

#[test]
fn a_mod_wins_over_its_base_game() {
    let sandbox = Sandbox::new();
    let shader = |parm: &str| {
        format!("textures/which\n{{\nqer_editorImage textures/test/white\nsurfaceparm {parm}\n}}\n")
    };
    sandbox.game.write("engine/baseq3/scripts/which.shader", shader("slick"));
    sandbox.game.write("engine/mod/scripts/which.shader", shader("metalsteps"));
    sandbox.game.save(&room("first").with(Brush::cuboid([0, 0, 0], [32, 32, 32]).shader("which")));
    let flags = ["", "-fs_game mod"].map(|flags| {
        sandbox.run(&format!("q3map2 -fs_basepath engine {flags} maps/test.map")).expect(0);
        sandbox.game.bsp().shaders.iter().find(|shader| shader.name.short() == "which").unwrap().surface
    });
    assert_eq!(flags, [crate::support::surface::SLICK, crate::support::surface::METAL_STEPS]);
}

#[test]
fn a_region_is_compiled_to_the_maps_bsp_in_every_stage() {
    let sandbox = Sandbox::new();
    sandbox.game.write("maps/test.reg", room("region").to_string());
    for words in ["-meta maps/test.reg", "-vis maps/test.bsp", "-light maps/test.reg"] {
        sandbox.run(&format!("q3map2 {words}")).expect(0);
        assert!(sandbox.holds("maps/test.bsp", "region"), "{words}");
    }
    stage(&sandbox, "-meta");
    assert!(sandbox.holds("maps/test.bsp", "first"));
}

#[test]
fn a_leak_leaves_its_trail_until_it_is_mended() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&room("leaky").with(Entity::new("item_quad").at([1000, 0, 64])));
    sandbox.run("q3map2 -meta maps/test.map").expect(1).says(&["error[leak]"]);
    assert!(has(&sandbox, "lin") && !has(&sandbox, "bsp"));
    sandbox.game.save(&room("first"));
    stage(&sandbox, "-meta");
    assert!(!has(&sandbox, "lin"));
}

#[test]
fn noob_marks_every_shader_but_those_with_ob_and_lasts_through_the_stages() {
    const NO_OVERBOUNCE: u32 = 0x8_0000;
    let sandbox = Sandbox::new();
    sandbox.game.shader("pad", "surfaceparm ob");
    sandbox.game.save(&room("first").with(Brush::cuboid([0, 0, 0], [32, 32, 32]).shader("pad")));
    for (flags, forbids) in [("-flares -meta -noob", true), ("-light -fast", true), ("-meta", false)] {
        stage(&sandbox, flags);
        for shader in sandbox.game.bsp().shaders {
            let name = shader.name.short();
            assert_eq!(shader.surface & NO_OVERBOUNCE != 0, forbids && name != "pad", "{name} after {flags}");
        }
    }
}

#[test]
fn the_package_entry_packs_the_bsp_as_it_stands_without_the_games_own_files() {
    let sandbox = Sandbox::new();
    let image =
        fs::read(sandbox.game.image("textures/stock", |_, _| [255; 4]).path("textures/stock.tga")).unwrap();
    super::overwriting::add_member(&sandbox, "engine/baseq3/pak0.pk3", "textures/stock.tga", &image);
    sandbox.game.save(&room("first").with(Brush::cuboid([0, 0, 0], [32, 32, 32]).shader("stock")));
    for words in ["-meta maps/test.map", "-pk3 maps/test.bsp"] {
        sandbox.run(&format!("q3map2 -v -fs_basepath engine {words}")).expect(0);
    }
    let mut archive =
        zip::ZipArchive::new(fs::File::open(sandbox.game.path("engine/test_autopacked.pk3")).unwrap())
            .unwrap();
    let mut size = |name| archive.by_name(name).ok().map(|file| file.size());
    assert_eq!(size("maps/test.bsp"), Some(sandbox.game.map_file("bsp").metadata().unwrap().len()));
    assert!(size("textures/test/wall.tga").is_some() && size("textures/stock.tga").is_none());
}

#[test]
fn a_stage_that_names_the_bsp_finds_a_source_in_capitals() {
    let sandbox = Sandbox::new();
    sandbox.game.write("maps/Up.MAP", hall(64).to_string());
    sandbox.run("q3map2 -meta maps/Up.MAP").expect(0);
    assert_eq!(sandbox.run("q3map2 -vis maps/Up.bsp").expect(0).stderr, "");
}

#[test]
fn a_wrong_game_path_is_named_and_help_is_given() {
    let sandbox = Sandbox::new();
    sandbox.run("q3map2 -fs_basepath absent -meta maps/test.map").expect(0).says(&["missing-base", "absent"]);
    for tool in ["q3map2", "bspc"] {
        assert!(sandbox.run(&format!("{tool} -help")).expect(0).stdout.contains("Examples:"));
    }
}

#[test]
fn an_override_takes_away_neither_the_outputs_nor_the_flags_folders() {
    let sandbox = Sandbox::new();
    sandbox.configure("[[override]]\nmaps = ['maps']\nout = 'elsewhere'\nbase = ['extra']");
    sandbox.game.image("mod/textures/modded", |_, _| [255; 4]).image("extra/textures/added", |_, _| [255; 4]);
    let block = |x: i32, shader| Brush::cuboid([x, 0, 0], [x + 16, 16, 16]).shader(shader);
    sandbox.game.save(&hall(64).with(block(128, "modded")).with(block(160, "added")));
    ["-meta", "-vis", "-light -fast"].iter().for_each(|flags| stage(&sandbox, flags));
    assert!(!sandbox.game.bsp().visibility.is_empty() && !sandbox.game.path("elsewhere").exists());
}

#[test]
fn the_package_of_a_port_has_its_stand_ins() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&crate::dialects::text::cod4::yard("", "")).write("engine/baseq3/readme.txt", "");
    for words in ["-meta maps/test.map", "-pk3 maps/test.bsp"] {
        sandbox.run(&format!("q3map2 -fs_basepath engine {words}")).expect(0);
    }
    let file = fs::File::open(sandbox.game.path("engine/test_autopacked.pk3")).unwrap();
    assert!(zip::ZipArchive::new(file).unwrap().by_name("textures/standin/grid.tga").is_ok());
}

#[test]
fn no_number_in_a_garbled_srf_stops_a_stage() {
    let sandbox = Sandbox::new();
    sandbox.configure("daemon = false");
    ["-meta", "-light -fast -bounce 1"].iter().for_each(|flags| stage(&sandbox, flags));
    let sound = fs::read_to_string(sandbox.game.map_file("srf")).unwrap();
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.';
    let numbers =
        sound.match_indices(':').map(|(at, _)| at + 1).filter(|&at| sound[at..].starts_with(is_digit));
    let mut random = fastrand::Rng::with_seed(1);
    for at in numbers {
        let end = at + sound[at..].find(|letter| !is_digit(letter)).unwrap();
        for number in ["0", random.choice(["-1", "255", "4294967295", "1e38"]).unwrap()] {
            let garbled = [&sound[..at], number, &sound[end..]].concat();
            sandbox.game.write("maps/test.srf", &garbled);
            let run = sandbox.run("q3map2 -vis maps/test.map");
            assert!(run.status == Some(0) && run.stderr.is_empty(), "{garbled}{run:?}");
        }
    }
}
