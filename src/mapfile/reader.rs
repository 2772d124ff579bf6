//! The way in to every dialect, and the entities and braces that id's formats share.
//!
//! A save rewrites the whole file but changes little of it, so brushes and point entities are remembered by their
//! text, and only new text is parsed.

use std::sync::Arc;

use base::{Code, Diagnostic, ReuseCount};
use bstr::{BString, ByteSlice};

use crate::blocks::{Block, Blocks};
use crate::dialect::id::read::doom3;
use crate::import::ImportReader;
use crate::tokens::Tokens;
use crate::{Dialect, Entity, ImportInputs, Keys, MapPrimitive, Scene, Shape};

/// The most faces in a brush. Cutting one costs the square of this.
pub(super) const MAX_FACES: usize = 1024;

/// Reads one map again and again.
#[derive(Default)]
pub struct Reader {
    blocks: Blocks,
    reuse_count: ReuseCount,
    pub(super) warnings: Vec<Diagnostic>,
    /// The state of a Doom 3 or Quake 4 file. It is absent for Quake 3, whose blocks mean the same wherever they stand.
    context: Option<doom3::Context>,
    import_reader: ImportReader,
    keeps_empty_values: bool,
}

impl Reader {
    /// No build reads a key whose value is empty, but in Doom 3's game such a key clears that of the entity's class.
    pub(super) fn keeping_empty_values(keeps_empty_values: bool) -> Self {
        Self { keeps_empty_values, ..Self::default() }
    }

    /// Reads a source of any dialect, with its prefabs, as the compiler is to see it.
    pub fn import(&mut self, text: &[u8], imports: &ImportInputs) -> Result<Scene, Diagnostic> {
        match Dialect::of(text) {
            dialect if dialect.is_foreign() => {
                let scene = self.import_reader.read(text, dialect, imports);
                self.reuse_count = self.import_reader.reuse_count();
                scene
            }
            dialect => self.read_as(text, dialect).map(|mut scene| {
                scene.omit_layers();
                scene
            }),
        }
    }

    /// Reads a source in one of id's dialects, which need nothing but their text. Omitted layers are kept.
    pub fn read(&mut self, text: &[u8]) -> Result<Scene, Diagnostic> {
        self.read_as(text, Dialect::of(text))
    }

    /// Reads `text` as the tools of `dialect` would.
    pub fn read_as(&mut self, text: &[u8], dialect: Dialect) -> Result<Scene, Diagnostic> {
        self.blocks.begin();
        self.reuse_count = ReuseCount::default();
        self.warnings.clear();
        let mut tokens = Tokens::new(text)?;
        self.context = match dialect {
            Dialect::Quake3 => None,
            Dialect::Doom3 | Dialect::Quake4 => Some(doom3::Context::read(&mut tokens)?),
            Dialect::Cod4 | Dialect::Reflex => {
                return Err(tokens
                    .error("this dialect must be converted first")
                    .hint("see `hotbrush convert`"));
            }
        };
        let mut entities = Vec::new();
        while entities.is_empty() || !tokens.ahead().is_empty() {
            let number = Some(entities.len() as u32);
            entities.push(self.entity(&mut tokens).map_err(|error| error.in_entity(number))?);
        }
        self.blocks.end();
        // RBDOOM's `idMapFile::Parse` treats a map that its TrenchBroom saved as if it had this key.
        if self.context.is_some_and(doom3::Context::is_headerless) && Dialect::is_labelled_doom(text) {
            entities[0].keys = Arc::new(entities[0].keys.with("moveFuncGroups", "1"));
        }
        Ok(Scene { entities, warnings: std::mem::take(&mut self.warnings), ..Scene::default() })
    }

    /// How many brushes and patches the latest reading parsed and reused.
    pub fn reuse_count(&self) -> ReuseCount {
        self.reuse_count
    }

    /// What the block ahead meant before. It has then been stepped over.
    fn recall(&mut self, tokens: &mut Tokens, is_primitive: bool) -> Option<&Block> {
        let known = self.blocks.recall(tokens.ahead(), self.context, is_primitive)?;
        tokens.skip_lines(known.length, known.lines);
        Some(&known.block)
    }

