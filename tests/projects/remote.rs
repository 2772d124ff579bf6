//! The remote cache: the same scenes, played against a folder, nginx and SeaweedFS.

use std::collections::BTreeMap;
use std::fs;
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use tempfile::TempDir;

use super::{compiled, outputs, project, provided, relay, room};
use crate::sandbox::{Run, Sandbox, eventually};
use crate::support::{Brush, Game, Map, light};

/// What `.ci/servers` lets in, as a token and as an S3 secret: to write, and only to read.
const WRITER: &str = "writer-secret";
const READER: &str = "reader-secret";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Folder,
    Nginx,
    S3,
}

/// An empty remote, and how to reach it.
#[derive(Clone)]
struct Remote {
    kind: Kind,
    /// A folder's path, or a server's host and port.
    address: String,
    prefix: String,
    secret: &'static str,
}

impl Remote {
    fn new(kind: Kind, folder: &TempDir) -> Self {
        let address = match kind {
            Kind::Folder => folder.path().display().to_string(),
            Kind::Nginx => provided("TEST_NGINX"),
            Kind::S3 => provided("TEST_S3"),
        };
        Self { kind, address, prefix: format!("{:x}", fastrand::u64(..)), secret: WRITER }
    }

    fn url(&self) -> String {
        let Self { address, prefix, .. } = self;
        match self.kind {
            Kind::Folder => url::Url::from_file_path(format!("{address}/{prefix}")).unwrap().into(),
            Kind::Nginx => format!("http://{address}/{prefix}"),
            Kind::S3 => format!("s3://maps/{prefix}"),
        }
    }

    /// `build`, with these credentials and this endpoint.
    fn command(&self, sandbox: &Sandbox, flags: &str) -> Command {
        let mut command = sandbox.command(&format!("build --json --remote {} {flags}", self.url()));
        command.env("HOTBRUSH_TOKEN", self.secret).env("AWS_SECRET_ACCESS_KEY", self.secret);
        command.env("AWS_ACCESS_KEY_ID", if self.secret == READER { "reader" } else { "writer" });
        command.env("AWS_ENDPOINT_URL", format!("http://{}", self.address));
        command
    }

    /// Whatever becomes of the remote, a build succeeds and shows no secret.
    #[track_caller]
    fn build(&self, sandbox: &Sandbox, flags: &str) -> Run {
        let run = Run::of(&mut self.command(sandbox, flags)).expect(0);
        assert!(
            !format!("{run:?}").contains(self.secret) && !format!("{run:?}").contains("X-Amz"),
            "{run:?}"
        );
        run
    }

    fn overwrite(&self, object: &str, bytes: &[u8]) {
        let url = match self.kind {
            Kind::Folder => {
                return fs::write(format!("{}/{}/{object}", self.address, self.prefix), bytes).unwrap();
            }
            Kind::Nginx => format!("{}/{object}", self.url()),
            Kind::S3 => {
                let endpoint = format!("http://{}", self.address).parse().unwrap();
                let bucket = Bucket::new(endpoint, UrlStyle::Path, "maps", "us-east-1").unwrap();
                let (credentials, object) =
                    (Credentials::new("writer", WRITER), format!("{}/{object}", self.prefix));
                bucket.put_object(Some(&credentials), &object).sign(Duration::from_secs(60)).into()
            }
        };
        let request = ureq::Agent::config_builder().proxy(None).build().new_agent().put(url);
        let bearer = (self.kind == Kind::Nginx).then(|| format!("Bearer {WRITER}"));
        bearer
            .iter()
            .fold(request, |request, bearer| request.header("Authorization", bearer))
            .send(bytes)
            .unwrap();
    }

    /// Of a folder.
    fn objects(&self) -> BTreeMap<String, Vec<u8>> {
        let files = fs::read_dir(format!("{}/{}", self.address, self.prefix)).unwrap().map(Result::unwrap);
        files.map(|file| (file.file_name().display().to_string(), fs::read(file.path()).unwrap())).collect()
    }
}

