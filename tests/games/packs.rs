//! Dæmon's packs and their `DEPS`, and the drop-in's flags for where to search.

use super::*;

const OWN: &str = "pkg/map-a_src.dpkdir";
const SLICK: u32 = 0x2;
const LADDER: u32 = 0x8;
const DUST: u32 = 0x4_0000;

/// A map in a dpkdir, with a block of the shader `t/it`, which it does not define.
fn in_a_pack(deps: Option<&str>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure("game = 'unvanquished'");
    project(&sandbox, OWN, "scripts", &[]);
    sandbox.game.write(&format!("{OWN}/maps/a.map"), room_with(&["t/it"]));
    deps.inspect(|deps| _ = sandbox.game.write(&format!("{OWN}/DEPS"), deps));
    sandbox
}

/// Writes a dpk that gives `t/it` this surfaceparm, and holds `others` too.
fn dpk(sandbox: &Sandbox, name: &str, parm: &str, others: &[(&str, &str)]) {
    let script = shader("t/it", &format!("surfaceparm {parm}"));
    sandbox
        .game
        .write(&format!("pkg/{name}.dpk"), zipped(&[&[("scripts/it.shader", &*script)], others].concat()));
}

fn build(sandbox: &Sandbox) -> Run {
    sandbox.run(&format!("{BUILD} {OWN}")).expect(0)
}

#[track_caller]
fn surface(sandbox: &Sandbox) -> u32 {
    assert_silent(build(sandbox));
    Compiled::of(sandbox, OWN).bits("t/it")[1]
}

#[test]
fn a_map_without_deps_finds_the_packs_beside_its_own() {
    let sandbox = in_a_pack(None);
    let clip =
        shader("t/it", "surfaceparm nodraw;surfaceparm nonsolid;surfaceparm playerclip;surfaceparm nobuild");
    sandbox.game.write("pkg/tex-t_src.dpkdir/scripts/it.shader", clip);
    sandbox.game.write("pkg/zzz.pk3", zipped(&[("scripts/it.shader", &shader("t/it", ""))]));
    let searches = [
        "-fs_basepath .",
        "-fs_pakpath pkg",
        "-fs_nobasepath -fs_nohomepath -fs_nomagicpath -fs_pakpath pkg/tex-t_src.dpkdir",
    ];
    for command in
        searches.map(|flags| format!("q3map2 -game unvanquished {flags}")).iter().chain([&BUILD.into()])
    {
        assert_silent(sandbox.run(&format!("{command} {OWN}/maps/a.map")));
        assert_eq!(Compiled::of(&sandbox, OWN).bits("t/it")[0], 0x1_4000, "{command}");
    }
}

#[test]
fn deps_take_the_newest_version_as_debian_counts_or_else_the_one_named() {
    let sandbox = in_a_pack(Some("tex-t\r\n\r\n"));
    dpk(&sandbox, "tex-t_1.9", "ladder", &[]);
    dpk(&sandbox, "tex-t_1.10~rc1", "dust", &[]);
    dpk(&sandbox, "tex-t_1.10", "slick", &[]);
    dpk(&sandbox, "tex-unasked_2", "flesh", &[]);
    assert_eq!(surface(&sandbox), SLICK);
    sandbox.game.write(&format!("{OWN}/DEPS"), "tex-t 1.9");
    assert_eq!(surface(&sandbox), LADDER);
}

#[test]
fn a_packs_own_dependencies_come_before_the_next_line() {
    let sandbox = in_a_pack(Some("first\nsecond\n"));
    sandbox.game.write("pkg/first_1.dpkdir/DEPS", "inner");
    dpk(&sandbox, "inner_1", "dust", &[]);
    dpk(&sandbox, "second_1", "slick", &[("DEPS", "inner")]);
    assert_eq!(surface(&sandbox), DUST);
    sandbox.game.write("pkg/first_1.dpkdir/DELETED", "inner scripts/it.shader\n");
    assert_eq!(surface(&sandbox), SLICK);
}

#[test]
fn a_pack_that_deps_do_not_lead_to_is_seen_only_by_the_drop_in() {
    let sandbox = in_a_pack(Some(""));
    dpk(&sandbox, "tex-t_1", "slick", &[]);
    build(&sandbox).says(&["missing-shader"]);
    assert_silent(sandbox.run(&format!("q3map2 -fs_pakpath pkg {OWN}/maps/a.map")));
    // The engine always has the game's own pack.
    sandbox.game.write("pkg/unvanquished_0.55.dpk", zipped(&[("DEPS", "tex-t")]));
    assert_eq!(surface(&sandbox), SLICK);
}

