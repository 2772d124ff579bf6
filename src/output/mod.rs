//! File writers: one for each format. They return bytes, and leave the disk to others.

pub mod aas;
pub mod ibsp;
pub mod text;
