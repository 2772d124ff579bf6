//! `pack`: builds maps, and puts their outputs and the game files that they need into archives.
//!
//! An archive may go into a game folder. Its earlier version would then beat the loose files that it was made from, so
//! the builds and the packing both overlook it. Nothing is built or written if that would lose a game file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use clap::Args;
use serde_json::json;

use super::places;
use crate::assets::{Library, Needs, Shelf};
use crate::build::{Recipe, Report, Settings, Target, game_folders, own_game_folder, read};
use crate::cli::arguments::BuildFlags;
use crate::cli::compile::{execute, maps_to_build};
use crate::cli::options::Context;
use crate::cli::reporter::Reporter;
use crate::cli::terminal::{self, count, printable, short_path};
use crate::cli::{Failure, Outcome, diagnostics};
use crate::daemon::{Task, has_extension};
use crate::output::package;
use crate::source::Dialect;
use crate::support::{Diagnostic, replace};

pub const EXAMPLES: &str = "\
Examples:
  hotbrush pack maps/arena.map --base ~/quake3/baseq3     writes maps/arena.pk3
  hotbrush pack maps/ --profile release --to dist/mappack.pk3";

#[derive(Args)]
pub struct PackFlags {
    #[command(flatten)]
    build: BuildFlags,
    /// Put all the maps in this one archive [default: one for each map, beside its outputs]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// A game folder that players already have; repeatable [default: every --base]
    #[arg(long, value_name = "DIR")]
    shipped: Vec<PathBuf>,
}

/// What goes into one archive, and what does not.
#[derive(Default)]
struct Contents {
    files: BTreeMap<String, BString>,
    shipped: BTreeSet<String>,
    missing: BTreeSet<String>,
}

pub fn run(flags: &PackFlags, json: bool) -> Outcome {
    let context = Context::load(&flags.build.cache)?;
    let (mut options, shipped) = (context.build(&flags.build)?, context.shipped(&flags.shipped)?);
    let maps = maps_to_build(&options)?;
    let refuse = |message| Err(Failure::usage(Diagnostic::error("bad-path", message)));
    if maps.iter().any(|map| !has_extension(map, &["map"])) {
        return refuse("only sources can be packed, and not a .bsp");
    }
    if flags.to.as_ref().is_some_and(|archive| !has_extension(archive, &["pk3", "pk4"])) {
        return refuse("--to must name a .pk3 or .pk4 file");
    }
    let to = flags.to.as_ref().map(|to| context.resolve(to));
    let folders: Vec<_> =
        maps.iter().flat_map(|map| game_folders(map, &options.settings.for_map(map).bases)).collect();
    let destination = |map: &PathBuf| to.clone().unwrap_or_else(|| beside_outputs(map, &options.settings));
    let destinations: BTreeMap<_, _> = maps.iter().map(|map| (map.clone(), destination(map))).collect();
    let searched = [&folders[..], &shipped].concat();
    options.settings.replaced_archives = places::searched(destinations.values().cloned(), &searched);
    if let Err(error) = check_for_loss(&options.settings.replaced_archives, &searched, &maps) {
        return Err(Failure::fault(Diagnostic::error("cannot-pack", format!("nothing is written: {error}"))));
    }
    let mut reporter = Reporter::new(json, false);
    execute(Task::Build { maps, settings: options.settings.clone() }, options.daemon, &mut reporter)?;

    let mut archives = BTreeMap::<_, Vec<_>>::new();
    for report in &reporter.reports {
        archives.entry(&destinations[&report.map]).or_default().push(report);
    }
    let (shelf, mut packed) = (Shelf::default().overlooking(&options.settings.replaced_archives), true);
    for (archive, reports) in &archives {
        let mut contents = Contents::default();
        let mut add =
            |report: &&Report| contents.add(report, &options.settings.for_map(&report.map), &shipped, &shelf);
        let written = match reports.iter().filter(|report| !report.ok).count() {
            0 => reports.iter().try_for_each(&mut add).and_then(|()| contents.write(archive)),
            // A map's own archive is among the outputs that its failure is said to keep.
            _ if to.is_none() => continue,
            failed => Err(io::Error::other(format!("{} failed", count(failed, "map")))),
        };
        match written {
            Ok(()) => {
                contents.describe(archive, json);
                warn_if_searched(archive, &folders);
            }
            Err(error) => {
                let error = Diagnostic::error("cannot-pack", format!("the archive is not written: {error}"));
                diagnostics::show(&[error], Some(archive));
                packed = false;
            }
        }
    }
    Ok(packed && reporter.reports.iter().all(|report| report.ok))
}

