//! Map sources.
