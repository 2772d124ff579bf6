//! The disk cache through the real binary: it may make a build faster, and may do nothing else.

use std::fs;

use crate::desk::{Desk, computed, room};
use crate::support::{codes, light};

fn remove_outputs(desk: &Desk) {
    for extension in desk.game.outputs().0.keys() {
        fs::remove_file(desk.game.map_file(extension)).unwrap();
    }
}

#[test]
fn a_new_process_computes_nothing_and_writes_the_same_bytes() {
    for (first, second) in [("", ""), ("--no-daemon", ""), ("", "--no-daemon")] {
        let desk = Desk::new();
        assert!(computed(&desk.build(first)) > 0);
        let outputs = desk.game.outputs();
        desk.run("stop").expect(0);
        remove_outputs(&desk);
        assert_eq!(computed(&desk.build(second)), 0);
        assert_eq!(desk.game.outputs(), outputs);
    }
}

#[test]
fn a_watch_saves_its_work_once_it_is_idle() {
    let desk = Desk::new();
    let watch = desk.start("watch --json");
    assert!(watch.report().ok);
    crate::desk::eventually("a pack is written", || !desk.packs().is_empty());
}

#[test]
fn no_cache_neither_reads_nor_writes() {
    let desk = Desk::new();
    desk.build("--no-daemon --no-cache");
    assert!(!desk.cache().exists());
    desk.build("--no-daemon");
    assert!(computed(&desk.build("--no-daemon --no-cache")) > 0);
}

#[test]
fn a_damaged_pack_costs_a_warning_and_the_work() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |pack| pack.truncate(pack.len() / 2),
        |pack| pack[70] ^= 1,
        |pack| {
            let artifacts = 64 + 80 * usize::from(u16::from_le_bytes([pack[16], pack[17]]));
            pack[artifacts..].iter_mut().for_each(|byte| *byte ^= 1);
        },
    ];
    let desk = Desk::new();
    desk.build("--no-daemon");
    let outputs = desk.game.outputs();
    for damage in damages {
        for pack in desk.packs() {
            let mut bytes = fs::read(&pack).unwrap();
            damage(&mut bytes);
            fs::write(pack, bytes).unwrap();
        }
        desk.run("cache verify").expect(1).says(&["cache-damaged"]);
        remove_outputs(&desk);
        let report = desk.build("--no-daemon --deny-warnings");
        assert!(codes(&report).contains(&"cache-damaged") && computed(&report) > 0, "{report:?}");
        assert_eq!(desk.game.outputs(), outputs);
        desk.run("cache verify").expect(0);
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_a_warning() {
    let desk = Desk::new();
    fs::write(desk.cache(), "a file in the way").unwrap();
    desk.run("build --no-daemon").expect(0).says(&["warning[cache-unwritable]"]);
    desk.build("");
    assert!(codes(&desk.build("")).contains(&"cache-unwritable"), "the daemon tells the next client");
}

#[test]
fn the_size_cap_holds_and_the_latest_build_survives_it() {
    let desk = Desk::new();
    desk.build("");
    let limit = desk.json("cache stats")["bytes"].as_u64().unwrap() * 3;
    desk.configure(&format!("cache.limit = {limit}"));
    let first = desk.packs();
    for height in 40..52 {
        desk.game.save(&room("first").with(light([0, 0, height], 100)));
        desk.build("--no-daemon");
        assert!(desk.json("cache stats")["bytes"].as_u64().unwrap() <= limit);
    }
    assert!(!first.is_empty() && desk.packs() != first);
    assert_eq!(computed(&desk.build("--no-daemon")), 0);
}

/// A pack in layout 1, which every later release must still count, verify and collect.
const FIRST_LAYOUT: &str = "\
    686f74627275736801000000feffffff0100000000000000a000000000000000\
    b62396d971a6aa90f63820793cf36e48948991940a1414b96f370f2e8d5c2f5d\
    3ee78af84f448791d244a1679abbb06a5280a87d9b4378a92d55abbcf3c59ed8\
    7cacb6bbdf7c3b43b6b927fac0b5bc4eabbdbf53a22ff4b12147788c806132b7\
    9000000000000000080000000000000061727469666163740000000000000000";

#[test]
fn upkeep_handles_old_damaged_and_foreign_packs_and_touches_nothing_else() {
    let byte = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).unwrap(), 16).unwrap();
    let sound: Vec<u8> = FIRST_LAYOUT.as_bytes().chunks(2).map(byte).collect();
    let damaged = [&sound[..sound.len() - 1], b"!"].concat();
    let foreign = [&sound[..8], &99_u32.to_le_bytes(), &(!99_u32).to_le_bytes(), &sound[16..]].concat();

    let desk = Desk::new();
    let folder = desk.cache().join("packs");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("notes.pack"), "not ours").unwrap();
    for (number, pack) in [&sound, &damaged, &foreign].into_iter().enumerate() {
        fs::write(folder.join(format!("{number:032x}.pack")), pack).unwrap();
    }

    let stats = desk.json("cache stats");
    assert_eq!([&stats["packs"], &stats["artifacts"], &stats["bytes"]], [3, 2, 3 * sound.len()]);
    assert_eq!(desk.run("cache verify").expect(1).stdout, "1 pack sound, 1 damaged, 1 of another version.\n");
    assert_eq!(desk.json("cache gc")["removed_packs"], 1);
    assert_eq!(desk.json("cache verify")["sound"], 1);
    assert_eq!(desk.json("cache gc --cache-limit 0")["removed_packs"], 2);
    assert_eq!(desk.packs(), [folder.join("notes.pack")]);
}
