//! One map to measure, and our binary's runs on private copies of it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hotbrush::Report;
use tempfile::TempDir;

use crate::peer::PeerStage;
use crate::process::{Cost, measure};
use crate::{Options, Result};

/// What q3map2's three stages make.
pub const WITHOUT_AAS: &[&str] = &["--stages", "bsp,vis,light"];

pub struct Subject<'a> {
    pub options: &'a Options,
    pub name: String,
    pub text: String,
    /// The game folders, with the map's own last.
    pub bases: Vec<PathBuf>,
    /// Each of the peers' stages runs once, whichever sections need it.
    pub peer_costs: RefCell<BTreeMap<PeerStage, Cost>>,
    work: TempDir,
}

impl<'a> Subject<'a> {
    pub fn find(options: &'a Options) -> Result<Vec<Self>> {
        let mut subjects = Vec::new();
        for root in &options.maps {
            for entry in walkdir::WalkDir::new(root).max_depth(1).sort_by_file_name() {
                let path = std::path::absolute(entry?.path())?;
                if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("map")) {
                    subjects.push(Self::new(options, &path, &options.bases)?);
                }
            }
        }
        if subjects.is_empty() { Err("no .map file was found".into()) } else { Ok(subjects) }
    }

    pub fn new(options: &'a Options, path: &Path, bases: &[PathBuf]) -> Result<Self> {
        let own = path.parent().filter(|folder| folder.ends_with("maps")).and_then(Path::parent);
        let bases = bases.iter().map(PathBuf::as_path).chain(own).map(std::path::absolute);
        Ok(Self {
            options,
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            text: String::from_utf8_lossy(&fs::read(path)?).into_owned(),
            bases: bases.collect::<std::io::Result<_>>()?,
            peer_costs: RefCell::default(),
            work: TempDir::new()?,
        })
    }

    /// A game folder with nothing in it but this version of the map, which is gone when dropped.
    pub fn workspace(&self, text: &str) -> Result<Workspace<'_>> {
        let folder = TempDir::new_in(&self.work)?;
        let map = self.write_in(folder.path(), text)?;
        Ok(Workspace { subject: self, folder, map })
    }

    /// The game folder in which the peers work.
    pub fn peer_folder(&self) -> PathBuf {
        self.work.path().join("peer")
    }

    pub fn map_in(&self, folder: &Path) -> PathBuf {
        folder.join("maps").join(&self.name).with_added_extension("map")
    }

    pub fn write_in(&self, folder: &Path, text: &str) -> Result<PathBuf> {
        fs::create_dir_all(folder.join("maps"))?;
        fs::write(self.map_in(folder), text)?;
        Ok(self.map_in(folder))
    }
}

pub struct Workspace<'a> {
    subject: &'a Subject<'a>,
    folder: TempDir,
    pub map: PathBuf,
}

impl Workspace<'_> {
    /// Our binary, which sees no daemon or settings file but this folder's.
    pub fn hotbrush(&self, verb: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hotbrush"));
        command.arg(verb).current_dir(&self.folder).env("HOTBRUSH_SOCKET", self.folder.path().join("socket"));
        command
    }

    /// `build` or `watch` on the map, with a disk cache in this folder.
    pub fn compile(&self, verb: &str, flags: &[&str]) -> Command {
        let mut command = self.hotbrush(verb);
        command.arg(&self.map).args(["--json", "--cache", "cache"]).args(flags);
        command.args(self.subject.bases.iter().flat_map(|base| [Path::new("--base"), base]));
        command
    }

    pub fn build(&self, flags: &[&str]) -> Result<(Cost, Report)> {
        let (cost, printed) = measure(&mut self.compile("build", flags), None)?;
        Ok((cost, serde_json::from_str(&printed).map_err(|error| format!("{error}: {printed}"))?))
    }

    /// With no daemon and no cache.
    pub fn build_cold(&self, flags: &[&str]) -> Result<(Cost, Report)> {
        self.build(&[flags, &["--no-daemon", "--no-cache"]].concat())
    }
}
