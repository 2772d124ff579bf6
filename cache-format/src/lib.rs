//! The on-disk format of hotbrush's build cache: keys, packs of artifacts, and a remote's pointers to them.
//!
//! A pack treats artifacts as bytes, so it can be listed and verified without knowing their types. Nothing
//! here touches the file system, or decides what to keep.

pub mod artifacts;
pub mod collision;
mod key;
mod pack;
mod pointer;

pub use key::{Key, KeyBuilder};
pub use pack::{ALIGNMENT, Entry, HEADER_BYTES, Index, PackError, VERSION, write_pack};
pub use pointer::{POINTER_BYTES, PackName};

/// A hash of this crate, which every cache key holds.
#[doc(hidden)]
pub const FINGERPRINT: &str = env!("HOTBRUSH_FINGERPRINT");
