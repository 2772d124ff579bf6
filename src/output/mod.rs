//! File writers.

pub mod aas;
