//! The Doom 3 and Quake 4 targets. Maps are put together as for Quake 3, and written in the other dialect.

mod collision;
mod converting;
mod crossing;
mod edits;
mod games;
mod materials;
mod models;
pub mod monsters;
mod navigation;
mod proc;
mod reading;
mod render;

use std::fmt::Write;

use glam::DVec3;
use hotbrush::{CollisionFile, Report};

pub(super) use self::proc::Proc;
use crate::support::*;

const MATERIALS: &str = "
textures/test/wall { diffusemap _white }
textures/test/floor { diffusemap _white }
textures/test/trim { diffusemap _white }
textures/test/curve { diffusemap _white }
textures/common/caulk { forceOpaque noShadows }
textures/common/nodraw { nonsolid noShadows }
textures/common/clip { nonsolid playerclip }
textures/common/portal { areaportal noShadows }
";

/// A room, a corridor and another room. The first lies in two blocks of the tree.
const ROOMS: [[[i32; 3]; 2]; 3] = [
    [[-256, 64, 64], [256, 576, 320]],
    [[256, 256, 64], [1152, 384, 192]],
    [[1152, 64, 64], [1664, 576, 320]],
];

/// One that fills the corridor at `x`.
fn visportal(x: i32) -> Brush {
    Brush::cuboid([x, 256, 64], [x + 8, 384, 192]).shader("common/nodraw").face(Side::West, "common/portal")
}

/// A brush entity, whose brushes are relative to its origin.
fn door(origin: [i32; 3]) -> Entity {
    let slab = Brush::cuboid([-4, -64, 0], [4, 64, 128]).shader("test/trim");
    Entity::new("func_door").key("name", "door").key("model", "door").at(origin).brush(slab)
}

fn lamp(name: &str, origin: impl Point) -> Entity {
    Entity::new("light").key("name", name).at(origin).key("light_radius", "400 400 400")
}

/// In map version 2. Every texture repeats at 128 units.
pub fn text(map: &Map) -> String {
    let mut text = String::from("Version 2\n");
    for entity in [&map.world].into_iter().chain(&map.entities) {
        text += "{\n";
        entity.keys.iter().for_each(|(key, value)| writeln!(text, "\"{key}\" \"{value}\"").unwrap());
        for brush in &entity.brushes {
            text += "{\nbrushDef3\n{\n";
            for face in &brush.faces {
                let (DVec3 { x, y, z }, d) = (face.normal(), -face.normal().dot(face.points[0]));
                let mapping = "( ( 0.0078125 0 0 ) ( 0 0.0078125 0 ) )";
                writeln!(text, "( {x} {y} {z} {d} ) {mapping} \"textures/{}\" 0 0 0", face.shader).unwrap();
            }
            text += "}\n}\n";
        }
        for Patch { columns, shader } in &entity.patches {
            let (width, height) = (columns.len(), columns[0].len());
            writeln!(text, "{{\npatchDef2\n{{\n\"textures/{shader}\"\n( {width} {height} 0 0 0 )\n(")
                .unwrap();
            for column in columns {
                let points =
                    column.iter().map(|(at, uv)| format!("( {} {} {} {} {} )", at.x, at.y, at.z, uv.x, uv.y));
                writeln!(text, "( {} )", points.collect::<Vec<_>>().join(" ")).unwrap();
            }
            text += ")\n}\n}\n";
        }
        text += "}\n";
    }
    text
}

pub(super) fn game() -> Game {
    let game = super::models::with_models();
    game.write("materials/test.mtr", MATERIALS);
    game
}

fn build(game: &Game, map: &Map) -> Report {
    game.build(&text(map))
}

/// A clean build, which must succeed without a warning.
#[track_caller]
fn compile(game: &Game, map: &Map) -> (CollisionFile, Proc) {
    let report = build(game, map);
    assert!(report.ok && report.diagnostics.is_empty(), "{:#?}", report.diagnostics);
    outputs(game)
}

fn outputs(game: &Game) -> (CollisionFile, Proc) {
    (CollisionFile::open(&game.map_file("cm"), None).unwrap(), Proc::read(&game.map_file("proc")))
}

/// As a `.cm` file spells them.
fn contents_at(file: &CollisionFile, point: impl Point) -> String {
    file.models().next().unwrap().contents(point.xyz().into()).to_string()
}

#[test]
fn the_example_builds_without_game_data_or_warnings() {
    let mut game = Game::new();
    game.settings.out = Some(game.path("out"));
    let map = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/depot/maps/depot.map");
    let report =
        hotbrush::Compiler::default().open(map.into(), game.settings.clone()).build(&Default::default());
    assert_eq!(report.unwrap().diagnostics, []);
    let proc = Proc::read(&game.path("out/depot.proc"));
    assert_eq!((proc.areas, proc.portals.len(), proc.shadows.len()), (3, 2, 3));
}
