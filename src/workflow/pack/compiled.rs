//! Packs a BSP without building it, as q3map2's `-pk3` does.

use std::io;
use std::path::{Path, PathBuf};

use assets::FileCache;
use base::{Code, Diagnostic};
use bspfile::records::ShaderRecord;
use bspfile::{Lump, Lumps};
use bstr::ByteSlice;
use mapfile::standins;
use pipeline::{OutputKind, Places, Report, Settings, game_folders, is_stamped_for, read_finished};

use super::contents::{Contents, Packed};
use super::places;
use super::replacing::{check_for_loss, check_maps, check_seal};
use crate::failure::Failure;
use crate::package;

/// Packs a BSP as it stands, with its bot file, stand-ins, external lightmaps and generated shaders. `shipped` and `force` are as
/// in a [`Request`](super::Request).
pub fn compiled(
    bsp: &Path,
    settings: &Settings,
    shipped: &[PathBuf],
    archive: &Path,
    force: bool,
) -> Result<Packed, Failure> {
    let fault = |error: io::Error| {
        let message = format!("cannot pack {} into {}: {error}", bsp.display(), archive.display());
        Failure::fault(Diagnostic::error(Code::CannotPack, message))
    };
    let bots = Some(bsp.with_extension("aas")).filter(|bots| bots.exists());
    if let Some(bots) = &bots
        && !is_stamped_for(&read_finished(bots).map_err(fault)?, read_finished(bsp).map_err(fault)?)
    {
        let why = format!("{} was not made for it; run bspc again, or delete that file", bots.display());
        return Err(fault(io::Error::other(why)));
    }
    let companions = light_of(bsp, &Places::new(bsp, settings)).map_err(fault)?;
    let stand_ins = Some(bsp.with_extension(standins::EXTENSION)).filter(|archive| archive.exists());
    let outputs = [bsp.to_owned()].into_iter().chain(bots).chain(stand_ins).chain(companions).collect();
    let folders = game_folders(bsp, &settings.bases);
    let settings =
        &Settings { replaced_archives: places::searched([archive.to_owned()], &folders), ..settings.clone() };
    if !force {
        check_seal(archive)
            .and_then(|()| check_maps(archive, &[&bsp.to_owned()], &[]))
            .map_err(Failure::usage)?;
        check_for_loss(settings, &folders, &[]).map_err(fault)?;
    }
    let mut contents = Contents::default();
    let mut report = Report::new(bsp.to_owned(), Vec::new());
    report.outputs = outputs;
    let file_cache = FileCache::default().overlooking(&settings.replaced_archives);
    contents.add(&report, settings, shipped, &file_cache).map_err(fault)?;
    contents.write(archive, &folders, force).map_err(fault)
}

/// The pages and the script that `bsp` needs. Others may be left from an earlier build.
fn light_of(bsp: &Path, places: &Places) -> io::Result<Vec<PathBuf>> {
    let (bytes, unreadable) = (read_finished(bsp)?, |error: Diagnostic| io::Error::other(error.message));
    let lumps = Lumps::read(&bytes).map_err(unreadable)?;
    let script = places.path(OutputKind::Script);
    let text = std::fs::read(&script).unwrap_or_default();
    let is_defined = |shader: ShaderRecord| {
        let name = shader.name.split(|&byte| byte == 0).next().unwrap_or_default();
        text.lines().any(|line| line.trim_ascii() == name)
    };
    let has_script = lumps.records(Lump::Shaders).map_err(unreadable)?.iter().any(is_defined);
    let is_external = !package::external_pages(&lumps).map_err(unreadable)?.is_empty();
    let first = places.path(OutputKind::Page(0));
    if is_external && !first.exists() {
        return Err(io::Error::other(format!(
            "its lightmaps are external, and there is no {}",
            first.display()
        )));
    }
    let pages = places
        .pages_on_disk()
        .into_iter()
        .filter(|_| is_external || has_script)
        .map(|page| places.path(page));
    Ok(pages.chain(has_script.then_some(script)).collect())
}
