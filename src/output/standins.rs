//! The archive that lets the engine, or another compiler, read a map's stand-in shaders.

use std::collections::BTreeSet;
use std::io::{Cursor, Write};

use bstr::BString;
use rustc_hash::FxHashSet;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::assets::standin::{GRID, StandIn};
use crate::source::{Dialect, Scene};
use crate::support::Digest;

pub const EXTENSION: &str = "standins.pk3";
pub const DOOM_EXTENSION: &str = "standins.pk4";
/// In texels. It is the size that the compiler assumes without the image.
const SIDE: u8 = 64;

/// An extension and its file's bytes, for the engine of `dialect`. `None` if the scene uses no stand-in.
pub fn archive(scene: &Scene, dialect: Dialect) -> Option<(&'static str, Vec<u8>)> {
    let primitives = scene.entities.iter().flat_map(|entity| &entity.primitives);
    let used: FxHashSet<_> = primitives.flat_map(|primitive| primitive.shape.shaders()).collect();
    let define = |name: &BString| {
        let stand_in = StandIn::of(name)?;
        let body = if dialect.is_doom() { stand_in.doom_material() } else { stand_in.definition(true)? };
        Some(format!("{name}\n{body}\n"))
    };
    let script: String = BTreeSet::from_iter(used).into_iter().filter_map(define).collect();
    if script.is_empty() {
        return None;
    }
    // Named by content, since the engine reads only one script of each name.
    let title = format!("standins_{:016x}", Digest::of_bytes(script.as_bytes()).0[0]);
    let image = (GRID.into(), grid());
    Some(if dialect.is_doom() {
        (DOOM_EXTENSION, zipped([(format!("materials/{title}.mtr"), script.into()), image])?)
    } else {
        let list = ("scripts/shaderlist.txt".into(), format!("{title}\n").into());
        (EXTENSION, zipped([(format!("scripts/{title}.shader"), script.into()), list, image])?)
    })
}

/// The same bytes on every machine and day.
fn zipped<const N: usize>(files: [(String, Vec<u8>); N]) -> Option<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::DEFAULT.system(zip::System::Unix);
    for (name, bytes) in files {
        archive.start_file(name, options).ok()?;
        archive.write_all(&bytes).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

/// A TGA of four squares in a frame.
fn grid() -> Vec<u8> {
    let header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, SIDE, 0, SIDE, 0, 32, 8];
    let texel = |x: u8, y: u8| match (x.min(y), (x < SIDE / 2) == (y < SIDE / 2)) {
        (0, _) => [190, 190, 190, 40],
        (_, true) => [255, 255, 255, 40],
        (_, false) => [232, 232, 232, 40],
    };
    header.into_iter().chain((0..SIDE).flat_map(|y| (0..SIDE).flat_map(move |x| texel(x, y)))).collect()
}
