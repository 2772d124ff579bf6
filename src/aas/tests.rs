//! Reading, reuse and cancellation, on BSPs of plain boxes. What bots can do is tested in `tests/bots`.

use base::game::contents::{CLUSTER_PORTAL, DETAIL, LAVA, PLAYER_CLIP, SOLID, WATER};
use base::{Cancel, Cancelled, Monitor};
use fastrand::Rng;

use crate::{Builder, Built, World};
use crate::{Checksummer, set_checksum, write};

#[derive(Clone)]
struct Scene {
    /// Two corners, and content flags.
    boxes: Vec<([i32; 3], [i32; 3], u32)>,
    entities: Vec<String>,
}

impl Scene {
    /// A floor of eight by eight cells, with random boxes and items on it.
    fn random(random: &mut Rng, boxes: usize) -> Self {
        let mut scene =
            Self { boxes: vec![([-2000, -2000, -16], [2000, 2000, 0], SOLID)], entities: Vec::new() };
        scene.boxes.extend((0..boxes).map(|_| random_box(random)));
        scene.entities.push(r#""classname" "info_player_start" "origin" "-1980 -1980 24""#.into());
        scene.entities.extend((0..8).map(|_| random_item(random)));
        scene
    }

    fn bsp(&self) -> Vec<u8> {
        let mut lumps = [const { Vec::<u8>::new() }; 17];
        let mut put =
            |lump: usize, words: &[u32]| lumps[lump].extend(words.iter().flat_map(|word| word.to_le_bytes()));
        for (brush, &(min, max, contents)) in (0..).zip(&self.boxes) {
            put(1, &[0; 17]);
            put(1, &[contents]);
            put(8, &[6 * brush, 6, brush]);
            for side in 0..6 {
                let (axis, mut plane) = (side / 2, [0.0_f32; 4]);
                (plane[axis], plane[3]) =
                    if side % 2 == 0 { (-1.0, -min[axis] as f32) } else { (1.0, max[axis] as f32) };
                put(2, &plane.map(f32::to_bits));
                put(9, &[6 * brush + side as u32, brush]);
            }
        }
        put(7, &[0, 0, 0, 0, 0, 0, 0, 0, 0, self.boxes.len() as u32]);
        lumps[0] =
            format!("{{\n\"classname\" \"worldspawn\"\n}}\n{{\n{}\n}}\n\0", self.entities.join("\n}\n{\n"))
                .into();
        let (mut bsp, mut offset) = (b"IBSP\x2e\0\0\0".to_vec(), 144);
        for lump in &lumps {
            bsp.extend([offset, lump.len() as u32].map(u32::to_le_bytes).as_flattened());
            offset += lump.len() as u32;
        }
        [bsp, lumps.concat()].concat()
    }

    fn world(&self) -> World {
        World::read(&self.bsp()).unwrap()
    }

    fn build(&self, builder: &mut Builder) -> Built {
        builder.build(&self.world(), &Monitor::default()).unwrap()
    }
}

fn random_box(random: &mut Rng) -> ([i32; 3], [i32; 3], u32) {
    let min = [random.i32(-1900..1600), random.i32(-1900..1600), [0, 0, 48, 100][random.usize(..4)]];
    let max = [min[0] + random.i32(8..300), min[1] + random.i32(8..300), min[2] + random.i32(4..90)];
    (min, max, [SOLID, SOLID, SOLID, PLAYER_CLIP, WATER, LAVA, CLUSTER_PORTAL][random.usize(..7)])
}

fn random_item(random: &mut Rng) -> String {
    format!(
        r#""classname" "weapon_railgun" "origin" "{} {} 220""#,
        random.i32(-1900..1900),
        random.i32(-1900..1900)
    )
}

#[test]
fn random_edits_give_a_clean_build_s_bytes_at_any_thread_count() {
    for seed in 0..3 {
        let random = &mut Rng::with_seed(seed);
        let (mut scene, mut builder) = (Scene::random(random, 150), Builder::default());
        scene.build(&mut builder);
        for step in 0..12 {
            let chosen = random.usize(1..scene.boxes.len());
            match random.u8(..4) {
                0 => scene.boxes.push(random_box(random)),
                1 => _ = scene.boxes.remove(chosen),
                2 => scene.boxes[chosen].1[2] += random.i32(1..40),
                _ => scene.entities[1] = random_item(random),
            }
            let edited = scene.build(&mut builder);
            let mut shuffled = scene.clone();
            random.shuffle(&mut shuffled.boxes);
            random.shuffle(&mut shuffled.entities);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(random.usize(1..4)).build().unwrap();
            let clean = pool.install(|| shuffled.build(&mut Builder::default()));
            assert!(write(&edited.navigation) == write(&clean.navigation), "seed {seed}, step {step}");
            assert_eq!(edited.warnings, clean.warnings);
            assert!(edited.computed < clean.computed / 2, "{} of {} redone", edited.computed, clean.computed);
        }
    }
}

#[test]
fn a_moved_item_redoes_one_search_and_only_the_last_build_is_kept() {
    let random = &mut Rng::with_seed(1);
    let (first, mut builder) = (Scene::random(random, 40), Builder::default());
    let mut second = first.clone();
    second.entities[1] = random_item(random);
    assert_eq!(first.build(&mut builder).reused, 0);
    let computed = [&first, &second, &first].map(|scene| scene.build(&mut builder).computed);
    assert_eq!(computed, [0, 1, 1]);
}

#[test]
fn the_file_reads_back_and_takes_the_mark_of_a_preview() {
    let navigation = Scene::random(&mut Rng::with_seed(9), 10).build(&mut Builder::default()).navigation;
    let mut file = write(&navigation);
    let areas = crate::AasFile::read(&file).unwrap().areas;
    assert_eq!(areas.len(), navigation.areas.len() + 1);
    assert!(
        areas[1..].iter().zip(&navigation.areas).all(|(read, made)| read.is_grounded == made.is_grounded)
    );
    assert!(crate::AasFile::read(&file[..200]).is_none());
    for version in [4, 5] {
        file[4] = version;
        set_checksum(&mut file, 7);
        assert_eq!((crate::checksum(&file), file[8..12] == [7, 0, 0, 0]), (Some(7), version == 4));
    }
    assert!(!crate::is_preview(&file));
    crate::mark_preview(&mut file);
    assert!(crate::is_preview(&file) && crate::checksum(&file) == Some(0));
}

#[test]
fn a_cancelled_build_keeps_what_there_was() {
    let random = &mut Rng::with_seed(2);
    let (scene, mut builder) = (Scene::random(random, 40), Builder::default());
    scene.build(&mut builder);
    let cancel = Cancel::default();
    cancel.cancel();
    let other = Scene::random(random, 40).world();
    assert_eq!(builder.build(&other, &Monitor::new(cancel)).err(), Some(Cancelled));
    assert_eq!(scene.build(&mut builder).computed, 0);
}

#[test]
fn the_digest_follows_collision_and_goals_alone() {
    let scene = Scene::random(&mut Rng::with_seed(3), 10);
    let changes = |edit: fn(&mut Scene)| {
        let mut edited = scene.clone();
        edit(&mut edited);
        edited.world().digest() != scene.world().digest()
    };
    assert!(!changes(|scene| scene.boxes.reverse()));
    assert!(!changes(|scene| scene.boxes[0].2 |= DETAIL));
    assert!(!changes(|scene| scene.boxes.push(([0; 3], [64; 3], 0))));
    assert!(!changes(|scene| scene.entities.insert(0, r#""classname" "light" "origin" "0 0 64""#.into())));
    assert!(changes(|scene| scene.boxes[0].1[0] += 1));
    assert!(changes(|scene| scene.boxes[0].2 = WATER));
    assert!(changes(|scene| _ = scene.entities.pop()));
}

#[test]
fn damage_is_named() {
    let good = Scene::random(&mut Rng::with_seed(4), 3).bsp();
    let lump = |number: usize| u32::from_le_bytes(good.as_chunks().0[2 + 2 * number]) as usize;
    let patched = |at: usize, word: [u8; 4]| [&good[..at], &word, &good[at + 4..]].concat();
    for (bsp, expected) in [
        (b"// a map\n".to_vec(), "does not start with IBSP"),
        (good[..100].to_vec(), "ends inside its header"),
        (good[..good.len() - 1].to_vec(), "past the end of the file"),
        (patched(4, 47_i32.to_le_bytes()), "IBSP 47"),
        (patched(lump(9), 999_i32.to_le_bytes()), "number 999 of its 24 planes"),
        (patched(lump(8), (-1_i32).to_le_bytes()), "number -1 of its 24 brush sides"),
        (patched(lump(9), 3_i32.to_le_bytes()), "brush 0 does not start with its six bounding sides"),
        (patched(lump(2), f32::NAN.to_le_bytes()), "plane 0 is not a plane"),
        (patched(lump(1) - 4, *b"    "), "entity 9 is not closed"),
    ] {
        let error = World::read(&bsp).unwrap_err();
        assert!(error.is_error() && error.message.contains(expected), "{expected}: {error:?}");
    }
}

#[test]
fn a_pile_of_world_sized_brushes_is_refused() {
    let mut scene = Scene::random(&mut Rng::with_seed(7), 0);
    let slab = |level: i32| ([-60_000, -60_000, level], [60_000, 60_000, level + 1], SOLID);
    scene.boxes = (0..70).map(slab).collect();
    assert!(World::read(&scene.bsp()).is_ok());
    scene.boxes = (0..80).map(slab).collect();
    assert_eq!(World::read(&scene.bsp()).unwrap_err().code, "too-large-for-bots");
}

#[test]
fn random_damage_never_panics() {
    let random = &mut Rng::with_seed(5);
    let mut scene = Scene::random(random, 0);
    scene.boxes = vec![
        ([-64, -64, -16], [64, 64, 0], SOLID),
        ([0; 3], [32; 3], SOLID),
        ([-64, 0, 0], [0, 64, 64], WATER),
    ];
    let (good, mut builder, mut refused) = (scene.bsp(), Builder::default(), 0);
    for _ in 0..400 {
        let mut bsp = good.clone();
        bsp[random.usize(..good.len())] = random.u8(..);
        match World::read(&bsp) {
            Ok(world) => _ = write(&builder.build(&world, &Monitor::default()).unwrap().navigation),
            Err(_) => refused += 1,
        }
    }
    assert!((40..360).contains(&refused), "{refused}");
}

#[test]
fn the_checksum_folds_md4_and_restamping_touches_nothing_else() {
    let mut checksummer = Checksummer::default();
    let mut checksum = |bytes: &[u8]| checksummer.checksum(&bytes.to_vec().into());
    let long = vec![7; 100_000];
    let first = checksum(&long);
    for other in [&long[..70_000], &[&long[..], b"more"].concat(), &[&long[..50_000], &[8; 50_000]].concat()]
    {
        assert_ne!(checksum(other), first);
        assert_eq!(checksum(&long), first);
    }
    // RFC 1320 gives a448017a af21d852 5fc10ae8 7aa6729d for "abc".
    assert_eq!(checksum(b"abc"), 0x7a01_48a4 ^ 0x52d8_21af ^ 0xe80a_c15f ^ 0x9d72_a67a);
    let written = write(&Scene::random(&mut Rng::with_seed(6), 0).build(&mut Builder::default()).navigation);
    let mut stamped = written.clone();
    set_checksum(&mut stamped, 0x0403_0201);
    assert_eq!(stamped[8..12], [1, 2 ^ 119, 3 ^ 238, 4 ^ 101]);
    set_checksum(&mut stamped, 0);
    assert!(stamped == written);
}
