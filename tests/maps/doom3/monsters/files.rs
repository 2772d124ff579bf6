//! The files on disk: which are written, what becomes of others, and reading them back.

use std::fs;

use super::*;
use crate::sandbox::{Sandbox, eventually};

fn ogre() -> Entity {
    Entity::new("monster_ogre").at([600, 128, 0])
}

fn beside_map(game: &Game) -> Vec<String> {
    let names =
        fs::read_dir(game.path("maps")).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names = Vec::from_iter(names.filter_map(|name| Some(name.strip_prefix("test.aas")?.to_owned())));
    names.sort();
    names
}

#[test]
fn a_size_has_a_file_for_as_long_as_the_map_calls_for_it() {
    let mut game = game_with(DEFS);
    let (cm, _) = compile(&game, &hall().with(ogre()));
    let file = stored(&game, "aas96");
    assert_eq!(beside_map(&game), ["48", "96"]);
    assert_eq!(
        (&*file.version, file.checksum, file.bounds[1]),
        ("1.07", cm.archived().checksum.into(), [47.0, 47.0, 96.0])
    );
    game.settings.stages.aas = false;
    compile(&game, &hall());
    assert_eq!(beside_map(&game), ["48", "96"]);
    game.settings.stages.aas = true;
    compile(&game, &hall());
    assert_eq!(beside_map(&game), ["48"]);

    let mut empty = hall();
    empty.entities.pop();
    compile(&game, &empty);
    assert_eq!(beside_map(&game), [""; 0]);
    game.write("def/test.def", DEFS.replace(r#"playerFlood" "0""#, r#"playerFlood" "1""#));
    compile(&game, &empty);
    assert_eq!(beside_map(&game), ["48", "96"]);
}

#[test]
fn quake_4_gets_its_own_version_and_an_empty_file_for_an_unused_size() {
    let game = game_with(DEFS);
    assert_eq!(game.build(&text(&hall()).replace("Version 2", "Version 3")).diagnostics, []);
    let [used, unused] = ["aas48", "aas96"].map(|size| stored(&game, size));
    assert!(used.version == "1.08" && area(&used, [64, 64, 1]).is_some() && unused.areas.is_empty());
}

#[test]
fn a_file_that_is_not_ours_is_kept_and_never_removed() {
    let game = game_with(DEFS);
    compile(&game, &hall());
    let ours = fs::read_to_string(game.map_file("aas48")).unwrap();
    game.write("maps/test.aas48", ours.replace('\n', "\r\n"));
    compile(&game, &hall());
    let edited = ours.replace("maxStepHeight = 18", "maxStepHeight = 20");
    for (old, copy) in [(&*edited, "aas48.1.bak"), ("theirs", "aas48.2.bak"), (&edited, "aas48.1.bak")] {
        game.write("maps/test.aas48", old).write("maps/test.aas96", &edited);
        assert!(the("replaced-aas", &build(&game, &hall())).message.ends_with(copy));
        assert_eq!([copy, "aas48"].map(|it| fs::read_to_string(game.map_file(it)).unwrap()), [old, &ours]);
    }
    assert_eq!(beside_map(&game), ["48", "48.1.bak", "48.2.bak", "96"]);
}

#[test]
fn the_cache_has_the_files_until_a_def_that_was_read_changes() {
    let mut game = game_with(DEFS);
    game.settings.cache = Some(game.path("cache"));
    let is_compiled = || {
        let _ = fs::remove_file(game.map_file("aas48"));
        let mut builder = game.save(&text(&hall())).open();
        let report = builder.build(&Default::default()).unwrap();
        assert_eq!(builder.persist(), []);
        (report.stages["aas"].computed > 0, stored(&game, "aas48").bounds[1][2])
    };
    assert_eq!(is_compiled(), (true, 82.0));
    game.write("def/other.def", "entityDef unused { }");
    assert_eq!(is_compiled(), (false, 82.0));
    game.write("def/a.def", DEFS.replace("24 24 82", "24 24 80"));
    assert_eq!(is_compiled(), (true, 80.0));
}

#[test]
fn an_edit_cuts_only_the_columns_that_it_reaches() {
    let pillar =
        |at: i32| Brush::cuboid([0, 0, 0], [32, 32, 64]).moved([200 + at % 16 * 256, 200 + at / 16 * 256, 0]);
    let mut map =
        inhabited(walls(&[[[0, 0, 0], [4352, 4352, 256]]])).with(Vec::from_iter((0..256).map(pillar)));
    let game = game_with(DEFS);
    let mut builder = game.open();
    let mut cut = |map: &Map| {
        game.save(&text(map));
        let count = builder.build(&Default::default()).unwrap().stages["aas"].computed;
        (count, builder.executed_queries().iter().any(|query| query == "navigation"))
    };
    assert!(cut(&map).0 > 8);
    assert_eq!(cut(&map.clone().with(lamp("lamp", [64, 64, 200])).with(door([100, 400, 0]))), (0, false));
    map.entities[1].set("origin", "64 300 0");
    assert_eq!(cut(&map.clone().faces(Side::Top, "test/floor")), (0, true));
    assert_eq!(cut(&map.with(pillar(40).moved([64, 0, 0]))), (1, true));
}

#[test]
fn a_damaged_file_is_refused_at_its_line() {
    let game = game_with(DEFS);
    compile(&game, &hall().with(Brush::cuboid([384, 0, 0], [768, 256, 24])));
    let sound = fs::read_to_string(game.map_file("aas48")).unwrap();
    let lines = Vec::from_iter(sound.lines());
    // A section, how far into it the damage is, and which of that line's words it replaces.
    let cases = [
        ("edges", 2, 2, "9999", "no vertex 9999"),
        ("edgeIndex", 1, 2, "-9999", "no edge 9999"),
        ("faces", 2, 2, "9999", "no plane 9999"),
        ("faces", 2, 7, "9999", "no edgeIndex"),
        ("faceIndex", 1, 2, "0", "no face 0"),
        ("areas", 3, 6, "-7", "no portal 7"),
        ("areas", 3, 7, "9999", "cluster 1"),
        ("areas", 4, 1, "9999", "no area 9999"),
        ("nodes", 2, 3, "1", "twice"),
        ("nodes", 2, 4, "9999", "no node 9999"),
        ("vertices", 1, 2, "1e12", "outside the world"),
        ("planes", 1, 2, "x", "a number"),
    ];
    for (section, below, word, damage, message) in cases {
        let at = lines.iter().position(|line| line.starts_with(&format!("{section} "))).unwrap() + below;
        let mut words = Vec::from_iter(lines[at].split_whitespace());
        words[word] = damage;
        let damaged = [&lines[..at], &[&*words.join(" ")], &lines[at + 1..]].concat().join("\n");
        let error = read(damaged.as_bytes()).err().unwrap();
        assert!(
            error.code == "damaged-aas"
                && error.line == Some(at as u32 + 1)
                && error.message.contains(message),
            "{error:?}"
        );
    }
    let mut random = fastrand::Rng::with_seed(1);
    for cut in 0..sound.rfind('}').unwrap() {
        assert!(read(&sound.as_bytes()[..cut]).is_err_and(|error| error.line.is_some()), "{cut}");
        let mut garbled = sound.clone().into_bytes();
        garbled[cut] = *random.choice(b"0123456789-{}() ").unwrap();
        assert!(
            read(&garbled)
                .map(|file| file.area_at(DVec3::ONE))
                .err()
                .is_none_or(|error| error.line.is_some())
        );
    }
}

#[test]
fn inspect_describes_and_draws_the_areas_and_pack_takes_the_file() {
    let sandbox = Sandbox::new();
    let map = hall()
        .with(Brush::cuboid([384, 0, 0], [768, 256, 24]))
        .with(Entity::new("monster_imp").at([600, 128, 24]));
    let game = &sandbox.game;
    game.write("def/test.def", DEFS).write("materials/test.mtr", MATERIALS).save(&text(&map));
    sandbox.run("inspect maps/test.map --pictures drawn").expect(0);
    let picture = fs::read_to_string(game.path("drawn/test.aas48.svg")).unwrap();
    assert!(
        picture.contains("<title>area 1</title>") && picture.contains("cannot walk to the player"),
        "{picture}"
    );

    // The engine's file beside the source does not clash with the build's.
    sandbox.run("build maps/test.map --out out --no-daemon").expect(0);
    game.write("maps/test.aas48", fs::read_to_string(game.path("out/test.aas48")).unwrap() + "\n");
    let packed = sandbox.run("pack maps/test.map --out out --no-daemon --json").expect(0).stdout;
    assert!(packed.contains("\"maps/test.aas48\""), "{packed}");
    let told = sandbox.run("inspect out/test.aas48 --point 64 64 1 --pictures drawn").expect(0).stdout;
    for words in
        ["3 floors and 1 ledge", "2 walk, 1 barrier, 1 fall", "a barrier link leads", "test.aas48.svg"]
    {
        assert!(told.contains(words), "{told}");
    }
    game.write("out/test.aas48", "DewmAAS \"1.07\"\n1\nnodes 1 { 0 ( x");
    sandbox.run("inspect out/test.aas48").expect(1).says(&["damaged-aas", "test.aas48:3"]);
}

#[test]
fn a_build_that_lacks_the_defs_removes_nothing() {
    let game = game_with(DEFS);
    compile(&game, &hall());
    fs::remove_file(game.path("def/test.def")).unwrap();
    let report = build(&game, &hall().with(Brush::cuboid([384, 0, 0], [768, 256, 24])));
    assert!(codes(&report).contains(&"stale-aas") && beside_map(&game) == ["48"], "{report:?}");
}

#[test]
fn a_watch_follows_the_defs() {
    let sandbox = Sandbox::new();
    let game = &sandbox.game;
    game.write("def/test.def", DEFS).write("materials/test.mtr", MATERIALS).save(&text(&hall()));
    let watch = sandbox.start("watch --json");
    assert!(watch.report().ok);
    // The second build looks for changes from before the folders were watched.
    eventually("the watch is quiet", || sandbox.json("status")["maps"][0]["builds"].as_u64() >= Some(2));
    game.write("def/test.def", DEFS.replace("24 24 82", "24 24 80"));
    assert!(watch.report().ok);
    assert_eq!(stored(game, "aas48").bounds[1][2], 80.0);
}
