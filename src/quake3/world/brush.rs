//! Brushes, cut to shape.

use std::sync::Arc;

use assets::{CompileFlags, GameFiles, Shader};
use base::game::Game;
use base::geometry::{Bounds, Entry, Facet, Plane, WORLD_LIMIT, Winding};
use base::{Code, Diagnostic, Digest, Digester, geometry};
use glam::DVec3;
use mapfile::{Face, Projection};
use tree::{BrushSide, Role};

use super::bevel::CollisionSide;
use super::{EntitySettings, Prepared, Primitive, bevel};

pub struct Side {
    pub plane: Plane,
    pub winding: Winding,
    pub shader: Arc<Shader>,
    pub projection: Projection,
}

impl Side {
    fn for_tree(&self) -> BrushSide {
        const ROLES: [(CompileFlags, Role); 4] = [
            (CompileFlags::HINT, Role::HINT),
            (CompileFlags::SKIP, Role::SKIP),
            (CompileFlags::AREA_PORTAL, Role::AREA_PORTAL),
            (CompileFlags::ANTIPORTAL, Role::ANTIPORTAL),
        ];
        let roles = ROLES.into_iter().filter(|&(mark, _)| self.shader.flags.contains(mark));
        BrushSide {
            plane: self.plane,
            winding: self.winding.clone(),
            role: roles.map(|(_, role)| role).collect(),
        }
    }
}

/// A convex volume.
pub struct Brush {
    pub settings: Arc<EntitySettings>,
    /// They are ordered by plane, whatever their order in the file.
    pub sides: Vec<Side>,
    /// The shader whose contents fill it.
    pub contents: Arc<Shader>,
    /// The flags of all its sides together.
    pub flags: CompileFlags,
    /// It hides what is inside it.
    pub opaque: bool,
    /// What the tree is given of it, if it is structural and so splits the tree.
    pub structural: Option<Entry<tree::Brush>>,
    /// Whether its faces are drawn, which is false for a model's clip brushes and for the world's fog.
    pub drawn: bool,
    /// The digest of its planes alone.
    pub shape: Digest,
    /// The id of the scene's brush that it was made from, by which a warning finds its line.
    pub written: Digest,
    pub collision: Vec<CollisionSide>,
    /// The side from which it is thinnest, and how thick it is from there, in units.
    pub thinnest: (Plane, f64),
}

impl Brush {
    /// Gives `None` if the sides enclose no volume inside the world. Their windings are cut here. It comes with the
    /// number of sides that repeated another.
    fn new(
        mut sides: Vec<Side>,
        settings: &Arc<EntitySettings>,
        game: &Game,
        may_split: impl Fn(CompileFlags) -> bool,
    ) -> Option<(Self, usize)> {
        let mut facets =
            geometry::facets(&sides.iter().map(|side| side.plane).collect::<Vec<_>>())?.into_iter();
        let written = sides.len();
        sides.retain_mut(|side| match facets.next() {
            Some(Facet::Face(plane, winding)) => {
                (side.plane, side.winding) = (plane, winding);
                true
            }
            facet => facet == Some(Facet::Clear),
        });
        let repeats = written - sides.len();
        let contents = content_shader(&sides, game)?;
        let flags = sides.iter().fold(CompileFlags::empty(), |flags, side| flags | side.shader.flags);
        sides.retain(|side| !side.winding.is_empty());
        sides.sort_by_key(|side| bytemuck::cast::<Plane, [u64; 4]>(side.plane));
        let in_world =
            |side: &Side| side.winding.iter().all(|corner| corner.abs().max_element() <= WORLD_LIMIT);
        if !sides.iter().all(in_world) {
            return None;
        }
        let opaque = !flags.contains(CompileFlags::TRANSLUCENT);
        let is_structural = settings.model == 0 && may_split(flags);
        let brush = Self {
            settings: settings.clone(),
            collision: bevel::collision_sides(&sides, &contents, game),
            shape: sides
                .iter()
                .fold(&mut Digester::default(), |digester, side| digester.put(side.plane))
                .finish(),
            structural: is_structural
                .then(|| tree::Brush::new(sides.iter().map(Side::for_tree).collect(), opaque)),
            drawn: true,
            written: Digest::default(),
            thinnest: thinnest(&sides)?,
            sides,
            contents,
            flags,
            opaque,
        };
        Some((brush, repeats))
    }

    /// Makes a brush that is only there to be touched.
    pub(super) fn invisible(
        planes: &[Plane],
        shader: &Arc<Shader>,
        settings: &Arc<EntitySettings>,
        game: &Game,
    ) -> Option<Self> {
        let side = |&plane| Side {
            plane,
            winding: Winding::default(),
            shader: shader.clone(),
            projection: Projection::default(),
        };
        let (brush, _) = Self::new(planes.iter().map(side).collect(), settings, game, |_| false)?;
        Some(Self { opaque: false, drawn: false, ..brush })
    }

