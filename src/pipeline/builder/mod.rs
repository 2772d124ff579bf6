//! Builds one map again and again, keeping what each build learnt.
//!
//! A build takes the first of four ways that is open, from the cheapest:
//!
//! 1. The outputs on disk are up to date, by a note that an earlier build of the project left.
//! 2. The inputs are those of this builder's last build.
//! 3. The cache has finished outputs for these inputs.
//! 4. The target's pipeline compiles them, reusing what it can.
//!
//! The last three end by publishing whatever differs from the files on disk.

mod progress;
mod repeats;
mod request;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use assets::GameFiles;
use base::{Cancel, Cancelled, Code, Diagnostic, Recycler, ReuseCount, join_on_thread};
use mapfile::ImportInputs;

use self::progress::{catch_cancel, with_progress};
pub use self::request::{BuildKind, Request};
use crate::compiler::Lane;
use crate::context::BuildContext;
use crate::inputs::{Inputs, is_compiled, read_into};
use crate::map_cache::MapCache;
use crate::monster_files::{self, Fates};
use crate::navigation::{self, Judge};
use crate::output::{File, Outputs, find, kinds_of};
use crate::publish::Publisher;
use crate::targets::{self, Failure, Pipeline};
use crate::{
    Compiler, Event, LightSettings, Options, OutputKind, Places, Quake3Options, Report, Settings, Stage,
    game, up_to_date,
};

/// One map's incremental state.
pub struct MapBuilder {
    compiler: Compiler,
    path: PathBuf,
    settings: Settings,
    publisher: Publisher,
    /// The source as it was last read, and the memory of earlier ones.
    text: Arc<Vec<u8>>,
    sources: Recycler,
    game_files: Option<Arc<GameFiles>>,
    imports: Option<Arc<ImportInputs>>,
    ctx: Option<Arc<BuildContext>>,
    /// It is absent until something has to be computed.
    pipeline: Option<Box<dyn Pipeline>>,
    last: Option<Finished>,
    judge: Judge,
    /// The files of the latest preview, until finished output follows.
    previewed: Vec<OutputKind>,
}

/// The outputs of a build, and what they were made from.
struct Finished {
    inputs: Inputs,
    outputs: Outputs,
    /// Whether they came from the cache, so that the pipeline has not seen these inputs.
    is_fetched: bool,
}

/// One build in progress.
struct Run<'a> {
    request: &'a Request<'a>,
    options: Options,
    start: Instant,
    diagnostics: Vec<Diagnostic>,
}

impl Run<'_> {
    /// Adds the last of the warnings, and fails if there are any and they are denied.
    fn warn(&mut self, warnings: &[Diagnostic], settings: &Settings) -> Result<(), Diagnostic> {
        self.diagnostics.extend_from_slice(warnings);
        if settings.deny_warnings && !self.diagnostics.iter().all(|it| settings.silences(it)) {
            return Err(Diagnostic::error(Code::DeniedWarnings, "the map has warnings, and they are denied"));
        }
        Ok(())
    }
}

impl MapBuilder {
    pub(crate) fn new(compiler: Compiler, path: PathBuf, settings: Settings) -> Self {
        Self {
            publisher: Publisher::new(Places::new(&path, &settings)),
            compiler,
            path,
            settings,
            text: Arc::default(),
            sources: Recycler::default(),
            game_files: None,
            imports: None,
            ctx: None,
            pipeline: None,
            last: None,
            judge: Judge::default(),
            previewed: Vec::new(),
        }
    }

    /// Looks at the source and game files as they are now, and brings the outputs up to date.
    ///
    /// A source that is empty or stops short, as in the middle of a save, fails with the code
    /// `incomplete-source`; one that cannot be read, with `unreadable-source`.
    pub fn build(&mut self, request: &Request) -> Result<Report, Cancelled> {
        request.cancel.check()?;
        // These stand until the source has been read, and says which target it is for.
        let options = Options::Quake3(Quake3Options::of(&self.settings));
        let mut run = Run { request, options, start: Instant::now(), diagnostics: Vec::new() };
        let (outputs, error) = match self.attempt(&mut run) {
            Ok(kinds) => (kinds, None),
            Err(Failure::Cancelled) => return Err(Cancelled),
            Err(Failure::Error(error)) => (Vec::new(), Some(error)),
            Err(Failure::Leak(error, pointfile)) => {
                let unwritten = self.publisher.publish(&[pointfile]).err();
                let written = unwritten.is_none().then_some(OutputKind::Pointfile);
                run.diagnostics.extend(unwritten);
                (Vec::from_iter(written), Some(error))
            }
        };
        run.diagnostics.extend(game::foreign_parms(self.settings.game(), &run.diagnostics));
        run.diagnostics.extend(self.ctx.iter().flat_map(|ctx| ctx.cache.take_warnings()));
        run.diagnostics.extend(error);
        Ok(self.report(&run, &outputs, true))
    }

