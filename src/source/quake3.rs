//! Quake 3 `.map` files: axial, Valve 220 and brush-primitive faces, and `patchDef2`.
//!
//! A save rewrites the whole file but changes little of it, so brushes and point entities are remembered by their
//! text, and only new text is parsed.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use glam::{DVec2, DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::tokens::{Tokens, parse_number};
use super::{Entity, Face, Keys, Mapping, Patch, Primitive, Scene, Shape};
use crate::geometry::{ControlGrid, Vertex};
use crate::support::{Diagnostic, Digest, Tally};

/// The only flag of a face that counts.
const DETAIL_FLAG: i64 = 0x800_0000;
/// The engine refuses a larger patch.
const MAX_PATCH_SIDE: f64 = 31.0;
/// Cutting a brush costs the square of this.
const MAX_FACES: usize = 1024;

/// What some text in braces was last found to mean.
#[derive(Clone)]
enum Block {
    Primitive(Primitive),
    PointEntity(Arc<Keys>),
}

/// Reads one map again and again.
#[derive(Default)]
pub struct Reader {
    /// With the last reading that used each.
    blocks: FxHashMap<Digest, (u64, Block)>,
    reading: u64,
    tally: Tally,
    warnings: Vec<Diagnostic>,
}

impl Reader {
    pub fn read(&mut self, text: &[u8]) -> Result<Scene, Diagnostic> {
        self.reading += 1;
        self.tally = Tally::default();
        self.warnings.clear();
        let mut tokens = Tokens::new(text)?;
        let mut entities = Vec::new();
        while entities.is_empty() || !tokens.ahead().is_empty() {
            let number = Some(entities.len() as u32);
            entities.push(self.entity(&mut tokens).map_err(|error| Diagnostic { entity: number, ..error })?);
        }
        self.blocks.retain(|_, (reading, _)| *reading == self.reading);
        Ok(Scene { entities, warnings: std::mem::take(&mut self.warnings) })
    }

    /// Of brushes and patches in the latest reading.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// What the block ahead meant before, and its length. It ends at the first closing brace or, if nested, the second.
    fn recall(&mut self, ahead: &[u8]) -> Option<(Block, usize)> {
        let ends = memchr::memchr_iter(b'}', ahead).take(2).map(|at| at + 1);
        ends.filter(|&end| ahead.get(end).is_none_or(|&byte| byte <= b' ')).find_map(|end| {
            let (reading, block) = self.blocks.get_mut(&Digest::of_bytes(&ahead[..end]))?;
            *reading = self.reading;
            Some((block.clone(), end))
        })
    }

    /// Reads the closing brace of the block that began at `start`, and remembers the block.
    fn close(&mut self, tokens: &mut Tokens, start: &[u8], block: Option<Block>) -> Result<(), Diagnostic> {
        let length = start.len() - tokens.ahead().len() + 1;
        tokens.expect("}")?;
        if let Some(block) = block {
            self.blocks.insert(Digest::of_bytes(&start[..length]), (self.reading, block));
        }
        Ok(())
    }

    fn entity(&mut self, tokens: &mut Tokens) -> Result<Entity, Diagnostic> {
        let (start, line) = (tokens.ahead(), tokens.line());
        if let Some((Block::PointEntity(keys), length)) = self.recall(start) {
            tokens.skip(length);
            return Ok(Entity { line, keys, primitives: Vec::new(), place: None });
        }
        tokens.expect("{")?;
        let (mut pairs, mut primitives) = (Vec::new(), Vec::new());
        loop {
            match tokens.peek()? {
                b'}' => break,
                b'{' => {
                    let number = Some(primitives.len() as u32);
                    primitives
                        .push(self.primitive(tokens).map_err(|error| Diagnostic { brush: number, ..error })?);
                }
                _ => pairs.extend(pair(tokens)?),
            }
        }
        let keys: Arc<Keys> = Arc::new(pairs.into_iter().collect());
        self.close(tokens, start, primitives.is_empty().then(|| Block::PointEntity(keys.clone())))?;
        Ok(Entity { line, keys, primitives, place: None })
    }

