//! Puts the lumps together into a file, in one pass over memory that an earlier file has left.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

use base::{Digest, Memo, Recycler, fresh_key};
use bspfile::records::{LeafRecord, ModelRecord, VertexRecord};
use bspfile::{Header, Lump};
use bytemuck::{Pod, bytes_of, cast_slice, pod_read_unaligned};
use glam::Vec2;
use rayon::prelude::*;
use vis::Pvs;

use super::{BspLumps, Light, styled};
use crate::GridPoint;

type Fill<'a> = Box<dyn FnOnce(&mut [u8]) + Send + 'a>;

/// The length of a lump, and what fills it.
struct Content<'a>(usize, Fill<'a>);

/// A lump of `count` records.
fn records<'a, T: Pod>(count: usize, records: impl Iterator<Item = T> + Send + 'a) -> Content<'a> {
    let fill = |place: &mut [u8]| {
        let mut slots = place.chunks_exact_mut(size_of::<T>());
        records.for_each(|record| {
            slots.next().into_iter().for_each(|slot| slot.copy_from_slice(bytes_of(&record)))
        });
    };
    Content(count * size_of::<T>(), Box::new(fill))
}

/// A lump that is `pieces`, end to end.
fn joined<'a, T: Pod>(pieces: impl IntoIterator<Item = &'a [T]>) -> Content<'a> {
    let pieces: Vec<&[u8]> = pieces.into_iter().map(cast_slice).collect();
    let length = pieces.iter().map(|piece| piece.len()).sum();
    let fill = move |mut place: &mut [u8]| {
        pieces
            .iter()
            .for_each(|piece| place.split_off_mut(..piece.len()).unwrap_or_default().copy_from_slice(piece))
    };
    Content(length, Box::new(fill))
}

/// The lump of vertices, from the `bytes` of each part. With `light`, their points of the charts become places on the pages.
fn placed_vertices<'a>(
    bytes: &'a [Arc<Vec<u8>>],
    lumps: &'a BspLumps,
    light: Option<Light<'a>>,
) -> Content<'a> {
    const SIZE: usize = size_of::<VertexRecord>();
    const PLACE: Range<usize> = offset_of!(VertexRecord, lightmap_uv)..offset_of!(VertexRecord, normal);
    let fill_part = move |(part, (place, bytes)): (usize, (&mut [u8], &Arc<Vec<u8>>))| {
        let Some(light) = light else { return place.copy_from_slice(bytes) };
        let mut pairs = place.as_chunks_mut::<SIZE>().0.iter_mut().zip(bytes.as_chunks::<SIZE>().0);
        for (source, count) in lumps.drawing.vertex_counts(part, &lumps.surfaces) {
            let mapping = light.atlas.place(source).map(|(place, _)| place.mapping(0));
            for (slot, vertex) in pairs.by_ref().take(count) {
                let place = mapping
                    .as_ref()
                    .map_or(Vec2::ZERO, |mapping| mapping(pod_read_unaligned(&vertex[PLACE])));
                *slot = *vertex;
                slot[PLACE].copy_from_slice(bytes_of(&place));
            }
        }
    };
    let fill = move |mut rest: &mut [u8]| {
        let places = Vec::from_iter(
            bytes.iter().map(|bytes| (rest.split_off_mut(..bytes.len()).unwrap_or_default(), bytes)),
        );
        places.into_par_iter().enumerate().for_each(fill_part)
    };
    Content(bytes.iter().map(|bytes| bytes.len()).sum(), Box::new(fill))
}

/// Writes one kind of a map's BSP again and again.
#[derive(Default)]
pub struct FileWriter {
    /// The vertices of each chunk, with their colours. In an IBSP each has its point of the chart for its place on the page,
    /// so they outlast the packing of the pages, which any edit may change.
    vertices: Memo<Arc<Vec<u8>>>,
    buffers: Recycler,
}