    /// Changes the settings of light for the builds that follow. They reuse all that the change leaves true.
    #[doc(hidden)]
    pub fn set_light(&mut self, light: LightSettings) {
        self.settings.light = light;
    }

    /// The folders, to be watched without recursion, in which a change to a game file could alter the output.
    pub fn asset_folders(&self) -> Vec<PathBuf> {
        let prefabs = self.imports.iter().map(|imports| &imports.prefabs);
        self.game_files.as_deref().into_iter().chain(prefabs).flat_map(GameFiles::folders).collect()
    }

    /// Writes what the builds so far have learnt to the disk cache, and returns any warnings. Builds never do
    /// so themselves, to keep it off the path from save to play.
    pub fn persist(&mut self) -> Vec<Diagnostic> {
        let Some(ctx) = self.ctx.clone() else { return Vec::new() };
        ctx.cache.persist();
        self.publisher.sweep();
        self.tidy();
        ctx.cache.take_warnings()
    }

    /// Frees what the latest build replaced, which the next would otherwise wait for.
    #[doc(hidden)]
    pub fn tidy(&mut self) {
        self.pipeline.iter_mut().for_each(|pipeline| pipeline.source_db().sweep());
    }

    /// After a build that the cache answered, learns what compiling would have taught, so that the next edit is as
    /// quick as any other. What is done before `cancel` is kept.
    #[doc(hidden)]
    pub fn warm(&mut self, cancel: &Cancel) {
        let Some(inputs) = self.last.as_ref().filter(|last| last.is_fetched).map(|last| last.inputs.clone())
        else {
            return;
        };
        let Ok(ctx) = self.begin(cancel, Lane::Bulk) else { return };
        let mut pipeline = self.take_pipeline(&ctx, &inputs);
        let is_warm = catch_cancel(|| {
            pipeline.restore();
            pipeline.source_db().note_names();
            if pipeline.check(&mut Vec::new()).is_ok() && pipeline.finish().is_ok() {
                pipeline.settle();
            }
        });
        self.pipeline = Some(pipeline);
        self.last.iter_mut().for_each(|last| last.is_fetched = is_warm.is_err());
    }

    /// Whether a preview that this builder published is still on disk.
    #[doc(hidden)]
    pub fn has_preview(&mut self) -> bool {
        !self.previewed.is_empty() && self.previewed.iter().all(|&kind| self.publisher.is_intact(kind))
    }

    /// The names of the queries that salsa ran in the latest build. Tests ask this to see what an edit left alone.
    #[doc(hidden)]
    pub fn executed_queries(&mut self) -> Vec<String> {
        self.pipeline.as_mut().map(|pipeline| pipeline.source_db().executed()).unwrap_or_default()
    }

    /// How many blocks and cells the latest build took from the disk cache.
    #[doc(hidden)]
    pub fn units_from_cache(&self) -> usize {
        self.ctx.as_ref().and_then(|ctx| *ctx.cache.units_found.lock()).unwrap_or(0)
    }

