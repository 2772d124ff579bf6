//! Keeps maps in memory between builds, and rebuilds them as they are saved.
//!
//! A [`Task`] runs against a [`Pool`] of maps, each on its own thread, and answers with [`Reply`]s. The daemon is
//! that pool behind a socket; `--no-daemon` runs the same task on a pool of its own. Nothing here prints.

mod client;
mod endpoint;
mod pool;
mod protocol;
mod server;
mod session;
mod sources;
mod together;
mod watch;
mod watched;
mod watcher;
mod worker;

pub use client::{Connection, flush, status, stop};
pub use endpoint::Endpoint;
pub use pool::Pool;
pub use protocol::{Reply, Status, Task};
pub use server::Server;
pub use session::run;
pub use sources::{Sources, has_extension, output_clashes};
