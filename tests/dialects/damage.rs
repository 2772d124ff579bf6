//! Files that are cut short or garbled get a diagnostic, never a panic.

use crate::support::*;

fn examples() -> [String; 2] {
    let read = |name: &str| {
        std::fs::read_to_string(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    [
        read("cod4/map_source/mp_yard.map").replace("misc_prefab", "script_model"),
        read("reflex/maps/islands.map"),
    ]
}

fn quick_game() -> Game {
    let mut game = Game::new();
    (game.settings.stages.vis, game.settings.stages.light) = (false, false);
    game
}

#[test]
fn a_file_cut_inside_a_brush_is_incomplete() {
    let game = quick_game();
    for (text, marks) in examples()
        .iter()
        .zip([&["lightmap_gray", "\tv ", "contents", "flags"][..], &["vertices", "faces", "0 1 2 3"]])
    {
        for (at, _) in marks.iter().flat_map(|mark| text.match_indices(mark).step_by(9)) {
            let report = game.build(&&text[..at + 2]);
            assert!(the("incomplete-source", &report).line.is_some(), "cut at {at}");
        }
    }
}

#[test]
fn garbled_files_build_or_get_a_located_error() {
    let (game, mut random) = (quick_game(), fastrand::Rng::with_seed(7));
    let junk = [
        "", "0", "-1", "7", "1e14", "-65536", "nan", "{", "}", "(", "\"", "brush", "entity", "mesh", "é", "#",
    ];
    for text in examples() {
        for _ in 0..150 {
            let mut words: Vec<_> = text.split_inclusive([' ', '\n']).map(String::from).collect();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..words.len());
                words[at] =
                    format!("{}{}", junk[random.usize(..junk.len())], &words[at][words[at].len() - 1..]);
            }
            words.truncate(if random.u8(..8) == 0 { random.usize(..words.len()) } else { words.len() });
            let report = game.build(&words.concat());
            let is_located = |error: &hotbrush::Diagnostic| {
                error.line.is_some() || matches!(&*error.code, "no-entity" | "limit")
            };
            assert!(
                report.ok || report.diagnostics.last().is_some_and(is_located),
                "{:#?}",
                report.diagnostics
            );
        }
    }
}
