//! Image file formats, as the engine tolerates them.

use std::error::Error;
use std::io::Cursor;

use image::codecs::bmp::BmpDecoder;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader};

use super::blob::Blob;

/// The longest side of an image.
const MAX_SIDE: u32 = 16384;
/// The most pixels in an image: 256 MiB when decoded.
const MAX_PIXELS: u32 = 8192 * 8192;

pub type Failure = Box<dyn Error>;

/// Width and height, within the limits.
pub fn size(file: &Blob) -> Result<[u32; 2], Failure> {
    checked(reader(file.bytes.clone()).into_dimensions()?)
}

/// Fails, before any pixel is decoded, unless the image has this size.
pub fn decode(file: &Blob, size: [u32; 2]) -> Result<DynamicImage, Failure> {
    let decoder = reader(file.bytes.clone()).into_decoder()?;
    if decoder.dimensions() != size.into() {
        return Err("its size is not the one expected".into());
    }
    Ok(DynamicImage::from_decoder(decoder)?)
}

/// The palette indexes of a BMP or PCX, as grey.
pub fn indexes(bytes: &[u8]) -> Result<DynamicImage, Failure> {
    if bytes.starts_with(b"BM") {
        let mut decoder = BmpDecoder::new(Cursor::new(bytes))?;
        checked(decoder.dimensions())?;
        decoder.get_palette().ok_or("it has no palette")?;
        decoder.set_indexed_color(true);
        return Ok(DynamicImage::from_decoder(decoder)?);
    }
    let mut reader = pcx::Reader::from_mem(bytes)?;
    let [width, height] = checked((reader.width().into(), reader.height().into()))?;
    let mut indexes = GrayImage::new(width, height);
    indexes.chunks_mut(width as usize).try_for_each(|row| reader.next_row_paletted(row))?;
    Ok(indexes.into())
}

fn checked((width, height): (u32, u32)) -> Result<[u32; 2], Failure> {
    if width.max(height) > MAX_SIDE || !(1..=MAX_PIXELS).contains(&(width * height)) {
        let limit = format!("the limit is {MAX_SIDE} a side and {MAX_PIXELS} pixels");
        return Err(format!("it is {width} x {height}, and {limit}").into());
    }
    Ok([width, height])
}

fn reader(mut bytes: Vec<u8>) -> ImageReader<Cursor<Vec<u8>>> {
    let format = match image::guess_format(&bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Dds | ImageFormat::WebP)) => format,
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
