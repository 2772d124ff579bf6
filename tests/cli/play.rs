//! `watch --play`, with a script in the engine's place and the test answering for its console. `.ci/editor.py` plays in
//! the real one.

use std::fs;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::sandbox::{Running, Sandbox, eventually, room};
use crate::support::*;

/// It notes its process and its arguments beside itself, and then stays.
const STAYS: &str = "echo $$ \"$@\" > started.tmp; mv started.tmp started; exec sleep 120";
/// It notes its input too.
#[cfg(target_os = "linux")]
const LISTENS: &str = "echo $$ \"$@\" > started.tmp; mv started.tmp started; exec cat > typed";

struct Playing {
    watch: Running,
    sandbox: Sandbox,
}

impl Playing {
    fn start(sandbox: Sandbox, engine: &str, script: &str, flags: &str) -> Self {
        let name = format!("bin/{engine}");
        sandbox.game.write(&name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.game.path(&name), fs::Permissions::from_mode(0o755)).unwrap();
        sandbox.configure(&format!("watch.engine = ['{name}']"));
        let log = fs::File::create(sandbox.game.path("log")).unwrap();
        let watch = Running::with_stderr(&mut sandbox.command(&format!("watch --play --json {flags}")), log);
        Self { watch, sandbox }
    }

    fn log(&self) -> String {
        fs::read_to_string(self.sandbox.game.path("log")).unwrap()
    }

    /// The game's process, and its arguments.
    fn game(&self) -> (String, String) {
        let path = self.sandbox.game.path("bin/started");
        eventually("the game starts", || path.exists());
        let text = fs::read_to_string(path).unwrap();
        text.split_once(' ').map(|(id, arguments)| (id.into(), arguments.into())).unwrap()
    }

    fn console(&self) -> UdpSocket {
        let port =
            self.game().1.split("net_port ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, port)).unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
        socket
    }

    /// Answers as a game would, until it is told to load.
    fn next_load(&self, console: &UdpSocket) {
        eventually("the game is told to load", || {
            let mut packet = [0; 256];
            let Ok((length, sender)) = console.recv_from(&mut packet) else { return false };
            console.send_to(b"print\n(8 8 50) : 90\n", sender).unwrap();
            packet[..length].ends_with(b"vstr hotbrush_load")
        });
    }

    /// Signals the watch alone, as Ctrl-C does where it cannot reach a window, and sees the game end.
    fn interrupt(self) {
        let signal = |arguments: [&str; 2]| {
            Command::new("kill").args(arguments).stderr(Stdio::null()).status().unwrap()
        };
        let (game, _) = self.game();
        assert!(signal(["-0", &game]).success() && signal(["-TERM", &self.watch.id().to_string()]).success());
        assert_eq!(self.watch.status(), Some(130));
        assert!(!signal(["-0", &game]).success(), "the game outlived the watch");
    }
}

#[test]
fn each_engine_is_given_the_folder_in_its_own_way_and_ends_with_the_watch() {
    for (engine, has_data, flags, root, base) in [
        ("ioquake3", true, "", "fs_gogpath", ""),
        ("quake3e.x64", false, "--no-daemon", "fs_basepath", "baseq3/"),
        ("Quake3e-vulkan", true, "--no-daemon", "fs_homepath", "baseq3/"),
    ] {
        let sandbox = Sandbox::new();
        if has_data {
            sandbox.game.write("bin/baseq3/autoexec.cfg", "");
        }
        let folder = sandbox.game.root().canonicalize().unwrap();
        let playing = Playing::start(sandbox, engine, STAYS, flags);
        let (parent, name) = (folder.parent().unwrap().display(), folder.file_name().unwrap().display());
        let (_, arguments) = playing.game();
        assert!(
            arguments.starts_with(&format!("+set {root} {parent} +set fs_basegame {base}{name} ")),
            "{arguments}"
        );
        assert!(!arguments.contains("fs_steampath") && !arguments.contains("com_zoneMegs"), "{arguments}");
        playing.interrupt();
    }
}

#[test]
fn a_game_that_exits_at_start_has_its_last_lines_shown() {
    let script = "echo first line; seq 100; printf 'no pak0\\033[2J\\n' >&2; exit 1";
    let playing = Playing::start(Sandbox::new(), "engine", script, "--no-daemon");
    eventually("its last line is shown", || playing.log().contains("no pak0"));
    let log = playing.log();
    assert!(log.contains("warning[cannot-play]") && log.contains("| 100\n"), "{log}");
    assert!(!log.contains("first line") && !log.contains('\x1b'), "{log}");
}

#[test]
fn an_edit_to_an_image_or_a_stage_reloads_though_the_bsp_is_the_same() {
    let sandbox = Sandbox::new();
    let define = |game: &Game, speed: u32| {
        game.shader("test/flow", &format!("{{; map textures/test/water; tcMod scroll {speed} 0; }}"));
    };
    define(sandbox.game.image("textures/test/water", |_, _| [0, 0, 255, 255]), 1);
    sandbox.game.save(&room("first").faces(Side::Top, "test/flow"));
    let playing = Playing::start(sandbox, "engine", STAYS, "--no-daemon");
    let (console, game) = (playing.console(), &playing.sandbox.game);
    let bsp = game.outputs().0["bsp"].clone();
    game.image("textures/test/water", |_, _| [0, 255, 0, 255]);
    playing.next_load(&console);
    define(game, 2);
    playing.next_load(&console);
    assert!(game.outputs().0["bsp"] == bsp);
    playing.interrupt();
}

#[test]
#[cfg(target_os = "linux")]
fn doom_3_s_engines_are_told_to_reload_on_their_standard_input() {
    for (engine, flags, root) in
        [("dhewm3", "--target doom3", "fs_devpath"), ("wrapper", "--game rbdoom --no-daemon", "fs_savepath")]
    {
        let sandbox = Sandbox::new();
        let folder = sandbox.game.root().canonicalize().unwrap();
        let playing = Playing::start(sandbox, engine, LISTENS, flags);
        let (parent, name) = (folder.parent().unwrap().display(), folder.file_name().unwrap().display());
        assert_eq!(playing.game().1, format!("+set {root} {parent} +set fs_game {name} +devmap test\n"));
        playing.sandbox.game.save(&room("second"));
        let typed = playing.sandbox.game.path("bin/typed");
        let has_heard = |text| fs::read_to_string(&typed).is_ok_and(|typed| typed == text);
        eventually("the game is told to load", || has_heard("reloadDecls; devmap \"test\"\n"));
        playing.interrupt();
    }
}

#[test]
fn doom_3_is_not_started_on_outputs_that_it_would_not_find() {
    let playing = Playing::start(Sandbox::new(), "dhewm3", STAYS, "--game doom3 --out elsewhere --no-daemon");
    eventually("it declines", || playing.log().contains("with its outputs beside it"));
    assert!(!playing.sandbox.game.path("bin/started").exists());
}

#[test]
fn bots_that_need_more_memory_are_told_of_and_given_it() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&crate::bots::lattice());
    let flags = "--no-daemon --stages bsp,aas";
    let hint = the("engine-memory", &sandbox.build(flags)).hint.clone().unwrap();
    let setting = hint.split('`').nth(1).unwrap();
    assert!(setting.strip_prefix("+set com_zoneMegs ").unwrap().parse::<u32>().unwrap() >= 64);
    let playing = Playing::start(sandbox, "ioquake3", STAYS, flags);
    assert!(playing.game().1.contains(setting), "{}", playing.game().1);
    // A game that has more than it needs is not started again.
    let console = playing.console();
    playing.sandbox.game.save(&room("small"));
    playing.next_load(&console);
    playing.interrupt();
}

