//! What stops or tints light on its way to the floor.

use super::{BYTES, hall, point_light};
use crate::support::*;

const LAMP: [i32; 3] = [0, 0, 192];

fn lit_hall() -> Map {
    hall().with(light(LAMP, 600))
}

/// Hangs halfway between the lamp and the floor, so its shadow reaches 128 units from the middle.
fn canopy() -> Brush {
    Brush::cuboid([-64, -64, 92], [64, 64, 96]).detail()
}

/// The same with one drawn face.
fn screen() -> Brush {
    canopy().shader("common/nodraw").face(Side::Top, "test/screen")
}

#[track_caller]
fn assert_passes(bsp: &Bsp, floor: [i32; 3], share: [f64; 3]) {
    assert_near(bsp.light_at(floor), point_light(600, LAMP, floor) * share.xyz(), BYTES);
}

#[test]
fn drawn_faces_patches_and_structure_cast_shadows() {
    for map in [
        lit_hall().with(canopy()),
        lit_hall().with(Brush { detail: false, ..canopy() }.shader("common/caulk")),
        lit_hall().with(Patch::arch([-64, -64, 96], [64, 64, 104])),
        lit_hall().with(Entity::new("func_group").brush(canopy())),
        lit_hall().with(Entity::new("func_static").key("_castShadows", 1).brush(canopy())),
    ] {
        let bsp = Game::new().compile(&map);
        for x in [0, 112] {
            assert_passes(&bsp, [x, 0, 0], [0.0; 3]);
        }
        assert_passes(&bsp, [160, 0, 0], [1.0; 3]);
    }
}

#[test]
fn undrawn_translucent_and_moving_things_cast_none() {
    let game = Game::new();
    game.shader("test/screen", "surfaceparm trans");
    for map in [
        lit_hall().with(canopy().shader("common/caulk")),
        lit_hall().with(canopy().shader("common/clip")),
        lit_hall().with(screen()),
        lit_hall().with(Entity::new("func_door").brush(canopy())),
        lit_hall().with(Entity::new("func_group").key("_castShadows", 0).brush(canopy())),
    ] {
        assert_passes(&game.compile(&map), [0, 0, 0], [1.0; 3]);
    }
}

#[test]
fn an_image_s_alpha_or_colour_shapes_the_shadow() {
    let game = Game::new();
    // The image's left half lies over +X, and its upper half over -Y.
    game.image("textures/test/screen", |x, y| match (x < TEXTURE_SIZE / 2, y < TEXTURE_SIZE / 2) {
        (true, true) => [255, 0, 0, 0],
        (true, false) => [255, 255, 255, 255],
        (false, _) => [0, 102, 255, 51],
    });
    for (parms, shares) in [
        ("surfaceparm alphashadow", [[1.0; 3], [0.0; 3], [0.8; 3]]),
        ("surfaceparm lightfilter", [[1.0, 0.0, 0.0], [1.0; 3], [0.0, 0.4, 1.0]]),
        ("surfaceparm alphashadow; surfaceparm lightfilter", [[1.0, 0.0, 0.0], [0.0; 3], [0.0, 0.32, 0.8]]),
    ] {
        game.shader("test/screen", &format!("qer_editorImage textures/test/screen; {parms}"));
        let bsp = game.compile(&lit_hall().with(screen()));
        for (floor, share) in [[64, -32, 0], [64, 32, 0], [-64, 32, 0]].into_iter().zip(shares) {
            assert_passes(&bsp, floor, share);
        }
    }
}

#[test]
fn groups_choose_whose_shadows_they_take() {
    let cases = [
        (1, 0, false),
        (1, 1, true),
        (2, 1, true),
        (1, 2, true),
        (3, 2, false),
        (1, -2, false),
        (2, -2, true),
    ];
    for (casts, receives, shadowed) in cases {
        let caster = Entity::new("func_group").key("_cs", casts).brush(canopy());
        let dais = Brush::cuboid([-64, -64, 0], [64, 64, 16]).detail();
        let receiver = Entity::new("func_group").key("_rs", receives).brush(dais);
        let bsp = Game::new().compile(&lit_hall().with(caster).with(receiver));
        assert_eq!(bsp.light_at([0, 0, 16]).x == 0.0, shadowed, "cast {casts}, receive {receives}");
    }
}

#[test]
fn no_light_slips_through_the_seams_of_a_tiled_ceiling() {
    let tile = |i: i32| Brush::cuboid([-256, -256, 96], [-192, -192, 97]).moved([i % 8 * 64, i / 8 * 64, 0]);
    let bsp = Game::new().compile(&lit_hall().with((0..64).map(|i| tile(i).detail()).collect::<Vec<_>>()));
    for i in 0..31 * 31 {
        assert_near(bsp.light_at([i % 31 * 16 - 240, i / 31 * 16 - 240, 0]), [0; 3], 0.0);
    }
}

#[test]
fn samples_buried_under_a_brush_leave_no_dark_fringe() {
    let kerb = Brush::cuboid([60, -256, 0], [100, 256, 4]).detail();
    let bsp = Game::new().compile(&lit_hall().with(kerb));
    assert_near(bsp.light_at([58, 0, 0]), point_light(600, LAMP, [58, 0, 0]), 8.0);
}

#[test]
fn a_two_sided_surface_takes_light_from_behind() {
    let from_below = |directive| {
        let map = hall().with(light([0, 0, 16], 100)).with(screen());
        Game::new().shader("test/screen", directive).compile(&map).light_at([0, 0, 96])
    };
    assert_near(from_below("surfaceparm trans"), [0; 3], 0.0);
    assert_near(from_below("surfaceparm trans; cull none"), [750_000.0 / (81.0 * 81.0); 3], 2.0 * BYTES);
}
