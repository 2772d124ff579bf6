//! The section that runs an editor's build menu, as three commands, after a detail brush has been moved.

use std::collections::BTreeSet;
use std::path::Path;

use crate::Result;
use crate::chart::Headline;
use crate::daemon::Daemon;
use crate::edits::{Editor, Kind};
use crate::peer::PeerStage;
use crate::process::{Cost, measure};
use crate::subject::{Subject, WITHOUT_AAS};
use crate::support::Bsp;
use crate::table::{Figure, Table};

/// As the peer runs them.
const STAGES: [&str; 3] = ["-bsp -meta", "-vis -saveprt", "-light -fast -patchshadows"];

pub fn menu(maps: &[&Subject]) -> Result<Vec<Headline>> {
    let mut table = Table::start(
        "From the build menu",
        "The BSP, VIS and light commands, one after another, once a detail brush has been moved. The daemon has \
         built the map before. Each result is checked against a clean build's.",
        "map",
        ["q3map2", "hotbrush q3map2", "ratio"],
    );
    for map in maps {
        let (theirs, ours) = (map.peer_rebuild(PeerStage::Light)?.time(), after_edits(map)?);
        table.row(&map.name, [theirs, ours, theirs.over(ours)]);
    }
    table.finish();
    Ok(Vec::new())
}

fn after_edits(map: &Subject) -> Result<Figure> {
    let workspace = map.workspace(&map.text)?;
    let (_daemon, output) = (Daemon::start(&workspace)?, workspace.map.with_extension("bsp"));
    std::fs::write(workspace.map.with_file_name("config.toml"), "cache.folder = '../cache'")?;
    let run_menu = |text: &str| -> Result<Cost> {
        std::fs::write(&workspace.map, text)?;
        STAGES.iter().try_fold(Cost::default(), |sum, stage| {
            let mut command = workspace.hotbrush("q3map2");
            command.args(map.bases.iter().flat_map(|base| [Path::new("-fs_pakpath"), base]));
            Ok(sum.then(measure(command.args(stage.split(' ')).arg(&workspace.map), None)?.0))
        })
    };
    run_menu(&map.text)?;
    let bsp = Bsp::read(&output);
    let mut editor = Editor::new(&map.text, &bsp, map.options.seed);
    let edits: BTreeSet<_> = (0..map.options.edits).filter_map(|_| editor.edit(Kind::MoveDetail)).collect();
    let mut results = Vec::new();
    for text in &edits {
        results.push((run_menu(text)?.time(), std::fs::read(&output)?));
        run_menu(&map.text)?;
    }
    for (text, (_, ours)) in edits.iter().zip(&results) {
        let clean = map.workspace(text)?;
        clean.build_cold(WITHOUT_AAS)?;
        if std::fs::read(clean.map.with_extension("bsp"))? != *ours {
            return Err(format!("{}.bsp from the menu is not a clean build's", map.name).into());
        }
    }
    Ok(Figure::mean(results.into_iter().map(|(time, _)| time)))
}
