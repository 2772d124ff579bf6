//! Fits one shell to its neighbours: smooth normals, no T-junctions, decals, and all that its shaders ask for.

use glam::{DVec3, Vec3};

use super::shell::Polygon;
use super::{Form, REACH, Shell, Style, Surface, smooth};
use crate::assets::{Library, Traits};
use crate::bsp::world::Part;
use crate::geometry::{Bounds, Index, Item, Mesh, Plane, Vertex, Winding, area_vector};

/// A vertex this near an edge, in units, is on it.
const ON_EDGE: f32 = 0.25;
/// A vertex this near a colour volume, in units, is in it.
const IN_VOLUME: f64 = 1.0;

pub(super) fn surfaces(shell: &Item<Shell>, shells: &Index<Shell>, library: &Library) -> Vec<Surface> {
    let neighbours: Vec<&Shell> = shells.near(shell.bounds.grown(REACH)).map(|other| &*other.value).collect();
    let model = shell.polygons.first().map(|polygon| polygon.style.group.model);
    let edges = model
        .map_or_else(Vec::new, |model| edges_starting_in(&neighbours, model, shell.bounds.grown(ON_EDGE)));
    let mut surfaces: Vec<_> =
        shell.polygons.iter().map(|polygon| joined(polygon, &neighbours, &edges)).collect();
    surfaces.extend(shell.whole.clone().map(|whole| smooth::model(whole, &neighbours)));
    let decals = decals(shell, &neighbours);
    let copies: Vec<_> = surfaces.iter().flat_map(|surface| copies(surface, library)).collect();
    surfaces.extend(copies.into_iter().chain(decals));
    // The engine collides with a patch through its surface, so even one that is not drawn stays.
    surfaces.retain(|surface| {
        matches!(surface.form, Form::Patch(_)) || !surface.style.material.traits.contains(Traits::NO_DRAW)
    });
    surfaces.iter_mut().for_each(|surface| apply_shader(surface, &neighbours));
    surfaces
}

/// The straight edges that have an end in `bounds`, with that end first.
fn edges_starting_in(neighbours: &[&Shell], model: u32, bounds: Bounds) -> Vec<[Vec3; 2]> {
    let joins = |style: &Style| {
        style.group.model == model
            && !style
                .material
                .traits
                .intersects(Traits::NO_T_JUNCTIONS | Traits::AUTOSPRITE | Traits::NO_DRAW)
    };
    let mut edges = Vec::new();
    let mut add = |[a, b]: [Vec3; 2]| {
        edges.extend([[a, b], [b, a]].into_iter().filter(|edge| bounds.contains(edge[0])))
    };
    for shell in neighbours {
        for Polygon { vertices, .. } in shell.polygons.iter().filter(|polygon| joins(&polygon.style)) {
            vertices
                .iter()
                .zip(vertices.iter().cycle().skip(1))
                .for_each(|(from, to)| add([from.position, to.position]));
        }
        if let Some(Surface { form: Form::Patch(grid), style, .. }) = &shell.whole
            && joins(style)
        {
            let is_straight = |&[a, b, c]: &[Vec3; 3]| {
                (b - a).reject_from_normalized((c - a).normalize_or_zero()).length() < 0.1
            };
            grid.rim().filter(is_straight).for_each(|[from, _, to]| add([from, to]));
        }
    }
    edges
}

fn joined(polygon: &Polygon, neighbours: &[&Shell], edges: &[[Vec3; 2]]) -> Surface {
    let traits = polygon.style.material.traits;
    let mut outline = polygon.vertices.clone();
    if smooth::shade_angle(&polygon.style) > 0.0 {
        outline
            .iter_mut()
            .for_each(|vertex| vertex.normal = smooth::corner_normal(polygon, vertex.position, neighbours));
    }
    let mesh = if traits.contains(Traits::AUTOSPRITE) && outline.len() == 4 {
        // The engine rebuilds a sprite from four vertices and exactly these indexes.
        Mesh { vertices: outline, triangles: vec![[3, 0, 2], [2, 0, 1]] }
    } else {
        let edges = if traits.contains(Traits::NO_T_JUNCTIONS) { &[] } else { edges };
        let near = outline.iter().map(|vertex| vertex.position).collect::<Bounds>().grown(2.0 * ON_EDGE);
        let edges: Vec<_> = edges.iter().filter(|edge| near.contains(edge[0])).copied().collect();
        let (vertices, is_junction): (Vec<_>, Vec<_>) = with_junctions(&outline, &edges).into_iter().unzip();
        Mesh::from_polygon(vertices, |at| is_junction[at])
    };
    let is_flat = !traits.contains(Traits::NON_PLANAR) && polygon.style.group.terrain.is_none();
    Surface {
        style: polygon.style.clone(),
        form: if is_flat { Form::Planar(polygon.plane) } else { Form::Bent },
        mesh,
        chart: None,
    }
}

