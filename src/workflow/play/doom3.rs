//! Starts RBDOOM-3-BFG or dhewm3, and has it load the map again.
//!
//! Neither has `rcon` in single player. On Linux both take console commands from their standard input. Elsewhere
//! neither does, so the game is started anew for each build.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use assets::{Dependencies, GameFiles};
use base::game::Game;
use base::{Digest, has_extension};
use pipeline::{Report, own_game_folder, size_of_file};

use super::engine::{Engine, Event, tell_of_exit};
use super::process::GameProcess;
use crate::package::add_dependencies_of_source;

const READS_INPUT: bool = cfg!(target_os = "linux");
/// A game that lacks its data has ended by then.
const START_WITHIN: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Dhewm3,
    Rbdoom,
}

impl Family {
    /// The program's name tells, or else the game that the map is built for.
    pub fn of(program: &Path, game: &Game) -> Option<Self> {
        let name = program.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let known = [("dhewm3", Self::Dhewm3), ("rbdoom", Self::Rbdoom)];
        let named = |name: &str| known.into_iter().find(|(known, _)| name.contains(known));
        named(&name).or_else(|| named(game.install.engines.first()?)).map(|(_, family)| family)
    }

    /// The setting that makes the engine look for game folders in `root`, unless it does so already.
    fn spare_root(self, root: &Path, engine: &Engine) -> Option<&'static str> {
        let is_searched = engine.program.parent() == Some(root)
            || engine
                .arguments
                .windows(2)
                .any(|pair| pair[0] == "fs_basepath" && Path::new(&pair[1]) == root);
        // RBDOOM has only two roots, so it gives up the one that does not hold the game.
        (!is_searched).then_some(if self == Self::Dhewm3 { "fs_devpath" } else { "fs_savepath" })
    }
}

/// A build as the game finds it. There is no copy, since the game takes a map's script by the map's name.
#[derive(PartialEq)]
pub struct Build {
    map: PathBuf,
    folder: PathBuf,
    /// The map's path within `maps`, without its extension.
    name: String,
    /// This covers the source, from which the game reads the entities, and each output.
    digest: Digest,
    /// The monsters' files, and the map's checksum in them.
    navigation: Digest,
    stamp: Digest,
    /// What is in each material, image, model and sound that the source names.
    game_files: Vec<[u8; 32]>,
}

impl Build {
    pub fn read(report: &Report, game_files: &GameFiles) -> io::Result<Self> {
        let map = &report.map;
        let is_beside =
            |output: &PathBuf| has_extension(output, &["proc"]) && output.parent() == map.parent();
        let folder =
            own_game_folder(map).filter(|_| report.outputs.iter().any(is_beside)).ok_or_else(|| {
                io::Error::other("the game needs the map in a folder called maps, with its outputs beside it")
            })?;
        let within = map.with_extension("");
        let parts = within.iter().skip(folder.iter().count() + 1).map(|part| part.to_string_lossy());
        let name = Vec::from_iter(parts).join("/");
        // The engine takes what follows a dot for an extension, and has no way to quote the rest.
        if name.contains(|it: char| !it.is_ascii_graphic() || "\".;+$".contains(it)) {
            let message =
                "the game cannot load a map whose name is not ASCII, or has a space or one of \" . ; + $";
            return Err(io::Error::other(message));
        }
        let (source, mut dependencies) = (fs::read(map)?, Dependencies::new(game_files));
        add_dependencies_of_source(&mut dependencies, &source);
        let game_files = dependencies.files.iter().map(|name| game_files.file_id(name)).collect();
        let (mut digest, [mut navigation, mut stamp]) = (Digest::of_bytes(&source), [Digest::default(); 2]);
        for path in &report.outputs {
            let file = fs::read(path)?;
            let content = Digest::of_bytes(&file);
            digest = digest.then(content);
            if size_of_file(path).is_some() {
                navigation = navigation.then(content);
                stamp = Digest::of_bytes(file.split(|&byte| byte == b'\n').nth(2).unwrap_or_default());
            }
        }
        Ok(Self { map: map.clone(), folder, name, digest, navigation, stamp, game_files })
    }
}

/// A game that we started. It ends when this is dropped.
pub struct RunningGame {
    process: GameProcess,
    loaded: Build,
    listener: fn(Event),
}

impl RunningGame {
    pub fn start(
        engine: &Engine,
        family: Family,
        process: GameProcess,
        build: Build,
        listener: fn(Event),
    ) -> io::Result<Self> {
        let mut command = Command::new(&engine.program);
        let (root, name) = (build.folder.parent().unwrap_or(&build.folder), build.folder.file_name());
        if let Some(setting) = family.spare_root(root, engine) {
            command.args(["+set", setting]).arg(root);
        }
        if let Some(name) = name.filter(|name| !name.eq_ignore_ascii_case("base")) {
            command.args(["+set", "fs_game"]).arg(name);
        }
        command.args(&engine.arguments).args(["+devmap", &build.name]);
        if let Some(home) = engine.program.parent() {
            command.current_dir(home);
        }
        let hidden = build.folder.join("maps/.hotbrush");
        fs::create_dir_all(&hidden)?;
        let path = hidden.join("play.log");
        let log = File::create(&path)?;
        command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log);
        await_next_second();
        process.start(&mut command, None).map_err(|error| {
            io::Error::other(format!("cannot start {}: {error}", engine.program.display()))
        })?;
        listener(Event::Started { map: &build.map, log: &path });
        let (game, start) = (Self { process, loaded: build, listener }, Instant::now());
        while game.process.is_running() && start.elapsed() < START_WITHIN {
            std::thread::sleep(LOOK_EVERY);
        }
        if !game.process.is_running() && !game.process.is_closed() {
            tell_of_exit(&path, listener)?;
        }
        Ok(game)
    }

    /// Whether it shows `build` already, or can be told to. A game keeps the folders that it started with.
    pub fn can_load(&self, build: &Build) -> bool {
        // The engine keeps its navigation while the map's name and checksum are the same.
        let old = &self.loaded;
        let is_stale =
            old.name == build.name && old.stamp == build.stamp && old.navigation != build.navigation;
        self.process.is_running()
            && !is_stale
            && (self.loaded == *build || (READS_INPUT && self.loaded.folder == build.folder))
    }

    pub fn load(&mut self, build: Build) -> io::Result<()> {
        if build != self.loaded {
            await_next_second();
            // The engine keeps the images and models that the next map uses too.
            let art =
                if build.game_files == self.loaded.game_files { "" } else { "reloadImages; reloadModels; " };
            self.process.type_line(&format!("{art}reloadDecls; devmap \"{}\"", build.name))?;
            (self.listener)(Event::Reloading { map: &build.map });
            self.loaded = build;
        }
        Ok(())
    }
}

impl Drop for RunningGame {
    fn drop(&mut self) {
        self.process.end();
    }
}

/// The engine keeps a map whose files have the same time as before, in whole seconds. Once the second of this build has
/// passed, no later build can be taken for it.
fn await_next_second() {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    // A file's time lags the clock by up to a tick.
    std::thread::sleep(Duration::from_secs(1) - Duration::from_nanos(now.subsec_nanos().into()) + LOOK_EVERY);
}
