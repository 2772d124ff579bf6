//! The `aas` stage of the Doom 3 target: where monsters can be, and how they get about.

mod defs;
mod files;
mod links;
mod space;
mod trouble;

use doom3::monsters::{NavigationFile, StoredArea, contents, flags, read, travel};

use super::*;

/// Doom 3's aas48, a larger size that does not fly, and a monster of each.
pub const DEFS: &str = r#"entityDef aas_types { "type1" "aas48" "type2" "aas96" }
entityDef aas48 {
    "fileExtension" "aas48" "mins" "-24 -24 0" "maxs" "24 24 82"
    "usePatches" "0" "playerFlood" "0" "writeBrushMap" "0"
    "allowSwimReachabilities" "0" "allowFlyReachabilities" "1" "gravity" "0 0 -1050"
    "maxStepHeight" "18" "maxBarrierHeight" "32" "maxWaterJumpHeight" "20" "maxFallHeight" "64" "minFloorCos" "0.7"
    "tt_barrierJump" "100" "tt_startCrouching" "100" "tt_waterJump" "100" "tt_startWalkOffLedge" "100"
}
entityDef aas96 {
    "inherit" "aas48" "fileExtension" "aas96" "mins" "-47 -47 0" "maxs" "47 47 96" "allowFlyReachabilities" "0"
}
entityDef monster_imp { "use_aas" "aas48" "size" "32 32 68" }
entityDef monster_wisp { "inherit" "monster_imp" "fly_speed" "100" }
entityDef monster_ogre { "use_aas" "AAS96" "mins" "-40 -40 0" "maxs" "40 40 90" }
"#;

const VOLUMES: &str = "
textures/common/monsterclip { nonsolid monsterclip }
textures/common/obstacle { nonsolid aasobstacle }
textures/common/water { nonsolid water }
textures/common/curtain { nonsolid forceOpaque }
";

/// A game with `defs`, and with the stage on.
pub(super) fn game_with(defs: &str) -> Game {
    let mut game = game();
    game.settings.stages.aas = true;
    game.write("def/test.def", defs).write("materials/volumes.mtr", VOLUMES);
    game
}

/// A hall with the player's start and an imp at its west end.
fn hall() -> Map {
    inhabited(walls(&[[[0, 0, 0], [768, 256, 320]]]))
}

fn inhabited(brushes: Vec<Brush>) -> Map {
    let start = Entity::new("info_player_start").at([64, 64, 0]);
    Map::empty().with(brushes).with(start).with(Entity::new("monster_imp").at([64, 192, 0]))
}

fn stored(game: &Game, size: &str) -> NavigationFile {
    read(&std::fs::read(game.map_file(size)).unwrap()).unwrap()
}

/// The aas48 of a map, which must build without a warning.
#[track_caller]
fn navigate(defs: &str, map: &Map) -> NavigationFile {
    let game = game_with(defs);
    compile(&game, map);
    stored(&game, "aas48")
}

fn area(file: &NavigationFile, point: impl Point) -> Option<&StoredArea> {
    file.area_at(point.xyz()).map(|number| &file.areas[number - 1])
}

/// Whether each area can be reached from `point` by links of these `kinds`. The first is no area.
fn reach(file: &NavigationFile, point: impl Point, kinds: u32) -> Vec<bool> {
    let (mut seen, mut pending) =
        (vec![false; file.areas.len() + 1], vec![file.area_at(point.xyz()).unwrap()]);
    while let Some(number) = pending.pop() {
        if !std::mem::replace(&mut seen[number], true) {
            let links = file.areas[number - 1].links.iter().filter(|link| link.kind & kinds != 0);
            pending.extend(links.map(|link| link.to));
        }
    }
    seen
}

fn leads(file: &NavigationFile, from: impl Point, to: impl Point, kinds: u32) -> bool {
    file.area_at(to.xyz()).is_some_and(|goal| reach(file, from, kinds)[goal])
}
