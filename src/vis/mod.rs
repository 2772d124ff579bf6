//! Potentially visible sets.