    /// Returns the kinds of the outputs that are now in place.
    fn attempt(&mut self, run: &mut Run) -> Result<Vec<OutputKind>, Failure> {
        let kind = run.request.kind;
        let lane = if kind.is_urgent() && self.pipeline.is_some() { Lane::Edit } else { Lane::Bulk };
        let ctx = self.begin(&run.request.cancel, lane)?;
        let uses_notes = kind == BuildKind::OneOfMany && self.last.is_none() && !is_compiled(&self.path);
        let finished = loop {
            let saved = self.time_saved();
            let inputs = self.inputs(run)?;
            run.diagnostics.extend(targets::check_name(run.options, &self.publisher)?);
            run.diagnostics.extend(game::check(&self.settings, &self.path, run.options)?);
            if let (BuildKind::Stage(_), Options::Quake3(options)) = (kind, run.options) {
                game::check_stage(self.settings.game(), options, &self.publisher.path(OutputKind::Bsp))?;
            }
            if uses_notes && let Some(kinds) = self.outputs_in_place(&ctx, &inputs, run)? {
                return Ok(kinds);
            }
            let finished = self.produce(&ctx, inputs, run)?;
            // A watch may have published a later save by now, which this build must not overwrite.
            if kind.is_cancelled_by_a_save() || self.time_saved() == saved {
                break finished;
            }
            run.diagnostics.clear();
        };
        let (inputs, outputs) = (finished.inputs.clone(), finished.outputs.clone());
        self.last = Some(finished);
        if kind == BuildKind::Finish && !self.has_preview() {
            return Err(Failure::Cancelled);
        }
        let (kinds, navigation) = (kinds_of(&outputs.files), self.navigation(run));
        let warnings = self.publish(&ctx, outputs, &navigation, run)?;
        let (kinds, spared): (Vec<_>, Vec<_>) =
            kinds.into_iter().partition(|&kind| self.publisher.latest(kind).is_some());
        if uses_notes && spared.is_empty() {
            up_to_date::keep(&ctx.cache, &inputs, &self.publisher, &kinds, &self.navigation(run), &warnings);
        }
        Ok(kinds)
    }

    /// The kinds of the outputs, if an earlier build's note shows that they are on disk already.
    fn outputs_in_place(
        &mut self,
        ctx: &BuildContext,
        inputs: &Inputs,
        run: &mut Run,
    ) -> Result<Option<Vec<OutputKind>>, Diagnostic> {
        let Some((kinds, warnings)) =
            up_to_date::find(&ctx.cache, inputs, &self.publisher, &self.navigation(run))
        else {
            return Ok(None);
        };
        run.diagnostics.extend(inputs.game_files.problems());
        run.warn(&warnings, &self.settings)?;
        ctx.count(Stage::Write, ReuseCount { computed: 0, reused: kinds.len() });
        self.publisher.remove_pointfile();
        Ok(Some(kinds))
    }

    /// Puts finished outputs on disk, unless their warnings are denied. It returns those that could have been.
    fn publish(
        &mut self,
        ctx: &BuildContext,
        Outputs { mut files, mut warnings }: Outputs,
        navigation: &[PathBuf],
        run: &mut Run,
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        // Without the game's defs, nothing tells that a size is no longer used.
        let knows_sizes = || self.game_files.as_deref().is_some_and(doom3::monsters::Roster::has_sizes);
        let fates = match run.options {
            Options::Doom3(options) if options.monsters && knows_sizes() => {
                Fates::of(navigation, &files, &self.publisher)
            }
            _ => Fates { left: navigation.to_vec(), ..Fates::default() },
        };
        let (restamped, mut stale) =
            ctx.timed(Stage::Write, || self.judge.review(&fates.left, &files, &self.publisher, ctx));
        // bspc follows a q3map2 stage and reads its BSP, so to deny that stage would leave the bot file stale for good.
        if !run.request.kind.is_stage() {
            warnings.append(&mut stale);
        }
        warnings.extend(find(&files, OutputKind::Script).and_then(|_| self.publisher.places.check_script()));
        run.warn(&warnings, &self.settings)?;
        run.diagnostics.extend(stale.into_iter().chain(self.publisher.spare_minimap(&mut files)));
        files.extend(restamped);
        run.diagnostics.extend(monster_files::keep_copies(&files, &mut self.publisher)?);
        let computed = ctx.timed(Stage::Write, || self.publisher.publish(&files))?;
        fates.unwanted.iter().for_each(|path| _ = std::fs::remove_file(path));
        ctx.count(Stage::Write, ReuseCount { computed, reused: files.len() - computed });
        self.previewed.clear();
        // Bots are made from the last good BSP, which says nothing of a leak since.
        if run.options != Options::Bots {
            self.publisher.remove_pointfile();
        }
        Ok(warnings)
    }