/// The outline with the ends of those `edges` that run along its own, each marked as added.
fn with_junctions(outline: &[Vertex], edges: &[[Vec3; 2]]) -> Vec<(Vertex, bool)> {
    let mut vertices = Vec::with_capacity(outline.len() + 4);
    let mut stops: Vec<(f32, Vec3)> = Vec::new();
    for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        vertices.push((*from, false));
        let (along, length) = (to.position - from.position).normalize_and_length();
        let is_in_line = |point: Vec3| {
            (point - from.position).reject_from_normalized(along).length_squared() < ON_EDGE * ON_EDGE
        };
        stops.clear();
        stops.extend(edges.iter().filter_map(|&[end, other]| {
            let distance = (end - from.position).dot(along);
            // If the other edge is the longer, it is the better judge of whether the two are in line.
            let is_shared = || {
                is_in_line(other)
                    || (along.cross((other - end).normalize_or_zero()).length() * length < ON_EDGE
                        && other != end)
            };
            (distance > ON_EDGE && distance < length - ON_EDGE && is_in_line(end) && is_shared())
                .then_some((distance, end))
        }));
        stops.sort_by_key(|&(distance, end)| (distance.to_bits(), end.to_array().map(f32::to_bits)));
        stops.dedup_by(|next, last| next.0 - last.0 < ON_EDGE);
        for &(distance, position) in &stops {
            // Near a sharp corner, one point can lie on two edges.
            if outline
                .iter()
                .chain(vertices.iter().map(|(vertex, _)| vertex))
                .all(|vertex| vertex.position != position)
            {
                let share = distance / length;
                vertices
                    .push((Vertex { position, ..Vertex::blend([(from, 1.0 - share), (to, share)]) }, true));
            }
        }
    }
    vertices
}

fn decals(shell: &Shell, neighbours: &[&Shell]) -> Vec<Surface> {
    let mut decals = Vec::new();
    for projector in neighbours.iter().filter_map(|other| {
        if let Part::Projector(projector) = &*other.part { Some(projector) } else { None }
    }) {
        let mut catch = |style: &Style, plane: Plane, outline: Winding| {
            if !style.material.traits.intersects(Traits::NO_MARKS | Traits::AUTOSPRITE | Traits::NO_DRAW)
                && let Some(vertices) = projector.project(outline, plane.normal)
            {
                let (style, mesh) = (
                    Style { material: projector.material.clone(), ..style.clone() },
                    Mesh::from_polygon(vertices, |_| false),
                );
                decals.push(Surface { style, form: Form::Planar(plane), mesh, chart: None });
            }
        };
        for polygon in &shell.polygons {
            catch(
                &polygon.style,
                polygon.plane,
                polygon.vertices.iter().map(|vertex| vertex.position.as_dvec3()).collect(),
            );
        }
        for (whole, triangle) in
            shell.whole.iter().flat_map(|whole| whole.mesh.positions().map(move |triangle| (whole, triangle)))
        {
            let normal = area_vector(triangle).as_dvec3().normalize();
            catch(
                &whole.style,
                Plane::new(normal, normal.dot(triangle[0].into())),
                triangle.into_iter().map(DVec3::from).collect(),
            );
        }
    }
    decals
}

/// The outline, clone and back that go with a surface.
fn copies(surface: &Surface, library: &Library) -> impl Iterator<Item = Surface> {
    let Style { material, group, .. } = &surface.style;
    let outline = group
        .cel_shader
        .as_ref()
        .filter(|_| !material.traits.intersects(Traits::TRANSLUCENT | Traits::SKY | Traits::NO_DRAW));
    [(outline, false), (material.clone.as_ref(), false), (material.back.as_ref(), true)]
        .into_iter()
        .filter_map(|(name, is_back)| {
            let material = library.material(name?);
            let mut copy = Surface { style: Style { material, ..surface.style.clone() }, ..surface.clone() };
            if is_back {
                invert(&mut copy);
            }
            Some(copy)
        })
}

fn invert(surface: &mut Surface) {
    surface.mesh.invert();
    match &mut surface.form {
        Form::Planar(plane) => *plane = -*plane,
        Form::Patch(grid) => grid.invert(),
        _ => {}
    }
}

fn apply_shader(surface: &mut Surface, neighbours: &[&Shell]) {
    let Style { material, group, .. } = surface.style.clone();
    let solids = neighbours.iter().filter_map(|shell| shell.part.solid());
    let volumes: Vec<_> = solids
        .filter(|solid| solid.contents.colour_volume && solid.group.model == group.model)
        .filter(|volume| volume.group.volumes.is_none() || volume.group.volumes == group.volumes)
        .collect();
    let control = if let Form::Patch(grid) = &mut surface.form { &mut grid.points[..] } else { &mut [] };
    for vertex in surface.mesh.vertices.iter_mut().chain(control) {
        vertex.uv = material.uv_transform.transform_point2(vertex.uv);
        let around = volumes.iter().filter(|volume| volume.contains(vertex.position.into(), IN_VOLUME));
        for change in
            material.colour_mods.iter().chain(around.flat_map(|volume| &volume.contents.colour_mods))
        {
            vertex.colour = change.apply(vertex.position, vertex.normal, vertex.colour);
        }
        vertex.position += vertex.normal * material.offset;
    }
    if material.offset != 0.0 && matches!(surface.form, Form::Planar(_)) {
        surface.form = Form::Bent;
    }
    if material.traits.contains(Traits::INVERT) {
        invert(surface);
    }
}
