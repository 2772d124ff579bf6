//! `.proc` files: areas, portals, surfaces and shadows.

use hotbrush::Profile;

use super::proc::facing;
use super::*;
use crate::maps::{block, hall};

#[test]
fn a_visportal_parts_two_areas_and_each_draws_only_its_own() {
    let (_, proc) = compile(&game(), &Map::rooms(&ROOMS).with(visportal(512)));
    let [west, east, wall] =
        [[500, 320, 128], [520, 320, 128], [500, 250, 128]].map(|at| proc.area_at(at.xyz()));
    let [(areas, corners)] = &proc.portals[..] else { panic!("{:?}", proc.portals) };
    assert_eq!((proc.areas, areas.map(Some), wall), (2, [west, east], None));
    assert_eq!(facing([corners[0], corners[1], corners[2]]), DVec3::NEG_X * 128.0 * 128.0);
    for triangle in &proc.triangles {
        let middle = triangle.corners.iter().sum::<DVec3>() / 3.0;
        let area = proc.area_at(middle + facing(triangle.corners).normalize());
        assert!(area.is_none_or(|area| triangle.model == format!("_area{area}")), "{middle}");
    }
}

#[test]
fn a_visportal_with_a_way_round_it_is_pointed_out() {
    let bypass = [[256, 448, 64], [1152, 512, 192]];
    let (game, map) = (game(), Map::rooms(&[&ROOMS[..], &[bypass]].concat()).with(visportal(512)));
    assert_eq!(the("idle-portal", &build(&game, &map)).position, Some([512.0, 320.0, 128.0]));
    assert_eq!(outputs(&game).1.areas, 1);
}

#[test]
fn a_leak_leaves_a_trail_to_the_entity_and_the_last_good_files() {
    let (game, mut map) = (game(), hall());
    compile(&game, &map);
    let good = game.outputs();
    map.world.brushes.remove(1);
    assert_eq!(the("leak", &build(&game, &map)).entity, Some(1));
    let mut now = game.outputs();
    let trail = String::from_utf8(now.0.remove("lin").unwrap()).unwrap();
    assert!(trail.lines().last().unwrap().starts_with("-232.000000 -232.000000 2"), "{trail}");
    assert_eq!(now, good);
}

#[test]
fn only_the_inside_is_drawn_and_textures_follow_the_world() {
    let (_, proc) = compile(&game(), &hall().with(block().face(Side::Top, "common/caulk")));
    let areas = ["test/floor", "test/wall", "test/trim", "common/caulk"].map(|name| proc.area_of(name));
    assert_eq!(areas, [512.0 * 512.0, 512.0 * 512.0 * 3.0, 64.0 * 64.0 * 4.0, 0.0]);
    for triangle in proc.triangles.iter().filter(|triangle| triangle.material == "test/floor") {
        assert_eq!(triangle.uvs, triangle.corners.map(|at| glam::dvec2(at.y, at.x) / 128.0));
    }
}

#[test]
fn no_corner_lies_along_an_open_edge_even_in_another_area() {
    let slanted = Brush::prism(&[[256, 256, 64], [700, 256, 64], [256, 297, 64]], [0, 0, 128]);
    let (_, proc) = compile(&game(), &Map::rooms(&ROOMS).with(visportal(512)).with(slanted));
    let edges: Vec<_> = proc
        .triangles
        .iter()
        .flat_map(|it| [0, 1, 2].map(|at| (it.corners[at], it.corners[(at + 1) % 3])))
        .collect();
    let open: Vec<_> = edges.iter().filter(|&&(from, to)| !edges.contains(&(to, from))).collect();
    for &&(from, to) in &open {
        let is_between = |at: &DVec3| {
            *at != from && *at != to && at.distance(from) + at.distance(to) < from.distance(to) + 1e-6
        };
        assert_eq!(edges.iter().map(|edge| edge.0).find(is_between), None, "between {from} and {to}");
    }
    // Only where a face runs on behind another.
    assert!(!open.is_empty() && open.len() < edges.len() / 4);
}

#[test]
fn flush_faces_that_overlap_are_drawn_once() {
    let (_, proc) = compile(&game(), &hall().with(block()).with(block().moved([32, 0, 0])).with(block()));
    assert_eq!(proc.area_of("test/trim"), 96.0 * 64.0 * 3.0 + 64.0 * 64.0 * 2.0);
}

#[test]
fn an_inlined_model_is_drawn_but_not_touched() {
    let prop = Entity::new("func_static").key("model", "models/box.ase").at([64, 32, 96]);
    assert_eq!(compile(&game(), &hall().with(prop.clone())).1.area_of("test/trim"), 0.0);
    let turned = prop.key("inline", 1).key("rotation", "0 1 0 -1 0 0 0 0 1");
    let (file, proc) = compile(&game(), &hall().with(turned));
    let corners = proc.triangles.iter().filter(|it| it.material == "test/trim").flat_map(|it| it.corners);
    assert_eq!(corners.reduce(DVec3::max), Some([64, 64, 104].xyz()));
    assert_eq!(proc.area_of("test/trim"), 2.0 * (512.0 + 256.0 + 128.0));
    assert_eq!(contents_at(&file, [56, 48, 100]), "");
}

#[test]
fn a_shadow_model_holds_just_the_points_that_its_light_cannot_see() {
    let source = DVec3::new(-100.0, 20.0, 180.0);
    let map =
        hall().with(block()).with(Brush::wedge([60, -90, 0], [160, -20, 90])).with(lamp("lamp", source));
    let (file, proc) = compile(&game(), &map);
    let (world, mut random, mut dark) = (file.models().next().unwrap(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..2000 {
        let point =
            DVec3::new(random.f64() * 500.0 - 250.0, random.f64() * 500.0 - 250.0, random.f64() * 64.0);
        if world.contents(point.into()).is_empty() {
            let is_hidden = world.trace(source.into(), point.into(), |_| true).is_some();
            assert_eq!(proc.stencil("lamp", point).signum(), i32::from(is_hidden), "{point}");
            dark += usize::from(is_hidden);
        }
    }
    assert!(dark > 50);
}

#[test]
fn shadow_models_can_be_turned_off() {
    let (mut game, lit) = (game(), |lamp: Entity| hall().with(block()).with(lamp));
    let plain = lamp("lamp", [0, 0, 200]);
    for key in ["noshadows", "noPrelight"] {
        assert!(compile(&game, &lit(plain.clone().key(key, 1))).1.shadows.is_empty());
    }
    game.settings.profile = Profile::Draft;
    assert!(compile(&game, &lit(plain)).1.shadows.is_empty());
}

#[test]
fn a_brush_is_one_portal_however_many_faces_ask() {
    let (_, proc) = compile(&game(), &Map::rooms(&ROOMS).with(visportal(512).shader("common/portal")));
    assert_eq!((proc.areas, proc.portals.len()), (2, 1));
}

#[test]
fn two_entities_of_one_name_are_pointed_out() {
    let map = Map::rooms(&ROOMS).with(lamp("lamp", [0, 128, 128])).with(lamp("Lamp", [0, 256, 128]));
    assert_eq!(the("duplicate-name", &build(&game(), &map)).entity, Some(map.entities.len() as u32));
}
