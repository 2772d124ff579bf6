//! Quake 3's pipeline: a `.bsp` with VIS and light, a `.prt` and an `.aas`, and any external lightmaps and generated shaders.

mod mistakes;
mod queries;
mod stored;

use std::sync::{Arc, Weak};

use base::{Diagnostic, Digest, join_on_thread};
use light::Checkpoint;
use mapfile::{Dialect, Scene};
use quake3::BspLumps;
use salsa::Setter;

use self::queries::{BspContents, Map};
use super::pipeline::{Failure, Pipeline, answered, worth_telling};
use crate::database::{self, Db, SourceDb};
use crate::output::{File, Outputs};
use crate::publish::Publisher;
use crate::{Options, OutputKind, Quake3Options, Stage, preview};

pub struct Quake3Pipeline {
    db: SourceDb,
    map: Map,
    options: Quake3Options,
    /// The portals that VIS was last solved for. Salsa cannot tell whether a query would run without running it, and
    /// a preview must know.
    vis_is_for: Option<Digest>,
    /// The lumps and the entity text that bots were last worked out for, for the same reason.
    bots_are_for: Option<(Weak<BspLumps>, Digest)>,
    is_restored: bool,
}

impl Quake3Pipeline {
    pub fn new(db: SourceDb, options: Quake3Options) -> Self {
        let Quake3Options { flood, light, no_overbounce, scaling, .. } = options;
        let (charts, command_line) = (options.charts(db.game()), options.command_line());
        let map = Map::new(
            &db.db,
            db.source,
            options.world,
            charts,
            flood,
            light,
            no_overbounce,
            scaling,
            command_line,
            Arc::default(),
        );
        Self { db, map, options, vis_is_for: None, bots_are_for: None, is_restored: false }
    }

    /// Brings the memos to the state in which an earlier process lit `text`. That source is built as far as light,
    /// which the checkpoint answers without tracing a ray. The map's own source is then an ordinary edit of it.
    fn relive(&mut self, text: Vec<u8>, checkpoint: Checkpoint) {
        let (source, map, checkpoint) = (self.db.source, self.map, Arc::new(checkpoint));
        let latest = source.set_text(&mut self.db.db).to(Arc::new(text));
        self.db.note_names();
        let (db, memos) = (&self.db.db, map.memos(&self.db.db));
        *memos.checkpoint.lock() = checkpoint;
        *db.ctx().cache.units_found.lock() = Some(0);
        queries::solve_blocks(db, map);
        queries::solve_cells(db, map);
        // With other game files, a source that was once built could now ask for any amount of light.
        if self.check_charts().is_ok() {
            queries::direct_light(db, map);
        }
        *memos.checkpoint.lock() = Arc::default();
        source.set_text(&mut self.db.db).to(latest);
    }

    fn check_charts(&self) -> Result<(), Diagnostic> {
        let (db, map) = (&self.db.db, self.map);
        quake3::check_charts(answered(queries::surfaces(db, map).as_ref())?, queries::page_options(db, map))
    }

    /// The BSP, and then the files and the warnings of its light.
    fn lit_files(&self, contents: BspContents) -> Result<Outputs, Diagnostic> {
        let (db, map, mut warnings) = (&self.db.db, self.map, Vec::new());
        let mut files = Vec::new();
        if contents.lit {
            let atlas = answered(queries::atlas(db, map, contents.refined).clone())??;
            files.extend(
                atlas.files.iter().map(|(number, file)| File::new(OutputKind::Page(*number), file.clone())),
            );
            files.extend(atlas.script.clone().map(|script| File::new(OutputKind::Script, script)));
            warnings.clone_from(&atlas.warnings);
        }
        files.insert(0, File::new(OutputKind::Bsp, answered(queries::bsp_file(db, map, contents))?.0));
        Ok(Outputs { files, warnings })
    }

    /// All that the bots' queries depend on, or a little more.
    fn read_by_bots(&self) -> Option<(Weak<BspLumps>, Digest)> {
        let (db, map) = (&self.db.db, self.map);
        let lumps = queries::lumps(db, map).as_ref()?;
        Some((Arc::downgrade(&lumps.0), Digest::of_bytes(queries::entity_text(db, map).as_ref()?)))
    }

