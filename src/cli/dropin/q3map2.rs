//! q3map2's stages and their flags.

use std::fs;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use super::history::History;
use super::words::Words;
use super::{Editor, search};
use crate::build::LightRecipe;
use crate::cli::project::pack;
use crate::cli::{Failure, compile};
use crate::daemon::{Reply, Task, has_extension};
use crate::support::Diagnostic;

pub const HELP: &str = "\
Flags:
  any stage   -connect HOST:PORT  -threads N  -v  -game quake3|oa  -fs_basepath DIR  -fs_game NAME
              -fs_basegame NAME  -fs_homepath DIR  -fs_home DIR  -fs_homebase NAME  -fs_pakpath DIR
  -bsp        -meta  -samplesize N  -flares  -noob  -leaktest  -onlyents      (the stage if none is named)
  -vis        -fast  -saveprt
  -light      -fast  -faster  -patchshadows  -samplesize N  -samples N  -super N  -filter  -bounce N  -dirty  -nogrid
  -pk3        packs the BSP, its bot file and what they need
Any other flag gets a warning.

Examples:
  hotbrush q3map2 -fs_basepath ~/quake3 -meta maps/arena.map
  hotbrush q3map2 -fs_basepath ~/quake3 -vis -saveprt maps/arena.map
  hotbrush q3map2 -fs_basepath ~/quake3 -light -fast -bounce 8 maps/arena.map";

/// What q3map2 does besides compiling.
const OTHER_MODES: &str = "-analyze -convert -export -exportents -fixaas -import -info -json -mergebsp -minimap \
                           -repack -scale -shift";

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Bsp,
    Entities,
    Vis,
    Light,
}

pub fn run(mut words: Words, editor: &mut Editor) -> Result<(), Failure> {
    let mut warnings = Vec::new();
    let search = search::game_folders(&mut words, &mut warnings);
    let packs = words.flag("-pk3");
    let stage = Stage::take(&mut words)?;
    let named = words.file(&["map", "reg", "bsp"])?;
    let is_named_in_full = has_extension(&named, &["map", "reg", "bsp"]);
    let bsp = if is_named_in_full { named.with_extension("bsp") } else { named.with_added_extension("bsp") };
    let mut options = super::options(&bsp, &mut words)?;
    options.settings.bases.extend(search.folders);
    if packs {
        words.flag("-v");
        warnings.extend(words.unused());
        editor.warn(warnings);
        let mut name = bsp.file_stem().unwrap_or_default().to_owned();
        name.push("_autopacked.pk3");
        let archive = search.engine.map_or_else(|| bsp.with_file_name(&name), |engine| engine.join(&name));
        return pack::compiled(&bsp, &options.settings, &search.shipped, &archive, editor.json).map_err(
            |error| {
                let message = format!("cannot pack {} into {}: {error}", bsp.display(), archive.display());
                Failure::fault(Diagnostic::error("cannot-pack", message))
            },
        );
    }

    let mut history = if stage == Stage::Bsp { History::default() } else { History::read(&bsp) };
    let map = match has_extension(&named, &["map", "reg"]) {
        true => named,
        false => source_of(&bsp, if history.region { "reg" } else { "map" }),
    };
    history.region = has_extension(&map, &["reg"]);
    stage.add_to(&mut history, &mut words)?;
    let portals = bsp.with_extension("prt");
    let keeps_portals = match stage {
        Stage::Bsp => true,
        Stage::Vis => words.flag("-saveprt"),
        Stage::Entities | Stage::Light => portals.exists(),
    };
    words.flag("-v -verboseentities");
    warnings.extend(words.unused());
    editor.warn(warnings);

    let task = Task::Stage { map, settings: options.settings, recipe: history.recipe };
    let mut report = compile::report_of(task, options.daemon, &mut |reply| editor.show(reply))?;
    history.keep_news(&mut report.diagnostics);
    if report.ok {
        if !keeps_portals && fs::remove_file(&portals).is_ok() {
            report.outputs.retain(|output| *output != portals);
        }
        if let Err(error) = history.write(&bsp) {
            let message =
                format!("cannot write the .srf file, so the next stage forgets these flags: {error}");
            report.diagnostics.push(Diagnostic::warning("unwritable-output", message));
        }
    }
    editor.show(Reply::Report(report));
    Ok(())
}

/// The file beside `bsp` with this `extension`, in whatever case that is written.
fn source_of(bsp: &Path, extension: &str) -> PathBuf {
    let plain = bsp.with_extension(extension);
    let beside =
        bsp.parent().filter(|_| !plain.exists()).into_iter().flat_map(fs::read_dir).flatten().flatten();
    let is_source = |path: &PathBuf| path.file_stem() == bsp.file_stem() && has_extension(path, &[extension]);
    beside.map(|entry| entry.path()).filter(is_source).min().unwrap_or(plain)
}

impl Stage {
    fn take(words: &mut Words) -> Result<Self, Failure> {
        if words.flag("-vis") {
            return Ok(Self::Vis);
        }
        if words.flag("-light") {
            return Ok(Self::Light);
        }
        words.refuse(OTHER_MODES)?;
        // Faces are always merged, flares are always kept, and a leak always stops the build.
        words.flag("-bsp -meta -flares -leaktest");
        Ok(if words.flag("-onlyents") { Self::Entities } else { Self::Bsp })
    }

    fn add_to(self, history: &mut History, words: &mut Words) -> Result<(), Failure> {
        let recipe = &mut history.recipe;
        if matches!(self, Self::Bsp | Self::Light) {
            recipe.spacing =
                words.number::<NonZeroU16>("-samplesize")?.map_or(history.spacing, |size| size.get().into());
        }
        if self == Self::Bsp {
            history.spacing = recipe.spacing;
            recipe.no_overbounce = words.flag("-noob");
        }
        if self == Self::Vis {
            (recipe.stages.vis, recipe.flood) = (true, words.flag("-fast"));
        }
        if self == Self::Light {
            // Lights always have the reach that `-fast` gives them, and patches always cast shadows.
            words.flag("-fast -faster -patchshadows");
            let samples = [words.number::<u8>("-samples")?, words.number("-super -supersample")?];
            recipe.stages.light = true;
            recipe.light = LightRecipe {
                supersample: samples.into_iter().flatten().any(|samples| samples > 1),
                filter: words.flag("-filter"),
                bounces: words.number("-bounce")?.unwrap_or(0),
                dirt: words.flag("-dirty"),
                grid: !words.flag("-nogrid"),
            };
        }
        Ok(())
    }
}
