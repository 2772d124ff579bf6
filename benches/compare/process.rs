//! Runs a program to its end, and measures it from outside.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::Result;
use crate::table::Figure;

/// How often a process with a time limit is looked at, and so the most that its time is overstated.
const POLL: Duration = Duration::from_millis(2);

/// What a run cost.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
    /// It was stopped at its time limit.
    pub cut_short: bool,
}

impl Cost {
    /// The cost of this run and then the next.
    pub fn then(self, next: Self) -> Self {
        Self {
            seconds: self.seconds + next.seconds,
            cpu_seconds: self.cpu_seconds + next.cpu_seconds,
            peak_megabytes: self.peak_megabytes.max(next.peak_megabytes),
            cut_short: self.cut_short || next.cut_short,
        }
    }

    pub fn time(self) -> Figure {
        Figure::seconds(self.seconds).at_least(self.cut_short)
    }

    pub fn memory(self) -> Figure {
        Figure::megabytes(self.peak_megabytes).at_least(self.cut_short)
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Returns the cost and all that was printed. An exit status other than 0 is an error.
pub fn measure(command: &mut Command, limit: Option<Duration>) -> Result<(Cost, String)> {
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let start = Instant::now();
    let mut child = command.spawn().map_err(|error| format!("{command:?}: {error}"))?;
    let (usage, cut_short) = loop {
        let Some(limit) = limit else { break (child.wait4()?, false) };
        if let Some(usage) = child.try_wait4()? {
            break (usage, false);
        }
        if start.elapsed() > limit {
            child.kill()?;
            break (child.wait4()?, true);
        }
        std::thread::sleep(POLL);
    };
    let seconds = start.elapsed().as_secs_f64();

    let mut printed = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut printed)?;
    let printed = String::from_utf8_lossy(&printed).into_owned();
    if !usage.status.success() && !cut_short {
        return Err(format!("{command:?}: {}\n{printed}", usage.status).into());
    }
    let cpu_seconds = (usage.rusage.utime + usage.rusage.stime).as_secs_f64();
    Ok((Cost { seconds, cpu_seconds, peak_megabytes: usage.rusage.maxrss as f64 / 1e6, cut_short }, printed))
}
