//! What a shader does to a finished surface: copies under other shaders, colour mods, offsets and inversion.

use assets::{CompileFlags, GameFiles};
use base::geometry::Mesh;

use super::{Surface, SurfaceKey, SurfaceType, VisibleHull};

/// A vertex this near a colour volume, in units, is in it.
const IN_VOLUME: f64 = 1.0;

pub(super) fn has_outline(key: &SurfaceKey) -> bool {
    let has_none = CompileFlags::TRANSLUCENT | CompileFlags::SKY | CompileFlags::NO_DRAW;
    key.settings.cel_shader.is_some() && !key.shader.flags.intersects(has_none)
}

/// The key of the copy that a cel shader draws around a surface.
pub(super) fn outline_key(key: &SurfaceKey, game_files: &GameFiles) -> Option<SurfaceKey> {
    let name = key.settings.cel_shader.as_ref().filter(|_| has_outline(key))?;
    Some(SurfaceKey { shader: game_files.shader(name), ..key.clone() })
}

/// The clone and the back that go with a surface.
pub(super) fn copies(surface: &Surface, game_files: &GameFiles) -> impl Iterator<Item = Surface> {
    let shader = &surface.key.shader;
    [(shader.clone.as_ref(), false), (shader.back.as_ref(), true)].into_iter().filter_map(
        |(name, is_back)| {
            let key = SurfaceKey { shader: game_files.shader(name?), ..surface.key.clone() };
            let mut copy = Surface { key, lamp: None, ..surface.clone() };
            // A back whose shader also asks to be inverted is turned over only once.
            if is_back && !copy.key.shader.flags.contains(CompileFlags::INVERT) {
                invert(&mut copy);
            }
            Some(copy)
        },
    )
}

fn invert(surface: &mut Surface) {
    surface.lamp.iter_mut().chain([&mut surface.mesh]).for_each(Mesh::invert);
    match &mut surface.kind {
        SurfaceType::Planar(plane) => *plane = -*plane,
        SurfaceType::Patch(grid) => grid.invert(),
        _ => {}
    }
}

/// Applies `q3map_tcMod`, the colour mods of the shader and of the volumes around, `q3map_offset` and `q3map_invert`.
pub(super) fn apply_shader(surface: &mut Surface, neighbours: &[&VisibleHull]) {
    let SurfaceKey { shader, settings, .. } = surface.key.clone();
    let brushes = neighbours.iter().filter_map(|hull| hull.primitive.brush());
    let volumes: Vec<_> = brushes
        .filter(|brush| brush.contents.colour_volume && brush.settings.model == settings.model)
        .filter(|volume| volume.settings.volumes.is_none() || volume.settings.volumes == settings.volumes)
        .collect();
    let is_inverted = shader.flags.contains(CompileFlags::INVERT);
    let control =
        if let SurfaceType::Patch(grid) = &mut surface.kind { &mut grid.points[..] } else { &mut [] };
    for vertex in surface.mesh.vertices.iter_mut().chain(control) {
        vertex.uv = shader.uv_transform.transform_point2(vertex.uv);
        let around = volumes.iter().filter(|volume| volume.contains(vertex.position.into(), IN_VOLUME));
        for change in shader.colour_mods.iter().chain(around.flat_map(|volume| &volume.contents.colour_mods))
        {
            vertex.colour = change.apply(vertex.normal, vertex.colour);
        }
        // The offset is along the normal that is drawn, which is how a cel shader stands its outline off a face.
        vertex.position += vertex.normal * if is_inverted { -shader.offset } else { shader.offset };
    }
    if shader.offset != 0.0 && matches!(surface.kind, SurfaceType::Planar(_)) {
        surface.kind = SurfaceType::NonPlanar;
    }
    if is_inverted {
        invert(surface);
    }
}
