//! Puts a copy of each prefab wherever it is named, through any nesting.
//!
//! The whole tree is measured before any of it is copied, so a cycle or an explosion is refused at once. Each copy's
//! world becomes a `func_group`, and its entities keep their [`Place`](super::Place) in the prefab.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Code, Diagnostic, Digest, Memo};
use bstr::{BStr, ByteSlice};
use glam::{DAffine3, DVec3};

use crate::placement::{angles_of, moved_brush_keys, moved_keys, moved_shape, turn};
use crate::prefab_names::{self, Scope};
use crate::{Dialect, Entity, Keys, MapPrimitive, Scene, Shape};

/// How deep prefabs may nest. Shipped maps nest four deep.
const MAX_DEPTH: usize = 32;
/// The most entities, brushes and patches together, which is some thirty times a shipped map.
const MAX_SIZE: usize = 1 << 20;
/// The `spawnflags` bit that leaves out a prefab's clip brushes.
const WITHOUT_CLIP: u32 = 1;

/// Finds a prefab by its folded name. A warning means that the map can do without it.
pub(super) type Find<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Arc<Scene>, Diagnostic>;

/// Expands one map again and again.
#[derive(Default)]
pub(super) struct Expander {
    moved: Memo<MapPrimitive>,
    keys: Memo<Arc<Keys>>,
}

/// The folded name of the prefab that an entity stands for.
fn named_by(keys: &Keys) -> Option<Vec<u8>> {
    let name = match &**keys.class() {
        b"misc_prefab" => keys.get("model"),
        b"prefab" => keys.get("prefabName"),
        _ => return None,
    };
    Some(name.unwrap_or_default().to_ascii_lowercase().replace("\\", "/"))
}

/// Where one copy goes.
#[derive(Clone, Copy)]
struct Site {
    motion: DAffine3,
    is_nested: bool,
    without_clip: bool,
    /// This covers the names of the prefabs that lead to it.
    lineage: Digest,
    /// The number of this copy.
    scope: usize,
}

impl Site {
    fn within(self, keys: &Keys, name: &[u8], scope: usize) -> Self {
        // A Reflex prefab that is not turned faces along Y.
        let rest = turn(DVec3::Y * if keys.class() == "prefab" { -90.0 } else { 0.0 });
        let flags = keys.number("spawnflags").unwrap_or(0.0) as u32;
        Self {
            motion: self.motion
                * DAffine3::from_mat3_translation(turn(angles_of(keys)) * rest, keys.origin()),
            is_nested: true,
            without_clip: self.without_clip || flags & WITHOUT_CLIP != 0,
            lineage: self.lineage.then(Digest::of_bytes(name)),
            scope,
        }
    }

    fn digest(&self) -> Digest {
        Digest::default().and(self.motion.to_cols_array())
    }

    fn keys(&self, entity: &Entity) -> Keys {
        let keys = &*entity.keys;
        if keys.class() == "worldspawn" {
            return Keys::default().with("classname", "func_group");
        }
        let moved = if entity.primitives.is_empty() { moved_keys } else { moved_brush_keys };
        let keys = moved(keys, &self.motion);
        // Names that the editor made up belong to one copy. Its place and its file tell it apart, and outlast
        // renumbering.
        ["target", "targetname"].into_iter().fold(keys, |keys, key| match keys.get(key) {
            Some(name) if name.starts_with(b"auto") => {
                keys.with(key, format!("{name}_{:x}", self.digest().then(self.lineage).0[0]))
            }
            _ => keys,
        })
    }
}

/// How much a prefab comes to, with those in it.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: usize,
    depth: usize,
}

/// Every entity of a map and its prefabs, and the copies that they are in.
struct Copies<'a> {
    entities: Vec<(&'a Entity, Site)>,
    scopes: Vec<Scope>,
}

/// Every prefab that a map reaches.
#[derive(Default)]
struct Catalogue {
    /// Each prefab by name, or `None` for one that is missing.
    prefabs: BTreeMap<Vec<u8>, Option<(Arc<Scene>, Extent)>>,
    /// The prefabs that are being measured, the outermost first.
    open: Vec<Vec<u8>>,
    warnings: Vec<Diagnostic>,
}

impl Catalogue {
    fn measure(&mut self, scene: &Scene, find: Find) -> Result<Extent, Diagnostic> {
        self.warnings.extend_from_slice(&scene.warnings);
        let mut extent = Extent::default();
        for (at, entity) in scene.entities.iter().enumerate() {
            extent.size += 1 + entity.primitives.len();
            let Some(name) = named_by(&entity.keys) else { continue };
            // A problem that has a line is inside the prefab.
            let locate = |problem: Diagnostic| {
                if problem.line.is_some() { problem } else { scene.locate(problem, at, None) }
            };
            match self.measure_prefab(name, find).map_err(locate) {
                Ok(inner) => {
                    extent =
                        Extent { size: extent.size + inner.size, depth: extent.depth.max(inner.depth + 1) }
                }
                Err(problem) if problem.is_error() => return Err(problem),
                Err(warning) => self.warnings.push(warning),
            }
            if extent.size > MAX_SIZE {
                let message = format!("prefabs come to more than {MAX_SIZE} entities, brushes and patches");
                return Err(locate(Diagnostic::error(Code::Limit, message)));
            }
        }
        Ok(extent)
    }

