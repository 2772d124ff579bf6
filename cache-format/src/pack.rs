//! A pack: many artifacts in one immutable file. Numbers are little-endian.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `hotbrush` |
//! | 4, 4 | the layout's version, and its complement, which tells another version from a damaged one |
//! | 8, 8 | the number of artifacts, and the length of the file |
//! | 32 | blake3 of the 32 bytes above and the index |
//! | 80 each | the index, sorted by key: key (32), blake3 of the padded artifact (32), offset (8), length (8) |
//! | the rest | the artifacts, each padded with zeros to a multiple of 16 bytes |
//!
//! Every byte is under a checksum. The first 16 bytes keep their meaning in every version.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::ops::Range;

use crate::{Key, PackName};

/// The version of the layout. Artifact types are not part of it: a changed type has other keys.
pub const VERSION: u32 = 1;

/// Every artifact starts at a multiple of this many bytes, so that it can be read in place.
pub const ALIGNMENT: usize = 16;

/// The length of what comes before the index.
pub const HEADER_BYTES: usize = 64;

const MAGIC: &[u8; 8] = b"hotbrush";
const ENTRY_BYTES: usize = 80;

/// Why a pack cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum PackError {
    /// It may be sound, but only another release can tell.
    #[error("its layout is version {0}, not {VERSION}")]
    OtherVersion(u32),
    /// Its bytes are not those that were written.
    #[error("{0}")]
    Damaged(&'static str),
    /// It could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes a pack of `artifacts`. The same artifacts always give the same bytes.
pub fn write_pack(artifacts: &BTreeMap<Key, impl AsRef<[u8]>>, mut out: impl Write) -> io::Result<()> {
    let padding = |bytes: &[u8]| &[0; ALIGNMENT][..bytes.len().next_multiple_of(ALIGNMENT) - bytes.len()];
    let mut index = Vec::with_capacity(artifacts.len() * ENTRY_BYTES);
    let mut offset = HEADER_BYTES + artifacts.len() * ENTRY_BYTES;
    for (key, artifact) in artifacts {
        let bytes = artifact.as_ref();
        index.extend(key.0);
        index.extend(checksum(bytes, padding(bytes)));
        index.extend([offset, bytes.len()].map(|number| (number as u64).to_le_bytes()).as_flattened());
        offset += bytes.len() + padding(bytes).len();
    }
    let versions = [VERSION, !VERSION].map(u32::to_le_bytes);
    let sizes = [artifacts.len(), offset].map(|number| (number as u64).to_le_bytes());
    let header = [MAGIC, versions.as_flattened(), sizes.as_flattened()].concat();
    out.write_all(&header)?;
    out.write_all(&checksum(&header, &index))?;
    out.write_all(&index)?;
    for bytes in artifacts.values().map(AsRef::as_ref) {
        out.write_all(bytes)?;
        out.write_all(padding(bytes))?;
    }
    out.flush()
}

/// What a pack holds, and where.
#[derive(Debug, Default)]
pub struct Index {
    name: PackName,
    entries: Vec<Entry>,
}

impl Index {
    /// Reads and checks the index at the start of `pack`, which is `length` bytes long.
    pub fn read(mut pack: impl Read, length: u64) -> Result<Self, PackError> {
        let room = length.checked_sub(HEADER_BYTES as u64).ok_or(PackError::Damaged("it is cut short"))?;
        let mut header = [0; HEADER_BYTES];
        pack.read_exact(&mut header)?;
        let version = u32::from_le_bytes(field(&header, 8));
        if !header.starts_with(MAGIC) || version != !u32::from_le_bytes(field(&header, 12)) {
            return Err(PackError::Damaged("it does not start as a pack does"));
        }
        if version != VERSION {
            return Err(PackError::OtherVersion(version));
        }
        let count = number(&header, 16);
        if number(&header, 24) != length || count > room / ENTRY_BYTES as u64 {
            return Err(PackError::Damaged("it is not the length that its header states"));
        }
        let mut index = vec![0; count as usize * ENTRY_BYTES];
        pack.read_exact(&mut index)?;
        if checksum(&header[..32], &index) != header[32..] {
            return Err(PackError::Damaged("its index fails its checksum"));
        }
        let entry = |bytes: &[u8]| Entry {
            key: Key(field(bytes, 0)),
            checksum: field(bytes, 32),
            offset: number(bytes, 64),
            length: number(bytes, 72),
        };
        let entries: Vec<_> = index.chunks_exact(ENTRY_BYTES).map(entry).collect();
        // Else checking a small pack could mean hashing its bytes any number of times.
        if entries.iter().try_fold(length, |left, entry| left.checked_sub(entry.length)).is_none() {
            return Err(PackError::Damaged("its artifacts overlap"));
        }
        Ok(Self { name: PackName(field(&header, 32)), entries })
    }

    /// What the pack is called in a remote cache.
    pub fn name(&self) -> PackName {
        self.name
    }

    /// The entry for `key`, if the pack has one.
    pub fn find(&self, key: &Key) -> Option<&Entry> {
        self.entries.binary_search_by(|entry| entry.key.cmp(key)).ok().map(|position| &self.entries[position])
    }

    /// Checks every artifact of `pack` against its checksum.
    pub fn verify(&self, pack: &[u8]) -> Result<(), PackError> {
        self.entries.iter().try_for_each(|entry| entry.verify(pack).map(drop))
    }

    /// Every entry, in key order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

impl PackName {
    /// The length of the pack that starts with `header`, if it claims this name. Nothing is checked yet.
    pub fn length_in(self, header: &[u8; HEADER_BYTES]) -> Option<u64> {
        (header[32..] == self.0).then(|| number(header, 24))
    }
}

/// One artifact's line in an [`Index`].
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// What the artifact is found by.
    pub key: Key,
    checksum: [u8; 32],
    offset: u64,
    length: u64,
}

impl Entry {
    /// Checks the artifact against its checksum, and returns where it lies in `pack`.
    pub fn verify(&self, pack: &[u8]) -> Result<Range<usize>, PackError> {
        let verified = || {
            let start = usize::try_from(self.offset).ok().filter(|start| start % ALIGNMENT == 0)?;
            let length = usize::try_from(self.length).ok()?;
            let padded = pack.get(start..)?.get(..length.checked_next_multiple_of(ALIGNMENT)?)?;
            (blake3::hash(padded) == self.checksum).then_some(start..start + length)
        };
        verified().ok_or(PackError::Damaged("an artifact fails its checksum"))
    }
}

fn checksum(first: &[u8], second: &[u8]) -> [u8; 32] {
    blake3::Hasher::new().update(first).update(second).finalize().into()
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|i| bytes[offset + i])
}

