//! Just enough of a `.map` to edit it line by line. It expects an editor's layout: one item to a line.

use std::ops::Range;

use glam::{DMat3, DVec3};

use crate::support::{Entity, contents};

/// How far outside a plane a corner of its brush may be found, in units.
const ON_PLANE: f64 = 0.01;

pub struct Outline<'a> {
    /// With their line ends.
    pub lines: Vec<&'a str>,
    /// The keys of each entity, and the line of its opening brace. The keys are on the lines that follow.
    pub entities: Vec<(Entity, usize)>,
    /// Those of the world and its groups.
    pub brushes: Vec<Brush<'a>>,
}

pub struct Brush<'a> {
    pub lines: Range<usize>,
    pub faces: Vec<Face<'a>>,
}

#[derive(Clone)]
pub struct Face<'a> {
    pub line: usize,
    pub points: [DVec3; 3],
    /// The words after the points.
    pub rest: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    pub fn read(text: &'a str) -> Self {
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let (mut entities, mut brushes) = (Vec::<(Entity, usize)>::new(), Vec::new());
        let (mut depth, mut start, mut faces) = (0, 0, Vec::new());
        for (number, line) in lines.iter().enumerate() {
            depth += i32::from(line.trim() == "{") - i32::from(line.trim() == "}");
            match (line.trim(), depth, entities.last_mut()) {
                ("{", 1, _) => entities.push((Entity::default(), number)),
                ("{", 2, _) => start = number,
                ("}", 1, Some((entity, _))) => {
                    let brush = Brush { lines: start..number + 1, faces: std::mem::take(&mut faces) };
                    if matches!(entity.classname(), "worldspawn" | "func_group") && !brush.faces.is_empty() {
                        brushes.push(brush);
                    }
                }
                (line, 1, Some((entity, _))) => {
                    if let ["", key, _, value, ""] = line.split('"').collect::<Vec<_>>()[..] {
                        entity.keys.push((key.into(), value.into()));
                    }
                }
                (line, ..) => faces.extend(Face::read(number, line)),
            }
        }
        Self { lines, entities, brushes }
    }

    /// The whole map, with these lines replaced.
    pub fn with(&self, lines: Range<usize>, text: &str) -> String {
        [&self.lines[..lines.start], &[text], &self.lines[lines.end..]].concat().concat()
    }

    /// The whole map, with a key of an entity set.
    pub fn with_key(&self, entity: usize, key: &str, value: &str) -> String {
        let (entity, brace) = &self.entities[entity];
        let old = entity.keys.iter().position(|(name, _)| name == key);
        let line = brace + 1 + old.unwrap_or(0);
        self.with(line..line + usize::from(old.is_some()), &format!("\"{key}\" \"{value}\"\n"))
    }

    /// The lines of `brush`, with each face changed.
    pub fn rewritten(&self, brush: &Brush<'a>, change: impl Fn(&mut Face<'a>)) -> String {
        let line = |number: usize| match brush.faces.iter().find(|face| face.line == number).cloned() {
            Some(mut face) => {
                change(&mut face);
                let points = face.points.map(|DVec3 { x, y, z }| format!("( {x} {y} {z} )"));
                format!("{} {}\n", points.join(" "), face.rest.join(" "))
            }
            None => self.lines[number].to_owned(),
        };
        brush.lines.clone().map(line).collect()
    }
}

impl<'a> Face<'a> {
    fn read(line: usize, text: &'a str) -> Option<Self> {
        let words: Vec<_> = text.split_whitespace().collect();
        let (points, rest) = words.split_at_checked(15)?;
        let point = |index: usize| match points[index * 5..][..5] {
            ["(", x, y, z, ")"] => Some(DVec3::new(x.parse().ok()?, y.parse().ok()?, z.parse().ok()?)),
            _ => None,
        };
        Some(Self { line, points: [point(0)?, point(1)?, point(2)?], rest: rest.into() })
    }

    /// The index in `rest` of the shader, which in a brush primitive follows the texture matrix.
    pub fn shader_index(&self) -> usize {
        self.rest.iter().rposition(|&word| word == ")").map_or(0, |index| index + 1)
    }

    pub fn shader(&self) -> &'a str {
        self.rest[self.shader_index()]
    }

    fn normal(&self) -> DVec3 {
        let [a, b, c] = self.points;
        (c - a).cross(b - a).normalize_or_zero()
    }

    fn height(&self, point: DVec3) -> f64 {
        self.normal().dot(point - self.points[0])
    }
}

impl Brush<'_> {
    pub fn is_detail(&self) -> bool {
        let flags = |face: &Face| face.rest.iter().nth_back(2)?.parse::<u32>().ok();
        self.faces.iter().filter_map(flags).any(|flags| flags & contents::DETAIL != 0)
    }

    /// Whether a point is inside, or within `margin` of it.
    pub fn holds(&self, point: DVec3, margin: f64) -> bool {
        self.faces.iter().all(|face| face.height(point) <= margin)
    }

    /// The mean of a face's corners, if it has any.
    pub fn middle_of(&self, face: &Face) -> Option<DVec3> {
        let pairs = self.faces.iter().flat_map(|a| self.faces.iter().map(move |b| [face, a, b]));
        let corner = |three: [&Face; 3]| {
            let normals = DMat3::from_cols_array_2d(&three.map(|face| face.normal().to_array())).transpose();
            let distances = DVec3::from(three.map(|face| -face.height(DVec3::ZERO)));
            (normals.determinant().abs() > 1e-6).then(|| normals.inverse() * distances)
        };
        let corners: Vec<_> =
            pairs.filter_map(corner).filter(|&corner| self.holds(corner, ON_PLANE)).collect();
        (!corners.is_empty()).then(|| corners.iter().sum::<DVec3>() / corners.len() as f64)
    }
}