    /// The bot file for `bsp`, and its warnings with their places in the source.
    fn bots(&mut self, bsp: &Arc<Vec<u8>>) -> Result<Outputs, Diagnostic> {
        let (db, map) = (&self.db.db, self.map);
        let checksum = &db.ctx().bsp_checksum;
        let work = || {
            answered(queries::bot_world(db, map).clone())??;
            answered(queries::bot_file(db, map).clone())
        };
        // The checksum cannot be split among threads, so it goes beside the bots' own work.
        let bots = join_on_thread(|| checksum.lock().checksum(bsp), work).1?;
        self.bots_are_for = self.read_by_bots();
        let scene = queries::quake3_scene(db, map).clone()?;
        let mut warnings: Vec<_> =
            bots.warnings.iter().map(|warning| in_source(warning.clone(), &scene)).collect();
        warnings.sort_by_key(|warning| warning.line);
        let files = bots.files.iter().map(|file| file.clone().stamped_for(bsp, checksum)).collect();
        Ok(Outputs { files, warnings })
    }
}

impl Pipeline for Quake3Pipeline {
    fn source_db(&mut self) -> &mut SourceDb {
        &mut self.db
    }

    /// A stage that is off keeps its quality, and so its results, for when it is next on.
    fn set_options(&mut self, options: Options) -> bool {
        let Options::Quake3(options) = options else { return false };
        let (charts, command_line) = (options.charts(self.db.game()), options.command_line());
        let (db, map) = (&mut self.db.db, self.map);
        if *map.world_options(db) != options.world {
            map.set_world_options(db).to(options.world);
        }
        if *map.charts(db) != charts {
            map.set_charts(db).to(charts);
        }
        if *map.command_line(db) != command_line {
            map.set_command_line(db).to(command_line);
        }
        if *map.no_overbounce(db) != options.no_overbounce {
            map.set_no_overbounce(db).to(options.no_overbounce);
        }
        if options.stages.vis && *map.flood(db) != options.flood {
            map.set_flood(db).to(options.flood);
            self.vis_is_for = None;
        }
        if options.stages.light && *map.light(db) != options.light {
            map.set_light(db).to(options.light);
        }
        if *map.scaling(db) != options.scaling {
            map.set_scaling(db).to(options.scaling);
        }
        self.options = options;
        true
    }

    fn restore(&mut self) {
        let (SourceDb { db, source, .. }, options) = (&self.db, self.options);
        let (cache, game) = (&db.ctx().cache, self.db.game());
        if !options.stages.light || self.is_restored || cache.store.is_none() {
            return;
        }
        // The two sources are mostly the same text, so the wait for one goes to parsing the other.
        if let (Some((text, checkpoint)), _) =
            join_on_thread(|| stored::light(cache, options, game), || database::scene(db, *source))
        {
            self.relive(text, checkpoint);
        }
        self.is_restored = true;
    }

    fn check(&self, warnings: &mut Vec<Diagnostic>) -> Result<(), Failure> {
        let (db, map, lit) = (&self.db.db, self.map, self.options.stages.light);
        let scene = queries::quake3_scene(db, map).clone()?;
        warnings.extend_from_slice(&scene.warnings);
        let world = queries::world(db, map).clone()?;
        warnings.extend(worth_telling(db, self.db.source, &world.warnings));
        if let Some(scale) = self.options.scaling.of_bsp {
            scale.check(world.geometry.models[0].bounds)?;
        }
        queries::solve_blocks(db, map);
        if let Err(blocked) = answered(queries::flood(db, map).as_ref())? {
            return Err(Failure::blocked(blocked, &scene, "only opaque structural brushes seal"));
        }
        quake3::check_tree(answered(queries::bsp_tree(db, map).as_ref())?, world.geometry.game_files.game())?;
        quake3::check_world_keys(
            answered(queries::written_world(db, map, lit).as_ref())?,
            &scene,
            self.db.game(),
        )?;
        queries::solve_cells(db, map);
        for patch in answered(queries::heavy_patches(db, map).as_ref())? {
            warnings.push(patch.report(&scene)?);
        }
        warnings.extend(answered(mistakes::buried_entities(db, map))?);
        if lit {
            self.check_charts()?;
            warnings.extend_from_slice(&answered(queries::light_entities_and_warnings(db, map).as_ref())?.1);
        }
        warnings.extend(answered(mistakes::warnings(db, map, lit))?);
        Ok(())
    }