fn number(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(field(bytes, offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ARTIFACTS: [&[u8]; 3] = [b"", b"odd", b"exactly 16 bytes"];

    fn key(artifact: &[u8]) -> Key {
        Key::builder("test").put(artifact).finish()
    }

    fn pack() -> Vec<u8> {
        let mut pack = Vec::new();
        write_pack(&ARTIFACTS.map(|artifact| (key(artifact), artifact)).into(), &mut pack).unwrap();
        pack
    }

    fn verify(pack: &[u8]) -> Result<(), PackError> {
        Index::read(pack, pack.len() as u64)?.verify(pack)
    }

    #[test]
    fn artifacts_come_back_aligned() {
        let pack = pack();
        let index = Index::read(&pack[..], pack.len() as u64).unwrap();
        for artifact in ARTIFACTS {
            let range = index.find(&key(artifact)).unwrap().verify(&pack).unwrap();
            assert_eq!((range.start % ALIGNMENT, &pack[range]), (0, artifact));
        }
        assert!(index.find(&key(b"absent")).is_none());
    }

    #[test]
    fn every_flipped_bit_and_every_truncation_is_damage() {
        let pack = pack();
        for position in 0..pack.len() {
            assert!(matches!(verify(&pack[..position]), Err(PackError::Damaged(_))), "cut at {position}");
            for bit in 0..8 {
                let mut flipped = pack.clone();
                flipped[position] ^= 1 << bit;
                assert!(matches!(verify(&flipped), Err(PackError::Damaged(_))), "flip at {position}");
            }
        }
    }

    #[test]
    fn artifacts_that_add_up_to_more_than_the_pack_are_damage() {
        let mut pack = pack();
        let (length, end) = (pack.len() as u64, HEADER_BYTES + ARTIFACTS.len() * ENTRY_BYTES);
        for entry in pack[HEADER_BYTES..end].chunks_mut(ENTRY_BYTES) {
            entry[64..].copy_from_slice([0, length].map(u64::to_le_bytes).as_flattened());
        }
        let sum = checksum(&pack[..32], &pack[HEADER_BYTES..end]);
        pack[32..HEADER_BYTES].copy_from_slice(&sum);
        assert!(matches!(Index::read(&pack[..], length), Err(PackError::Damaged("its artifacts overlap"))));
    }

    #[test]
    fn another_version_is_not_damage() {
        let mut pack = pack();
        pack[8..16].copy_from_slice([7, !7].map(u32::to_le_bytes).as_flattened());
        assert!(matches!(verify(&pack), Err(PackError::OtherVersion(7))));
    }
}
