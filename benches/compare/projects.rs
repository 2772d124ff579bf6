//! The sections on projects: a second checkout behind a remote cache, and a hundred maps in one command.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use hotbrush::Report;
use tempfile::TempDir;

use crate::Result;
use crate::chart::Headline;
use crate::daemon::Daemon;
use crate::edits::{Editor, Kind};
use crate::process::{cores, measure};
use crate::subject::{Subject, Workspace};
use crate::support::{Bsp, Outputs};
use crate::table::{Figure, Table};

const PROJECT_MAPS: usize = 100;

fn computes(report: &Report) -> bool {
    report.stages.iter().any(|(name, stage)| name != "write" && stage.computed > 0)
}

fn expect_same(first: &Workspace, second: &Workspace) -> Result<()> {
    let same = Outputs::beside(&first.map).0 == Outputs::beside(&second.map).0;
    if same {
        Ok(())
    } else {
        Err(format!("{} is not as a clean build makes it", second.map.display()).into())
    }
}

pub fn checkout(maps: &[&Subject]) -> Result<Vec<Headline>> {
    let method = "Every stage. One checkout pushes to a shared folder. Each of two more has an empty \
                  cache: one builds the same map, and the other with a detail brush moved. A last one has a daemon, which \
                  fetches the map and gets ready before the brush is moved. Bytes are compared with \
                  a clean build's.";
    let columns = [
        "cold",
        "second checkout",
        "faster",
        "brush moved",
        "faster",
        "with the daemon",
        "faster",
        "remote size",
    ];
    let mut table = Table::start("A second checkout", method, "map", columns);
    for map in maps {
        let remote = TempDir::new()?;
        let url = url::Url::from_file_path(remote.path()).map_err(|()| "the temporary folder has no URL")?;
        let flags = ["--no-daemon", "--remote", url.as_str()];
        let (first, second) = (map.workspace(&map.text)?, map.workspace(&map.text)?);
        let cold = first.build_cold(&[])?.0.time();
        first.build(&[&flags[..], &["--push"]].concat())?;
        let (fetched, report) = second.build(&flags)?;
        if computes(&report) {
            return Err(format!("a second checkout compiled {}", map.name).into());
        }
        expect_same(&first, &second)?;

        let [mut moved, mut warm] = [Figure::ABSENT; 2];
        let bsp = Bsp::read(&first.map.with_extension("bsp"));
        if let Some(text) = Editor::new(&map.text, &bsp, map.options.seed).edit(Kind::MoveDetail) {
            let (edited, clean) = (map.workspace(&text)?, map.workspace(&text)?);
            moved = edited.build(&flags)?.0.time();
            clean.build_cold(&[])?;
            expect_same(&clean, &edited)?;

            let served = map.workspace(&map.text)?;
            let _daemon = Daemon::start(&served)?;
            served.build(&flags[1..])?;
            while measure(served.hotbrush("status").arg("--json"), None)?.1.contains("\"warming\":true") {
                std::thread::sleep(Duration::from_millis(50));
            }
            fs::write(&served.map, &text)?;
            warm = served.build(&flags[1..])?.0.time();
            expect_same(&clean, &served)?;
        }
        let sizes = fs::read_dir(&remote)?.map(|object| Ok(object?.metadata()?.len()));
        let size = Figure::megabytes(sizes.sum::<Result<u64>>()? as f64 / 1e6);
        table.row(
            &map.name,
            [
                cold,
                fetched.time(),
                cold.over(fetched.time()),
                moved,
                cold.over(moved),
                warm,
                cold.over(warm),
                size,
            ],
        );
    }
    table.finish();
    Ok(Vec::new())
}

pub fn project(maps: &[&Subject]) -> Result<Vec<Headline>> {
    let method = format!(
        "One `hotbrush build --no-daemon` of {PROJECT_MAPS} maps, and then the same again. They are the given maps in \
         turn, each with a structural brush added in another place, so that no two share a result."
    );
    let columns = ["first run", "cores busy", "memory", "second run", "faster"];
    let mut table = Table::start("A project", &method, "maps", columns);
    let project = maps[0].workspace("")?;
    for (turn, map) in maps.iter().enumerate() {
        let workspace = map.workspace(&map.text)?;
        workspace.build_cold(&[])?;
        let bsp = Bsp::read(&workspace.map.with_extension("bsp"));
        let (mut editor, mut seen) = (Editor::new(&map.text, &bsp, map.options.seed), BTreeSet::new());
        for number in (turn..PROJECT_MAPS).step_by(maps.len()) {
            let mut edits = (0..PROJECT_MAPS).filter_map(|_| editor.edit(Kind::AddStructure));
            let text = edits.find(|text| seen.insert(blake3::hash(text.as_bytes()).to_string()));
            let text = text.ok_or_else(|| format!("{} has too few places for another brush", map.name))?;
            fs::write(project.map.with_file_name(format!("{number}.map")), text)?;
        }
    }
    fs::remove_file(&project.map)?;

    let mut command = project.hotbrush("build");
    command.args(["maps", "--json", "--no-daemon", "--cache", "cache"]);
    for base in &maps[0].bases {
        command.arg("--base").arg(base);
    }
    let ((first, _), (second, printed)) = (measure(&mut command, None)?, measure(&mut command, None)?);
    for line in printed.lines() {
        if computes(&serde_json::from_str(line)?) {
            return Err(format!("the second run compiled a map: {line}").into());
        }
    }
    let busy = Figure::count(first.cpu_seconds / first.seconds);
    let label = format!("{PROJECT_MAPS}, on {} cores", cores());
    table.row(&label, [first.time(), busy, first.memory(), second.time(), first.time().over(second.time())]);
    Ok(Vec::new())
}
