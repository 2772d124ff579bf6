//! LightWave's LWO2: big-endian chunks. As in Doom 3, only the first layer is read, and a surface's name is its material.

use bstr::ByteSlice;
use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::{ModelVertex, Part, check_triangle_count, exported_vertex};

/// A point that more polygons than this share is not smoothed, which would cost the square of their number.
const MAX_SMOOTHED: usize = 256;

/// What is left to read of a file or a chunk.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn short(&mut self) -> Option<usize> {
        self.take().map(|bytes| u16::from_be_bytes(bytes).into())
    }

    fn float(&mut self) -> Option<f32> {
        self.take().map(f32::from_be_bytes)
    }

    /// Two bytes, or four if the first is 255.
    fn index(&mut self) -> Option<usize> {
        match self.short()? {
            high @ 0xff00.. => Some((high & 0xff) << 16 | self.short()?),
            index => Some(index),
        }
    }

    /// So many bytes, and then one more if that is an odd number.
    fn padded(&mut self, length: usize) -> Option<&'a [u8]> {
        let bytes = self.0.split_off(..length)?;
        self.0 = self.0.get(length % 2..).unwrap_or_default();
        Some(bytes)
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        let length = self.0.find_byte(0)?;
        Some(&self.padded(length + 1)?[..length])
    }

    fn chunk(&mut self) -> Option<([u8; 4], Self)> {
        let (kind, length) = (self.take()?, u32::from_be_bytes(self.take()?));
        Some((kind, Self(self.padded(length as usize)?)))
    }

    fn each(&mut self, mut one: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while !self.0.is_empty() {
            one(self)?;
        }
        Some(())
    }
}

#[derive(Default)]
struct Object<'a> {
    layers: usize,
    tags: Vec<&'a [u8]>,
    points: Vec<Vec3>,
    /// Each with its tag, and its points clockwise.
    polygons: Vec<(usize, Vec<usize>)>,
    /// The latest list of polygons was of faces, and not of curves or bones.
    has_faces: bool,
    /// By point; along a seam, by polygon too.
    uvs: FxHashMap<(usize, Option<usize>), Vec2>,
    /// For each surface, the cosine of the sharpest angle that is smoothed.
    smoothing: FxHashMap<&'a [u8], f32>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Part>, String> {
    let Some((_, mut form)) = Bytes(bytes).chunk().filter(|(kind, _)| kind == b"FORM") else {
        return Err("it is not a LightWave object, or is cut short".into());
    };
    if form.take() != Some(*b"LWO2") {
        return Err("only LightWave's LWO2 format is read".into());
    }
    let mut object = Object::default();
    while !form.0.is_empty() {
        let (kind, body) = form.chunk().ok_or("it is cut short")?;
        object.take(&kind, body).ok_or_else(|| format!("its {} chunk is damaged", kind.as_bstr()))?;
    }
    check_triangle_count(object.polygons.iter().map(|(_, corners)| corners.len().saturating_sub(2)).sum())?;
    object.parts().ok_or_else(|| "a polygon has no surface".into())
}

impl<'a> Object<'a> {
    fn take(&mut self, kind: &[u8; 4], mut body: Bytes<'a>) -> Option<()> {
        match kind {
            b"TAGS" => body.each(|body| body.name().map(|tag| self.tags.push(tag)))?,
            b"SURF" => self.surface(body)?,
            b"LAYR" => self.layers += 1,
            _ if self.layers > 1 => {}
            b"PNTS" => body.each(|body| {
                let [x, up, forward] = [body.float()?, body.float()?, body.float()?];
                self.points.push(Vec3::new(x, forward, up));
                Some(())
            })?,
            b"POLS" => {
                self.has_faces = body.take()? == *b"FACE";
                body.each(|body| {
                    // The high bits are flags.
                    let count = body.short()? & 0x3ff;
                    let corners = (0..count).map(|_| body.index().filter(|&at| at < self.points.len()));
                    let corners = corners.collect::<Option<_>>()?;
                    self.polygons.extend(self.has_faces.then_some((0, corners)));
                    Some(())
                })?
            }
            b"PTAG" if self.has_faces && body.take()? == *b"SURF" => body.each(|body| {
                let (polygon, tag) = (body.index()?, body.short()?);
                self.polygons.get_mut(polygon).map(|polygon| polygon.0 = tag)
            })?,
            b"VMAP" | b"VMAD" if body.take()? == *b"TXUV" && body.short()? == 2 => {
                body.name()?;
                body.each(|body| {
                    let place = (body.index()?, if kind == b"VMAD" { Some(body.index()?) } else { None });
                    self.uvs.insert(place, Vec2::new(body.float()?, body.float()?));
                    Some(())
                })?
            }
            _ => {}
        }
        Some(())
    }

    fn surface(&mut self, mut body: Bytes<'a>) -> Option<()> {
        let (name, _parent) = (body.name()?, body.name()?);
        body.each(|body| {
            let (kind, length) = (body.take()?, body.short()?);
            let mut value = Bytes(body.padded(length)?);
            if kind == *b"SMAN" {
                self.smoothing.insert(name, libm::cosf(value.float()?.max(0.0)));
            }
            Some(())
        })
    }

    fn parts(&self) -> Option<Vec<Part>> {
        let normal = |corners: &[usize]| {
            let from_first = |at: usize| self.points[corners[at]] - self.points[corners[0]];
            (2..corners.len())
                .map(|at| from_first(at).cross(from_first(at - 1)))
                .sum::<Vec3>()
                .normalize_or_zero()
        };
        let mut around = vec![Vec::new(); self.points.len()];
        for (_, corners) in &self.polygons {
            let normal = normal(corners);
            corners.iter().for_each(|&point| around[point].push(normal));
        }
        let mut parts: Vec<_> =
            self.tags.iter().map(|&tag| Part { material: tag.into(), ..Part::default() }).collect();
        for (number, (tag, corners)) in self.polygons.iter().enumerate() {
            let (flat, limit) = (normal(corners), self.smoothing.get(self.tags.get(*tag)?));
            let vertex = |&point: &usize| {
                let limit = limit.filter(|_| around[point].len() <= MAX_SMOOTHED);
                let smooth =
                    limit.map(|&limit| around[point].iter().filter(|other| other.dot(flat) >= limit).sum());
                let uv = self.uvs.get(&(point, Some(number))).or(self.uvs.get(&(point, None)));
                exported_vertex(self.points[point], smooth.unwrap_or(flat), uv.copied(), None)
            };
            let ring: Vec<ModelVertex> = corners.iter().map(vertex).collect();
            parts[*tag].triangles.extend((2..ring.len()).map(|at| [ring[0], ring[at - 1], ring[at]]));
        }
        Some(parts)
    }
}