#[test]
fn faults_in_packs_are_told_with_their_places() {
    let sandbox = in_a_pack(Some("tex-t\nabsent\ntex-t 2\none two three\ncut\n"));
    dpk(&sandbox, "tex-t_1", "slick", &[("DEPS", "\nmap-a"), ("DELETED", "lonely")]);
    sandbox
        .game
        .write("pkg/cut_1.dpk", &zipped(&[("a", "b")])[..40])
        .write("pkg/versionless.dpk", zipped(&[]));
    let report = sandbox.build(&format!("--no-daemon --stages bsp {OWN}"));
    let told = report.diagnostics.iter().map(|it| {
        let file = it.file.as_ref().unwrap().replace('\\', "/");
        format!("{} {}:{}", it.code, file.rsplit_once("pkg/").unwrap().1, it.line.unwrap_or(0))
    });
    let expected = [
        "bad-pack versionless.dpk:0",
        "bad-pack tex-t_1.dpk/DELETED:1",
        "pack-cycle tex-t_1.dpk/DEPS:2",
        "missing-pack map-a_src.dpkdir/DEPS:2",
        "missing-pack map-a_src.dpkdir/DEPS:3",
        "bad-pack map-a_src.dpkdir/DEPS:4",
        "damaged-archive cut_1.dpk:0",
    ];
    assert_eq!(Vec::from_iter(told), expected);
    build(&sandbox).says(&["map-a -> tex-t -> map-a", "the newest version here is 1"]);
    assert_eq!(Compiled::of(&sandbox, OWN).bits("t/it")[1], SLICK);
}

#[test]
fn a_watch_follows_deps_and_new_packs() {
    let sandbox = in_a_pack(Some("tex-t"));
    dpk(&sandbox, "tex-t_1", "slick", &[]);
    let watch = sandbox.start(&format!("watch --json --stages bsp {OWN}"));
    let awaits = |bits| while !(watch.report().ok && Compiled::of(&sandbox, OWN).bits("t/it")[1] == bits) {};
    awaits(SLICK);
    dpk(&sandbox, "tex-t_2", "ladder", &[]);
    awaits(LADDER);
    sandbox.game.write(&format!("{OWN}/DEPS"), "tex-t 1");
    awaits(SLICK);
}

#[test]
fn pack_writes_a_dpk_with_deps_and_the_images_of_every_stage() {
    let sandbox = in_a_pack(Some("tex-t"));
    sandbox.game.write("pkg/tex-t_1.dpk", zipped(&[("textures/t/stock.crn", "the game's")]));
    let stages = "glowMap textures/t/glow;{;diffuseMap textures/t/colour;normalMap textures/t/stock;}";
    sandbox.game.write(&format!("{OWN}/scripts/it.shader"), shader("t/it", stages));
    for name in ["glow", "colour"] {
        sandbox.game.image(&format!("{OWN}/textures/t/{name}"), |_, _| [255; 4]);
    }
    sandbox.run(&format!("pack --no-daemon --stages bsp {OWN}")).expect(0);
    let archive = fs::File::open(sandbox.game.path(&format!("{OWN}/maps/map-a_0.dpk"))).unwrap();
    let mut archive = zip::ZipArchive::new(archive).unwrap();
    for name in ["DEPS", "maps/a.bsp", "scripts/it.shader", "textures/t/glow.tga", "textures/t/colour.tga"] {
        assert!(archive.by_name(name).is_ok(), "{name} is not packed");
    }
    assert!(archive.by_name("textures/t/stock.crn").is_err());
}

#[test]
fn the_drop_in_leaves_out_forbidden_packs_and_folders() {
    let sandbox = Sandbox::new();
    project(&sandbox, "m", "scripts", &[]);
    sandbox.game.write("m/maps/a.map", room_with(&["t/it"]));
    let script = |parm| shader("t/it", &format!("surfaceparm {parm}"));
    sandbox.game.write("x/data/a.pk3", zipped(&[("scripts/it.shader", &script("dust"))]));
    sandbox.game.write("x/data/Xonotic-1-data.pk3dir/scripts/it.shader", script("ladder"));
    sandbox.game.write("x/mod/scripts/it.shader", script("slick"));
    let build = |flags| {
        sandbox
            .run(&format!("q3map2 -game xonotic -fs_basepath x -fs_game mod {flags} m/maps/a.map"))
            .expect(0);
        Compiled::of(&sandbox, "m").bits("t/it")[1]
    };
    let flags = [
        "",
        "-fs_forbiddenpath m?d",
        "-fs_forbiddenpath mod -fs_forbiddenpath xonotic*-data*.pk3*",
        "-fs_nobasepath",
    ];
    assert_eq!(flags.map(build), [SLICK, LADDER, DUST, 0]);
}

#[test]
fn a_dpk_is_not_given_a_name_that_the_engine_would_refuse() {
    let sandbox = Sandbox::new();
    sandbox.game.write("maps/old_mill.map", crate::sandbox::room("").to_string());
    sandbox.run("pack maps/old_mill.map --game unvanquished --no-daemon").expect(2).says(&["old-mill"]);
}