const MAPS: [&str; 3] = ["a", "b", "c"];

/// The codes of a run's warnings about the remote, in reports and after them.
fn troubles(run: &Run) -> Vec<&'static str> {
    let all = format!("{}{}", run.stdout, run.stderr);
    let codes = ["remote-unreadable", "remote-damaged", "remote-unwritable"];
    codes.into_iter().flat_map(|code| vec![code; all.matches(code).count()]).collect()
}

/// Asserts that a new checkout has to compile everything, with one warning, and gets what `good` got.
#[track_caller]
fn assert_falls_back(remote: &Remote, flags: &str, trouble: &str, good: &Run) {
    let sandbox = project(&MAPS);
    let run = remote.build(&sandbox, &format!("{flags} --deny-warnings"));
    assert_eq!((compiled(&run), troubles(&run)), (MAPS.map(String::from).into(), vec![trouble]), "{run:?}");
    assert_eq!(outputs(&run), outputs(good));
}

/// Asserts that a new checkout compiles nothing, and gets what `good` got.
#[track_caller]
fn assert_serves(remote: &Remote, flags: &str, good: &Run) {
    let sandbox = project(&MAPS);
    let run = remote.build(&sandbox, flags);
    assert!(compiled(&run).is_empty() && troubles(&run).is_empty(), "{run:?}");
    assert_eq!(outputs(&run), outputs(good));
}

fn second_checkout(remote: &Remote) {
    remote.build(&project(&["other"]), "--push");
    let first = project(&MAPS);
    remote.build(&first, "--no-daemon");
    assert_eq!(
        compiled(&remote.build(&project(&MAPS), "--no-daemon")),
        MAPS,
        "nothing is written without --push"
    );

    let pushed = remote.build(&first, "--push");
    assert!(compiled(&pushed).is_empty() && troubles(&pushed).is_empty(), "{pushed:?}");
    assert_serves(&Remote { secret: READER, ..remote.clone() }, "--no-daemon", &pushed);
    assert_serves(remote, "", &pushed);
}

fn writers_at_once(remote: &Remote) {
    let writers = [["a", "b", "c", "left"], ["a", "b", "c", "right"]].map(|maps| project(&maps));
    let runs = std::thread::scope(|scope| {
        writers
            .each_ref()
            .map(|sandbox| scope.spawn(|| remote.build(sandbox, "--push")))
            .map(|run| run.join().unwrap())
    });
    assert!(runs.iter().all(|run| troubles(run).is_empty()), "{runs:?}");
    let reader = project(&["a", "b", "c", "left", "right"]);
    let run = remote.build(&reader, "--no-daemon");
    assert!(compiled(&run).is_empty() && troubles(&run).is_empty(), "{run:?}");
    assert_eq!(outputs(&run), runs.iter().flat_map(outputs).collect());
}

fn corrupted_objects(remote: &Remote) {
    // Objects are named by their content, so a folder shows what the server has been given.
    let (first, folder) = (project(&MAPS), TempDir::new().unwrap());
    let mirror = Remote::new(Kind::Folder, &folder);
    mirror.build(&project(&MAPS), "--push --jobs 1");
    let (good, objects) = (remote.build(&first, "--push --jobs 1"), mirror.objects());
    let (_, some_pack) =
        objects.iter().filter(|(name, _)| name.ends_with(".lz4")).min_by_key(|it| it.1.len()).unwrap();
    type Damage<'a> = &'a dyn Fn(&mut Vec<u8>);
    let damages: [(&str, Damage); 4] = [
        (".pack.lz4", &|bytes| bytes.truncate(bytes.len() / 2)),
        (".pack.lz4", &|bytes| bytes[100] ^= 1),
        (".pack.lz4", &|bytes| bytes.clone_from(some_pack)),
        (".key", &|bytes| bytes[0] ^= 1),
    ];
    for (ending, damage) in damages {
        for (name, mut bytes) in objects.clone().into_iter().filter(|(name, _)| name.ends_with(ending)) {
            damage(&mut bytes);
            remote.overwrite(&name, &bytes);
        }
        assert_falls_back(remote, "--push", "remote-damaged", &good);
        assert_serves(remote, "--no-daemon", &good);
    }
}

