//! Writes a map as an editor would. The three face syntaxes describe the same texture alignment.

use std::fmt::{Display, Formatter, Result};

use glam::{DVec2, DVec3};

use super::shapes::Face;
use super::{Brush, Map, Patch, Projection, Syntax, TEXTURE_SIZE, contents};

impl Display for Map {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for (number, entity) in [&self.world].into_iter().chain(&self.entities).enumerate() {
            writeln!(out, "// entity {number}\n{{")?;
            for (key, value) in &entity.keys {
                writeln!(out, "\"{key}\" \"{value}\"")?;
            }
            let brushes = entity.brushes.iter().map(|brush| brush.text(self.syntax));
            for (number, text) in brushes.chain(entity.patches.iter().map(Patch::text)).enumerate() {
                write!(out, "// brush {number}\n{text}")?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

impl Brush {
    pub fn text(&self, syntax: Syntax) -> String {
        let flags = if self.detail { contents::DETAIL } else { 0 };
        let line = |face: &Face| {
            let points = face.points.map(|point| format!("( {} )", spaced(point))).join(" ");
            format!("{points} {} {flags} 0 0\n", texture(face, self.projection, syntax))
        };
        let faces: String = self.faces.iter().map(line).collect();
        match syntax {
            Syntax::BrushPrimitives => format!("{{\nbrushDef\n{{\n{faces}}}\n}}\n"),
            Syntax::Axial | Syntax::Valve220 => format!("{{\n{faces}}}\n"),
        }
    }
}

impl Patch {
    fn text(&self) -> String {
        let point = |(point, uv): &(DVec3, DVec2)| format!("( {} {} {} ) ", spaced(*point), uv.x, uv.y);
        let column = |column: &Vec<_>| format!("( {})\n", column.iter().map(point).collect::<String>());
        let columns: String = self.columns.iter().map(column).collect();
        let (width, height) = (self.columns.len(), self.columns[0].len());
        format!("{{\npatchDef2\n{{\n{}\n( {width} {height} 0 0 0 )\n(\n{columns})\n}}\n}}\n", self.shader)
    }
}

fn spaced(DVec3 { x, y, z }: DVec3) -> String {
    format!("{x} {y} {z}")
}

fn texture(face: &Face, Projection { shift, degrees, scale }: Projection, syntax: Syntax) -> String {
    let (shader, normal) = (&face.shader, face.normal());
    let axes = axial_axes(normal, degrees);
    let turn_and_scale = format!("{degrees} {} {}", scale[0], scale[1]);
    match syntax {
        Syntax::Axial => format!("{shader} {} {} {turn_and_scale}", shift[0], shift[1]),
        Syntax::Valve220 => {
            let [s, t] = [0, 1].map(|i| format!("[ {} {} ]", spaced(axes[i]), shift[i]));
            format!("{shader} {s} {t} {turn_and_scale}")
        }
        Syntax::BrushPrimitives => {
            let [x, y] = match normal.cross(DVec3::Z).try_normalize() {
                Some(across) => [-across, normal.cross(across)],
                None => [DVec3::Y, DVec3::X * normal.z],
            };
            let foot = normal * normal.dot(face.points[0]);
            let [s, t] = [0, 1].map(|i| {
                let axis = axes[i] / scale[i];
                let texels = DVec3::new(axis.dot(x), axis.dot(y), axis.dot(foot) + shift[i]);
                spaced(texels / f64::from(TEXTURE_SIZE))
            });
            format!("( ( {s} ) ( {t} ) ) {shader}")
        }
    }
}

/// The S and T directions of an axial face. Ties go to Z, then X.
fn axial_axes(normal: DVec3, degrees: f64) -> [DVec3; 2] {
    let size = normal.abs();
    let (u, v) = match size.max_element() - 1e-4 {
        most if size.z >= most => (DVec3::X, DVec3::Y),
        most if size.x >= most => (DVec3::Y, DVec3::Z),
        _ => (DVec3::X, DVec3::Z),
    };
    let (sin, cos) = degrees.to_radians().sin_cos();
    [u * cos + v * sin, u * sin - v * cos]
}