    /// Reads the closing brace of the block that began at `start`, and remembers the block.
    fn close(&mut self, tokens: &mut Tokens, start: &[u8], block: Option<Block>) -> Result<(), Diagnostic> {
        let length = start.len() - tokens.ahead().len() + 1;
        tokens.expect("}")?;
        if let Some(block) = block {
            self.blocks.remember(&start[..length], self.context, block);
        }
        Ok(())
    }

    fn entity(&mut self, tokens: &mut Tokens) -> Result<Entity, Diagnostic> {
        let (start, line) = (tokens.ahead(), tokens.line());
        if let Some(Block::PointEntity(keys)) = self.recall(tokens, false) {
            return Ok(Entity { line, keys: keys.clone(), primitives: Vec::new(), place: None });
        }
        tokens.expect("{")?;
        let (mut pairs, mut primitives, warned) = (Vec::new(), Vec::new(), self.warnings.len());
        loop {
            match tokens.peek()? {
                b'}' => break,
                b'{' => {
                    let number = Some(primitives.len() as u32);
                    primitives.push(self.primitive(tokens).map_err(|error| error.in_brush(number))?);
                }
                _ => match (pair(tokens, &mut self.warnings, self.keeps_empty_values)?, &mut self.context) {
                    (Some(pair), Some(context)) => context.take(pair, &mut pairs),
                    (pair, _) => pairs.extend(pair),
                },
            }
        }
        self.context.iter_mut().for_each(doom3::Context::leave_entity);
        let keys: Arc<Keys> = Arc::new(pairs.into_iter().collect());
        let keep = primitives.is_empty() && self.warnings.len() == warned;
        self.close(tokens, start, keep.then(|| Block::PointEntity(keys.clone())))?;
        Ok(Entity { line, keys, primitives, place: None })
    }

    fn primitive(&mut self, tokens: &mut Tokens) -> Result<MapPrimitive, Diagnostic> {
        let (start, line) = (tokens.ahead(), tokens.line());
        if let Some(Block::Primitive(known)) = self.recall(tokens, true) {
            let primitive = MapPrimitive { line, ..known.clone() };
            self.reuse_count.reused += 1;
            return Ok(primitive);
        }
        self.reuse_count.computed += 1;
        let warned = self.warnings.len();
        tokens.expect("{")?;
        let primitive = match self.context {
            Some(context) => context.primitive(tokens, line)?,
            None => MapPrimitive::new(self.quake3_shape(tokens)?, line),
        };
        // One that drew a warning is read again, to draw it again. An empty one has the text of an empty entity.
        let keep = self.warnings.len() == warned && *primitive.shape != Shape::Brush(Vec::new());
        self.close(tokens, start, keep.then(|| Block::Primitive(primitive.clone())))?;
        Ok(primitive)
    }
}

/// Steps over a pair that an editor keeps in a brush or patch.
pub(super) fn skip_pair(tokens: &mut Tokens) -> Result<(), Diagnostic> {
    pair(tokens, &mut Vec::new(), false).map(drop)
}

/// A key and its value, unless the key is empty. An empty value counts only if `keeps_empty_value`.
pub(super) fn pair(
    tokens: &mut Tokens,
    warnings: &mut Vec<Diagnostic>,
    keeps_empty_value: bool,
) -> Result<Option<(BString, BString)>, Diagnostic> {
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
    let (mut key, mut value) = (BString::from(key), BString::from(value));
    if key.contains(&b'"') || value.contains(&b'"') {
        // The engine's entity parser knows no escapes.
        [key, value] = [key, value].map(|text| text.replace("\\\"", "'").into());
        if key.contains(&b'"') || value.contains(&b'"') {
            return Err(tokens.error("a key or value cannot hold a quote"));
        } else if !key.to_ascii_lowercase().starts_with(b"_tb_") {
            let message = format!("the game cannot read `\\\"` in the key `{key}`, so each becomes `'`");
            warnings.push(Diagnostic::warning(Code::BadKey, message).on_line(line));
        }
    }
    Ok((!key.is_empty() && (keeps_empty_value || !value.is_empty())).then_some((key, value)))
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
        assert_eq!(reader.reuse_count(), ReuseCount { computed: 1, reused: 1 });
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
            assert_eq!(reader.read(text.as_bytes()).unwrap().warnings[0].code, Code::BadNumber);
        }
    }
}
