//! Reads Call of Duty 4 `iwmap 4` files: layers, brushes, curves and terrain meshes.
//!
//! A file is read alone, in the game's own names; `prefabs` and `translate` do the rest. The `contents` that stop a
//! primitive from colliding follow its materials' names after a `#`. Lightmap projections, smoothing and tool flags
//! are checked and then left: our own charts and tessellation take their place.

use std::sync::Arc;

use base::geometry::{ControlGrid, Plane, Vertex};
use base::{Code, Diagnostic};
use bstr::{BString, ByteSlice};
use glam::{DVec2, DVec3, Vec2, Vec3};

use crate::dialect::id::read::quake3::MAX_PATCH_SIDE;
use crate::reader::{MAX_FACES, pair};
use crate::tokens::Tokens;
use crate::{Entity, Face, MapPatch, MapPrimitive, Mapping, Place, Projection, Scene, Shape, TerrainMesh};

/// The texture coordinates of a curve or mesh count this many to a repeat.
pub const UV_UNITS: f32 = 1024.0;
/// The `contents` that let players through. Both make a brush detail as well.
const PASSABLE: [&str; 2] = ["nonColliding", "weaponClip"];

/// What a brush or patch says about itself as a whole.
#[derive(Default)]
struct Attributes {
    is_ignored: bool,
    detail: bool,
    passable: Option<&'static str>,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// What is in these layers, or in one under them, is left out.
    ignored_layers: Vec<&'a [u8]>,
    warnings: Vec<Diagnostic>,
}

/// Reads one file, without its prefabs. `file` is a prefab's name, for diagnostics.
pub(crate) fn parse(text: &[u8], file: Option<&str>) -> Result<Scene, Diagnostic> {
    let in_file = |problem| file.into_iter().fold(problem, Diagnostic::in_file);
    let mut parser = Parser::open(text).map_err(in_file)?;
    let entities = parser.entities(file).map_err(in_file)?;
    Ok(Scene { entities, warnings: parser.warnings.into_iter().map(in_file).collect(), ..Scene::default() })
}

/// The names of the layers whose content [`parse`] leaves out.
pub(crate) fn ignored_layers(text: &[u8]) -> Result<Vec<&[u8]>, Diagnostic> {
    Parser::open(text).map(|parser| parser.ignored_layers)
}

impl<'a> Parser<'a> {
    /// Reads up to the first entity.
    fn open(text: &'a [u8]) -> Result<Self, Diagnostic> {
        let mut parser =
            Self { tokens: Tokens::new(text)?, ignored_layers: Vec::new(), warnings: Vec::new() };
        parser.tokens.expect("iwmap")?;
        parser.tokens.expect("4")?;
        while parser.tokens.peek()? == b'"' {
            let layer = parser.tokens.word()?;
            if parser.rest_of_line()?.contains(&&b"ignore"[..]) {
                parser.ignored_layers.push(layer);
            }
        }
        Ok(parser)
    }

    fn entities(&mut self, file: Option<&str>) -> Result<Vec<Entity>, Diagnostic> {
        let (mut entities, mut number) = (Vec::new(), 0);
        while number == 0 || !self.tokens.ahead().is_empty() {
            let entity = self.entity(file, number);
            entities.extend(entity.map_err(|error| error.in_entity(Some(number)))?);
            number += 1;
        }
        Ok(entities)
    }

