//! Chooses each map's archive, checks that nothing would be lost, and writes the archives once the maps are built.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use assets::FileCache;
use base::{Code, Diagnostic};
use pipeline::{Options, Report, Settings, Target, game_folders, read};

use super::contents::{Contents, Packed};
use super::places;
use super::replacing::{check_for_loss, check_maps, check_seal};
use crate::failure::Failure;
use crate::text::count;

/// Sources to pack. All paths are absolute.
pub struct Request<'a> {
    pub maps: &'a [PathBuf],
    /// Whether the user named only folders, and no single map.
    pub packs_folders: bool,
    pub settings: Settings,
    /// The one archive for all the maps. Without it, each map gets its own beside its outputs.
    pub to: Option<PathBuf>,
    /// The game folders and archives that players have, if the user has named any.
    pub shipped: Vec<PathBuf>,
    /// Whether to replace an archive even if that loses something.
    pub force: bool,
}

/// A request that has been checked, and waits for its maps to be built.
pub struct Plan {
    /// The settings to build with. They overlook the archives that are about to be replaced.
    pub settings: Settings,
    /// The archive of each map.
    destinations: BTreeMap<PathBuf, PathBuf>,
    /// The game folders of all the maps.
    folders: Vec<PathBuf>,
    shipped: Vec<PathBuf>,
    has_one_archive: bool,
    force: bool,
}

impl Plan {
    /// Fails if a file would be lost, unless the request is forced.
    pub fn new(request: Request) -> Result<Self, Failure> {
        let Request { maps, packs_folders, mut settings, to, mut shipped, force } = request;
        let folders: Vec<_> =
            maps.iter().flat_map(|map| game_folders(map, &settings.for_map(map).bases)).collect();
        let destination =
            |map: &PathBuf| Ok((map.clone(), to.clone().map_or_else(|| beside_outputs(map, &settings), Ok)?));
        let destinations: BTreeMap<_, _> =
            maps.iter().map(destination).collect::<Result<_, _>>().map_err(Failure::usage)?;
        let replaced: BTreeSet<_> =
            destinations.values().flat_map(|archive| archive.canonicalize()).collect();
        shipped.retain(|path| path.canonicalize().is_ok_and(|real| !replaced.contains(&real)));
        let searched = Vec::from_iter(folders.iter().chain(shipped.iter().filter(|it| it.is_dir())).cloned());
        settings.replaced_archives = places::searched(destinations.values().cloned(), &searched);
        if !force {
            check_destinations(&destinations, &settings, packs_folders).map_err(Failure::usage)?;
            check_for_loss(&settings, &searched, maps).map_err(|error| {
                Failure::fault(Diagnostic::error(Code::CannotPack, format!("nothing is written: {error}")))
            })?;
        }
        Ok(Self { settings, destinations, folders, shipped, has_one_archive: to.is_some(), force })
    }

    /// Writes each archive as the iterator reaches it. `reports` are those of the maps' builds.
    pub fn write(&self, reports: &[Report]) -> impl Iterator<Item = (&Path, Result<Packed, Diagnostic>)> {
        let mut archives = BTreeMap::<_, Vec<_>>::new();
        for report in reports {
            archives.entry(self.destinations[&report.map].as_path()).or_default().push(report);
        }
        let file_cache = FileCache::default().overlooking(&self.settings.replaced_archives);
        archives.into_iter().filter_map(move |(archive, reports)| {
            let written = match reports.iter().filter(|report| !report.ok).count() {
                0 => self.write_one(archive, &reports, &file_cache),
                // A map's own archive is among the outputs that its failure is said to keep.
                _ if !self.has_one_archive => return None,
                failed => Err(io::Error::other(format!("{} failed", count(failed, "map")))),
            };
            let explain =
                |error| Diagnostic::error(Code::CannotPack, format!("the archive is not written: {error}"));
            Some((archive, written.map_err(explain)))
        })
    }

    /// The first of the maps that go into `archive`.
    pub fn map_in(&self, archive: &Path) -> Option<&Path> {
        self.destinations.iter().find(|(_, destination)| *destination == archive).map(|(map, _)| &**map)
    }

    fn write_one(&self, archive: &Path, reports: &[&Report], file_cache: &FileCache) -> io::Result<Packed> {
        let mut contents = Contents::filling_menus();
        for report in reports {
            contents.add(report, &self.settings.for_map(&report.map), &self.shipped, file_cache)?;
        }
        contents.write(archive, &self.folders, self.force)
    }
}

fn beside_outputs(map: &Path, settings: &Settings) -> Result<PathBuf, Diagnostic> {
    let settings = settings.for_map(map);
    // The build says why a source cannot be read.
    let target = Options::for_source(&settings, &read(map).unwrap_or_default()).target();
    let is_dpk = target == Target::Quake3 && settings.game().has_dpk;
    let moved = settings.out.map(|out| out.join(map.file_name().unwrap_or_default()));
    let place = moved.as_deref().unwrap_or(map);
    if is_dpk {
        // The engine takes no pack without a version, and looks for a map in the pack `map-NAME`.
        let name = map.file_stem().unwrap_or_default().to_string_lossy();
        if name.contains('_') {
            let message = format!(
                "the game takes what follows `_` in a pack's name for its version, so it could not find {name}"
            );
            return Err(Diagnostic::error(Code::CannotPack, message)
                .hint(format!("rename the map to {}", name.replace('_', "-"))));
        }
        return Ok(place.with_file_name(format!("map-{name}_0.dpk")));
    }
    Ok(place.with_extension(if target == Target::Quake3 { "pk3" } else { "pk4" }))
}

/// Fails if one of the archives in `destinations` is not hotbrush's, or holds a map that would be lost.
fn check_destinations(
    destinations: &BTreeMap<PathBuf, PathBuf>,
    settings: &Settings,
    packs_folders: bool,
) -> Result<(), Diagnostic> {
    let mut archives = BTreeMap::<_, Vec<_>>::new();
    destinations.iter().for_each(|(map, archive)| archives.entry(archive).or_default().push(map));
    // The archive of a folder follows that folder, so a map that was taken out may go if it leaves a copy behind.
    let outputs = |map: &&PathBuf| settings.for_map(map).out.or(map.parent().map(Path::to_owned));
    archives.into_iter().try_for_each(|(archive, maps)| {
        check_seal(archive)?;
        let copies = BTreeSet::from_iter(maps.iter().filter(|_| packs_folders).filter_map(outputs));
        check_maps(archive, &maps, &Vec::from_iter(copies))
    })
}
