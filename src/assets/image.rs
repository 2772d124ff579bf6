//! Images: their size from the header, and their pixels only when asked for.
//!
//! Pixels are kept only for an image whose texels are read; one that merely colours a light keeps its means.
//! An image that turns out to be damaged reads as white.

use std::error::Error;
use std::fmt;
use std::io::Cursor;
use std::sync::{Arc, OnceLock};

use bstr::BString;
use glam::{U64Vec3, Vec2, Vec3};
use image::{ImageFormat, ImageReader, RgbaImage};

use super::blob::{Blob, ContentId};
use super::name;
use super::search::{Entry, SearchPath, unreadable};
use crate::support::{Diagnostic, Digest, Digester};

/// In the order tried, each over the whole search path.
const EXTENSIONS: [&str; 4] = [".tga", ".png", ".jpg", ".webp"];
/// The most pixels in an image: 256 MiB when decoded.
const MAX_PIXELS: u64 = 8192 * 8192;
/// Bytes to inflate in search of the size. The first nearly always do; a JPEG may open with a thumbnail.
const HEADER_LENGTHS: [u64; 3] = [1 << 10, 1 << 15, u64::MAX];
/// Cells along each side of [`Image::cells`].
pub(super) const CELLS: usize = 16;

type Failure = Box<dyn Error>;

/// The files that supply one image.
pub(super) struct Files {
    pub name: BString,
    colour: Entry,
    /// `NAME_alpha.jpg`, whose blue is a JPEG's alpha.
    alpha: Option<Entry>,
}

pub(super) fn find(path: &SearchPath, stem: &[u8]) -> Option<Files> {
    EXTENSIONS.into_iter().find_map(|extension| {
        let name = name::join(stem, extension);
        let colour = path.find(&name)?;
        let alpha = (extension == ".jpg").then(|| path.find(&name::join(stem, "_alpha.jpg"))).flatten();
        Some(Files { name, colour, alpha })
    })
}

impl Files {
    pub fn id(&self) -> ContentId {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.name);
        for entry in [&self.colour].into_iter().chain(&self.alpha) {
            hasher.update(entry.id().as_bytes());
        }
        hasher.finalize()
    }
}

/// A texture, light image, sky side or index map.
pub struct Image {
    name: BString,
    digest: Digest,
    size: [u32; 2],
    /// The colour file, then any alpha file. Empty for a paletted index map, which is decoded at once.
    files: Vec<Arc<Blob>>,
    pixels: OnceLock<Result<Vec<[u8; 4]>, String>>,
    means: OnceLock<Result<Means, String>>,
}

struct Means {
    whole: Vec3,
    cells: Vec<Vec3>,
}

impl Image {
    pub(super) fn open(files: &Files) -> Result<Self, String> {
        let name = files.name.clone();
        let files: Vec<_> =
            [&files.colour].into_iter().chain(&files.alpha).map(Entry::load).collect::<Result<_, _>>()?;
        let size = read_size(&files[0]).map_err(|why| why.to_string())?;
        // By checksum, so that packing a texture alters nothing.
        let mut digester = Digester::default();
        digester.put_all(&name);
        for file in &files {
            digester.put(file.checksum.size).put(file.checksum.crc);
        }
        Ok(Self {
            name,
            digest: digester.finish(),
            size,
            files,
            pixels: OnceLock::new(),
            means: OnceLock::new(),
        })
    }