fn refused_credentials(remote: &Remote) {
    let first = project(&MAPS);
    let good = first.run("build --json --no-daemon").expect(0);
    assert_falls_back(
        &Remote { secret: "wrong-secret", ..remote.clone() },
        "--push",
        "remote-unreadable",
        &good,
    );
    assert_falls_back(&Remote { secret: READER, ..remote.clone() }, "--push", "remote-unwritable", &good);
    assert_eq!(compiled(&remote.build(&project(&MAPS), "--no-daemon")), MAPS);
}

fn cut_connection(remote: &Remote) {
    // Room for a pointer and its headers, and not for a pack.
    const CUT_AFTER: u64 = 1500;
    let cut = |up, down| Remote { address: relay::cutting(&remote.address, up, down), ..remote.clone() };
    let first = project(&MAPS);
    let good = first.run("build --json --no-daemon").expect(0);
    assert_falls_back(&cut(CUT_AFTER, u64::MAX), "--push --jobs 1", "remote-unwritable", &good);
    let run = remote.build(&project(&MAPS), "--push");
    assert!(compiled(&run) == MAPS && troubles(&run).is_empty(), "a cut push leaves nothing behind: {run:?}");
    assert_falls_back(&cut(u64::MAX, CUT_AFTER), "--no-daemon --jobs 1", "remote-unreadable", &good);
    assert_serves(remote, "--no-daemon", &good);
}

macro_rules! play {
    ($module:ident, $kind:expr, #[$attribute:meta], $($scene:ident),+) => {
        mod $module {
            use super::*;
            $(
                #[test]
                #[$attribute]
                fn $scene() {
                    super::$scene(&Remote::new($kind, &TempDir::new().unwrap()));
                }
            )+
        }
    };
}