    fn rest_of_line(&mut self) -> Result<Vec<&'a [u8]>, Diagnostic> {
        let (line, mut words) = (self.tokens.line(), Vec::new());
        while self.tokens.peek()? != b'}' && self.tokens.line() == line {
            words.push(self.tokens.word()?);
        }
        Ok(words)
    }

    /// Takes `keyword` if it is next.
    fn takes(&mut self, keyword: &str) -> bool {
        let is_next = self.tokens.ahead().split_at_checked(keyword.len()).is_some_and(|(word, rest)| {
            word.eq_ignore_ascii_case(keyword.as_bytes()) && matches!(rest, [..=b' ' | b';', ..])
        });
        if is_next {
            self.tokens.skip(keyword.len());
        }
        is_next
    }

    fn attributes(&mut self) -> Result<Attributes, Diagnostic> {
        let mut attributes = Attributes::default();
        loop {
            if self.takes("layer") {
                let layer = self.tokens.word()?;
                let is_under = |above| matches!(layer.strip_prefix(above), Some([] | [b'/', ..]));
                attributes.is_ignored = self.ignored_layers.iter().copied().any(is_under);
            } else if self.takes("contents") {
                let (line, words) = (self.tokens.line(), self.rest_of_line()?);
                let has =
                    |wanted: &str| words.iter().any(|word| word.eq_ignore_ascii_case(wanted.as_bytes()));
                let is_known = |word: &[u8]| {
                    PASSABLE.iter().chain(&["detail"]).any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
                };
                for word in words.iter().filter(|word| !is_known(word)) {
                    let message =
                        format!("the contents `{}` are not supported, and have no effect", word.as_bstr());
                    self.warnings.push(Diagnostic::warning(Code::UnsupportedKeyword, message).on_line(line));
                }
                attributes.passable = PASSABLE.into_iter().find(|wanted| has(wanted));
                attributes.detail = has("detail") || attributes.passable.is_some();
            } else if self.takes("toolFlags") || self.takes("guid") {
                self.rest_of_line()?;
            } else {
                return Ok(attributes);
            }
        }
    }

    fn entity(&mut self, file: Option<&str>, number: u32) -> Result<Option<Entity>, Diagnostic> {
        self.tokens.peek()?;
        let line = self.tokens.line();
        self.tokens.expect("{")?;
        let is_ignored = self.attributes()?.is_ignored;
        let (mut pairs, mut primitives, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            match self.tokens.peek()? {
                b'}' => break self.tokens.expect("}")?,
                b'{' => {
                    let (line, brush) = (self.tokens.line(), Some(lines.len() as u32));
                    let shape = self.shape().map_err(|error| error.in_brush(brush))?;
                    primitives.extend(shape.map(|shape| MapPrimitive::new(shape, line)));
                    lines.push(line);
                }
                _ => pairs.extend(pair(&mut self.tokens, &mut self.warnings, false)?),
            }
        }
        let place = Some(Arc::new(Place { file: file.map(Into::into), entity: number, lines }));
        Ok((!is_ignored).then(|| Entity {
            line,
            keys: Arc::new(pairs.into_iter().collect()),
            primitives,
            place,
        }))
    }

    fn shape(&mut self) -> Result<Option<Shape>, Diagnostic> {
        self.tokens.expect("{")?;
        let is_curve = self.takes("curve");
        let is_patch = is_curve || self.takes("mesh");
        if is_patch {
            self.tokens.expect("{")?;
        }
        let attributes = self.attributes()?;
        let shape = if is_patch { self.patch(is_curve, &attributes)? } else { self.brush(&attributes)? };
        self.tokens.expect("}")?;
        Ok((!attributes.is_ignored).then_some(shape))
    }

    fn material(&mut self, attributes: &Attributes) -> Result<BString, Diagnostic> {
        // A primitive's id overlooks the case of its materials, so nothing made from it may depend on that.
        let mut name = self.tokens.word()?.to_ascii_lowercase();
        name.extend(attributes.passable.into_iter().flat_map(|word| ["#", word]).flat_map(str::bytes));
        Ok(name.into())
    }

    fn numbers<const N: usize>(&mut self) -> Result<[f64; N], Diagnostic> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = self.tokens.number()?;
        }
        Ok(numbers)
    }

    fn skip_smoothing(&mut self) -> Result<(), Diagnostic> {
        if self.takes("smoothing") { self.tokens.word().map(drop) } else { Ok(()) }
    }

    fn brush(&mut self, attributes: &Attributes) -> Result<Shape, Diagnostic> {
        let (mut faces, mut planes) = (Vec::with_capacity(6), Vec::with_capacity(6));
        while self.tokens.peek()? != b'}' {
            if faces.len() == MAX_FACES {
                let error =
                    Diagnostic::error(Code::Limit, format!("a brush has more than {MAX_FACES} faces"));
                return Err(error.on_line(self.tokens.line()));
            }
            let mut point = || self.tokens.tuple(|tokens, _| tokens.number()).map(DVec3::from);
            let points = [point()?, point()?, point()?];
            let shader = self.material(attributes)?;
            let plane = Plane::from_points(points);
            let mapping = self.mapping(plane.map_or(DVec3::Z, |plane| plane.normal))?;
            self.tokens.word()?;
            self.numbers::<6>()?;
            self.skip_smoothing()?;
            // The editor's clipper repeats planes, hundreds of times in a shipped map, and shows nothing wrong.
            if plane.is_none() || !planes.contains(&plane) {
                planes.push(plane);
                faces.push(Face { points, shader, mapping, detail: attributes.detail });
            }
        }
        Ok(Shape::Brush(faces))
    }

    fn mapping(&mut self, normal: DVec3) -> Result<Mapping, Diagnostic> {
        let [width, height, shift_s, shift_t, degrees, skew] = self.numbers()?;
        if width == 0.0 || height == 0.0 {
            let warning = Diagnostic::warning(Code::BadNumber, "a texture's size of 0 is read as 1");
            self.warnings.push(warning.on_line(self.tokens.line()).hint("reset the texture on this face"));
        }
        let size = DVec2::new(width, height).map(|length| if length == 0.0 { 1.0 } else { length });
        let axial = Mapping::Axial { shift: -DVec2::new(shift_s, shift_t), degrees, scale: DVec2::ONE };
        let Projection { axes: [s, t], shift } = axial.projection(normal, size);
        Ok(Mapping::World(Projection { axes: [s + t * skew, t], shift }))
    }

    fn patch(&mut self, is_curve: bool, attributes: &Attributes) -> Result<Shape, Diagnostic> {
        let shader = self.material(attributes)?;
        self.tokens.word()?;
        self.skip_smoothing()?;
        let [width, height, _, _] = self.numbers()?;
        let fits = |side: f64| {
            (2.0..=MAX_PATCH_SIDE).contains(&side)
                && if is_curve { side % 2.0 == 1.0 } else { side % 1.0 == 0.0 }
        };
        if !fits(width) || !fits(height) {
            let error = self.tokens.error(format!("a patch cannot have {width} by {height} points"));
            return Err(
                error.hint(format!("each side has from 2 to {MAX_PATCH_SIDE}, and a curve's are odd"))
            );
        }
        let size = [width as usize, height as usize];
        let mut points = vec![bytemuck::Zeroable::zeroed(); size[0] * size[1]];
        let mut turned = vec![false; points.len()];
        for column in 0..size[0] {
            self.tokens.expect("(")?;
            for at in (column..points.len()).step_by(size[0]) {
                points[at] = self.vertex()?;
                turned[at] = self.takes("f") && self.tokens.number()? as i64 & 1 != 0;
            }
            self.tokens.expect(")")?;
        }
        self.tokens.expect("}")?;
        let grid = ControlGrid { size, points };
        Ok(if is_curve {
            Shape::Patch(MapPatch { shader, grid, steps: None })
        } else {
            Shape::TerrainMesh(TerrainMesh { shader, grid, turned })
        })
    }

    fn vertex(&mut self) -> Result<Vertex, Diagnostic> {
        self.tokens.expect("v")?;
        let position = DVec3::from(self.numbers()?).as_vec3();
        let colour = if self.takes("c") { self.numbers()?.map(|channel| channel as u8) } else { [255; 4] };
        self.tokens.expect("t")?;
        let [s, t, _, _] = self.numbers()?;
        Ok(Vertex { colour, ..Vertex::new(position, Vec2::new(s as f32, t as f32) / UV_UNITS, Vec3::ZERO) })
    }
}
