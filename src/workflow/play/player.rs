//! Chooses the build that the game is to load.
//!
//! The game lives on a thread of its own, so that a slow load never holds up a build. Builds that end during a load
//! are skipped, but for the newest.

use std::mem::replace;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use assets::FileCache;
use base::{Code, Diagnostic, has_extension};
use crossbeam_channel::{Receiver, Sender};
use pipeline::{Report, Settings};

use super::copy::Build;
use super::doom3;
use super::engine::{Engine, Event, RunningGame};
use super::process::GameProcess;
use super::search_path::is_of_another_line;

/// A load takes about this long, so a preview is not worth one if finished output follows sooner.
const PREVIEW_GRACE: Duration = Duration::from_secs(3);

/// A build, and the settings of its map.
type Built = (Report, Settings);

/// Hears of builds on the game's behalf. The game ends when this is dropped.
pub struct Player {
    /// The maps that are watched, as far as is known.
    maps: Vec<PathBuf>,
    reports: Sender<Built>,
    process: GameProcess,
    program: PathBuf,
    /// Whether it has said that the engine cannot play a map.
    has_declined: bool,
    listener: fn(Event),
}

impl Player {
    pub fn start(engine: Engine, maps: Vec<PathBuf>, listener: fn(Event)) -> Self {
        let (reports, inbox) = crossbeam_channel::unbounded();
        let process = GameProcess::default();
        let (program, (file_cache, game, doom3)) = (engine.program.clone(), Default::default());
        let follower =
            Follower { engine, process: process.clone(), reports: inbox, file_cache, game, doom3, listener };
        std::thread::spawn(move || follower.run());
        Self { maps, reports, process, program, has_declined: false, listener }
    }

    /// The way to end the game from another thread, such as a signal's.
    pub fn process(&self) -> GameProcess {
        self.process.clone()
    }

    /// Passes `report` on to the game, if it is a playable build of the map that was saved last.
    pub fn hear(&mut self, report: &Report, settings: &Settings) {
        if !self.maps.contains(&report.map) {
            self.maps.push(report.map.clone());
        }
        let saved =
            |map: &Path| map.metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
        // Of maps saved at the same instant, the first by name.
        let latest = self.maps.iter().rev().max_by_key(|map| saved(map));
        let settings = settings.for_map(&report.map);
        let (has_engine, engines) = match has_output(report, "proc") {
            true => (doom3::Family::of(&self.program, settings.game()).is_some(), "RBDOOM or dhewm3"),
            false => {
                (!is_of_another_line(&self.program, settings.game()), "engines that descend from Quake 3's")
            }
        };
        let is_built = has_output(report, "bsp") || has_output(report, "proc");
        if is_built && !has_engine && !replace(&mut self.has_declined, true) {
            let warning = Diagnostic::warning(
                Code::CannotPlay,
                format!("--play starts this kind of map only in {engines}"),
            )
            .hint("name one of them as `engine` under [watch], or load the map from the game's console");
            (self.listener)(Event::Warning { warning, map: Some(&report.map) });
        }
        if report.ok && is_built && has_engine && latest == Some(&report.map) {
            let _ = self.reports.send((report.clone(), settings));
        }
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.process.close();
    }
}

/// The game's own thread.
struct Follower {
    engine: Engine,
    process: GameProcess,
    reports: Receiver<Built>,
    file_cache: FileCache,
    /// At most one of these two is present.
    game: Option<RunningGame>,
    doom3: Option<doom3::RunningGame>,
    listener: fn(Event),
}

impl Follower {
    fn run(mut self) {
        while let Ok(built) = self.reports.recv() {
            if let Err(error) = self.follow(built)
                && !self.process.is_closed()
            {
                let warning = Diagnostic::warning(Code::CannotPlay, error.to_string());
                (self.listener)(Event::Warning { warning, map: None });
            }
        }
    }

    /// Has the game load `built`, or a later one. It is started if it is not running, or has the wrong game folder.
    fn follow(&mut self, mut built: Built) -> std::io::Result<()> {
        let view = loop {
            built = worth_loading(built, &self.reports);
            let view = self.game.as_mut().map(RunningGame::await_view).transpose()?.flatten();
            // What came while the game was busy may be a preview, which must have its time too.
            match self.reports.try_iter().last() {
                Some(later) => built = later,
                None => break view,
            }
        };
        let (report, settings) = built;
        let game_files = settings.game_files(&report.map, &self.file_cache);
        if let Some(family) = doom3::Family::of(&self.engine.program, settings.game())
            && has_output(&report, "proc")
        {
            return self.follow_doom3(doom3::Build::read(&report, &game_files)?, family);
        }
        self.doom3 = None;
        let build = Build::read(&report, &game_files)?;
        match (self.game.as_mut().filter(|game| game.can_load(&build)), view) {
            (Some(game), Some(view)) => game.load(build, view),
            _ => {
                self.game = None;
                let game =
                    RunningGame::start(&self.engine, self.process.clone(), build, &settings, self.listener)?;
                self.game.insert(game).await_start()
            }
        }
    }

    fn follow_doom3(&mut self, build: doom3::Build, family: doom3::Family) -> std::io::Result<()> {
        if let Some(game) = self.doom3.as_mut().filter(|game| game.can_load(&build)) {
            return game.load(build);
        }
        (self.game, self.doom3) = (None, None);
        let process = self.process.clone();
        self.doom3 = Some(doom3::RunningGame::start(&self.engine, family, process, build, self.listener)?);
        Ok(())
    }
}

fn has_output(report: &Report, extension: &str) -> bool {
    report.outputs.iter().any(|output| has_extension(output, &[extension]))
}

/// `built`, unless it is a preview and something newer comes in time.
fn worth_loading(mut built: Built, later: &Receiver<Built>) -> Built {
    let deadline = Instant::now() + PREVIEW_GRACE;
    while !built.0.finished
        && let Ok(next) = later.recv_deadline(deadline)
    {
        built = next;
    }
    built
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built(name: &str, finished: bool) -> Built {
        let mut report = Report::new(name.into(), Vec::new());
        report.finished = finished;
        (report, Settings::default())
    }

    #[test]
    fn previews_wait_a_while_for_finished_output() {
        let (reports, later) = crossbeam_channel::unbounded();
        let chosen = |first| worth_loading(first, &later).0.map;
        reports.send(built("second preview", false)).unwrap();
        std::thread::scope(|scope| {
            // This stands for a second of VIS.
            scope.spawn(|| {
                std::thread::sleep(Duration::from_secs(1));
                reports.send(built("finished", true)).unwrap();
            });
            assert_eq!(chosen(built("first preview", false)), Path::new("finished"));
        });
        assert_eq!(chosen(built("slow", false)), Path::new("slow"));
    }
}
