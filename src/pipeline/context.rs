//! What queries work with but do not depend on: threads, the cache, cancellation and the clock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use base::{Cancel, Cancelled, Monitor, ReuseCount};
use parking_lot::Mutex;
use rayon::ThreadPool;

use crate::map_cache::MapCache;
use crate::output::BspChecksum;
use crate::{Stage, StageReport};

pub struct BuildContext {
    pub cache: MapCache,
    pub bsp_checksum: BspChecksum,
    /// The queries that salsa has run since the latest build began, as its own events tell.
    pub executed: Mutex<Vec<salsa::IngredientIndex>>,
    pool: Mutex<Arc<ThreadPool>>,
    cancel: Mutex<Cancel>,
    /// Stages that do not need each other may run at once.
    running: Mutex<Vec<(Stage, Arc<Monitor>)>>,
    reports: Mutex<BTreeMap<Stage, StageReport>>,
}

impl BuildContext {
    pub fn new(cache: MapCache, pool: Arc<ThreadPool>) -> Self {
        Self {
            cache,
            bsp_checksum: BspChecksum::default(),
            executed: Mutex::default(),
            pool: Mutex::new(pool),
            cancel: Mutex::default(),
            running: Mutex::default(),
            reports: Mutex::default(),
        }
    }

    /// Starts a build. A stage that does not run in it has reused all that it had.
    pub fn begin(&self, cancel: &Cancel, pool: Arc<ThreadPool>) {
        *self.pool.lock() = pool;
        self.cancel.lock().clone_from(cancel);
        self.executed.lock().clear();
        *self.cache.units_found.lock() = None;
        for report in self.reports.lock().values_mut() {
            *report = StageReport { ms: 0.0, computed: 0, reused: report.computed + report.reused };
        }
    }

    /// Runs `work` on the thread pool, and charges the time to `stage`. The work must not call salsa.
    ///
    /// Cancellation unwinds from here with a [`Cancelled`], as salsa's own does, so that no query keeps half a result.
    pub fn try_run<T: Send>(
        &self,
        stage: Stage,
        work: impl FnOnce(&Monitor) -> Result<T, Cancelled> + Send,
    ) -> T {
        let monitor = Arc::new(Monitor::new(self.cancel.lock().clone()));
        self.running.lock().push((stage, monitor.clone()));
        let pool = self.pool.lock().clone();
        let result = self.timed(stage, || monitor.check().and_then(|()| pool.install(|| work(&monitor))));
        self.running.lock().retain(|(_, other)| !Arc::ptr_eq(other, &monitor));
        result.unwrap_or_else(|cancelled| std::panic::resume_unwind(Box::new(cancelled)))
    }

    /// As [`try_run`](Self::try_run), for work that is too short to be worth stopping.
    pub fn run<T: Send>(&self, stage: Stage, work: impl FnOnce() -> T + Send) -> T {
        self.try_run(stage, |_| Ok(work()))
    }

    /// As [`run`](Self::run), for the work that gives a stage its counts: `count` reads them from its `memo`.
    pub fn run_counted<M: Send, T: Send>(
        &self,
        stage: Stage,
        memo: &Mutex<M>,
        work: impl FnOnce(&mut M) -> T + Send,
        count: impl FnOnce(&M) -> ReuseCount,
    ) -> T {
        let result = self.run(stage, || work(&mut memo.lock()));
        self.count(stage, count(&memo.lock()));
        result
    }

    /// Runs `work` on this thread, and charges the time to `stage`.
    pub fn timed<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.reports.lock().entry(stage).or_default().ms += start.elapsed().as_secs_f64() * 1000.0;
        result
    }

    pub fn count(&self, stage: Stage, count: ReuseCount) {
        let mut reports = self.reports.lock();
        let report = reports.entry(stage).or_default();
        (report.computed, report.reused) = (count.computed, count.reused);
    }

    /// What `stage` has cost in the latest build.
    pub fn report(&self, stage: Stage) -> StageReport {
        self.reports.lock().get(&stage).copied().unwrap_or_default()
    }

    /// A stage that is running and counts its units, with those done and those in all.
    pub fn progress(&self) -> Option<(Stage, (usize, usize))> {
        self.running
            .lock()
            .iter()
            .map(|(stage, monitor)| (*stage, monitor.progress()))
            .find(|(_, (_, all))| *all > 0)
    }
}