impl FileWriter {
    /// The whole file, and then `tail`. Without `pvs` every cluster sees every other.
    pub fn write(
        &mut self,
        lumps: &BspLumps,
        entities: &[u8],
        light: Option<Light>,
        pvs: Option<&Pvs>,
        tail: &[u8],
    ) -> Arc<Vec<u8>> {
        let BspLumps { surfaces, shaders, tree, collision, drawing, models } = lumps;
        let (game, vertices) = (surfaces.space.geometry.game_files.game(), self.vertices(lumps, light));
        let generated = &light.map(|light| light.generated(lumps)).unwrap_or_default();
        // Light may have put some surfaces of its own first, which count as the world's.
        let added = generated.flares.len() as u32;
        let model = |(at, &model): (usize, &ModelRecord)| {
            let [first, count] = model.surfaces;
            ModelRecord {
                surfaces: if at == 0 { [first, count + added] } else { [first + added, count] },
                ..model
            }
        };
        let leaf = |(at, &leaf): (usize, &LeafRecord)| LeafRecord {
            surfaces: drawing.leaf_surfaces.run(at),
            brushes: collision.leaf_brushes.run(at),
            ..leaf
        };
        let placed = drawing.records(surfaces).map(|(record, source)| {
            (light.map_or(record, |light| light.placed(record, source, generated)), source)
        });
        let (flares, count) = (generated.flares.iter().copied(), drawing.surfaces + added as usize);
        let grid = light.map(|light| &light.lighting.grid);
        let (palette, grid_array) =
            grid.filter(|_| game.has_styles()).map(styled::palette).unwrap_or_default();
        let [sides, placed, grid] = if game.has_styles() {
            let placed = placed.map(|(record, source)| styled::surface(record, source, light));
            [
                records(collision.sides, collision.sides().map(bspfile::styled::SideRecord::from)),
                records(count, flares.map(Into::into).chain(placed)),
                joined([&palette[..]]),
            ]
        } else {
            let fill =
                move |place: &mut [u8]| grid.into_iter().for_each(|grid| grid.write(place.as_chunks_mut().0));
            [
                records(collision.sides, collision.sides()),
                records(count, flares.chain(placed.map(|(record, _)| record))),
                Content(grid.map_or(0, |grid| grid.len() * size_of::<GridPoint>()), Box::new(fill)),
            ]
        };
        let (listed, pvs_size) =
            (&drawing.leaf_surfaces.members, pvs.map(|pvs| [pvs.clusters as u32, pvs.row_bytes as u32]));

        // The lumps that most edits change lie last, so that much of the bots' checksum can be kept.
        let contents = [
            (Lump::Shaders, joined([&shaders.records[..], &generated.shaders])),
            (Lump::Planes, joined([&collision.planes[..]])),
            (Lump::Nodes, joined([&tree.nodes[..]])),
            (Lump::Leaves, records(tree.leaves.len(), tree.leaves.iter().enumerate().map(leaf))),
            (Lump::LeafSurfaces, records(listed.len(), listed.iter().map(|surface| surface + added))),
            (Lump::LeafBrushes, joined([&collision.leaf_brushes.members[..]])),
            (Lump::Models, records(models.len(), models.iter().enumerate().map(model))),
            (Lump::Brushes, records(collision.brush_count(), collision.brushes())),
            (Lump::BrushSides, sides),
            (Lump::Indexes, joined(drawing.parts.iter().map(|part| &part.records.indexes[..]))),
            (Lump::Fogs, joined([&collision.fogs[..]])),
            (Lump::Surfaces, placed),
            (Lump::Vertices, placed_vertices(&vertices, lumps, light.filter(|_| !game.has_styles()))),
            (
                Lump::Lightmaps,
                joined(light.iter().flat_map(|light| &light.atlas.embedded).map(|page| &page[..])),
            ),
            (Lump::Grid, grid),
            (Lump::GridArray, joined([&grid_array[..]])),
            (Lump::Visibility, joined(pvs_size.iter().map(bytes_of).chain(pvs.map(|pvs| &pvs.rows[..])))),
            (Lump::Entities, joined([entities])),
        ];
        let header = Header::new(game, contents.each_ref().map(|(lump, content)| (*lump, content.0)));
        let size = header.file_size(game);
        let mut file = self.buffers.take();
        if file.capacity() < size + tail.len() {
            // The room to spare serves the edits that follow.
            file = Vec::with_capacity(size + size / 16 + tail.len());
        }
        file.resize(size, 0);
        let (start, mut rest) = file.split_at_mut(header.bytes().len());
        start.copy_from_slice(header.bytes());
        let mut place_of = |length: usize| {
            let (place, padding) =
                rest.split_off_mut(..length.next_multiple_of(4)).unwrap_or_default().split_at_mut(length);
            padding.fill(0);
            place
        };
        let mut places =
            Vec::from_iter(contents.into_iter().map(|(_, Content(length, fill))| (place_of(length), fill)));
        rest.fill(0);
        places.sort_by_key(|(place, _)| std::cmp::Reverse(place.len()));
        places.into_par_iter().with_max_len(1).for_each(|(place, fill)| fill(place));
        file.extend_from_slice(tail);
        self.buffers.lend(file)
    }

    /// The bytes of each part's vertices.
    fn vertices(
        &mut self,
        BspLumps { surfaces, drawing, .. }: &BspLumps,
        light: Option<Light>,
    ) -> Vec<Arc<Vec<u8>>> {
        let has_styles = surfaces.space.geometry.game_files.game().has_styles();
        let key = |&part: &usize| match (&drawing.parts[part].records, light) {
            (records, None) => records.key,
            // The copies in the sky come from any chunk.
            (records, _) if records.sky.is_some() => fresh_key(),
            (records, Some(light)) => {
                let places = if has_styles { light.atlas.key_of(part) } else { Digest::default() };
                records.key.then(light.lighting.surfaces.chunks()[part].key).then(places)
            }
        };
        let bytes = |&part: &usize| {
            let mut bytes =
                Vec::with_capacity(drawing.parts[part].records.vertex_count * size_of::<VertexRecord>());
            drawing.for_vertices(part, surfaces, |source, vertices| {
                if has_styles {
                    return bytes
                        .extend_from_slice(cast_slice(&styled::vertices(vertices, source, surfaces, light)));
                }
                if let Some(light) = light {
                    for (vertex, (luxel, colour)) in
                        vertices.iter_mut().zip(light.at_vertices(source, 0, surfaces))
                    {
                        vertex.lightmap_uv = luxel;
                        colour.inspect(|colour| vertex.colour[..3].copy_from_slice(colour));
                    }
                }
                bytes.extend_from_slice(cast_slice(vertices));
            });
            Arc::new(bytes)
        };
        self.vertices.update(&Vec::from_iter(0..drawing.parts.len()), key, bytes)
    }
}