    /// A preview has true geometry and direct light. Its PVS is empty, which hides nothing, if the portals have
    /// changed, and its bot file is the last one.
    fn preview(&self, publisher: &Publisher) -> Option<Vec<File>> {
        let (db, stages) = (&self.db.db, self.options.stages);
        let awaits_vis =
            stages.vis && self.vis_is_for != Some(queries::portals(db, self.map).as_ref()?.graph_digest);
        let awaits_light = stages.light && queries::needs_refining(db, self.map)?;
        let are_bots_done = || {
            let pair = self.bots_are_for.as_ref().zip(self.read_by_bots());
            pair.is_some_and(|(then, now)| then.0.ptr_eq(&now.0) && then.1 == now.1)
        };
        if !awaits_vis && !awaits_light && (!stages.aas || are_bots_done()) {
            return None;
        }
        let old_bots = publisher.latest(OutputKind::Aas).filter(|_| stages.aas).map(preview::carried_over);
        let contents = BspContents {
            vis: stages.vis && !awaits_vis,
            lit: stages.light,
            refined: !awaits_light,
            // If only the bot file is out of date then it alone is marked, so the BSP need not be written twice.
            is_marked_as_preview: awaits_vis || awaits_light || old_bots.is_none(),
        };
        let mut files = self.lit_files(contents).ok()?.files;
        files.extend(database::stand_ins(db, self.db.source, Dialect::Quake3));
        files.extend(old_bots.map(|file| file.stamped_for(&files[0].bytes, &db.ctx().bsp_checksum)));
        Some(files)
    }

    fn finish(&mut self) -> Result<Outputs, Diagnostic> {
        let (db, map, stages) = (&self.db.db, self.map, self.options.stages);
        let contents =
            BspContents { vis: stages.vis, lit: stages.light, refined: true, is_marked_as_preview: false };
        let Outputs { mut files, mut warnings } = self.lit_files(contents)?;
        if stages.vis {
            self.vis_is_for = queries::portals(db, map).as_ref().map(|tree| tree.graph_digest);
        }
        let portals = answered(queries::portal_file(db, map).clone())?;
        files.insert(1, File::new(OutputKind::Portals, portals));
        files.extend(database::stand_ins(db, self.db.source, Dialect::Quake3));
        if self.options.minimap {
            files.extend_from_slice(&answered(queries::minimap_files(db, map))?);
        }
        if stages.aas {
            let bots = self.bots(&files[0].bytes)?;
            files.extend(bots.files);
            warnings.extend(bots.warnings);
        }
        Ok(Outputs { files, warnings })
    }

    fn keep_checkpoint(&self) {
        let SourceDb { db, source, .. } = &self.db;
        let (ctx, memos) = (db.ctx(), self.map.memos(db));
        if self.options.stages.light
            && ctx.cache.wants_checkpoint(ctx.report(Stage::Light))
            && let Some(checkpoint) = memos.baker.lock().checkpoint()
        {
            stored::keep_light(&ctx.cache, self.options, self.db.game(), source.text(db).clone(), checkpoint);
            queries::keep_units(db, self.map);
        }
        memos.bots.keep_checkpoint(ctx);
    }

    fn settle(&mut self) {
        let (db, stages) = (&self.db.db, self.options.stages);
        let memos = self.map.memos(db);
        // The bot file may have come whole from the cache, which teaches the builder nothing.
        if stages.aas
            && let Some(Ok(world)) = queries::bot_world(db, self.map)
        {
            memos.bots.build(db.ctx(), world);
        }
        db.ctx().try_run(Stage::Light, |monitor| memos.baker.lock().settle(monitor));
    }
}

/// Gives a warning about bots its place in the source. Bots know an entity only by its class and its position.
fn in_source(warning: Diagnostic, scene: &Scene) -> Diagnostic {
    /// The game reads a position in 32 bits.
    const ROUNDING: f64 = 0.01;
    let subject = scene.entities.iter().position(|entity| {
        warning.subject.as_ref().is_some_and(|class| entity.keys.class() == class.as_str())
            && warning.position.is_some_and(|at| entity.keys.origin().abs_diff_eq(at.into(), ROUNDING))
    });
    match subject {
        Some(entity) => scene.locate(warning, entity, None),
        None => warning,
    }
}
