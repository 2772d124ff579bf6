//! What shader scripts do to the surfaces that use them.

use super::{block, hall};
use crate::support::*;

/// The middle of the block's top.
const TOP: [i32; 3] = [0, 0, 64];

/// The hall with a block whose top has these directives.
fn topped(directives: &str) -> Bsp {
    let game = Game::new();
    game.shader("test/other", "surfaceparm nomarks").shader("test/top", directives);
    game.compile(&hall().with(block().face(Side::Top, "test/top")))
}

#[test]
fn directives_set_texture_coordinates() {
    for (directives, uv) in [
        ("", [0.125, 0.0625]),
        ("q3map_textureSize 64 32", [0.25, 0.25]),
        ("q3map_tcGen vector ( 0 0.01 0 ) ( 0.02 0 0.001 )", [-0.08, 0.384]),
        ("q3map_tcGen ivector ( 256 0 0 ) ( 0 64 0 )", [0.0625, -0.125]),
        ("q3map_tcMod scale 2 3", [0.25, 0.1875]),
        ("q3map_tcMod translate 0.25 0.5", [0.375, 0.5625]),
        ("q3map_tcMod rotate 90", [-0.0625, 0.125]),
        ("q3map_tcGen ivector ( 256 0 0 ) ( 0 64 0 ); q3map_tcMod scale 2 2", [0.125, -0.25]),
    ] {
        topped(directives).spot_at([16, -8, 64]).assert_uv(uv);
    }
}

#[test]
fn a_global_texture_keeps_its_whole_repeats() {
    let far = "q3map_tcMod translate 50 0";
    assert!(topped(far).spot_at(TOP).sample.uv.x.abs() <= 1.0);
    assert_eq!(topped(&format!("{far}; q3map_globalTexture")).spot_at(TOP).sample.uv.x.round(), 50.0);
}

#[test]
fn modifiers_set_vertex_alpha() {
    for (directives, alpha) in [
        ("", 255.0),
        ("q3map_alphaGen const 0.2", 51.0),
        ("q3map_alphaMod set 0.8; q3map_alphaMod scale 0.5", 102.0),
        ("q3map_alphaMod dotproduct ( 0 0.8 0.6 )", 153.0),
        ("q3map_alphaMod dotproduct2 ( 0 0.8 0.6 )", 91.8),
    ] {
        let found = topped(directives).spot_at(TOP).sample.colour.w;
        assert!((found - alpha).abs() <= 1.0, "{directives}: {found}");
    }
}

#[test]
fn modifiers_set_vertex_colour_where_light_does_not() {
    let bsp =
        topped("q3map_noVertexLight; q3map_colorMod set ( 1 0.4 0.2 ); q3map_colorMod scale ( 0.2 1 1 )");
    assert_near(bsp.spot_at(TOP).sample.colour.truncate(), [51, 102, 51], 1.0);
}

#[test]
fn an_alpha_volume_fades_the_vertices_inside_it() {
    let fade = "q3map_alphaMod volume; q3map_alphaMod set 0; surfaceparm nodraw; surfaceparm nonsolid; \
                surfaceparm trans";
    let volume = Brush::cuboid([24, -40, 56], [40, 40, 72]).shader("test/fade");
    let bsp = Game::new().shader("test/fade", fade).compile(&hall().with(block()).with(volume));
    assert_eq!([-16, 16].map(|x| bsp.spot_at([x, 0, 64]).sample.colour.w.round()), [191.0, 64.0]);
}

#[test]
fn back_and_clone_shaders_add_a_second_surface() {
    for (directive, z) in [("q3map_backShader", -1.0), ("q3map_cloneShader", 1.0)] {
        let bsp = topped(&format!("surfaceparm trans; {directive} textures/test/other"));
        assert_eq!(bsp.shaders_at(TOP), ["test/other", "test/top"], "{directive}");
        for spot in bsp.spots_at(TOP) {
            let expected = [0.0, 0.0, if spot.shader == "test/other" { z } else { 1.0 }];
            assert_near(spot.facing, expected, 1e-6);
            assert_near(spot.sample.normal, expected, 1e-6);
        }
    }
}