#[test]
#[cfg(target_os = "linux")]
fn doom_3_reloads_after_an_edit_to_a_material_and_starts_again_for_other_navigation() {
    use crate::maps::doom3::{monsters::DEFS, text};
    let sandbox = Sandbox::new();
    let map = Map::room([0; 3], [256; 3]).with(Entity::new("monster_imp").at([128, 128, 0]));
    sandbox.game.write("materials/a.mtr", "textures/test/wall { diffusemap textures/test/wall }");
    sandbox.game.write("def/a.def", DEFS).save(&text(&map));
    let playing = Playing::start(sandbox, "dhewm3", LISTENS, "--no-daemon");
    let ((first, _), game) = (playing.game(), &playing.sandbox.game);
    game.write("materials/a.mtr", "textures/test/wall { diffusemap textures/test/trim }");
    let line = "reloadImages; reloadModels; reloadDecls; devmap \"test\"\n";
    eventually("it reloads", || fs::read_to_string(game.path("bin/typed")).is_ok_and(|typed| typed == line));
    game.write("def/a.def", DEFS.replace("24 24 82", "24 24 80"));
    eventually("it starts again", || playing.game().0 != first);
    playing.interrupt();
}

#[test]
fn the_copy_s_generated_shaders_have_names_of_their_own() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&room("first").with(light([0, 0, 64], 200).key("style", 3)));
    let playing = Playing::start(sandbox, "engine", STAYS, "--no-daemon");
    let (_, game) = (playing.game(), &playing.sandbox.game);
    let [own, copy] = ["test", "hotbrush-play"].map(|name| {
        let script = fs::read_to_string(game.path(&format!("scripts/q3map2_{name}.shader"))).unwrap();
        Vec::from_iter(script.lines().filter(|line| line.starts_with("test/")).map(String::from))
    });
    assert!(!own.is_empty() && copy.len() == own.len() && copy.iter().all(|name| !own.contains(name)));
    let bsp = fs::read(game.path("maps/.hotbrush/play.bsp")).unwrap();
    assert!(copy.iter().all(|name| String::from_utf8_lossy(&bsp).contains(name)));
    playing.interrupt();
}

#[test]
fn an_engine_of_another_line_is_not_started() {
    for (engine, flags) in [("xonotic-linux64-sdl", "--no-daemon"), ("run", "--game warsow --no-daemon")] {
        let playing = Playing::start(Sandbox::new(), engine, STAYS, flags);
        let has_started = || playing.sandbox.game.path("bin/started").exists();
        eventually("it declines", || playing.log().contains("warning[cannot-play]") || has_started());
        assert!(!has_started(), "{engine}");
    }
}