fn beside_outputs(map: &Path, settings: &Settings) -> PathBuf {
    let settings = settings.for_map(map);
    // The build says why a source cannot be read.
    let target = Recipe::for_source(&settings, &read(map).unwrap_or_default()).target;
    let moved = settings.out.map(|out| out.join(map.file_name().unwrap_or_default()));
    moved.as_deref().unwrap_or(map).with_extension(if target == Target::Quake3 { "pk3" } else { "pk4" })
}

/// Fails if one of the `replaced` archives holds a game file that `folders` have nowhere else. Whether `maps` need it
/// cannot be told: without a shader's script or a levelshot, say, a map builds and packs as if it had none.
fn check_for_loss(replaced: &[PathBuf], folders: &[PathBuf], maps: &[PathBuf]) -> io::Result<()> {
    if replaced.is_empty() {
        return Ok(());
    }
    let folders = Vec::from_iter(BTreeSet::from_iter(folders.iter().cloned()));
    let elsewhere = Library::open(&folders, &Shelf::default().overlooking(replaced));
    // A pk4 files these under `maps/`, wherever they lie.
    let sources: BTreeSet<_> = maps
        .iter()
        .flat_map(|map| doom_companions(map).into_iter().flatten().chain([map.clone()]))
        .filter_map(|path| Some(path.file_name()?.as_encoded_bytes().to_ascii_lowercase()))
        .collect();
    let is_source =
        |name: &[u8]| sources.contains(&name.rsplit_str("/").next().unwrap_or(name).to_ascii_lowercase());
    for archive in replaced {
        let lacked = elsewhere.lacked_members(archive);
        let mut lost = lacked.iter().filter(|name| !package::is_made_by_a_build(name) && !is_source(name));
        if let Some(name) = lost.next() {
            let more = Some(lost.count()).filter(|&more| more > 0);
            return Err(io::Error::other(format!(
                "the only copy of {}{} is in {}, which would be replaced; unpack that, or remove it",
                printable(&name.to_string()),
                more.map(|more| format!(", and of {},", count(more, "other file"))).unwrap_or_default(),
                short_path(archive),
            )));
        }
    }
    Ok(())
}

fn warn_if_searched(archive: &Path, game_folders: &[PathBuf]) {
    if !places::searched([archive.to_owned()], game_folders).is_empty() {
        let message =
            "this archive is in a game folder, where it hides later edits to the loose files that it holds";
        let hint = "`build`, `watch` and the game use its copies until it is packed again or removed";
        diagnostics::show(&[Diagnostic::warning("hides-loose-files", message).hint(hint)], Some(archive));
    }
}

fn is_for_doom(report: &Report) -> bool {
    report.outputs.iter().any(|output| has_extension(output, &["proc"]))
}

/// Doom 3 knows a map by its whole path from the game folder, as do the scripts and declarations that name it.
fn doom_folder(map: &Path) -> Vec<u8> {
    let within = own_game_folder(map).and_then(|own| map.parent()?.strip_prefix(own).ok());
    let below_maps = within.into_iter().flatten().skip(1);
    below_maps.fold(b"maps/".to_vec(), |folder, part| [&folder, part.as_encoded_bytes(), b"/"].concat())
}

/// The script and the navigation files beside `map`, which the game loads by its name. A plain `.aas` is Quake 3's.
fn doom_companions(map: &Path) -> io::Result<Vec<PathBuf>> {
    let is_companion = |path: &PathBuf| {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let size = extension.as_encoded_bytes().strip_prefix(b"aas").filter(|size| !size.is_empty());
        let is_plain = |size: &[u8]| size.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        (extension == "script" || size.is_some_and(is_plain))
            && path.file_stem().zip(map.file_stem()).is_some_and(|(its, own)| its.eq_ignore_ascii_case(own))
            && path.is_file()
    };
    let beside = fs::read_dir(map.parent().unwrap_or(map))?.flatten();
    Ok(beside.map(|entry| entry.path()).filter(is_companion).collect())
}

/// Packs a BSP as it stands, with the bot file beside it. What the `shipped` folders hold is left out.
pub fn compiled(
    bsp: &Path,
    settings: &Settings,
    shipped: &[PathBuf],
    archive: &Path,
    json: bool,
) -> io::Result<()> {
    let bots = Some(bsp.with_extension("aas")).filter(|bots| bots.exists());
    let outputs = [bsp.to_owned()].into_iter().chain(bots).collect();
    let folders = game_folders(bsp, &settings.bases);
    let settings =
        &Settings { replaced_archives: places::searched([archive.to_owned()], &folders), ..settings.clone() };
    check_for_loss(&settings.replaced_archives, &folders, &[])?;
    let mut contents = Contents::default();
    contents.add(
        &Report { map: bsp.to_owned(), outputs, ..Report::default() },
        settings,
        shipped,
        &Shelf::default().overlooking(&settings.replaced_archives),
    )?;
    contents.write(archive)?;
    contents.describe(archive, json);
    warn_if_searched(archive, &folders);
    Ok(())
}

