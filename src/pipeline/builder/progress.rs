//! Running a pipeline's queries so that they can be watched and cancelled.

use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use base::Cancelled;

use crate::Event;
use crate::context::BuildContext;

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

/// Ends the unwinding that [`BuildContext::try_run`] starts, and lets any other go on.
pub fn catch_cancel<T>(work: impl FnOnce() -> T) -> Result<T, Cancelled> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| *payload.downcast().unwrap_or_else(|other| panic::resume_unwind(other)))
}

/// Tells the listener how far `work` has got, for as long as it runs.
pub fn with_progress<T>(
    ctx: &BuildContext,
    listener: Option<&(dyn Fn(Event) + Sync)>,
    work: impl FnOnce() -> T,
) -> T {
    let Some(listener) = listener else { return work() };
    std::thread::scope(|scope| {
        let (_running, ended) = crossbeam_channel::bounded::<()>(0);
        scope.spawn(move || {
            while ended.recv_timeout(PROGRESS_EVERY).is_err_and(|error| error.is_timeout()) {
                if let Some((stage, (done, total))) = ctx.progress() {
                    listener(Event::Progress { stage: stage.to_string(), done, total });
                }
            }
        });
        work()
    })
}