    fn primitive(&mut self, tokens: &mut Tokens) -> Result<Primitive, Diagnostic> {
        let (start, line) = (tokens.ahead(), tokens.line());
        if let Some((Block::Primitive(known), length)) = self.recall(start) {
            tokens.skip(length);
            self.tally.reused += 1;
            return Ok(Primitive { line, ..known });
        }
        self.tally.computed += 1;
        let warned = self.warnings.len();
        tokens.expect("{")?;
        let shape = match tokens.peek()? {
            b'(' | b'}' => Shape::Brush(self.faces(tokens, false)?),
            _ => self.nested(tokens)?,
        };
        let primitive = Primitive::new(shape, line);
        // One that drew a warning is read again, to draw it again. An empty one has the text of an empty entity.
        let keep = self.warnings.len() == warned && *primitive.shape != Shape::Brush(Vec::new());
        self.close(tokens, start, keep.then(|| Block::Primitive(primitive.clone())))?;
        Ok(primitive)
    }

    fn nested(&mut self, tokens: &mut Tokens) -> Result<Shape, Diagnostic> {
        let kind = tokens.word()?;
        let is_brush = kind.eq_ignore_ascii_case(b"brushDef");
        if !is_brush && !kind.eq_ignore_ascii_case(b"patchDef2") {
            return Err(tokens
                .unexpected("a face, `brushDef` or `patchDef2`", kind)
                .hint("is a closing brace missing above?"));
        }
        tokens.expect("{")?;
        let shape = if is_brush {
            Shape::Brush(self.faces(tokens, true)?)
        } else {
            Shape::Patch(self.patch(tokens)?)
        };
        while tokens.peek()? == b'"' {
            pair(tokens)?;
        }
        tokens.expect("}")?;
        Ok(shape)
    }

    fn faces(&mut self, tokens: &mut Tokens, has_matrix: bool) -> Result<Vec<Face>, Diagnostic> {
        let mut faces = Vec::with_capacity(6);
        loop {
            match tokens.peek()? {
                b'}' => return Ok(faces),
                b'"' if has_matrix => drop(pair(tokens)?),
                _ if faces.len() == MAX_FACES => {
                    return Err(Diagnostic::error(
                        "limit",
                        format!("a brush has more than {MAX_FACES} faces"),
                    )
                    .on_line(tokens.line()));
                }
                _ => faces.push(self.face(tokens, has_matrix)?),
            }
        }
    }

    fn face(&mut self, tokens: &mut Tokens, has_matrix: bool) -> Result<Face, Diagnostic> {
        let mut point = || tokens.tuple(|tokens, _| tokens.number()).map(DVec3::from);
        let points = [point()?, point()?, point()?];
        let (shader, mapping) = if has_matrix {
            tokens.expect("(")?;
            let mut row = || tokens.tuple(|tokens, _| self.texture_number(tokens)).map(DVec3::from);
            let rows = [row()?, row()?];
            tokens.expect(")")?;
            (shader(tokens)?, Mapping::Matrix(rows))
        } else {
            (shader(tokens)?, self.mapping(tokens)?)
        };
        let mut detail = false;
        if matches!(tokens.peek()?, b'0'..=b'9' | b'-' | b'+' | b'.') {
            detail = tokens.number()? as i64 & DETAIL_FLAG != 0;
            tokens.number()?;
            tokens.number()?;
        }
        Ok(Face { points, shader, mapping, detail })
    }

    fn mapping(&mut self, tokens: &mut Tokens) -> Result<Mapping, Diagnostic> {
        let is_valve = tokens.peek()? == b'[';
        let (mut axes, mut shift) = ([DVec3::ZERO; 2], DVec2::ZERO);
        for (at, axis) in axes.iter_mut().enumerate() {
            if is_valve {
                tokens.expect("[")?;
                *axis = DVec3::new(
                    self.texture_number(tokens)?,
                    self.texture_number(tokens)?,
                    self.texture_number(tokens)?,
                );
            }
            shift[at] = self.texture_number(tokens)?;
            if is_valve {
                tokens.expect("]")?;
            }
        }
        let degrees = self.texture_number(tokens)?;
        let scale = DVec2::new(self.texture_number(tokens)?, self.texture_number(tokens)?);
        Ok(if is_valve {
            Mapping::Valve { axes, shift, scale }
        } else {
            Mapping::Axial { shift, degrees, scale }
        })
    }

    /// Editors do save `nan` or `-1.#IND` for a texture that has collapsed, and the rest of such a map is sound.
    fn texture_number(&mut self, tokens: &mut Tokens) -> Result<f64, Diagnostic> {
        let start =
            tokens.ahead().iter().take(4).map(u8::to_ascii_lowercase).skip_while(|&byte| byte == b'-');
        if !matches!(
            start.take(3).collect::<smallvec::SmallVec<[u8; 3]>>().as_slice(),
            b"nan" | b"inf" | b"1.#"
        ) {
            return tokens.number();
        }
        let word = tokens.word()?;
        let warning = Diagnostic::warning("bad-number", format!("`{}` is read as 0", word.as_bstr()));
        self.warnings.push(warning.on_line(tokens.line()).hint("reset the texture on this face"));
        Ok(parse_number(word).unwrap_or(0.0))
    }

