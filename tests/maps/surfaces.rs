//! Which faces and patches are drawn, and in what pieces.

use glam::DVec3;

use super::{block, hall};
use crate::support::*;

#[test]
fn faces_are_drawn_towards_the_open() {
    let bsp = Game::new().compile(&hall().with(Brush::wedge([0, -64, 0], [128, 64, 96])));
    for (point, normal) in [([-99, 0, 0], [0, 0, 5]), ([256, 0, 99], [-5, 0, 0]), ([64, 0, 48], [-3, 0, 4])] {
        let spot = bsp.spot_at(point);
        for found in [spot.facing, spot.sample.normal, spot.surface.vectors[2].xyz()] {
            assert_near(found, normal.xyz() / 5.0, 1e-4);
        }
    }
}

#[test]
fn faces_that_nobody_can_see_are_dropped() {
    let five_sides = 5.0 * 64.0 * 64.0;
    let buried = Brush::cuboid([-8, -8, 8], [8, 8, 24]).shader("test/curve").detail();
    for block in [block(), block().detail()] {
        let bsp = Game::new().compile(&hall().with(block).with(buried.clone()));
        assert_eq!((bsp.area_of("test/trim"), bsp.area_of("test/curve")), (five_sides, 0.0));
    }
    let pair = vec![block().detail(), block().detail().moved([64, 0, 0])];
    assert_eq!(Game::new().compile(&hall().with(pair)).area_of("test/trim"), 8.0 * 64.0 * 64.0);
}

#[test]
fn a_face_is_trimmed_where_it_runs_into_structure() {
    let bsp = Game::new().compile(&hall().with(block().detail().moved([0, 0, -12])));
    assert_eq!(bsp.bounds_of("test/trim")[0].z, 0.0);
}

#[test]
fn glass_hides_nothing_inside_it() {
    let exhibit = Brush::cuboid([-8, -8, 8], [8, 8, 24]).shader("test/curve").detail();
    let map = hall().with(block().shader("test/glass")).with(exhibit);
    let bsp = Game::new().shader("test/glass", "surfaceparm trans").compile(&map);
    assert_eq!(bsp.area_of("test/curve"), 6.0 * 16.0 * 16.0);
}

#[test]
fn caulk_is_solid_and_not_drawn() {
    let bsp = Game::new().compile(&hall().with(block().face(Side::East, "common/caulk")));
    assert!(bsp.surfaces_of("common/caulk").is_empty());
    assert_near(
        bsp.trace([99, 0, 32], [0, 0, 32], [0; 3], contents::SOLID).unwrap().position,
        [32, 0, 32],
        0.01,
    );
}

#[test]
fn t_junctions_are_mended_across_shaders_and_blocks() {
    let step = |min, max, shader| Brush::cuboid(min, max).shader(shader).detail();
    let bsp = Game::new().compile(&Map::room([896, 64, 64], [1152, 320, 256]).with(vec![
        step([960, 128, 96], [1088, 192, 112], "test/floor"),
        step([960, 192, 96], [1000, 256, 112], "test/trim"),
        step([1000, 192, 96], [1024, 240, 112], "test/curve"),
        step([1024, 192, 96], [1070, 256, 112], "test/trim"),
    ]));
    assert_eq!(bsp.t_junctions(), []);
    let corners = bsp.surfaces_of("test/floor").into_iter().flat_map(|it| &bsp.vertices[it.vertices.range()]);
    assert!(corners.into_iter().any(|corner| corner.position == [1070.0, 192.0, 112.0]));
}

#[test]
fn coplanar_faces_are_merged_within_the_engine_s_limit() {
    let tiles = |side: i32| {
        let tile = |i| Brush::cuboid([64, 64, 32], [72, 72, 40]).moved([i % side * 8, i / side * 8, 0]);
        let tiles =
            (0..side * side).map(|i| tile(i).shader("common/caulk").face(Side::Top, "test/trim").detail());
        Game::new().compile(&hall().with(tiles.collect::<Vec<_>>()))
    };
    assert_eq!(tiles(4).surfaces_of("test/trim").len(), 1);
    let many = tiles(16);
    assert!(many.surfaces_of("test/trim").len() <= 16);
    assert_eq!(many.area_of("test/trim"), 128.0 * 128.0);
}

#[test]
fn merging_keeps_each_face_s_own_alignment() {
    let shifted = Projection { shift: [32.0, 0.0], degrees: 0.0, scale: [1.0; 2] };
    let bsp = Game::new().compile(&hall().with(block()).with(block().moved([64, 0, 0]).projection(shifted)));
    bsp.spot_at([16, 0, 64]).assert_uv([0.125, 0.0]);
    bsp.spot_at([48, 0, 64]).assert_uv([0.625, 0.0]);
}

