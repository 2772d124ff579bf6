//! A file's bytes, held as they were stored.
//!
//! A blob never goes back to the disk, so an image that is decoded late is still the one that was looked up.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use flate2::Crc;
use flate2::bufread::DeflateDecoder;

/// The most bytes in a game file, after inflation: an uncompressed 8192 x 8192 image fits.
const MAX_FILE_BYTES: u64 = 300 << 20;

/// Stands for a file's content, and is the same on every machine.
pub type ContentId = blake3::Hash;

/// The size and CRC-32 of a file's content, as an archive's directory states them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksum {
    pub size: u64,
    pub crc: u32,
}

impl Checksum {
    fn of(bytes: &[u8]) -> Self {
        let mut crc = Crc::new();
        crc.update(bytes);
        Self { size: bytes.len() as u64, crc: crc.sum() }
    }

    pub fn id(self) -> ContentId {
        blake3::Hasher::new().update(&self.size.to_le_bytes()).update(&self.crc.to_le_bytes()).finalize()
    }
}

pub struct Blob {
    pub id: ContentId,
    pub checksum: Checksum,
    stored: Vec<u8>,
    deflated: bool,
}

impl Blob {
    pub fn loose(path: &Path) -> io::Result<Self> {
        check_size(path.metadata()?.len())?;
        let stored = std::fs::read(path)?;
        Ok(Self { id: blake3::hash(&stored), checksum: Checksum::of(&stored), stored, deflated: false })
    }

    pub fn packed(stored: Vec<u8>, deflated: bool, checksum: Checksum) -> Self {
        Self { id: checksum.id(), checksum, stored, deflated }
    }

    /// The first `length` bytes, or all there are. Inflates no more than that, and checks nothing.
    pub fn head(&self, length: u64) -> io::Result<Cow<'_, [u8]>> {
        let length = length.min(self.checksum.size);
        if !self.deflated {
            return Ok(self.stored[..self.stored.len().min(length as usize)].into());
        }
        let mut bytes = vec![0; length as usize];
        DeflateDecoder::new(&self.stored[..]).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }

    /// The whole content, checked.
    pub fn bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        let bytes = self.head(u64::MAX)?;
        if Checksum::of(&bytes) != self.checksum {
            return Err(io::Error::other("its checksum is wrong, so its archive is damaged"));
        }
        Ok(bytes)
    }
}

pub fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(())
}