    fn measure_prefab(&mut self, name: Vec<u8>, find: Find) -> Result<Extent, Diagnostic> {
        if let Some(start) = self.open.iter().position(|open| *open == name) {
            let chain = bstr::join(" > ", self.open[start..].iter().chain([&name]));
            let error =
                Diagnostic::error(Code::PrefabCycle, format!("a prefab holds itself: {}", BStr::new(&chain)));
            return Err(error.hint("delete this entity"));
        }
        let known =
            self.prefabs.get(&name).map(|known| known.as_ref().map_or(Extent::default(), |known| known.1));
        if self.open.len() + known.unwrap_or_default().depth >= MAX_DEPTH {
            return Err(Diagnostic::error(
                Code::Limit,
                format!("prefabs are nested more than {MAX_DEPTH} deep"),
            ));
        } else if let Some(extent) = known {
            return Ok(extent);
        }
        self.prefabs.insert(name.clone(), None);
        let scene = find(&name)?;
        self.open.push(name.clone());
        let extent = self.measure(&scene, find)?;
        self.open.pop();
        self.prefabs.insert(name, Some((scene, extent)));
        Ok(extent)
    }

    /// Lists the entities of `scene` and of its prefabs, each with where it goes.
    fn copy<'a>(&'a self, scene: &'a Scene, site: Site, copies: &mut Copies<'a>) {
        for entity in &scene.entities {
            match named_by(&entity.keys).map(|name| (&self.prefabs[&name], name)) {
                Some((Some((prefab, _)), name)) => {
                    let scope = copies.scopes.len();
                    copies.scopes.push(Scope { parent: Some(site.scope), numbers: scope..scope });
                    self.copy(prefab, site.within(&entity.keys, &name, scope), copies);
                }
                Some((None, _)) => {}
                None if site.is_nested
                    && entity.keys.class() == "worldspawn"
                    && entity.primitives.is_empty() => {}
                None => copies.entities.push((entity, site)),
            }
        }
        copies.scopes[site.scope].numbers.end = copies.scopes.len();
    }
}

impl Expander {
    pub fn expand(&mut self, map: &Scene, dialect: Dialect, find: Find) -> Result<Scene, Diagnostic> {
        let mut catalogue = Catalogue::default();
        let mut copies = Copies { entities: Vec::new(), scopes: vec![Scope { parent: None, numbers: 0..0 }] };
        catalogue.measure(map, find)?;
        catalogue.copy(
            map,
            Site {
                motion: DAffine3::IDENTITY,
                is_nested: false,
                without_clip: false,
                lineage: Digest::default(),
                scope: 0,
            },
            &mut copies,
        );
        let Copies { entities: copies, scopes } = copies;
        let jobs: Vec<_> = copies
            .iter()
            .flat_map(|(entity, site)| {
                let digest = site.digest();
                kept(entity, site).map(move |primitive| (primitive.id.then(digest), primitive, site))
            })
            .collect();
        let place = |&(_, primitive, site): &(Digest, &MapPrimitive, &Site)| {
            MapPrimitive::new(moved_shape(&primitive.shape, &site.motion), primitive.line)
        };
        let mut moved = self.moved.update(&jobs, |job| job.0, place).into_iter();
        let keys = self.keys.update(
            &copies,
            |(entity, site)| {
                let kind = [site.is_nested, entity.primitives.is_empty()].map(u8::from);
                entity.keys.digest().then(site.digest()).then(site.lineage).and(kind)
            },
            |(entity, site)| if site.is_nested { Arc::new(site.keys(entity)) } else { entity.keys.clone() },
        );
        let entities = copies.iter().zip(keys).map(|(&(entity, site), keys)| Entity {
            line: entity.line,
            keys,
            primitives: kept(entity, &site)
                .zip(&mut moved)
                .map(|(old, new)| MapPrimitive { line: old.line, ..new })
                .collect(),
            place: entity.place.clone(),
        });
        let mut entities = Vec::from_iter(entities);
        if dialect == Dialect::Reflex {
            prefab_names::part(
                &mut entities,
                &Vec::from_iter(copies.iter().map(|(_, site)| site.scope)),
                &scopes,
            );
        }
        Ok(Scene { entities, warnings: catalogue.warnings, ..Scene::default() })
    }
}

fn kept<'a>(entity: &'a Entity, site: &Site) -> impl Iterator<Item = &'a MapPrimitive> + use<'a> {
    let without_clip = site.without_clip;
    let is_clip = |shape: &Shape| matches!(shape, Shape::Brush(faces) if faces.iter().any(|face| face.shader.starts_with(b"clip")));
    entity.primitives.iter().filter(move |primitive| !(without_clip && is_clip(&primitive.shape)))
}
