//! A reader of `.proc` files that shares nothing with the compiler's.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{DVec2, DVec3};

#[derive(Clone)]
pub struct Triangle {
    pub model: String,
    /// Without `textures/`.
    pub material: String,
    /// Clockwise.
    pub corners: [DVec3; 3],
    pub uvs: [DVec2; 3],
}

#[derive(Default)]
pub struct Proc {
    pub triangles: Vec<Triangle>,
    pub surfaces: usize,
    pub areas: usize,
    /// The two areas of each, and its corners.
    pub portals: Vec<([usize; 2], Vec<DVec3>)>,
    nodes: Vec<[f64; 6]>,
    /// By the light's name.
    pub shadows: BTreeMap<String, Vec<[DVec3; 3]>>,
}

struct Words<'a>(std::vec::IntoIter<&'a str>);

impl Words<'_> {
    fn name(&mut self) -> String {
        self.0.next().unwrap().trim_matches('"').into()
    }

    fn numbers<const N: usize>(&mut self) -> [f64; N] {
        [(); N].map(|()| self.0.next().unwrap().parse().unwrap())
    }

    fn counts<const N: usize>(&mut self) -> [usize; N] {
        self.numbers().map(|number| number as usize)
    }

    fn points(&mut self, count: usize) -> Vec<DVec3> {
        (0..count).map(|_| self.numbers().into()).collect()
    }
}

impl Proc {
    pub fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap();
        let code = text.split("/*").map(|part| part.rsplit("*/").next().unwrap());
        let words = code.flat_map(str::split_whitespace).filter(|word| !"(){}".contains(word));
        let mut words = Words(words.collect::<Vec<_>>().into_iter());
        assert_eq!(words.name(), "mapProcFile003");
        let mut proc = Self { areas: 1, ..Self::default() };
        while let Some(block) = words.0.next() {
            match block {
                "model" => proc.model(&mut words),
                "nodes" => proc.nodes = (0..words.counts::<1>()[0]).map(|_| words.numbers()).collect(),
                "interAreaPortals" => {
                    let count;
                    [proc.areas, count] = words.counts();
                    for _ in 0..count {
                        let [corners, front, back] = words.counts();
                        proc.portals.push(([front, back], words.points(corners)));
                    }
                }
                "shadowModel" => {
                    let (name, [vertices, _, _, indexes, _]) = (words.name(), words.counts());
                    let points = words.points(vertices);
                    let triangles = (0..indexes / 3).map(|_| words.counts().map(|at| points[at])).collect();
                    proc.shadows.insert(name.strip_prefix("_prelight_").unwrap().into(), triangles);
                }
                other => panic!("{other} starts no block"),
            }
        }
        proc
    }

    fn model(&mut self, words: &mut Words) {
        let (model, [surfaces]) = (words.name(), words.counts());
        self.surfaces += surfaces;
        for _ in 0..surfaces {
            let (material, [vertices, indexes]) = (words.name().replacen("textures/", "", 1), words.counts());
            let vertices: Vec<[f64; 8]> = (0..vertices).map(|_| words.numbers()).collect();
            for _ in 0..indexes / 3 {
                let three = words.counts().map(|at| vertices[at]);
                let (corners, uvs) =
                    (three.map(|it| DVec3::from_slice(&it)), three.map(|it| DVec2::new(it[3], it[4])));
                self.triangles.push(Triangle {
                    model: model.clone(),
                    material: material.clone(),
                    corners,
                    uvs,
                });
            }
        }
    }

    pub fn area_at(&self, point: DVec3) -> Option<usize> {
        let mut at = if self.nodes.is_empty() { return Some(0) } else { 0 };
        loop {
            let [x, y, z, d, front, back] = self.nodes[at];
            match if DVec3::new(x, y, z).dot(point) + d > 0.0 { front } else { back } as i64 {
                node @ 1.. => at = node as usize,
                leaf => return usize::try_from(-1 - leaf).ok(),
            }
        }
    }

    /// In square units.
    pub fn area_of(&self, material: &str) -> f64 {
        let all = self.triangles.iter().filter(|triangle| triangle.material == material);
        all.map(|triangle| facing(triangle.corners).length() / 2.0).sum()
    }

    /// What a stencil buffer would count at `point`: how many of a light's shadow volumes it is in.
    pub fn stencil(&self, light: &str, point: DVec3) -> i32 {
        let way = DVec3::new(0.31, 0.57, 0.76);
        let crossing = |corners: &[DVec3; 3]| {
            let [a, b, c] = corners.map(|corner| corner - point);
            let side = a.dot(facing(*corners)).signum();
            let is_met =
                [(a, b), (b, c), (c, a)].iter().all(|(from, to)| to.cross(*from).dot(way) * side > 0.0);
            if is_met { side as i32 } else { 0 }
        };
        self.shadows[light].iter().map(crossing).sum()
    }
}

/// Along the normal of a clockwise triangle, and twice its area long.
pub fn facing([a, b, c]: [DVec3; 3]) -> DVec3 {
    (c - a).cross(b - a)
}
