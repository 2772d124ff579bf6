//! The on-disk format of the build cache.