    fn patch(&mut self, tokens: &mut Tokens) -> Result<Patch, Diagnostic> {
        let shader = shader(tokens)?;
        let [width, height, ..] = tokens.tuple::<5>(|tokens, _| tokens.number())?;
        if [width, height].iter().any(|side| !(3.0..=MAX_PATCH_SIDE).contains(side) || side % 2.0 != 1.0) {
            let error = tokens.error(format!("a patch cannot have {width} by {height} points"));
            return Err(error.hint(format!("each side must be odd, from 3 to {MAX_PATCH_SIDE}")));
        }
        let size = [width as usize, height as usize];
        let mut points = vec![bytemuck::Zeroable::zeroed(); size[0] * size[1]];
        tokens.expect("(")?;
        for column in 0..size[0] {
            tokens.expect("(")?;
            for row in 0..size[1] {
                let numbers = tokens
                    .tuple(|tokens, at| if at < 3 { tokens.number() } else { self.texture_number(tokens) })?;
                let [x, y, z, s, t] = numbers.map(|number| number as f32);
                points[row * size[0] + column] = Vertex::new([x, y, z].into(), [s, t].into(), Vec3::ZERO);
            }
            tokens.expect(")")?;
        }
        tokens.expect(")")?;
        Ok(Patch { shader, grid: ControlGrid { size, points } })
    }
}

fn shader(tokens: &mut Tokens) -> Result<BString, Diagnostic> {
    Ok([b"textures/", tokens.word()?].concat().into())
}

/// A key and its value, unless either is empty.
fn pair(tokens: &mut Tokens) -> Result<Option<(BString, BString)>, Diagnostic> {
    let is_quoted = tokens.peek()? == b'"';
    let (key, line) = (tokens.word()?, tokens.line());
    if !is_quoted && matches!(key.first(), Some(b'(' | b'$')) {
        return Err(tokens.unexpected("a key or a brush", key));
    }
    tokens.peek()?;
    if tokens.line() != line {
        return Err(tokens
            .error(format!("the key `{}` has no value on its line", key.as_bstr()))
            .on_line(line));
    }
    let (key, value) = (key.trim_ascii_end(), tokens.word()?.trim_ascii_end().replace("\r\n", "\n"));
    if key.contains(&b'"') || value.contains(&b'"') {
        return Err(tokens.error("a key or value cannot hold a quote"));
    }
    Ok((!key.is_empty() && !value.is_empty()).then(|| (key.into(), value.into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FACE: &str = "( 0 0 0 ) ( 0 1 0 ) ( 1 0 0 ) base/floor 0 0 0 0.5 0.5 0 0 0";

    #[test]
    fn unchanged_text_is_not_parsed_again_but_gets_its_new_line() {
        let mut reader = Reader::default();
        let brush = format!("{{\n{FACE}\n}}\n");
        reader.read(format!("{{\n{brush}}}").as_bytes()).unwrap();
        let scene =
            reader.read(format!("{{\n{}{brush}}}", brush.replace("floor", "wall")).as_bytes()).unwrap();
        assert_eq!(reader.tally(), Tally { computed: 1, reused: 1 });
        assert_eq!(scene.entities[0].primitives[1].line, 5);
    }

    #[test]
    fn a_decimal_comma_is_named_and_located() {
        let text = format!("{{\n{{\n{}\n}}\n}}", FACE.replace("0.5", "0,5"));
        let error = Reader::default().read(text.as_bytes()).unwrap_err();
        assert_eq!((error.line, error.entity, error.brush), (Some(3), Some(0), Some(0)));
        assert!(error.hint.unwrap().contains("comma"));
    }

    #[test]
    fn a_collapsed_texture_warns_at_every_reading() {
        let (mut reader, text) =
            (Reader::default(), format!("{{\n{{\n{}\n}}\n}}", FACE.replacen("0.5", "-1.#IND", 1)));
        for _ in 0..2 {
            assert_eq!(reader.read(text.as_bytes()).unwrap().warnings[0].code, "bad-number");
        }
    }
}