impl Contents {
    fn add(
        &mut self,
        report: &Report,
        settings: &Settings,
        shipped: &[PathBuf],
        shelf: &Shelf,
    ) -> io::Result<()> {
        let library = Library::open(&game_folders(&report.map, &settings.bases), shelf);
        let needs = self.add_map(report, &library)?;
        let shipped = if shipped.is_empty() { &settings.bases } else { shipped };
        let base_game = Library::open(shipped, shelf);
        // The loose files of a mapper who works inside the game's own folder are not the game's.
        let works_inside = places::lies_inside(&report.map, shipped);
        for name in needs.files {
            let bytes =
                library.read(&name).ok_or_else(|| io::Error::other(format!("{name} cannot be read")))?;
            if (!works_inside || base_game.is_archived(&name))
                && base_game.read(&name).as_ref() == Some(&bytes)
            {
                self.shipped.insert(name.to_string());
            } else {
                self.insert(&name, bytes[..].into())?;
            }
        }
        self.missing.extend(needs.missing.iter().map(BString::to_string));
        if settings.deny_warnings && !self.missing.is_empty() {
            let missing = Vec::from_iter(self.missing.iter().cloned()).join(", ");
            return Err(io::Error::other(format!("warnings are denied, and these are missing: {missing}")));
        }
        Ok(())
    }

    /// Adds the map's own files, and says which game files they need.
    fn add_map<'a>(&mut self, report: &Report, library: &'a Library) -> io::Result<Needs<'a>> {
        let mut needs = Needs::new(library);
        let folder = if is_for_doom(report) { doom_folder(&report.map) } else { "maps/".into() };
        for output in report.outputs.iter().filter(|output| !has_extension(output, &["prt"])) {
            let (name, bytes) =
                (output.file_name().unwrap_or_default().as_encoded_bytes(), fs::read(output)?);
            if has_extension(output, &["pk3", "pk4"]) {
                package::members(&bytes)?
                    .into_iter()
                    .try_for_each(|(name, bytes)| self.insert(&name, bytes))?;
                continue;
            }
            if let Some(map) = name.strip_suffix(b".bsp") {
                package::add_needs_of_bsp(&mut needs, map, &bytes)
                    .ok_or_else(|| io::Error::other(format!("{} cannot be read", output.display())))?;
            }
            self.insert(&[&folder, name].concat(), bytes.into())?;
        }

        if is_for_doom(report) {
            let source = fs::read(&report.map)?;
            let is_read =
                Dialect::of(&source).is_doom() && package::add_needs_of_source(&mut needs, &source).is_some();
            if !is_read {
                return Err(io::Error::other(
                    "the game reads the source too; use `hotbrush convert` on it first",
                ));
            }
            let stem = report.map.file_stem().unwrap_or_default().as_encoded_bytes();
            self.insert(&[&folder, stem, b".map"].concat(), source.into())?;
            for path in doom_companions(&report.map)? {
                let name = path.file_name().unwrap_or_default().as_encoded_bytes();
                self.insert(&[&folder, name].concat(), fs::read(&path)?.into())?;
            }
        }
        Ok(needs)
    }

    fn insert(&mut self, name: &[u8], bytes: BString) -> io::Result<()> {
        let refuse = |why| io::Error::other(format!("{} {why}", name.as_bstr()));
        let name = name.to_str().map_err(|_| refuse("is not a UTF-8 name"))?;
        match self.files.insert(name.into(), bytes) {
            Some(earlier) if earlier != self.files[name] => {
                Err(refuse("is not the same for all of these maps"))
            }
            _ => Ok(()),
        }
    }

    fn write(&self, archive: &Path) -> io::Result<()> {
        let folder = archive.parent().unwrap_or(archive);
        fs::create_dir_all(folder)?;
        let file =
            tempfile::Builder::new().prefix(".hotbrush-").make_in(folder, |path| File::create_new(path))?;
        package::write(&self.files, BufWriter::new(file.as_file()))?;
        replace(file.into_temp_path(), archive)
    }

    fn describe(&self, archive: &Path, json: bool) {
        let Self { files, shipped, missing } = self;
        let names = Vec::from_iter(files.keys());
        let value = json!({ "archive": archive.to_string_lossy(), "files": names, "shipped": shipped, "missing": missing });
        let (path, held, left_out) = (short_path(archive), count(files.len(), "file"), shipped.len());
        let heading = format!("   Packed {path}: {held}, and {left_out} left to the base game");
        let text =
            missing.iter().fold(heading, |text, name| format!("{text}\n  Missing {}", printable(name)));
        terminal::answer(json, &value, &text);
    }
}
