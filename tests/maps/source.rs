//! The `.map` text: its three face syntaxes, the ways people really save it, and damage.

use bstr::ByteSlice;
use glam::DVec3;
use hotbrush::Request;

use super::{block, hall, line_of};
use crate::support::*;

const SYNTAXES: [Syntax; 3] = [Syntax::Axial, Syntax::Valve220, Syntax::BrushPrimitives];

/// A little of everything that the grammar has.
fn sampler() -> Map {
    hall()
        .with(Brush::wedge([64, -32, 0], [192, 32, 48]).detail())
        .with(Patch::arch([-192, -64, 0], [-64, 64, 32]))
        .with(light([0, 0, 128], 300))
}

#[test]
fn each_face_syntax_gives_the_same_shape_and_texture_alignment() {
    let quarter_turn = Projection { shift: [16.0, 8.0], degrees: 90.0, scale: [0.5, 2.0] };
    let slanted = Projection { shift: [0.0, 0.0], degrees: 30.0, scale: [1.0, -1.0] };
    let map = hall()
        .with(block().projection(quarter_turn))
        .with(Brush::wedge([64, -32, 0], [192, 32, 64]).projection(slanted));
    let (sin, cos) = 30_f64.to_radians().sin_cos();
    let texels = [
        ([100, 200, 0], [100.0, -200.0]),
        ([256, 40, 24], [40.0, -24.0]),
        ([40, -256, 24], [40.0, -24.0]),
        ([10, 20, 64], [20.0 / 0.5 + 16.0, 10.0 / 2.0 + 8.0]),
        ([-32, 20, 10], [10.0 / 0.5 + 16.0, 20.0 / 2.0 + 8.0]),
        ([10, 32, 20], [20.0 / 0.5 + 16.0, 10.0 / 2.0 + 8.0]),
        ([128, 20, 32], [128.0 * cos + 20.0 * sin, 20.0 * cos - 128.0 * sin]),
    ];
    for syntax in SYNTAXES {
        let bsp = Game::new().compile(&map.clone().syntax(syntax));
        for (point, texels) in texels {
            bsp.spot_at(point).assert_uv(texels.map(|texel| texel / f64::from(TEXTURE_SIZE)));
        }
        assert_eq!(bsp.contents_at([128, 0, 31]), contents::SOLID, "{syntax:?}");
        assert_eq!(bsp.contents_at([128, 0, 33]), 0, "{syntax:?}");
    }
}

#[test]
fn a_texture_scale_of_zero_means_one() {
    let zero = Projection { shift: [0.0; 2], degrees: 0.0, scale: [0.0; 2] };
    Game::new()
        .compile(&hall().with(block().projection(zero)))
        .spot_at([16, -8, 64])
        .assert_uv([0.125, 0.0625]);
}

