//! The ways to give light's settings, and to change them while a map is watched.

use super::{UNDER_BULB, bulb};
use crate::sandbox::{Running, Sandbox, eventually};
use crate::support::assert_near;

fn sandbox(keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.game.save(&bulb());
    sandbox.configure(keys);
    sandbox
}

#[track_caller]
fn assert_scaled(sandbox: &Sandbox, factor: f64) {
    assert_near(sandbox.game.bsp().light_at([0, 0, 0]), [UNDER_BULB * factor; 3], 2.5);
}

#[test]
fn flags_and_keys_give_the_same_bytes() {
    let sandbox =
        sandbox("daemon = false\n[light]\ngamma = 2\nbounce = 2\ndirty = true\nsrgb = true\nsamples = 2");
    sandbox.build("--stages bsp,light");
    let by_keys = sandbox.game.outputs().0["bsp"].clone();
    sandbox.configure("daemon = false");
    sandbox.run("q3map2 -meta maps/test.map").expect(0);
    sandbox
        .run("q3map2 -light -fast -patchshadows -GAMMA 2 -bounce 2 -dirty -sRGB -samples 2 maps/test.map")
        .expect(0);
    assert!(sandbox.game.outputs().0["bsp"] == by_keys);
}

#[test]
fn a_named_profile_and_an_override_add_to_the_table() {
    let profiles =
        "[profiles.dim.light]\ncompensate = 4\n[profiles.dimmer]\ninherits = 'dim'\nlight.brightness = 0.5";
    let sandbox = sandbox(&format!("daemon = false\nlight.scale = 2\n{profiles}"));
    for (flags, factor) in [("", 2.0), ("--profile dim", 0.5), ("--profile dimmer", 0.25)] {
        sandbox.build(flags);
        assert_scaled(&sandbox, factor);
    }
    sandbox.run("build --profile dimmest").expect(2).says(&["no profile `dimmest`", "dimmer"]);
    sandbox.configure(
        "daemon = false\nlight.scale = 2\n[[override]]\nmaps = ['maps/test.map']\nlight.compensate = 2",
    );
    sandbox.build("");
    assert_scaled(&sandbox, 1.0);
    sandbox.configure(&format!(
        "daemon = false\n{profiles}\n[[override]]\nmaps = ['maps']\nlight.compensate = 2"
    ));
    sandbox.build("--profile dim");
    assert_scaled(&sandbox, 0.25);
}

#[test]
fn a_wrong_key_or_value_is_a_located_error() {
    for (keys, part) in [("gama = 2", "`gamma`"), ("gamma = 0", "from 0.05"), ("dirty = 1", "true or false")]
    {
        sandbox(&format!("[light]\n{keys}")).run("build").expect(2).says(&["config.toml:3", part]);
    }
    sandbox("").run("q3map2 -light -gamma x maps/test.map").expect(2).says(&["-gamma needs a number"]);
}

#[test]
fn a_watch_follows_its_settings_and_traces_no_ray_for_a_tone() {
    for daemon in ["", "--no-daemon"] {
        let sandbox = sandbox("");
        let log = tempfile::NamedTempFile::new().unwrap();
        let watch = Running::with_stderr(
            &mut sandbox.command(&format!("watch --json {daemon}")),
            log.reopen().unwrap(),
        );
        assert!(watch.report().stages["light"].computed > 0);
        sandbox.configure("light.compensate = 2");
        assert_eq!(watch.report().stages["light"].computed, 0);
        assert_scaled(&sandbox, 0.5);

        sandbox.configure("light.compensate = # a secret");
        eventually("the error is shown", || {
            std::fs::read_to_string(log.path()).unwrap().contains("config.toml:2")
        });
        assert!(!std::fs::read_to_string(log.path()).unwrap().contains("a secret"));
        sandbox.game.save(&bulb().key("message", "later"));
        while !watch.line().contains("\"finished\":true") || !sandbox.holds("maps/test.bsp", "later") {}
        assert_scaled(&sandbox, 0.5);
    }
}

#[test]
fn the_stage_file_of_the_first_release_keeps_its_light() {
    let sandbox = sandbox("daemon = false");
    for stage in ["-meta", "-light -fast -patchshadows -bounce 1 -dirty"] {
        sandbox.run(&format!("q3map2 {stage} maps/test.map")).expect(0);
    }
    let light = r#""light":{"supersample":false,"filter":false,"bounces":1,"dirt":true,"grid":true}"#;
    let recipe = format!(
        r#""target":"quake3","stages":{{"vis":false,"light":true,"aas":false}},"spacing":16,"flood":false,{light},"no_overbounce":false,"shadows":false"#
    );
    let before = sandbox.game.bsp().texels;
    sandbox.game.write(
        "maps/test.srf",
        format!(r#"// hotbrush {{"recipe":{{{recipe}}},"spacing":16,"region":false,"told":[]}}"#),
    );
    sandbox.run("q3map2 -vis maps/test.map").expect(0);
    assert!(sandbox.game.bsp().texels == before);
}
