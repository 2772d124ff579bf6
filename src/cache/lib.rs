//! The disk cache: rkyv artifacts under blake3 keys, in packs that any number of processes share.
//!
//! The cache can only make a build faster: whatever is damaged, missing or unwritable is a miss and at most a
//! warning. It takes no locks, since a pack appears by rename and never changes. What goes into a key is the
//! caller's business. A [`Remote`] may stand behind it, and is asked for whatever it lacks.

mod artifact;
mod folder;
mod remote;
mod store;
mod upkeep;

pub use self::artifact::{Artifact, Batch};
pub use self::remote::{Remote, RemoteSettings, Secrets, unlisted};
pub use self::store::Store;
pub use self::upkeep::{collect_garbage, stats, verify};

/// A hash of this crate, which every cache key holds.
pub const FINGERPRINT: &str = env!("HOTBRUSH_FINGERPRINT");

/// The size cap, in bytes, unless settings give another.
pub const DEFAULT_LIMIT: u64 = 4 << 30;