    fn publish_preview(
        &mut self,
        mut files: Vec<File>,
        ctx: &BuildContext,
        run: &Run,
    ) -> Result<(), Diagnostic> {
        let (kinds, navigation) = (kinds_of(&files), self.navigation(run));
        ctx.timed(Stage::Write, || {
            // Only the BSP that is about to go tells whether they fit. Their warnings come with the finished output.
            let (restamped, _) = self.judge.review(&navigation, &files, &self.publisher, ctx);
            files.extend(restamped);
            self.publisher.publish(&files)
        })?;
        run.request.listener.inspect(|listener| listener(Event::Preview(self.report(run, &kinds, false))));
        self.previewed = kinds;
        Ok(())
    }

    /// The navigation files beside the outputs, which this build does not make.
    fn navigation(&self, run: &Run) -> Vec<PathBuf> {
        navigation::left_beside(&self.path, &self.publisher, run.options)
    }

    fn time_saved(&self) -> Option<SystemTime> {
        self.path.metadata().and_then(|metadata| metadata.modified()).ok()
    }

    fn inputs(&mut self, run: &mut Run) -> Result<Inputs, Diagnostic> {
        let text = read_into(&self.path, self.sources.take())?;
        let text = Some(self.sources.lend(text)).filter(|text| *text != self.text);
        self.text = text.unwrap_or_else(|| self.text.clone());
        let (text, game_files, imports) = (self.text.clone(), self.game_files(), self.imports());
        run.options = match run.request.kind {
            _ if is_compiled(&self.path) => Options::Bots,
            BuildKind::Stage(options) => Options::Quake3(options),
            _ => Options::for_source(&self.settings, &text),
        };
        let name = self.publisher.places.stem.as_encoded_bytes().into();
        Ok(Inputs { text, game_files, imports, options: run.options, name })
    }

    /// Finished outputs: the last again, or the cache's, or newly compiled.
    fn produce(
        &mut self,
        ctx: &Arc<BuildContext>,
        mut inputs: Inputs,
        run: &mut Run,
    ) -> Result<Finished, Failure> {
        let known = self.recall(ctx, &inputs, run.request.kind);
        run.diagnostics.extend(inputs.game_files.problems());
        if let Some(finished) = known {
            return Ok(finished);
        }
        let (mut pipeline, request) = (self.take_pipeline(ctx, &inputs), run.request);
        let work = || {
            pipeline.restore();
            self.drop_unused_names(&mut *pipeline, &mut inputs, request.kind);
            self.compile(&mut *pipeline, ctx, run)
        };
        let outputs = catch_cancel(|| with_progress(ctx, request.listener, work));
        let pipeline = self.pipeline.insert(pipeline);
        let outputs = outputs.map_err(|Cancelled| Failure::Cancelled)??;
        pipeline.keep_checkpoint();
        if inputs.is_cacheable() {
            ctx.cache.keep_finished(&inputs, &outputs);
        }
        Ok(Finished { inputs, outputs, is_fetched: false })
    }

    /// The last outputs again, or the cache's.
    fn recall(&mut self, ctx: &BuildContext, inputs: &Inputs, kind: BuildKind) -> Option<Finished> {
        let has_new_files = match self.last.take() {
            Some(last) if last.inputs == *inputs && !ctx.cache.cannot_push_latest() => return Some(last),
            last => last.is_some_and(|last| !Arc::ptr_eq(&last.inputs.game_files, &inputs.game_files)),
        };
        let look_up = || ctx.cache.finished(inputs);
        let outputs = if !inputs.is_cacheable() {
            None
        } else if self.pipeline.is_none() {
            join_on_thread(|| inputs.game_files.list(), look_up).1
        } else {
            // A warm pipeline builds an edit sooner than its source is even hashed and looked up. But the changed game
            // files may be none of this map's, and the edit may be one that another machine has built.
            (!kind.is_urgent() && (has_new_files || self.settings.remote.is_some())).then(look_up)?
        };
        Some(Finished { inputs: inputs.clone(), outputs: outputs?, is_fetched: true })
    }

