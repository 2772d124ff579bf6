//! A TGA with its bottom row first. Image libraries write the top row first, which id's loaders show upside down.

use std::ops::Range;

/// A header has four bytes for the picture's place on a screen, which nothing reads. They can mark a file as ours.
pub(crate) const MARK_PLACE: Range<usize> = 8..12;

/// An uncompressed picture. Its pixels are grey, RGB or RGBA, by their number of `channels`, and come in any number of `runs`.
pub fn tga<'a>(size: [u16; 2], channels: u8, runs: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    const TRUE_COLOUR: u8 = 2;
    const GREY: u8 = 3;
    let (kind, alpha_bits) =
        (if channels == 1 { GREY } else { TRUE_COLOUR }, if channels == 4 { 8 } else { 0 });
    let mut file = vec![0, 0, kind, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    file.extend(size.into_iter().flat_map(u16::to_le_bytes).chain([channels * 8, alpha_bits]));
    let header = file.len();
    file.reserve_exact(size.map(usize::from).iter().product::<usize>() * usize::from(channels));
    runs.into_iter().for_each(|run| file.extend_from_slice(run));
    if channels > 1 {
        file[header..].chunks_exact_mut(channels.into()).for_each(|pixel| pixel.swap(0, 2));
    }
    file
}
