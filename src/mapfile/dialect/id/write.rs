//! Writes Quake 3 with brush primitives, Doom 3 and Quake 4. All three hold any projection, in repeats.

use glam::DVec3;

use crate::dialect::id::read::quake3::DETAIL_FLAG;
use crate::writer::{Numbers, Text, planes, singles};
use crate::{Dialect, Face, MapPatch, Mapping, Scene, Shape};

pub(crate) fn write(scene: &Scene, dialect: Dialect, text: &mut Text) {
    match dialect {
        Dialect::Doom3 => writeln!(text, "Version 2"),
        Dialect::Quake4 => writeln!(text, "Version 3"),
        _ => {}
    }
    for (number, entity) in scene.entities.iter().enumerate() {
        writeln!(text, "// entity {number}\n{{");
        text.keys(&entity.keys);
        // Doom 3 has planes relative to the entity, but textures and patches in the world.
        let origin = if dialect.is_doom() && number > 0 { entity.keys.origin() } else { DVec3::ZERO };
        for (number, primitive) in entity.primitives.iter().enumerate() {
            writeln!(text, "// {} {number}\n{{", if dialect.is_doom() { "primitive" } else { "brush" });
            match &*primitive.shape {
                Shape::Brush(faces) => brush(faces, dialect, origin, text),
                Shape::Patch(source) => patch(source, dialect, origin, text),
                Shape::TerrainMesh(_) => unreachable!("a mesh has been made into brushes"),
            }
            writeln!(text, "}}\n}}");
        }
        writeln!(text, "}}");
    }
}

fn shader(name: &[u8], dialect: Dialect, text: &mut Text) {
    if dialect.is_doom() {
        text.quoted(name)
    } else {
        text.word(name.strip_prefix(b"textures/").unwrap_or(name))
    }
}

fn brush(faces: &[Face], dialect: Dialect, origin: DVec3, text: &mut Text) {
    writeln!(text, "{}\n{{", if dialect.is_doom() { "brushDef3" } else { "brushDef" });
    for (face, plane, projection) in planes(faces) {
        if dialect.is_doom() {
            write!(text, "( {} ) ", Numbers(plane.normal.extend(-plane.dist).to_array()));
        } else {
            text.points(face);
        }
        let [x, y] = Mapping::face_basis(plane.normal);
        let shift = projection.translated(origin).at(plane.normal * plane.translated(origin).dist);
        let [s, t] =
            [0, 1].map(|at| Numbers([projection.axes[at].dot(x), projection.axes[at].dot(y), shift[at]]));
        write!(text, "( ( {s} ) ( {t} ) ) ");
        shader(&face.shader, dialect, text);
        match dialect {
            Dialect::Quake4 => writeln!(text),
            Dialect::Quake3 if face.detail => writeln!(text, " {DETAIL_FLAG} 0 0"),
            _ => writeln!(text, " 0 0 0"),
        }
    }
}

fn patch(
    MapPatch { shader: name, grid, steps }: &MapPatch,
    dialect: Dialect,
    origin: DVec3,
    text: &mut Text,
) {
    writeln!(text, "{}\n{{", if steps.is_some() { "patchDef3" } else { "patchDef2" });
    shader(name, dialect, text);
    let ([width, height], steps) = (grid.size, steps.map(|[across, down]| format!("{across} {down} ")));
    writeln!(text, "\n( {width} {height} {}0 0 0 )\n(", steps.unwrap_or_default());
    for column in 0..width {
        write!(text, "( ");
        for point in grid.points[column..].iter().step_by(width) {
            let position = point.position + origin.as_vec3();
            write!(text, "( {} {} ) ", singles(position.to_array()), singles(point.uv.to_array()));
        }
        writeln!(text, ")");
    }
    writeln!(text, ")");
}