    /// Palette indexes, as grey.
    pub(super) fn from_pcx(bytes: &[u8]) -> Result<Self, Failure> {
        let mut reader = pcx::Reader::from_mem(bytes)?;
        let size = checked_size(reader.width().into(), reader.height().into())?;
        let mut indexes = vec![0; size[0] as usize * size[1] as usize];
        indexes.chunks_mut(size[0] as usize).try_for_each(|row| reader.next_row_paletted(row))?;
        let pixels = Ok(indexes.into_iter().map(|index| [index, index, index, 255]).collect()).into();
        let digest = Digest::of_bytes(bytes);
        Ok(Self { name: BString::default(), digest, size, files: Vec::new(), pixels, means: OnceLock::new() })
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Width and height, neither of them 0.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The RGBA of the texel that covers `uv`, wrapped. (0, 0) is the top left corner.
    #[inline]
    pub fn texel(&self, uv: Vec2) -> [u8; 4] {
        let Ok(pixels) = self.pixels() else { return [255; 4] };
        let [width, height] = self.size;
        pixels[(wrap(uv.y, height) * width + wrap(uv.x, width)) as usize]
    }

    /// Which of a terrain's `layers` this index map picks at `uv`: the palette index, or else red's share.
    pub fn layer(&self, uv: Vec2, layers: u32) -> u32 {
        let value = u32::from(self.texel(uv)[0]);
        let layer = if self.files.is_empty() { value } else { value.saturating_mul(layers) / 256 };
        layer.min(layers.saturating_sub(1))
    }

    /// The mean colour, from 0 to 255.
    pub fn mean(&self) -> Vec3 {
        self.means().as_ref().map_or(Vec3::splat(255.0), |means| means.whole)
    }

    /// The mean colours of a grid of [`CELLS`] by [`CELLS`], in rows from the top.
    pub(super) fn cells(&self) -> Result<&[Vec3], Diagnostic> {
        self.means().as_ref().map(|means| &means.cells[..]).map_err(|why| self.damaged(why))
    }

    /// Decodes now and keeps the pixels, to learn of any damage.
    pub(super) fn decode(&self) -> Result<(), Diagnostic> {
        self.pixels().as_ref().map(drop).map_err(|why| self.damaged(why))
    }

    fn damaged(&self, why: &str) -> Diagnostic {
        unreadable("damaged-image", &self.name, why)
    }

    #[inline]
    fn pixels(&self) -> &Result<Vec<[u8; 4]>, String> {
        self.pixels.get_or_init(|| self.read_pixels())
    }

    fn means(&self) -> &Result<Means, String> {
        self.means.get_or_init(|| match self.pixels.get() {
            Some(Ok(pixels)) => Ok(Means::of(pixels, self.size)),
            _ => Ok(Means::of(&self.read_pixels()?, self.size)),
        })
    }

    fn read_pixels(&self) -> Result<Vec<[u8; 4]>, String> {
        let decode = |file: &Blob| -> Result<RgbaImage, Failure> {
            let image = reader(file.bytes()?.into_owned()).decode()?.into_rgba8();
            if <[u32; 2]>::from(image.dimensions()) != self.size {
                return Err("its size is not the one expected".into());
            }
            Ok(image)
        };
        let mut image = decode(&self.files[0]).map_err(|why| why.to_string())?;
        if let Some(Ok(alpha)) = self.files.get(1).map(|file| decode(file)) {
            image.pixels_mut().zip(alpha.pixels()).for_each(|(pixel, alpha)| pixel[3] = alpha[2]);
        }
        Ok(image.as_chunks().0.to_vec())
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Image({}, {:?})", self.name, self.size)
    }
}

impl Means {
    fn of(pixels: &[[u8; 4]], size: [u32; 2]) -> Self {
        let [width, height] = size.map(|length| length as usize);
        let mean = |columns: std::ops::Range<usize>, rows: std::ops::Range<usize>| {
            let count = (columns.len() * rows.len()) as f64;
            let texels = rows.flat_map(|row| &pixels[row * width..][columns.clone()]);
            let sum: U64Vec3 = texels.map(|&[r, g, b, _]| U64Vec3::new(r.into(), g.into(), b.into())).sum();
            (sum.as_dvec3() / count).as_vec3()
        };
        // In a small image, neighbouring cells share a texel.
        let span = |cell: usize, length: usize| {
            let start = cell * length / CELLS;
            start..((cell + 1) * length / CELLS).max(start + 1)
        };
        let cells =
            (0..CELLS * CELLS).map(|cell| mean(span(cell % CELLS, width), span(cell / CELLS, height)));
        Self { cells: cells.collect(), whole: mean(0..width, 0..height) }
    }
}

/// The index of the texel that covers `coordinate`. Truncation stands in for `floor`, a call on plain x86-64.
#[inline]
fn wrap(coordinate: f32, length: u32) -> u32 {
    let fraction = coordinate - (coordinate as i32) as f32;
    let fraction = if fraction < 0.0 { fraction + 1.0 } else { fraction };
    ((fraction * length as f32) as u32).min(length - 1)
}

fn read_size(file: &Blob) -> Result<[u32; 2], Failure> {
    let size_from = |length| Ok::<_, Failure>(reader(file.head(length)?.into_owned()).into_dimensions()?);
    let [short, long, whole] = HEADER_LENGTHS;
    let (width, height) = size_from(short).or_else(|_| size_from(long)).or_else(|_| size_from(whole))?;
    checked_size(width, height)
}

fn checked_size(width: u32, height: u32) -> Result<[u32; 2], Failure> {
    if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(format!("it is {width} x {height}, and the limit is {MAX_PIXELS} pixels").into());
    }
    Ok([width, height])
}

fn reader(mut bytes: Vec<u8>) -> ImageReader<Cursor<Vec<u8>>> {
    let format = match image::guess_format(&bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) => format,
        _ => {
            mend_tga_header(&mut bytes);
            ImageFormat::Tga
        }
    };
    ImageReader::with_format(Cursor::new(bytes), format)
}

/// The engine goes by a TGA's depth alone, so files with nonsense in the other fields have survived.
fn mend_tga_header(bytes: &mut [u8]) {
    const TRUE_COLOUR: u8 = 2;
    const GREY: u8 = 3;
    const TOP_DOWN: u8 = 0x20;
    if let Some([_, _, kind, .., depth, descriptor]) = bytes.first_chunk_mut::<18>() {
        if *kind == GREY && *depth >= 24 {
            *kind = TRUE_COLOUR;
        }
        if *depth != 16 {
            *descriptor &= TOP_DOWN;
        }
    }
}