#[test]
fn a_patch_keeps_its_control_points_and_texture() {
    let profile = [[-128, 0, 0], [-128, 0, 96], [0, 0, 96], [128, 0, 96], [128, 0, 0]];
    let bsp = Game::new().compile(&hall().with(Patch::swept(&profile, [0, 64, 0])));
    let crest = bsp.spot_at([0, 16, 96]);
    assert_eq!((crest.surface.kind, crest.surface.patch_size), (SurfaceKind::PATCH, [5, 3]));
    assert_eq!(bsp.shaders[crest.surface.shader as usize].contents, contents::SOLID);
    assert_near(crest.facing, DVec3::Z, 0.05);
    assert_near(crest.sample.normal, DVec3::Z, 0.05);
    crest.assert_uv([0.5, 0.25]);
    bsp.spot_at([96, 48, 72]).assert_uv([0.75, 0.75]);
}

#[test]
fn touching_patches_share_a_level_of_detail() {
    let arch = Patch::arch([0, 0, 0], [64, 64, 16]);
    let bsp =
        Game::new().compile(&hall().with([0, 64, -128].map(|y| arch.clone().moved([0, y, 0])).to_vec()));
    let group = |y| bsp.spot_at([32, y, 16]).surface.vectors[..2].to_vec();
    assert_eq!([group(32), group(96)], [[[0.0; 3], [64.0, 128.0, 32.0]]; 2]);
    assert_eq!(group(-96), [[0.0, -128.0, 0.0], [64.0, -64.0, 32.0]]);
}

#[test]
fn a_nodraw_patch_stays_for_collision() {
    let bsp = Game::new().compile(&hall().with(Patch::arch([0, 0, 0], [64, 64, 16]).shader("common/clip")));
    let shader = bsp.shaders[bsp.spot_at([32, 32, 16]).surface.shader as usize];
    assert!(shader.contents & contents::PLAYER_CLIP != 0 && shader.surface & surface::NO_DRAW != 0);
}

/// A post whose two eastern faces meet at (32, 0) and turn by 28 degrees there.
fn post(shader: &str) -> Brush {
    Brush::prism(&[[-32, -64, 0], [16, -64, 0], [32, 0, 0], [16, 64, 0], [-32, 64, 0]], [0, 0, 128])
        .shader(shader)
}

#[test]
fn a_shade_angle_smooths_the_edges_that_turn_by_less() {
    let game = Game::new();
    game.shader("test/round", "q3map_nonplanar; q3map_shadeAngle 40")
        .shader("test/sharp", "q3map_shadeAngle 20");
    let group = Entity::new("func_group").key("_shadeangle", 40).brush(post("test/trim"));
    let flat = DVec3::new(4.0, 1.0, 0.0).normalize();
    // A sixteenth of the way from the smoothed edge to the next, which is too sharp to be smoothed.
    let smooth = DVec3::X.lerp(flat, 1.0 / 16.0);
    for (map, normal) in [
        (hall().with(post("test/round")), smooth),
        (hall().with(group), smooth),
        (hall().with(post("test/sharp")), flat),
        (hall().with(post("test/trim")), flat),
    ] {
        assert_near(game.compile(&map).spot_at([31, 4, 64]).sample.normal, normal, 0.01);
    }
}

/// Such faces share nodes of the tree, which then strays from each of them.
#[test]
fn no_face_of_a_nearly_flat_floor_is_lost() {
    for (seed, cell, step) in
        (0..24).map(|seed| (seed, [128, 512][seed as usize % 2], [0.125, 1.0][seed as usize / 12]))
    {
        let mut random = fastrand::Rng::with_seed(seed);
        let heights: [[f64; 7]; 7] =
            std::array::from_fn(|_| std::array::from_fn(|_| 16.0 + f64::from(random.u8(..3)) * step));
        let corner = |(x, y): (usize, usize)| {
            [(x as i32 - 3) * cell, (y as i32 - 3) * cell, 0].xyz().with_z(heights[x][y])
        };
        let squares = (0..36).map(|at| (at % 6, at / 6));
        let halves =
            squares.flat_map(|(x, y)| [(x + 1, y), (x, y + 1)].map(|third| [(x, y), (x + 1, y + 1), third]));
        let ground = |half: [(usize, usize); 3]| {
            Brush::prism(&half.map(corner), [0, 0, -32]).face(Side::Top, "test/trim")
        };
        let map = Map::room([-3 * cell, -3 * cell, 0], [3 * cell, 3 * cell, 256])
            .with(halves.map(ground).collect::<Vec<_>>());
        let mut game = Game::new();
        game.settings.stages.light = false;
        assert!(game.build(&map.with(Entity::new("info_null").at([0, 0, 128]))).ok);
        let share = game.bsp().area_of("test/trim") / f64::from(36 * cell * cell);
        assert!((share - 1.0).abs() < 0.001, "seed {seed}: {share} of the floor is drawn");
    }
}
