//! Building the bot file of a BSP whose source is not at hand.

use std::fs;

use hotbrush::{Compiler, Report, Request};

use super::terrace;
use crate::support::*;

/// A game that holds a compiled map with a curve in it.
fn compiled() -> Game {
    let mut game = Game::new();
    game.settings.stages.aas = true;
    assert!(game.build(&terrace(32).with(Patch::arch([-128, -128, 0], [0, 128, 40]))).ok);
    game
}

fn build_bsp(game: &Game) -> Report {
    Compiler::default().open(game.map_file("bsp"), game.settings.clone()).build(&Request::default()).unwrap()
}

#[test]
fn a_bsp_alone_gives_the_same_bot_file_as_its_source() {
    let game = compiled();
    let expected = game.outputs();
    ["map", "aas"].into_iter().for_each(|extension| fs::remove_file(game.map_file(extension)).unwrap());
    assert!(build_bsp(&game).ok);
    assert_eq!(game.outputs(), expected);
}

#[test]
fn a_damaged_bsp_is_an_error_that_leaves_the_last_bot_file() {
    const VERTICES: usize = 10;
    const SURFACES: usize = 13;
    let game = compiled();
    let Outputs(good) = game.outputs();
    let bsp = &good["bsp"];
    let word = |at: usize| u32::from_le_bytes(bsp.as_chunks().0[at / 4]) as usize;
    let patched = |at: usize, word: u32| [&bsp[..at], &word.to_le_bytes(), &bsp[at + 4..]].concat();
    let curve = (word(8 + 8 * SURFACES)..).step_by(104).find(|surface| word(surface + 8) == 2).unwrap();
    let first_point = word(8 + 8 * VERTICES) + 44 * word(curve + 12);
    for (damaged, expected) in [
        (Vec::new(), "does not start with IBSP"),
        (bsp[..bsp.len() / 2].to_vec(), "past the end of the file"),
        (patched(12 + 8 * SURFACES, 103), "surfaces end in the middle of a record"),
        (patched(curve + 96, 4), "is a patch of 4 by"),
        (patched(curve + 12, 1 << 30), "vertices"),
        (patched(first_point, f32::NAN.to_bits()), "is not a number"),
    ] {
        game.write("maps/test.bsp", damaged);
        let report = build_bsp(&game);
        assert!(!report.ok && the("bad-bsp", &report).message.contains(expected), "{:?}", report.diagnostics);
        assert!(game.outputs().0["aas"] == good["aas"]);
    }
}

#[test]
fn the_trail_of_a_leak_outlasts_a_build_of_bots() {
    let game = compiled();
    game.write("maps/test.lin", "0 0 0\n");
    assert!(build_bsp(&game).ok && game.map_file("lin").exists());
}