#[test]
fn invert_turns_a_surface_over() {
    assert_near(topped("q3map_invert").spot_at(TOP).facing, [0, 0, -1], 1e-6);
}

#[test]
fn offset_lifts_the_surface_and_not_the_brush() {
    let bsp = topped("q3map_offset 4");
    assert_eq!(bsp.shaders_at([0, 0, 68]), ["test/top"]);
    assert_eq!(bsp.contents_at([0, 0, 66]), 0);
}

#[test]
fn remap_renames_the_shader() {
    assert_eq!(topped("q3map_remapShader textures/test/other").shaders_at(TOP), ["test/other"]);
}

#[test]
fn a_base_shader_lends_its_properties() {
    let game = Game::new();
    game.shader("test/base", "surfaceparm slick").shader("test/top", "q3map_baseShader textures/test/base");
    let bsp = game.compile(&hall().with(block().face(Side::Top, "test/top")));
    assert_eq!(bsp.shaders[bsp.spot_at(TOP).surface.shader as usize].surface, surface::SLICK);
}

#[test]
fn tess_size_cuts_a_face_small() {
    let bsp = topped("tessSize 16");
    for [a, b, c] in bsp.surfaces_of("test/top").into_iter().flat_map(|surface| bsp.triangles(surface)) {
        assert_near(
            a.position.max(b.position).max(c.position),
            a.position.min(b.position).min(c.position),
            16.0,
        );
    }
    assert_eq!(bsp.area_of("test/top"), 64.0 * 64.0);
}

#[test]
fn a_flare_floats_over_the_middle_of_its_face() {
    let bsp = topped("q3map_flare textures/test/other");
    let [flare] = bsp.surfaces_of("test/other")[..] else { panic!("there should be one flare") };
    assert_eq!(flare.kind, SurfaceKind::FLARE);
    assert_near(flare.origin, [0, 0, 66], 0.01);
    assert_near(flare.vectors[2], [0, 0, 1], 0.0);
}

#[test]
fn a_sprite_stays_one_whole_quad() {
    let game = Game::new();
    game.shader("test/sprite", "deformVertexes autosprite; surfaceparm trans; surfaceparm nolightmap");
    let sprite = block().shader("common/nodraw").face(Side::East, "test/sprite").moved([0, 0, -12]);
    let bsp = game.compile(&hall().with(sprite).with(Brush::cuboid([32, 32, 0], [48, 48, 16]).detail()));
    let [quad] = bsp.surfaces_of("test/sprite")[..] else { panic!("there should be one surface") };
    assert_eq!((quad.vertices.count, bsp.area_of("test/sprite")), (4, 64.0 * 64.0));
}

#[test]
fn the_map_s_own_folder_beats_later_bases_which_beat_earlier_ones() {
    let (mut game, bases) = (Game::new(), [Game::new(), Game::new()]);
    game.settings.bases = bases.iter().map(|base| base.root().into()).collect();
    let map = hall().with(block().shader("test/shared"));
    for (folder, width) in [(&bases[0], 32), (&bases[1], 64), (&game, 256)] {
        folder.image_sized("textures/test/shared", [width, 8], |_, _| [255; 4]);
        game.compile(&map).spot_at([16, 0, 64]).assert_uv([16.0 / f64::from(width), 0.0]);
    }
}

#[test]
fn an_alpha_volume_in_a_group_fades_that_group_alone() {
    let fade = "q3map_alphaMod volume; q3map_alphaMod set 0; surfaceparm nodraw; surfaceparm nonsolid; \
                surfaceparm trans";
    let volume = Brush::cuboid([-40, -120, 56], [40, 120, 72]).shader("test/fade");
    let group = |y| Entity::new("func_group").brush(block().moved([0, y, 0]));
    let map = hall().with(block()).with(group(80).brush(volume)).with(group(-80));
    let bsp = Game::new().shader("test/fade", fade).compile(&map);
    assert_eq!([-80, 0, 80].map(|y| bsp.spot_at([8, y, 64]).sample.colour.w.round()), [255.0, 255.0, 0.0]);
}
