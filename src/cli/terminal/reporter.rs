//! Shows a task's replies as they come: progress bars, diagnostics, and a line for each result.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anstyle::AnsiColor;
use base::Diagnostic;
use daemon::Reply;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use pipeline::Report;
use workflow::text::{count, short_path};

use super::annotations::Annotator;
use super::summary::{self, headed, summary};
use super::{diagnostics, streams};

pub struct Reporter {
    json: bool,
    watching: bool,
    /// There are bars only if a person is looking.
    progress: Option<MultiProgress>,
    bars: BTreeMap<PathBuf, ProgressBar>,
    /// The warnings that each map last built with. A mapper need not read them again at each save.
    known: BTreeMap<PathBuf, Vec<(base::Code, String)>>,
    /// The maps whose latest output is a preview.
    previewed: BTreeSet<PathBuf>,
    /// If there is one, each problem is also printed as GitHub reads it.
    pub annotator: Option<Annotator>,
    /// The reports so far. A watch keeps none.
    pub reports: Vec<Report>,
    built: usize,
    failed: usize,
}

impl Reporter {
    pub fn new(json: bool, watching: bool) -> Self {
        let progress = (!json && io::stderr().is_terminal()).then(MultiProgress::new);
        Self {
            json,
            watching,
            progress,
            bars: BTreeMap::new(),
            known: BTreeMap::new(),
            previewed: BTreeSet::new(),
            annotator: None,
            reports: Vec::new(),
            built: 0,
            failed: 0,
        }
    }

    /// Shows one reply. Fails if stdout is closed.
    pub fn show(&mut self, reply: Reply) -> io::Result<()> {
        match reply {
            Reply::Report(report) => return self.report(report),
            Reply::Progress { map, stage, done, total } => self.advance(map, stage, done, total),
            Reply::Notice(notice) => {
                self.failed += usize::from(notice.is_error());
                // It may point into the settings file, whose lines can hold a secret.
                self.above_bars(|| diagnostics::show_without_source(&notice));
                if let Some(annotator) = &mut self.annotator {
                    annotator.add(&[notice], None);
                }
            }
            Reply::Watching { maps } if !self.json => {
                let text = format!("{}; Ctrl-C stops", count(maps, "map"));
                streams::print_aside(&headed(AnsiColor::Cyan, "Watching", &text));
            }
            Reply::Watching { .. } | Reply::SettingsSaved | Reply::Status(_) | Reply::Done => {}
        }
        Ok(())
    }

    /// Sums up, and returns whether everything was built.
    pub fn finish(self) -> bool {
        if !self.json && !self.watching && self.built + self.failed > 1 {
            let (table, built) = (summary::table(&self.reports), count(self.built, "map"));
            let _ = streams::print(&format!("{table}{built} built, {} failed.", self.failed));
        }
        self.failed == 0
    }

    fn advance(&mut self, map: PathBuf, stage: String, done: usize, total: usize) {
        let Some(progress) = &self.progress else { return };
        let bar = self.bars.entry(map).or_insert_with_key(|map| {
            let style = ProgressStyle::with_template("{prefix:>9.bold} [{bar:30}] {percent:>3}% {wide_msg}");
            let style = style.expect("the template is well formed").progress_chars("=> ");
            let bar = ProgressBar::hidden()
                .with_style(style)
                .with_prefix(stage.clone())
                .with_message(short_path(map));
            progress.add(bar.with_finish(ProgressFinish::AndClear))
        });
        bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
        bar.set_prefix(stage);
    }

    fn above_bars<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.progress {
            Some(progress) => progress.suspend(write),
            None => write(),
        }
    }

    fn report(&mut self, mut report: Report) -> io::Result<()> {
        self.bars.remove(&report.map);
        self.built += usize::from(report.ok && report.finished);
        self.failed += usize::from(!report.ok);
        self.reports.extend((!self.watching).then(|| report.clone()));
        if let Some(annotator) = &mut self.annotator {
            annotator.add(&report.diagnostics, Some(&report.map));
        }
        if self.json {
            for path in report.outputs.iter_mut().chain([&mut report.map]) {
                *path = path.to_string_lossy().into_owned().into();
            }
            return streams::print_json(&report);
        }
        let fresh = self.fresh_diagnostics(&report);
        let mut line = summary(&report);
        match (report.ok, report.finished) {
            (true, true) => _ = self.previewed.remove(&report.map),
            (true, false) => _ = self.previewed.insert(report.map.clone()),
            (false, _) if self.previewed.contains(&report.map) => line += ", and is only a preview",
            (false, _) => {}
        }
        self.above_bars(|| {
            diagnostics::show(&fresh, Some(&report.map));
            streams::print(&line)
        })
    }

    /// Picks the errors, and the new warnings. Line numbers shift with every edit, so they make no warning new.
    fn fresh_diagnostics(&mut self, report: &Report) -> Vec<Diagnostic> {
        let identity = |diagnostic: &Diagnostic| (diagnostic.code, diagnostic.message.clone());
        let known = self.known.entry(report.map.clone()).or_default();
        let is_fresh = |it: &&Diagnostic| it.is_error() || known.binary_search(&identity(it)).is_err();
        let fresh = report.diagnostics.iter().filter(is_fresh).cloned().collect();
        // A preview or a failure may have stopped short of the stage that would repeat a warning.
        if report.ok && report.finished {
            known.clear();
        }
        known.extend(report.diagnostics.iter().map(identity));
        known.sort();
        known.dedup();
        fresh
    }
}
