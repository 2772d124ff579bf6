//! `.cm` files: what is in them, and what the library finds there.

use std::fs;

use hotbrush::Target;

use super::*;
use crate::maps::{block, hall};

#[test]
fn brushes_fill_space_and_polygons_stop_traces() {
    let clip = Brush::cuboid([100, -32, 0], [132, 32, 64]).shader("common/clip");
    let (file, _) = compile(&game(), &hall().with(block()).with(clip));
    let found = [[0, 0, 32], [110, 0, 32], [0, 0, 65]].map(|point| contents_at(&file, point));
    assert_eq!(found, ["solid,opaque", "playerclip", ""]);

    let (world, [from, to]) = (file.models().next().unwrap(), [[200.0, 0.0, 32.0], [0.0, 0.0, 32.0]]);
    assert_eq!(world.trace(from, to, |_| true).unwrap().position, [132.0, 0.0, 32.0]);
    let hit = world.trace(from, to, |material| !material.ends_with(b"clip")).unwrap();
    assert_eq!(
        (hit.position[0], hit.normal, hit.material),
        (32.0, [1.0, 0.0, 0.0], &b"textures/test/trim"[..])
    );
}

#[test]
fn no_trace_leaves_a_sealed_room_even_through_an_edge() {
    let (file, _) = compile(&game(), &Map::rooms(&ROOMS).with(visportal(512)));
    let (world, mut random) = (file.models().next().unwrap(), fastrand::Rng::with_seed(1));
    for _ in 0..2000 {
        let way = DVec3::from([(); 3].map(|()| f64::from(random.i32(-4..=4))));
        let from = DVec3::new(0.0, 320.0, 128.0);
        assert!(
            way == DVec3::ZERO || world.trace(from.into(), (from + way * 4096.0).into(), |_| true).is_some(),
            "{way}"
        );
    }
}

#[test]
fn a_patch_stops_traces_from_its_front_and_fills_nothing() {
    let (file, _) = compile(&game(), &hall().with(Patch::arch([-64, -64, 32], [64, 64, 96])));
    let world = file.models().next().unwrap();
    assert_near(
        world.trace([0.0, 8.0, 200.0], [0.0, 8.0, 8.0], |_| true).unwrap().position,
        [0, 8, 96],
        0.01,
    );
    assert!(world.trace([0.0, 8.0, 8.0], [0.0, 8.0, 200.0], |_| true).is_none());
    assert_eq!(contents_at(&file, [0, 0, 80]), "");
}

#[test]
fn a_brush_entity_is_a_model_in_its_own_coordinates() {
    let (file, proc) = compile(&game(), &hall().with(door([100, 0, 0])));
    let door = file.models().nth(1).unwrap();
    assert!(door.name() == b"door" && !door.contents([0.0, 0.0, 64.0]).is_empty());
    assert_eq!(contents_at(&file, [100, 0, 64]), "");
    let drawn: Vec<_> = proc.triangles.iter().filter(|triangle| triangle.model == "door").collect();
    assert!(
        drawn.len() == 12 && drawn.iter().flat_map(|triangle| triangle.corners).all(|at| at.x.abs() == 4.0)
    );
}

#[test]
fn two_boxes_side_by_side_merge_into_one_with_no_internal_edge() {
    let game = game();
    let halves =
        Entity::new("func_static").key("name", "box").brush(block()).brush(block().moved([64, 0, 0]));
    compile(&game, &hall().with(halves));
    let text = fs::read_to_string(game.map_file("cm")).unwrap();
    let model = text.split("collisionModel \"box\"").nth(1).unwrap();
    let count = |ending: &str| model.lines().filter(|line| line.ends_with(ending)).count();
    assert_eq!((count("trim\""), count(") 0 2"), count(") 1 2")), (6, 12, 0), "{model}");
}

#[test]
fn the_checksum_is_the_engine_s() {
    // The planes are ±1 and -32 or -64 or 0, and six equal names cancel: only three signs and 64 are left.
    let game = game();
    let face = |plane| format!("( {plane} ) ( ( 1 0 0 ) ( 0 1 0 ) ) \"textures/common/clip\" 0 0 0\n");
    let faces =
        ["1 0 0 -32", "-1 0 0 -32", "0 1 0 -32", "0 -1 0 -32", "0 0 1 -64", "0 0 -1 0"].map(face).concat();
    let start = "{\n\"classname\" \"info_player_start\"\n\"origin\" \"0 0 32\"\n}\n";
    game.build(&format!(
        "Version 2\n{{\n\"classname\" \"worldspawn\"\n{{\nbrushDef3\n{{\n{faces}}}\n}}\n}}\n{start}"
    ));
    let text = fs::read_to_string(game.map_file("cm")).unwrap();
    assert!(text.starts_with(&format!("CM \"1.00\"\n\n{}\n", 64f32.to_bits())), "{text}");
}

#[test]
fn a_version_3_map_is_built_for_quake_4_unless_told_otherwise() {
    let (mut game, source) =
        (game(), text(&hall()).replace("Version 2", "Version 3").replace(" 0 0 0\n", "\n"));
    for (target, headers) in
        [(None, ["CM \"3\"", "PROC \"4\""]), (Some(Target::Doom3), ["CM \"1.00\"", "mapProcFile003"])]
    {
        game.settings.target = target;
        assert_eq!(game.build(&source).diagnostics, []);
        let texts = ["cm", "proc"].map(|extension| fs::read_to_string(game.map_file(extension)).unwrap());
        assert_eq!(texts.each_ref().map(|text| text.lines().next().unwrap()), headers);
        assert_eq!(
            contents_at(&CollisionFile::open(&game.map_file("cm"), None).unwrap(), [0, 0, -8]),
            "solid,opaque"
        );
    }
}

#[test]
fn a_file_is_parsed_once_and_then_read_from_the_cache() {
    let game = game();
    compile(&game, &hall().with(block()));
    for _ in 0..2 {
        let file = CollisionFile::open(&game.map_file("cm"), Some(&game.path("cache"))).unwrap();
        assert_eq!(contents_at(&file, [0, 0, 32]), "solid,opaque");
        let names = fs::read_dir(game.path("cache/packs")).unwrap().map(|file| file.unwrap().path());
        assert_eq!(names.filter(|name| name.extension().is_some_and(|it| it == "pack")).count(), 1);
    }
}

#[test]
fn a_damaged_file_is_refused_at_its_line_or_is_safe_to_search() {
    let game = game();
    compile(&game, &hall().with(block()));
    let text = fs::read_to_string(game.map_file("cm")).unwrap();
    let (words, mut random, mut refused): (Vec<_>, _, _) =
        (text.split(' ').collect(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..400 {
        let (mut damaged, at) = (words.clone(), random.usize(..words.len()));
        match random.choice(["", "-1", "99999", "1e99", "}", "(", "\"", "end"]).unwrap() {
            "end" => damaged.truncate(at),
            word => damaged[at] = word,
        }
        game.write("damaged.cm", damaged.join(" "));
        match CollisionFile::open(&game.path("damaged.cm"), None) {
            Ok(file) => file.models().for_each(|model| {
                model.trace([0.0, 0.0, 128.0], [300.0, 20.0, -50.0], |_| true);
                model.contents([0.0; 3]);
            }),
            Err(error) => {
                let first = words[..at].concat().matches('\n').count() as u32;
                assert!(error.code == "damaged-collision" && error.line.unwrap() >= first, "{error:?}");
                assert!(error.file.unwrap().ends_with("damaged.cm"));
                refused += 1;
            }
        }
    }
    assert!(refused > 200, "{refused}");
}
