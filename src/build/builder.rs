//! Builds one map again and again, keeping what each build learnt.

use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cached::{Cached, Product};
use super::publish::{File, Publisher};
use super::steps::{Failure, Steps};
use super::workshop::{STAGES, Workshop};
use super::{Compiler, Event, Recipe, Report, Settings, doom3, traced};
use crate::assets::Library;
use crate::source::Imports;
use crate::support::{Cancel, Cancelled, Diagnostic, Tally};

/// Some twenty times the largest real source.
const MAX_SOURCE_BYTES: u64 = 512 << 20;
const PROGRESS_EVERY: Duration = Duration::from_millis(100);

/// How to run one build.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Request<'a> {
    pub cancel: Cancel,
    /// Publish a playable preview first, if the finished output would take much longer.
    pub preview: bool,
    /// Hears of progress and previews, perhaps on another thread.
    pub listener: Option<&'a (dyn Fn(Event) + Sync)>,
    /// In place of the settings' profile and stages.
    pub(crate) recipe: Option<Recipe>,
}

/// One map's incremental state.
pub struct MapBuilder {
    compiler: Compiler,
    path: PathBuf,
    settings: Settings,
    publisher: Publisher,
    library: Option<Arc<Library>>,
    imports: Option<Arc<Imports>>,
    shop: Option<Arc<Workshop>>,
    /// Absent until something has to be computed.
    steps: Option<Steps>,
    last: Option<Last>,
}

/// The latest finished build.
struct Last {
    text: Arc<Vec<u8>>,
    library: Arc<Library>,
    imports: Arc<Imports>,
    recipe: Recipe,
    product: Product,
    /// It came from the cache, so the database has not seen it.
    is_fetched: bool,
}

/// One build in progress.
struct Run<'a> {
    request: &'a Request<'a>,
    recipe: Recipe,
    start: Instant,
    diagnostics: Vec<Diagnostic>,
}

impl MapBuilder {
    pub(super) fn new(compiler: Compiler, path: PathBuf, settings: Settings) -> Self {
        let publisher = Publisher::new(&path, settings.out.as_deref());
        Self {
            compiler,
            path,
            settings,
            publisher,
            library: None,
            imports: None,
            shop: None,
            steps: None,
            last: None,
        }
    }

    /// Looks at the source and game files as they are now, and brings the outputs up to date.
    ///
    /// A source that is empty or stops short, as in the middle of a save, fails with the code
    /// `incomplete-source`; one that cannot be read, with `unreadable-source`.
    pub fn build(&mut self, request: &Request) -> Result<Report, Cancelled> {
        request.cancel.check()?;
        let recipe = request.recipe.unwrap_or(Recipe::new(self.settings.profile, self.settings.stages));
        let mut run = Run { request, recipe, start: Instant::now(), diagnostics: Vec::new() };
        let (outputs, error) = match self.attempt(&mut run) {
            Ok(files) => (files, None),
            Err(Failure::Cancelled) => return Err(Cancelled),
            Err(Failure::Error(error)) => (Vec::new(), Some(error)),
            Err(Failure::Leak(error, trail)) => {
                let trail = vec![trail];
                let unwritten = self.publisher.publish(&trail, None).err();
                run.diagnostics.extend(unwritten.clone());
                (if unwritten.is_none() { trail } else { Vec::new() }, Some(error))
            }
        };
        run.diagnostics.extend(self.shop.iter().flat_map(|shop| shop.cached.take_warnings()));
        run.diagnostics.extend(error);
        Ok(self.report(&run, &outputs, true))
    }

    /// The folders, to be watched without recursion, in which a change to a game file could alter the output.
    pub fn asset_folders(&self) -> Vec<PathBuf> {
        let prefabs = self.imports.iter().map(|imports| &imports.prefabs);
        self.library.as_deref().into_iter().chain(prefabs).flat_map(Library::folders).collect()
    }

    /// Writes what the builds so far have learnt to the disk cache, and returns any warnings. Builds never do
    /// so themselves, to keep it off the path from save to play.
    pub fn persist(&mut self) -> Vec<Diagnostic> {
        let Some(shop) = self.shop.clone() else { return Vec::new() };
        shop.cached.persist();
        self.publisher.sweep();
        shop.cached.take_warnings()
    }