    /// Game files remember all that they were ever asked, and the cached outputs will depend on all of that. So once
    /// the source has dropped a shader or a model they are opened afresh, if there is a cache and time to spare.
    fn drop_unused_names(&mut self, pipeline: &mut dyn Pipeline, inputs: &mut Inputs, kind: BuildKind) {
        let db = pipeline.source_db();
        if kind.is_urgent() || kind.is_stage() || self.settings.cache.is_none() || !inputs.is_cacheable() {
            db.lose_track_of_names();
        } else if !db.note_names() {
            (self.game_files, self.imports) = (None, None);
            (inputs.game_files, inputs.imports) = (self.game_files(), self.imports());
            db.set(inputs);
            db.note_names();
        }
    }

    /// The pipeline, brought to `inputs`. It is a new one if their target is not the last build's.
    fn take_pipeline(&mut self, ctx: &Arc<BuildContext>, inputs: &Inputs) -> Box<dyn Pipeline> {
        let kept = self.pipeline.take().and_then(|mut it| it.set_options(inputs.options).then_some(it));
        let mut pipeline = kept.unwrap_or_else(|| targets::open(ctx.clone(), inputs));
        pipeline.source_db().set(inputs);
        pipeline
    }

    fn compile(
        &mut self,
        pipeline: &mut dyn Pipeline,
        ctx: &BuildContext,
        run: &mut Run,
    ) -> Result<Outputs, Failure> {
        let before = run.diagnostics.len();
        pipeline.check(&mut run.diagnostics)?;
        // With warnings denied, one that only comes later could still forbid any output.
        if run.request.preview
            && !self.settings.deny_warnings
            && let Some(files) = pipeline.preview(&self.publisher)
        {
            self.publish_preview(files, ctx, run)?;
        }
        // The check's warnings go with the outputs, so that a build which the cache answers repeats them.
        let Outputs { files, warnings } = pipeline.finish()?;
        Ok(Outputs { files, warnings: run.diagnostics.drain(before..).chain(warnings).collect() })
    }

    fn begin(&mut self, cancel: &Cancel, lane: Lane) -> Result<Arc<BuildContext>, Diagnostic> {
        let pool = self.compiler.pool(self.settings.jobs, lane);
        let pool = pool.map_err(|error| Diagnostic::error(Code::NoThreads, error.to_string()))?;
        let cache = || MapCache::new(self.compiler.store(&self.settings), &self.path);
        let ctx = self.ctx.get_or_insert_with(|| Arc::new(BuildContext::new(cache(), pool.clone())));
        ctx.begin(cancel, pool);
        Ok(ctx.clone())
    }

    /// The game files of the last build, unless any that it read has changed.
    fn game_files(&mut self) -> Arc<GameFiles> {
        let fresh = self.game_files.take().filter(|game_files| !game_files.is_stale());
        let open = || {
            let file_cache = &self.compiler.file_cache;
            Arc::new(match is_compiled(&self.path) {
                true => GameFiles::open_for(self.settings.game(), &[], file_cache),
                false => self.settings.game_files(&self.path, file_cache),
            })
        };
        let game_files = fresh.unwrap_or_else(open);
        self.game_files.insert(game_files).clone()
    }

    /// The same, for prefabs.
    fn imports(&mut self) -> Arc<ImportInputs> {
        let Settings { bases, translations, .. } = &self.settings;
        let fresh = self.imports.take().filter(|imports| !imports.prefabs.is_stale());
        let open =
            || Arc::new(ImportInputs::open(&self.path, bases, translations, &self.compiler.file_cache));
        self.imports.insert(fresh.unwrap_or_else(open)).clone()
    }

    fn report(&self, run: &Run, outputs: &[OutputKind], finished: bool) -> Report {
        let in_map = |diagnostic: Diagnostic| match diagnostic.file {
            Some(_) => diagnostic,
            None => diagnostic.in_file(self.path.to_string_lossy()),
        };
        let told = repeats::counted_once(run.diagnostics.iter().filter(|it| !self.settings.silences(it)));
        let cost = |stage: Stage| {
            (stage.to_string(), self.ctx.as_ref().map(|ctx| ctx.report(stage)).unwrap_or_default())
        };
        Report {
            finished,
            outputs: outputs.iter().map(|&kind| self.publisher.path(kind)).collect(),
            stages: run.options.stages().into_iter().map(cost).collect(),
            ms: run.start.elapsed().as_secs_f64() * 1000.0,
            ..Report::new(self.path.clone(), told.into_iter().map(in_map).collect())
        }
    }
}