play!(folder, Kind::Folder, #[cfg(test)], second_checkout, writers_at_once, corrupted_objects);
play!(nginx, Kind::Nginx, #[ignore = "needs nginx; .ci/servers runs it"],
    second_checkout, writers_at_once, corrupted_objects, refused_credentials, cut_connection);
play!(seaweedfs, Kind::S3, #[ignore = "needs SeaweedFS; .ci/servers runs it"],
    second_checkout, writers_at_once, corrupted_objects, refused_credentials, cut_connection);

#[test]
#[ignore = "needs nginx; .ci/servers runs it"]
fn https_trusts_only_the_named_authority() {
    let (sandbox, url) = (project(&["a"]), format!("https://{}/tls", provided("TEST_NGINX_TLS")));
    let push =
        || Run::of(sandbox.command(&format!("build --push --remote {url}")).env("HOTBRUSH_TOKEN", WRITER));
    assert_eq!(troubles(&push().expect(0).says(&["certificate"])), ["remote-unreadable"]);
    sandbox.configure(&format!("remote.ca-file = '{}'", provided("TEST_AUTHORITY")));
    assert_eq!(troubles(&push().expect(0)), [""; 0]);
}

#[test]
fn an_absent_or_silent_remote_is_one_warning() {
    let (first, folder) = (project(&MAPS), TempDir::new().unwrap());
    let absent = Remote::new(Kind::Folder, &folder);
    assert_falls_back(&absent, "--no-daemon", "remote-unreadable", &first.run("build --json").expect(0));

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for kind in [Kind::Nginx, Kind::S3] {
        let remote = Remote { kind, address: silent.local_addr().unwrap().to_string(), ..absent.clone() };
        let sandbox = project(&MAPS);
        sandbox.configure("remote.timeout-ms = 50");
        let run = remote.build(&sandbox, "--push");
        assert!(troubles(&run) == ["remote-unreadable"] && run.stdout.contains("in time"), "{run:?}");
    }
}

#[test]
fn an_edit_in_a_second_checkout_reuses_the_stages_that_it_leaves_alone() {
    let folder = TempDir::new().unwrap();
    let remote = Remote::new(Kind::Folder, &folder);
    let [first, second] = [48, 64].map(|x| {
        let sandbox = project(&[]);
        sandbox.game.save(&room("").with(Brush::cuboid([x, 64, 0], [x + 16, 80, 16]).detail()));
        sandbox
    });
    remote.build(&first, "--push");
    assert_eq!(remote.objects().keys().filter(|name| name.ends_with(".pack.lz4")).count(), 3);
    let run = remote.build(&second, "--no-daemon");
    let vis = run.reports()[0].stages["vis"];
    assert!(vis.computed == 0 && vis.reused > 0, "{vis:?}");
    assert!(["light", "aas"].iter().all(|&stage| run.reports()[0].stages[stage].reused > 0), "{run:?}");
    assert_eq!(outputs(&run), outputs(&second.run("build --json --no-cache --out clean").expect(0)));
}

#[test]
fn a_push_restores_any_one_object_that_outputs_need() {
    let (first, folder) = (project(&["a"]), TempDir::new().unwrap());
    let remote = Remote::new(Kind::Folder, &folder);
    let good = remote.build(&first, "--push --no-daemon");
    for object in remote.objects().into_keys() {
        fs::remove_file(format!("{}/{}/{object}", remote.address, remote.prefix)).unwrap();
        remote.build(&first, "--push --no-daemon");
        let second = project(&["a"]);
        let run = remote.build(&second, "--no-daemon");
        assert_eq!((compiled(&run), outputs(&run)), (Vec::new(), outputs(&good)), "without {object}");
    }
}

#[test]
fn a_daemon_pushes_a_build_that_its_disk_cache_has_lost() {
    let (first, folder) = (project(&MAPS), TempDir::new().unwrap());
    let remote = Remote::new(Kind::Folder, &folder);
    let good = remote.build(&first, "--push");
    fs::remove_dir_all(format!("{}/{}", remote.address, remote.prefix)).unwrap();
    first.run("cache gc --cache-limit 0").expect(0);
    remote.build(&first, "--push");
    assert_serves(&remote, "--no-daemon", &good);
}

#[test]
fn branches_with_other_game_files_are_all_served() {
    let folder = TempDir::new().unwrap();
    let remote = Remote::new(Kind::Folder, &folder);
    let switch = |sandbox: &Sandbox, width| {
        sandbox.game.image_sized("textures/test/wall", [width, 8], |_, _| [255; 4]);
        sandbox.game.save(&room("").with(light([9, 9, 9], 50)));
    };
    for width in [8, 16] {
        let writer = project(&[]);
        switch(&writer, width);
        remote.build(&writer, "--push");
    }
    let reader = project(&[]);
    let misses = [32, 8, 16, 32].map(|width| {
        switch(&reader, width);
        compiled(&remote.build(&reader, "--no-daemon")).len()
    });
    assert_eq!(misses, [1, 0, 0, 0]);
}

/// A dry run of no map would contact nothing, even if a URL were let through.
#[test]
fn a_remote_that_cannot_work_is_refused_without_being_quoted() {
    let sandbox = project(&[]);
    for url in [
        "http://me:hunter2@127.0.0.1/",
        "http://127.0.0.1/?key=hunter2",
        "hunter2",
        "ftp://127.0.0.1/hunter2",
    ] {
        sandbox.configure(&format!("remote.url = '{url}'"));
        let run = sandbox.run("build --dry-run").expect(2).says(&["bad-remote"]);
        assert!(!run.stderr.contains("hunter2"), "{run:?}");
    }
    sandbox.configure("");
    sandbox.run("build --push").expect(2).says(&["--push needs --remote"]);
}

/// A wrong sum would show in the bytes, and a full trace in the counts.
#[test]
fn traced_light_is_the_start_for_any_later_version_of_the_map() {
    let hall = |x: i32| {
        let lamps = (0..4).map(|number| light([number * 1024 + 512, 128, 96], 20));
        let hall = lamps.fold(Map::room([0, 0, 0], [4096, 256, 128]), |map, lamp| map.with(lamp));
        hall.with(Brush::cuboid([x, 96, 0], [x + 32, 128, 64]).detail())
    };
    for profile in ["--profile default", "--profile release"] {
        let (folder, first) = (TempDir::new().unwrap(), project(&[]));
        let (remote, flags) =
            (Remote::new(Kind::Folder, &folder), format!("--no-daemon --stages bsp,light {profile}"));
        first.game.save(&hall(400));
        let tiles = remote.build(&first, &format!("{flags} --push")).reports()[0].stages["light"].computed;
        let traced_after = |change: &dyn Fn(&Game)| {
            let sandbox = project(&[]);
            change(&sandbox.game);
            let run = remote.build(&sandbox, &flags);
            let clean = sandbox.run(&format!("build --json --no-cache --out clean {flags}")).expect(0);
            assert_eq!(
                (outputs(&run), &run.reports()[0].diagnostics),
                (outputs(&clean), &clean.reports()[0].diagnostics)
            );
            run.reports()[0].stages["light"].computed
        };
        assert_eq!(traced_after(&|game| _ = game.save(&hall(400).key("message", "renamed"))), 0);
        assert!((1..tiles / 2).contains(&traced_after(&|game| _ = game.save(&hall(416)))));
        assert!(traced_after(&|game| _ = game.save(&room("another map"))) > 0);
        let glow = "textures/test/wall\n{\nq3map_surfaceLight 50\n}\n";
        assert!(traced_after(&|game| _ = game.write("scripts/a.shader", glow).save(&hall(400))) > tiles / 2);
    }
}

#[test]
fn a_daemon_gets_ready_for_an_edit_and_still_takes_what_others_have_built() {
    let moved = |x| room("").with(Brush::cuboid([x, 0, 0], [x + 16, 16, 16]).detail());
    let (folder, [first, second]) = (TempDir::new().unwrap(), [(); 2].map(|()| project(&[])));
    let remote = Remote::new(Kind::Folder, &folder);
    for x in [32, 0] {
        first.game.save(&moved(x));
        remote.build(&first, "--push --no-daemon");
    }
    second.game.save(&moved(0));
    assert_eq!(compiled(&remote.build(&second, "")), [""; 0]);
    eventually("the map is warm", || second.json("status")["maps"][0]["warming"] == false);
    assert_eq!(compiled(&remote.build(&second, "")), [""; 0]);

    second.game.save(&moved(16));
    let run = remote.build(&second, "");
    let stages = &run.reports()[0].stages;
    assert!(stages["parse"].computed == 1 && stages["tree"].computed == 0, "{stages:?}");
    assert_eq!(outputs(&run), outputs(&second.run("build --json --no-cache --out clean").expect(0)));
    second.game.save(&moved(32));
    assert_eq!(compiled(&remote.build(&second, "")), [""; 0]);
}

#[test]
fn a_push_makes_no_request_for_each_block_and_cell() {
    let (sandbox, folder) = (Sandbox::new(), TempDir::new().unwrap());
    sandbox.game.save(&Map::room([-2048, -2048, 0], [2048, 2048, 128]));
    Remote::new(Kind::Folder, &folder).build(&sandbox, "--push --no-daemon");
    let files = walkdir::WalkDir::new(folder.path()).into_iter().flatten();
    let pointers = files.filter(|file| file.path().extension().is_some_and(|it| it == "key")).count();
    assert!((1..16).contains(&pointers), "{pointers}");
}