    /// After a build that the cache answered, learns what compiling would have taught, so that the next edit is as
    /// quick as any other. What is done before `cancel` is kept.
    pub(crate) fn warm(&mut self, cancel: &Cancel) {
        let (Some(shop), Some(last @ Last { is_fetched: true, .. })) = (&self.shop, &mut self.last) else {
            return;
        };
        let Last { text, library, imports, recipe, .. } = &*last;
        shop.begin(cancel);
        let open = || Steps::new(shop.clone(), text.clone(), library.clone(), imports.clone(), *recipe);
        let steps = self.steps.get_or_insert_with(open);
        steps.set_sources(text, library, imports);
        steps.set_recipe(*recipe);
        last.is_fetched = catch_cancel(|| steps.warm()).is_err();
    }

    fn attempt(&mut self, run: &mut Run) -> Result<Vec<File>, Failure> {
        let shop = self.shop()?;
        shop.begin(&run.request.cancel);
        let text = Arc::new(read(&self.path)?);
        let is_compiled =
            self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bsp"));
        let (library, imports) = (self.library(is_compiled), self.imports());
        run.diagnostics.extend(library.problems());
        if run.request.recipe.is_none() && !is_compiled {
            run.recipe = Recipe::for_source(&self.settings, &text);
        }
        let recipe = run.recipe;
        // With a warm database, an edit is built sooner than its source is even hashed and looked up. But the changed
        // game files may be none of this map's, and the edit may be one that another machine has built.
        let has_new_files = self.last.as_ref().is_some_and(|last| !Arc::ptr_eq(&last.library, &library));
        let may_be_cached = !run.request.preview && (has_new_files || self.settings.remote.is_some());
        let asks_cache = !is_compiled && (self.steps.is_none() || may_be_cached);
        let unchanged = self.last.take().filter(|last| {
            last.recipe == recipe
                && last.text == text
                && Arc::ptr_eq(&last.library, &library)
                && Arc::ptr_eq(&last.imports, &imports)
        });
        let cached = || {
            let product = shop.cached.finished(&text, &library, &imports, recipe)?;
            Some(Last {
                text: text.clone(),
                library: library.clone(),
                imports: imports.clone(),
                recipe,
                product,
                is_fetched: true,
            })
        };
        let last = match unchanged.or_else(|| asks_cache.then(cached)?) {
            Some(last) => last,
            None => {
                let mut steps = self.steps.take().unwrap_or_else(|| {
                    Steps::new(shop.clone(), text.clone(), library.clone(), imports.clone(), recipe)
                });
                steps.set_sources(&text, &library, &imports);
                steps.set_recipe(recipe);
                let request = run.request;
                let work = || {
                    if is_compiled {
                        Ok(steps.bots_for(&text)?)
                    } else {
                        steps.resume();
                        self.compile(&mut steps, &shop, run)
                    }
                };
                let product = catch_cancel(|| with_progress(&shop, request, work));
                self.steps = Some(steps);
                let product = product.map_err(|Cancelled| Failure::Cancelled)??;
                if !is_compiled {
                    shop.cached.keep_finished(&text, &library, &imports, recipe, &product);
                    traced::keep_if_slow(&shop, recipe, &text);
                }
                Last { text, library, imports, recipe, product, is_fetched: false }
            }
        };
        let last = self.last.insert(last);
        run.diagnostics.extend_from_slice(&last.product.warnings);
        if self.settings.deny_warnings && !run.diagnostics.is_empty() {
            return Err(
                Diagnostic::error("denied-warnings", "the map has warnings, and they are denied").into()
            );
        }
        let (files, bsp) =
            (&last.product.files, if is_compiled { &last.text } else { &last.product.files[0].bytes });
        let computed = shop.timed("write", || self.publisher.publish(files, Some(bsp)))?;
        shop.count("write", Tally { computed, reused: files.len() - computed });
        self.publisher.remove_trail();
        Ok(files.to_vec())
    }

    fn compile(&mut self, steps: &mut Steps, shop: &Workshop, run: &mut Run) -> Result<Product, Failure> {
        let before = run.diagnostics.len();
        steps.check(&mut run.diagnostics)?;
        // A warning that only comes later could still forbid any output.
        if let Some(bsp) =
            (run.request.preview && !self.settings.deny_warnings).then(|| steps.preview()).flatten()
        {
            let files: Vec<_> = [bsp].into_iter().chain(steps.last_bots().cloned()).collect();
            shop.timed("write", || self.publisher.publish(&files, Some(&files[0].bytes)))?;
            run.request
                .listener
                .inspect(|listener| listener(Event::Preview(self.report(run, &files, false))));
        }
        let Product { files, warnings } = steps.finish()?;
        Ok(Product { files, warnings: run.diagnostics.drain(before..).chain(warnings).collect() })
    }

