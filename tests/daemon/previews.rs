//! A watch that ends while its preview is on disk.

use std::process::{Command, Stdio};

use hotbrush::{Event, Report, Request};

use crate::sandbox::{Run, Running, Sandbox, eventually, room};
use crate::support::{Brush, Map, Outputs, light};

const SLOWLY: &str = "--profile release --jobs 1";

/// Its bounces take far longer than a test needs to stop a watch.
fn slow_desk() -> Sandbox {
    let sandbox = Sandbox::new();
    let lights = (0..100).map(|n| light([n % 10 * 128 - 640, n / 10 * 128 - 640, 256], 2000));
    sandbox
        .game
        .save(&lights.fold(Map::room([-768, -768, 0], [768, 768, 512]), |map, light| map.with(light)));
    sandbox
}

fn interrupt_at_preview(watch: Running) -> Option<i32> {
    assert!(!serde_json::from_str::<Report>(&watch.line()).unwrap().finished);
    Run::of(Command::new("kill").args(["-INT", &watch.id().to_string()])).expect(0);
    watch.status()
}

fn await_rest(sandbox: &Sandbox) -> serde_json::Value {
    let map = || sandbox.json("status")["maps"].as_array().unwrap().clone();
    let rests =
        |map: &serde_json::Value| ["building", "watched", "preview"].iter().all(|it| map[it] == false);
    eventually("the daemon rests", || map().iter().all(rests));
    map().remove(0)
}

/// Builds what was saved as far as its preview.
fn leave_preview(sandbox: &Sandbox, builder: &mut hotbrush::MapBuilder) {
    let (mut request, before) = (Request::default(), sandbox.game.outputs());
    let (cancel, seen) = (request.cancel.clone(), std::sync::OnceLock::new());
    let stop = |event: Event| {
        if let Event::Preview(_) = event {
            seen.set(sandbox.game.outputs()).unwrap();
            cancel.cancel();
        }
    };
    request.preview = true;
    request.listener = Some(&stop);
    assert!(builder.build(&request).is_err());
    assert!(seen.get() == Some(&sandbox.game.outputs()) && sandbox.game.outputs() != before);
}

#[test]
fn the_daemon_finishes_the_build() {
    let sandbox = slow_desk();
    interrupt_at_preview(sandbox.start(&format!("watch --json {SLOWLY}")));
    let map = await_rest(&sandbox);
    sandbox.build("--profile release --no-daemon --no-cache --out clean");
    assert_eq!(sandbox.game.outputs(), Outputs::beside(&sandbox.game.path("clean/test")));
    assert!(map["ok"] == true && map["interrupted"] == false, "{map}");
}

#[test]
fn the_daemon_does_not_finish_over_a_later_build() {
    let sandbox = slow_desk();
    interrupt_at_preview(sandbox.start(&format!("watch --json {SLOWLY}")));
    sandbox.build("--no-daemon --stages bsp,aas");
    let later = sandbox.game.outputs();
    await_rest(&sandbox);
    assert_eq!(sandbox.game.outputs(), later);
}

#[test]
fn with_no_daemon_the_watch_says_that_it_leaves_a_preview() {
    let sandbox = slow_desk();
    let mut command = sandbox.command(&format!("watch --json --no-daemon {SLOWLY}"));
    let mut watch = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(watch.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    Run::of(Command::new("kill").args(["-INT", &watch.id().to_string()])).expect(0);
    let output = watch.wait_with_output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("warning[preview-on-disk]") && said.contains("test.map"), "{said}");
    assert_eq!(output.status.code(), Some(130));
}

#[test]
fn status_and_stop_tell_of_a_preview_whoever_left_it() {
    let sandbox = Sandbox::new();
    sandbox.build("");
    assert!(sandbox.run("status").stdout.contains("finished"));
    leave_preview(&sandbox, &mut sandbox.game.save(&room("second")).open());
    assert_eq!(sandbox.json("status")["maps"][0]["preview"], true);
    let said = sandbox.run("status").stdout;
    assert!(said.contains("preview") && !said.contains("finished"), "{said}");
    sandbox.run("stop").expect(0).says(&["warning[preview-on-disk]"]);
}

#[test]
fn no_archive_takes_a_preview() {
    let mut sandbox = Sandbox::new();
    sandbox.game.settings.stages.aas = true;
    let mut builder = sandbox.game.open();
    // The first lacks VIS. The second lacks only its own bot file.
    for map in [room("first"), room("first").with(Brush::cuboid([0, 0, 0], [32, 32, 32]).detail())] {
        sandbox.game.save(&map);
        leave_preview(&sandbox, &mut builder);
        sandbox.run("q3map2 -pk3 maps/test.bsp").expect(1).says(&["is a preview"]);
        assert!(!sandbox.game.path("maps/test_autopacked.pk3").exists());
        assert!(builder.build(&Request::default()).unwrap().ok);
    }
    sandbox.run("q3map2 -pk3 maps/test.bsp").expect(0);
}

#[test]
fn no_preview_replaces_a_bsp_whose_stand_ins_will_be_refused() {
    use crate::dialects::text::cod4::{block, yard};
    let (game, mut request) = (crate::support::Game::new(), Request::default());
    assert!(game.build(&yard("", "")).ok);
    let good = game.outputs();
    game.write("maps/test.standins.pk3", "mine").save(&yard(&block([0; 3], [64; 3], "wall"), ""));
    request.preview = true;
    crate::support::the("unwritable-output", &game.open().build(&request).unwrap());
    assert_eq!(game.outputs(), good);
}
