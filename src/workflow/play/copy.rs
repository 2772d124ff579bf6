//! The copy of a build that the game loads.
//!
//! The game reads a BSP twice in each load, so it cannot be given the output itself, which the next build may replace
//! in between. The copy also has a name that no pk3 shadows, and a spawn point where the player stands: the game's
//! own `setviewpos` would throw them forward.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assets::{Dependencies, GameFiles};
use base::staging::write_aside_privately;
use base::{Diagnostic, has_extension, replace};
use bspfile::records::ShaderRecord;
use bspfile::{Lump, Lumps};
use bstr::ByteSlice;
use mapfile::standins;
use pipeline::{Report, is_page, own_game_folder};

use super::view::View;
use crate::package::add_dependencies_of_bsp;

/// The copy's name within `maps/`, without its extension.
pub const MAP_NAME: &str = ".hotbrush/play";

/// Builds pass over a script whose name starts so.
const SCRIPT_NAME: &str = "q3map2_hotbrush-play.shader";

/// One build's outputs. It equals another if the game would show the same.
#[derive(PartialEq)]
pub struct Build {
    pub map: PathBuf,
    bsp: Vec<u8>,
    bots: Option<Vec<u8>>,
    stand_ins: Option<Vec<u8>>,
    /// The external lightmaps and the generated script, each with its path.
    light: Vec<(PathBuf, Vec<u8>)>,
    /// What is in each image, script, model and sound that the game loads with the BSP.
    game_files: Vec<[u8; 32]>,
}

impl Build {
    pub fn read(report: &Report, game_files: &GameFiles) -> io::Result<Self> {
        let read =
            |extension| report.outputs.iter().find(|path| has_extension(path, &[extension])).map(fs::read);
        let bsp = read("bsp").ok_or(io::ErrorKind::NotFound)??;
        let (bots, stand_ins) = (read("aas").transpose()?, read("pk3").transpose()?);
        let light = report.outputs.iter().filter(|path| is_page(path) || has_extension(path, &["shader"]));
        let light = light.map(|path| Ok((path.clone(), fs::read(path)?))).collect::<io::Result<Vec<_>>>()?;
        let mut dependencies = Dependencies::new(game_files);
        for (path, bytes) in light.iter().filter(|(path, _)| !is_page(path)) {
            dependencies.made(path.as_os_str().as_encoded_bytes(), bytes);
        }
        add_dependencies_of_bsp(&mut dependencies, &bsp);
        let game_files = dependencies.files.iter().map(|name| game_files.file_id(name)).collect();
        Ok(Self { map: report.map.clone(), bsp, bots, stand_ins, light, game_files })
    }

    /// The folder that the game must search: the map's own game folder, or else a hidden one beside it.
    pub fn game_folder(&self) -> PathBuf {
        own_game_folder(&self.map).unwrap_or_else(|| self.map.with_file_name(".hotbrush").join("hotbrush"))
    }

    /// The zone memory that its bots need, in megabytes, if that is more than the engine's default.
    pub fn zone_megs(&self) -> Option<usize> {
        aas::zone_megs(self.bots.as_ref()?)
    }

    /// Where the copy's file with this extension goes.
    pub fn path(&self, extension: &str) -> PathBuf {
        self.game_folder().join("maps").join(MAP_NAME).with_extension(extension)
    }

    /// Writes the copy, in which the player starts with `view` if there is one.
    pub fn stage(&self, view: Option<View>) -> io::Result<()> {
        let bsp = self.renamed_bsp().and_then(|bsp| {
            bspfile::with_entities_first(&bsp, &view.map(View::spawn_points).unwrap_or_default())
        });
        let bsp = Arc::new(bsp.map_err(|error| io::Error::other(error.message))?);
        self.put("bsp", &bsp)?;
        self.stage_light()?;
        if let Some(bytes) = &self.stand_ins {
            // Builds read this folder too, and start afresh when an archive in it changes.
            let name =
                Path::new(self.map.file_name().unwrap_or_default()).with_extension(standins::EXTENSION);
            let path = self.game_folder().join(name);
            match fs::read(&path) {
                Ok(old) if old == *bytes => {}
                Ok(old) if !standins::is_intact(&old) => {
                    let message = format!("{} has been changed by hand; move it away", path.display());
                    return Err(io::Error::other(message));
                }
                _ => write(&path, bytes)?,
            }
        }
        match self.bots.clone().filter(|bots| bots.len() >= aas::HEADER_SIZE) {
            Some(mut bots) => {
                aas::set_checksum(&mut bots, bspfile::Checksummer::default().checksum(&bsp));
                self.put("aas", &bots)
            }
            None if self.path("aas").exists() => fs::remove_file(self.path("aas")),
            None => Ok(()),
        }
    }

    /// The BSP, with the names that [`rename`] gives its generated shaders.
    fn renamed_bsp(&self) -> Result<Cow<'_, [u8]>, Diagnostic> {
        let Some((_, script)) = self.light.iter().find(|(path, _)| !is_page(path)) else {
            return Ok(self.bsp[..].into());
        };
        let (lumps, defined) = (Lumps::read(&self.bsp)?, BTreeSet::from_iter(script.lines()));
        let mut shaders = lumps.bytes(Lump::Shaders).to_vec();
        let names = shaders
            .chunks_mut(size_of::<ShaderRecord>())
            .filter_map(|it| it.split_mut(|&byte| byte == 0).next());
        names.filter(|name| defined.contains(&name[..])).for_each(rename);
        Ok(lumps.with(&[(Lump::Shaders, shaders)]).into())
    }

    /// The copy has pages and a script of its own, so that those of no other BSP are touched.
    fn stage_light(&self) -> io::Result<()> {
        let pages = self.path("");
        if pages.exists() {
            fs::remove_dir_all(&pages)?;
        }
        for (path, bytes) in &self.light {
            if is_page(path) {
                write(&pages.join(path.file_name().unwrap_or_default()), bytes)?;
                continue;
            }
            let own =
                [b"maps/", self.map.file_stem().unwrap_or_default().as_encoded_bytes(), b"/lm_"].concat();
            let folder = self.game_folder().join(path.parent().and_then(Path::file_name).unwrap_or_default());
            let mut script = bytes.replace(own, format!("maps/{MAP_NAME}/lm_"));
            script.split_mut(|&byte| byte == b'\n').for_each(rename);
            write(&folder.join(SCRIPT_NAME), &script)?;
        }
        Ok(())
    }

    /// Writes one of the copy's files. Only its owner can read it, since the script holds a password.
    pub fn put(&self, extension: &str, bytes: &[u8]) -> io::Result<()> {
        write(&self.path(extension), bytes)
    }
}

/// Changes `name` if it is a generated shader's, which ends with a slash and a digest. The copy's script outlasts the
/// game, and under the same names it would give the real map the copy's pages.
fn rename(name: &mut [u8]) {
    if !name.starts_with(b"\t")
        && let Some([b'/', first, rest @ ..]) = name.last_chunk_mut::<33>()
        && rest.iter().all(u8::is_ascii_hexdigit)
    {
        *first = b'p';
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    replace(write_aside_privately(folder, bytes)?, path)
}