    fn shop(&mut self) -> Result<Arc<Workshop>, Diagnostic> {
        if let Some(shop) = &self.shop {
            return Ok(shop.clone());
        }
        let pool = self
            .compiler
            .pool(self.settings.jobs)
            .map_err(|error| Diagnostic::error("no-threads", error.to_string()))?;
        let cached = Cached::new(self.compiler.store(&self.settings), &self.path);
        Ok(self.shop.insert(Arc::new(Workshop::new(cached, pool))).clone())
    }

    fn library(&mut self, is_compiled: bool) -> Arc<Library> {
        let fresh = self.library.take().filter(|library| !library.is_stale());
        let open = || {
            let folders =
                if is_compiled { Vec::new() } else { game_folders(&self.path, &self.settings.bases) };
            Arc::new(Library::open(&folders, &self.compiler.shelf))
        };
        let library = fresh.unwrap_or_else(open);
        self.library.insert(library).clone()
    }

    fn imports(&mut self) -> Arc<Imports> {
        let Settings { bases, translations, .. } = &self.settings;
        let fresh = self.imports.take().filter(|imports| !imports.prefabs.is_stale());
        let open = || Arc::new(Imports::open(&self.path, bases, translations, &self.compiler.shelf));
        self.imports.insert(fresh.unwrap_or_else(open)).clone()
    }

    fn report(&self, run: &Run, files: &[File], finished: bool) -> Report {
        let in_map = |diagnostic: &Diagnostic| Diagnostic {
            file: diagnostic.file.clone().or(Some(self.path.to_string_lossy().into())),
            ..diagnostic.clone()
        };
        let reports = self.shop.as_ref().map(|shop| shop.reports()).unwrap_or_default();
        let stages = run.recipe.stages;
        let is_on = |stage: &&str| {
            !matches!(
                (*stage, stages.vis, stages.light, stages.aas),
                ("vis", false, ..) | ("light", _, false, _) | ("aas", .., false)
            )
        };
        Report {
            map: self.path.clone(),
            ok: !run.diagnostics.iter().any(Diagnostic::is_error),
            finished,
            outputs: files.iter().map(|file| self.publisher.path(file.extension)).collect(),
            diagnostics: run.diagnostics.iter().map(in_map).collect(),
            stages: if run.recipe.game().is_some() { doom3::STAGES } else { STAGES }
                .into_iter()
                .filter(is_on)
                .map(|stage| (stage.into(), reports.get(stage).copied().unwrap_or_default()))
                .collect(),
            ms: run.start.elapsed().as_secs_f64() * 1000.0,
        }
    }
}

/// A whole source, or a compiled file, unless it is far too large to be one.
pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let unreadable = |error: std::io::Error| {
        Diagnostic::error("unreadable-source", format!("cannot read the map: {error}"))
    };
    let metadata = std::fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(unreadable(std::io::Error::other("it is not a plain file")));
    }
    if metadata.len() > MAX_SOURCE_BYTES {
        return Err(Diagnostic::error(
            "limit",
            format!("the file is larger than {} MiB", MAX_SOURCE_BYTES >> 20),
        ));
    }
    let mut text = Vec::with_capacity(metadata.len() as usize + 1);
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_SOURCE_BYTES).read_to_end(&mut text))
        .map_err(unreadable)?;
    Ok(text)
}

/// `bases`, and then the folder above the `maps` that holds `map`.
pub fn game_folders(map: &Path, bases: &[PathBuf]) -> Vec<PathBuf> {
    let is_maps = |folder: &&Path| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("maps"));
    let own = map.ancestors().skip(1).find(is_maps).and_then(Path::parent);
    let own =
        own.map(|folder| if folder.as_os_str().is_empty() { Path::new(".") } else { folder }.to_owned());
    bases.iter().cloned().chain(own).collect()
}

/// Ends the unwinding that [`Workshop::try_run`] starts, and lets any other go on.
fn catch_cancel<T>(work: impl FnOnce() -> T) -> Result<T, Cancelled> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| *payload.downcast().unwrap_or_else(|other| panic::resume_unwind(other)))
}

/// Tells the listener how far `work` has got, for as long as it runs.
fn with_progress<T>(shop: &Workshop, request: &Request, work: impl FnOnce() -> T) -> T {
    let Some(listener) = request.listener else { return work() };
    std::thread::scope(|scope| {
        let (_running, ended) = crossbeam_channel::bounded::<()>(0);
        scope.spawn(move || {
            while ended.recv_timeout(PROGRESS_EVERY).is_err_and(|error| error.is_timeout()) {
                if let Some((stage, (done, total @ 1..))) = shop.progress() {
                    listener(Event::Progress { stage: stage.into(), done, total });
                }
            }
        });
        work()
    })
}
