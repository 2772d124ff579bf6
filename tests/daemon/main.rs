//! The daemon through the real binary: its life, its socket, and `watch`.

#[path = "../cli/desk.rs"]
mod desk;
#[path = "../support/mod.rs"]
mod support;

mod life;
#[cfg(unix)]
mod socket;
mod watch;