    pub(super) fn into_entry(self, source: Digest) -> Entry<Primitive> {
        let mut id = Digester::default();
        // The flags include those of faces that miss the brush, and so are not among its sides.
        id.put(source).put(self.shape).put(self.contents.digest).put(self.flags.bits());
        self.sides.iter().for_each(|side| _ = id.put(side.shader.digest));
        Entry::new(id.finish(), self.bounds(), Primitive::Brush(self))
    }

    pub fn corners(&self) -> impl Iterator<Item = DVec3> + '_ {
        self.sides.iter().flat_map(|side| side.winding.iter().copied())
    }

    pub fn bounds(&self) -> Bounds {
        self.corners().collect()
    }

    /// Whether `point` is inside, or within `margin` of every plane.
    pub fn contains(&self, point: DVec3, margin: f64) -> bool {
        self.sides.iter().all(|side| side.plane.distance(point) <= margin)
    }
}

/// The box around a brush, without looking up its shaders.
pub(super) fn bounds_of(faces: &[Face]) -> Bounds {
    let planes: Vec<_> = faces.iter().filter_map(|face| Plane::through(face.points)).collect();
    let bounds = |facet| if let Facet::Face(_, winding) = facet { winding.bounds() } else { Bounds::EMPTY };
    geometry::facets(&planes).into_iter().flatten().map(bounds).collect()
}

/// A brush has one set of contents. Where its faces disagree, the one that matters most to a player wins.
fn content_shader(sides: &[Side], game: &Game) -> Option<Arc<Shader>> {
    let rank = |shader: &&Arc<Shader>| {
        let flags = shader.flags;
        let reasons = [
            flags.contains(CompileFlags::LIQUID),
            flags.contains(CompileFlags::FOG),
            shader.contents & game.player_clip != 0,
            !flags.contains(CompileFlags::SOLID),
        ];
        reasons.iter().position(|&holds| holds).unwrap_or(reasons.len())
    };
    sides.iter().map(|side| &side.shader).min_by_key(rank).cloned()
}

pub(super) fn prepare(
    faces: &[Face],
    written: Digest,
    source: Digest,
    settings: &Arc<EntitySettings>,
    game_files: &GameFiles,
) -> Prepared {
    let mut prepared = Prepared::default();
    let mut sides: Vec<Side> = Vec::with_capacity(faces.len());
    for face in faces {
        let Some(plane) = Plane::through(face.points) else { continue };
        let shader = prepared.shader(game_files, &face.shader);
        let projection = face
            .mapping
            .projection(plane.texture_normal(), shader.size.as_dvec2())
            .translated(settings.shift);
        let plane = plane.translated(settings.shift);
        sides.push(Side { plane, winding: Winding::default(), shader, projection });
    }
    let (planeless, is_detail) = (faces.len() - sides.len(), faces.iter().any(|face| face.detail));
    let may_split = |flags: CompileFlags| {
        flags.intersects(CompileFlags::STRUCTURAL | CompileFlags::AREA_PORTAL | CompileFlags::ANTIPORTAL)
            || !(is_detail || flags.intersects(CompileFlags::TRANSLUCENT | CompileFlags::DETAIL))
    };
    let Some((brush, repeats)) = Brush::new(sides, settings, game_files.game(), may_split) else {
        let mut warning = Diagnostic::warning(
            Code::DegenerateBrush,
            "a brush is left out: it has no volume, or reaches past the edge of the world",
        );
        warning.position = faces.first().map(|face| face.points[0].into());
        prepared.problems.push(warning.hint("delete it, or draw it again"));
        return prepared;
    };
    let centre = brush.bounds().centre().as_dvec3();
    let mut warn = |code: Code, message: &str, hint: &str| {
        prepared.problems.push(Diagnostic::warning(code, message).at(centre).hint(hint))
    };
    if planeless + repeats > 0 {
        warn(
            Code::DegenerateBrush,
            "a face is left out: it has no plane, or repeats another",
            "draw the brush again",
        );
    }
    match (
        brush.flags.contains(CompileFlags::ORIGIN),
        brush.flags.contains(CompileFlags::AREA_PORTAL),
        settings.model,
    ) {
        (true, _, 0) => {
            warn(Code::MisplacedBrush, "an origin brush in the world is left out", "move it into its entity")
        }
        (true, ..) => prepared.origin = Some(centre),
        (_, true, 1..) => {
            warn(Code::MisplacedBrush, "an area portal in an entity is left out", "move it into the world")
        }
        (.., 1..) if brush.contents.fog.is_some() => {
            warn(Code::MisplacedBrush, "a brush in an entity casts no fog", "move it into the world");
            prepared.primitives.push(Brush { written, ..brush }.into_entry(source));
        }
        _ => prepared.primitives.push(Brush { written, ..brush }.into_entry(source)),
    }
    prepared
}

fn thinnest(sides: &[Side]) -> Option<(Plane, f64)> {
    let corners = || sides.iter().flat_map(|side| side.winding.iter());
    let depth = |plane: &Plane| corners().fold(0.0, |depth: f64, &corner| depth.max(-plane.distance(corner)));
    sides.iter().map(|side| (side.plane, depth(&side.plane))).min_by(|a, b| a.1.total_cmp(&b.1))
}
