//! What Doom 3 and Quake 4 say in another way than Quake 3: names, facings, pivots and portals.

use bstr::BString;
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashSet;

use crate::assets::{Library, Traits};
use crate::geometry::Bounds;
use crate::source::placement::{move_angle, moved_shape, turn, way_of};
use crate::source::{Entity, Face, Keys, Primitive, Scene, Shape, angles_of, outlines, spell};

/// A name for each entity. The game needs them all, and stops at two that are alike.
pub(super) fn names(scene: &Scene) -> Vec<BString> {
    let mut taken = FxHashSet::default();
    let name = |(number, Entity { keys, .. }): (usize, &Entity)| {
        let mut name =
            keys.get("targetname").map_or(BString::from(format!("{}_{number}", keys.class())), BString::from);
        while !taken.insert(name.to_ascii_lowercase()) {
            name.extend(format!("_{number}").bytes());
        }
        name
    };
    scene.entities.iter().enumerate().map(name).collect()
}

/// `keys` with a key for each of `targets`.
pub(super) fn targeting<'a>(keys: Keys, targets: impl Iterator<Item = &'a BString>) -> Keys {
    let key = |at: usize| BString::from(if at == 0 { "target".into() } else { format!("target{at}") });
    let added: Vec<_> = targets.enumerate().map(|(at, name)| (key(at), name.clone())).collect();
    let others = if added.is_empty() { keys } else { keys.without("target") };
    others.pairs().iter().cloned().chain(added).collect()
}

/// The game knows no `angles`, and turns an entity's brushes by its `angle`.
pub(super) fn faced(keys: Keys, has_brushes: bool) -> Keys {
    let (angles, bare) = (angles_of(&keys), keys.without("angle angles"));
    match keys.get("angle angles") {
        None => keys,
        Some(_) if has_brushes => bare.with("movedir", spell([move_angle(way_of(&keys))])),
        Some(_) if angles.x == 0.0 && angles.z == 0.0 => bare.with("angle", spell([angles.y])),
        Some(_) => bare.with("rotation", spell(turn(angles).to_cols_array())),
    }
}

fn faces_with<'a>(primitive: &'a Primitive, traits: Traits, library: &Library) -> Option<&'a [Face]> {
    let Shape::Brush(faces) = &*primitive.shape else { return None };
    faces.iter().any(|face| library.material(&face.shader).traits.contains(traits)).then_some(faces)
}

/// An entity's origin brush becomes its `origin` key. `None` if it has no such brush.
pub(super) fn pivoted(entity: &Entity, library: &Library) -> Option<Entity> {
    let pivot = |primitive| faces_with(primitive, Traits::ORIGIN, library);
    let faces = entity.primitives.iter().rev().find_map(pivot)?;
    let bounds: Bounds = outlines(faces).iter().map(|(.., outline)| outline.bounds()).collect();
    let centre: DVec3 = (!bounds.is_empty()).then(|| bounds.centre().into())?;
    let motion = DAffine3::from_translation(-centre);
    let others = entity.primitives.iter().filter(|primitive| pivot(primitive).is_none());
    Some(Entity {
        keys: entity.keys.with("origin", spell((entity.keys.origin() + centre).to_array())).into(),
        primitives: others.map(|old| Primitive::new(moved_shape(&old.shape, &motion), old.line)).collect(),
        ..entity.clone()
    })
}

/// An area portal is a volume, and a visportal one face: the largest. `None` for any other primitive.
pub(super) fn visportal(primitive: &Primitive, library: &Library) -> Option<Primitive> {
    let mut sides = outlines(faces_with(primitive, Traits::AREA_PORTAL, library)?);
    // First, since the engine overlooks a brush's last face.
    sides.sort_by(|a, b| b.2.area().total_cmp(&a.2.area()));
    let shader = |at| if at == 0 { "textures/editor/visportal" } else { "textures/common/nodraw" };
    let faces =
        sides.iter().enumerate().map(|(at, &(face, ..))| Face { shader: shader(at).into(), ..face.clone() });
    (sides.len() >= 4).then(|| Primitive::new(Shape::Brush(faces.collect()), primitive.line))
}
