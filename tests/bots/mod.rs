//! Tiny maps, compiled and then routed through as a bot would. Limits are worked out from the game's physics:
//! a player is 30 units wide and 56 high, or 40 crouched, runs at 320 and jumps at 270 against a gravity of 800.

mod aas;
mod areas;
mod from_bsp;
mod left_beside;
mod low_ceilings;
mod on_foot;
mod previews;
mod rides;
mod solid_models;
mod warnings;

use std::fs;

use crate::support::{Brush, Entity, Game, Map};
use aas::Aas;
use hotbrush::Report;

/// Footings at the two ends of the [`corridor`].
const WEST: [i32; 3] = [-448, 0, 0];
const fn east(height: i32) -> [i32; 3] {
    [448, 0, height]
}

/// 1024 units long, 256 wide and 640 high, with its spawn point at the west end.
fn corridor() -> Map {
    Map::room([-512, -128, 0], [512, 128, 640])
}

/// A brush across the whole width of the corridor.
fn across([west, east]: [i32; 2], [bottom, top]: [i32; 2]) -> Brush {
    Brush::cuboid([west, -128, bottom], [east, 128, top]).detail()
}

/// The corridor, with its floor raised to `height` from x = 128 on.
fn terrace(height: i32) -> Map {
    corridor().with(across([128, 512], [0, height]))
}

fn trigger(classname: &str, brush: Brush) -> Entity {
    Entity::new(classname).brush(brush.shader("common/trigger"))
}

fn build(map: &Map) -> (Aas, Report) {
    let mut game = Game::new();
    game.settings.stages.aas = true;
    (game.settings.stages.vis, game.settings.stages.light) = (false, false);
    game.shader(
        "common/ladder",
        "surfaceparm nodraw;surfaceparm nonsolid;surfaceparm trans;surfaceparm playerclip;surfaceparm ladder",
    );
    let report = game.build(map);
    assert!(report.ok, "{:#?}", report.diagnostics);
    let [aas, bsp] = ["aas", "bsp"].map(|extension| fs::read(game.map_file(extension)).unwrap());
    (Aas::read(&aas, &bsp), report)
}

fn compile(map: &Map) -> Aas {
    build(map).0
}

/// Its kerbs cut the floor into some 30,000 areas, for which the engine needs more than its usual memory.
#[cfg(unix)]
pub fn lattice() -> Map {
    let kerbs = (0..110).map(|at| at * 48 - 2640).flat_map(|at| {
        [Brush::cuboid([at, -2640, 0], [at + 4, 2640, 8]), Brush::cuboid([-2640, at, 0], [2640, at + 4, 4])]
    });
    kerbs.map(Brush::detail).fold(Map::room([-2700, -2700, 0], [2700, 2700, 128]), Map::with)
}
