//! Where light is stored on surfaces: sample spacing, pages and vertex colours.

use super::{BYTES, block, hall, point_light};
use crate::support::*;

const LAMP: [i32; 3] = [0, 0, 192];

/// Units between the samples of a surface that looks up.
pub fn spacing(bsp: &Bsp, [x, y, z]: [i32; 3]) -> f64 {
    let [from, to] = [x, x + 1].map(|x| bsp.spot_at([x, y, z]).sample.lightmap_uv * 128.0);
    (1.0 / from.distance(to)).round()
}

#[test]
fn shaders_and_keys_set_the_sample_spacing() {
    let game = Game::new();
    game.shader("test/fine", "q3map_lightmapSampleSize 4");
    let group = |key, value| Entity::new("func_group").key(key, value).brush(block());
    for (map, on_block, on_floor) in [
        (hall().with(block()), 16.0, 16.0),
        (hall().with(block().shader("test/fine")), 4.0, 16.0),
        (hall().with(block()).key("_lightmapscale", 2), 32.0, 32.0),
        (hall().with(group("_lightmapscale", 0.5)), 8.0, 16.0),
        (hall().with(group("_ls", 0.25)), 4.0, 16.0),
        (hall().with(group("_lightmapsamplesize", 8.0)), 8.0, 16.0),
        (hall().with(group("note", 0.0)).key("_lightmapscale", 2), 16.0, 32.0),
    ] {
        let bsp = game.compile(&map.with(light(LAMP, 300)));
        assert_eq!([spacing(&bsp, [3, 9, 64]), spacing(&bsp, [99, 9, 0])], [on_block, on_floor]);
    }
}

#[test]
fn a_floor_wider_than_a_page_is_lit_from_end_to_end() {
    let lamps = [-1900, 0, 1900].map(|x| light([x, 0, 192], 300));
    let bsp = Game::new().compile(&Map::room([-2048, -128, 0], [2048, 128, 256]).with(lamps.to_vec()));
    for x in [-1900, 0, 1900] {
        assert_near(bsp.light_at([x, 0, 0]), point_light(300, LAMP, [0; 3]), BYTES);
    }
}

#[test]
fn slopes_and_curves_are_lit_by_their_own_normals() {
    // Both look along (-3, 0, 4) at (-64, 0, 48), from where the lamp is 100 units straight up.
    let ramp = hall().with(Brush::wedge([-128, -64, 0], [0, 64, 96]));
    let curve = hall().with(Patch::swept(&[[-128, -64, -8], [-64, -64, 56], [0, -64, 88]], [0, 128, 0]));
    for map in [ramp, curve] {
        let bsp = Game::new().compile(&map.with(light([-64, 0, 149], 100)));
        assert_near(bsp.light_at([-64, 0, 48]), [75.0 * 0.8; 3], 2.0 * BYTES);
    }
}

#[test]
fn a_cylinder_is_bright_towards_the_light_and_dark_behind() {
    let ring = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1], [1, 0]];
    let column = Patch::swept(&ring.map(|[x, y]| [x * 64, y * 64, 0]), [0, 0, 256]);
    let bsp = Game::new().compile(&hall().with(column).with(light([0, 224, 128], 300)));
    assert_near(bsp.light_at([0, 64, 128]), [89; 3], 3.0 * BYTES);
    assert_near(bsp.light_at([0, -64, 128]), [0; 3], 0.0);
}

#[test]
fn phong_shading_hides_an_edge_in_the_light() {
    let step_at_ridge = |directives| {
        let roof =
            Brush::prism(&[[-128, -64, 0], [128, -64, 0], [0, -64, 32]], [0, 128, 0]).shader("test/roof");
        let map = hall().with(roof).with(light([160, 0, 160], 600));
        let bsp = Game::new().shader("test/roof", directives).compile(&map);
        bsp.light_at([2.0, 0.0, 31.5]).x - bsp.light_at([-2.0, 0.0, 31.5]).x
    };
    assert!(step_at_ridge("") > 30.0);
    assert!(step_at_ridge("q3map_nonplanar; q3map_shadeAngle 45").abs() < 10.0);
}

#[test]
fn a_shader_can_brighten_its_lightmap() {
    let map = hall().faces(Side::Top, "test/pale").with(light(LAMP, 300));
    let bsp = Game::new().shader("test/pale", "q3map_lightmapBrightness 2").compile(&map);
    assert_near(bsp.light_at([0; 3]), point_light(600, LAMP, [0; 3]), BYTES);
}

#[test]
fn vertices_are_lit_with_or_without_a_lightmap() {
    let corner = [32, 32, 64];
    for (directives, has_lightmap, scale) in [
        ("", true, 1.0),
        ("surfaceparm nolightmap", false, 1.0),
        ("surfaceparm pointlight; q3map_vertexScale 0.5", false, 0.5),
    ] {
        let map = hall().with(block().face(Side::Top, "test/top")).with(light(LAMP, 300));
        let bsp = Game::new().shader("test/top", directives).compile(&map);
        // The four corners are alike, so the middle is too.
        let middle = bsp.spot_at([0, 0, 64]);
        assert_eq!(middle.surface.page >= 0, has_lightmap, "{directives}");
        assert_near(middle.sample.colour.truncate(), point_light(300, LAMP, corner) * scale, 2.0 * BYTES);
    }
}

#[test]
fn vertices_have_a_floor_of_their_own() {
    let bsp =
        Game::new().compile(&hall().key("_minlight", 10).key("_minvertexlight", 30).with(light(LAMP, 1)));
    assert_near(bsp.light_at([0; 3]), [10; 3], 0.0);
    assert_near(bsp.spot_at([0; 3]).sample.colour.truncate(), [30; 3], 0.01);
}