#[test]
fn image_size_scales_every_syntax_but_brush_primitives() {
    let game = Game::new();
    game.image_sized("textures/test/trim", [32, 256], |_, _| [255; 4]);
    for (syntax, uv) in SYNTAXES.into_iter().zip([[0.5, 0.0625], [0.5, 0.0625], [0.125, 0.125]]) {
        game.compile(&hall().with(block()).syntax(syntax)).spot_at([16, -16, 64]).assert_uv(uv);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_bytes() {
    let game = Game::new();
    game.compile(&sampler());
    let expected = game.outputs();
    let text = sampler().to_string().into_bytes();
    let variants = [
        ("CRLF", text.replace("\n", "\r\n")),
        ("a byte-order mark", [b"\xef\xbb\xbf", &text[..]].concat()),
        ("a byte-order mark and no comment", text.replace("// entity 0\n", "\u{feff}")),
        ("no last newline", text.trim_ascii_end().to_vec()),
        ("tabs and blank lines", text.replace("\n", " \n\n\t").replace(") (", ")\t(")),
        ("upper-case shaders", text.replace("test/wall", "TEST/Wall")),
        ("image extensions", text.replace("test/wall", "test/wall.tga")),
        ("an upper-case key", text.replace("\"light\" \"", "\"LIGHT\" \"")),
        ("no flags", text.replace(" 1 1 0 0 0\n", " 1 1\n")),
        ("decimal points", text.replace(" 256 ", " 256.000000 ").replace("\"300\"", "\"300.0\"")),
        ("exponents", text.replace(" 256 ", " 2.56e+002 ").replace(" -16 ", " -160E-1 ")),
        ("plus signs and bare points", text.replace(" 272 ", " +272. ").replace(" 0.5 ", " .5 ")),
        ("negative zero", text.replace(" 0 )", " -0 )")),
        ("comments that are not UTF-8", text.replace("// brush", b"// \xe9\xff { \" brush")),
        ("block comments", text.replace("// brush 1\n", "/* }\n{ */\n")),
        ("an empty pair", text.replace("\"light\" \"", "\"\" \"\"\n\"light\" \"")),
    ];
    for (name, variant) in variants {
        assert_ne!(variant, text, "{name} changed nothing");
        let report = game.write("maps/test.map", variant).build_saved();
        assert!(report.ok && report.diagnostics.is_empty(), "{name}: {:#?}", report.diagnostics);
        assert_eq!(game.outputs(), expected, "{name}");
    }
}

#[test]
fn values_reach_the_game_byte_for_byte() {
    let text = hall().key("message", "VALUE").to_string().into_bytes();
    let game = Game::new();
    assert!(game.write("maps/test.map", text.replace("VALUE", b"caf\xe9 {a} // b; c\\n")).build_saved().ok);
    assert_eq!(game.bsp().entities[0].get("message"), Some("caf\u{e9} {a} // b; c\\n"));
}

#[test]
fn of_two_equal_keys_the_first_counts() {
    let mut lamp = light([0, 0, 128], 100);
    lamp.keys.push(("light".into(), "900".into()));
    let bsp = Game::new().compile(&hall().with(lamp));
    assert_near(bsp.light_at([0, 0, 0]), super::point_light(100, [0, 0, 128], DVec3::ZERO), super::BYTES);
}

#[test]
fn a_syntax_error_is_located_and_costs_no_output() {
    let game = Game::new();
    game.compile(&sampler());
    let good = game.outputs();
    let text = sampler().to_string().replacen("( 192 -32 48 )", "( 192 -32 48 ]", 1);
    let report = game.build(&text);
    let error = the("syntax", &report);
    assert!(!report.ok);
    assert_eq!((error.line, error.entity, error.brush), (Some(line_of(&text, "]")), Some(0), Some(6)));
    assert!(error.file.as_ref().unwrap().ends_with("test.map"));
    assert_eq!(game.outputs(), good);
}

#[test]
fn a_map_that_is_not_there_is_an_error() {
    the("unreadable-source", &Game::new().build_saved());
}

#[test]
fn a_file_cut_off_inside_an_entity_is_incomplete() {
    for syntax in SYNTAXES {
        let mut game = Game::new();
        game.settings.stages.light = false;
        let text = sampler().syntax(syntax).to_string();
        game.compile(&text);
        let (good, mut builder) = (game.outputs(), game.open());
        for length in 0..text.len() {
            let head = &text[..length];
            game.save(&head);
            let report = builder.build(&Request::default()).unwrap();
            if length == 0 || head.matches('{').count() > head.matches('}').count() {
                assert_eq!(codes(&report), ["incomplete-source"], "{syntax:?} cut to {head}");
            }
        }
        assert_eq!(game.outputs(), good);
    }
}

#[test]
fn a_damaged_file_is_built_or_refused_with_a_reason() {
    let junk = ["", "{", "}", "(", ")", "\"", "\0", "nan", "inf", "1e39", "-1e308", "-1", "4294967297", "0"];
    let mut random = fastrand::Rng::with_seed(1);
    let game = Game::new();
    let mut builder = game.open();
    for round in 0..150 {
        let text = sampler().syntax(SYNTAXES[round % 3]).to_string();
        let mut words: Vec<_> = text.split(' ').collect();
        let victim = random.usize(..words.len());
        words[victim] = junk[round % junk.len()];
        game.save(&words.join(" "));
        let report = builder.build(&Request::default()).unwrap();
        if report.ok {
            game.bsp();
        } else {
            assert!(!report.diagnostics.is_empty(), "round {round}");
        }
    }
}
