//! `watch`: builds at each save, and with `--play` keeps the game on the latest build.

use std::num::NonZeroU64;
use std::time::Duration;

use anstyle::AnsiColor;
use daemon::{Reply, Task};
use workflow::Failure;
use workflow::play::{Event, Player};
use workflow::text::{printable, short_path};

use crate::flags::BuildFlags;
use crate::options::{BuildOptions, Context};
use crate::outcome::Outcome;
use crate::signals;
use crate::tasks::{carry_on, find_maps};
use crate::terminal::{self, Reporter, diagnostics, headed};

const OLD_SETTINGS_STAND: &str =
    "the watch goes on with the settings that it had, until the file is put right";

pub fn run(flags: &BuildFlags, poll_ms: Option<NonZeroU64>, play: bool, json: bool) -> Outcome {
    let context = Context::load(&flags.cache)?;
    let options = context.build(flags)?;
    let maps = find_maps(&options)?.maps;
    let engine = play.then(|| context.engine(&options.settings)).transpose()?;
    let mut player = engine.map(|engine| Player::start(engine, maps, announce));
    if let Some(game) = player.as_ref().map(Player::process) {
        signals::before_exit(move || game.close());
    }
    follow(flags, &context, options, poll_ms, json, &mut |task, reply| {
        if let (Some(player), Reply::Report(report), Task::Watch { settings, .. }) =
            (&mut player, reply, task)
        {
            player.hear(report, settings);
        }
    })
}

/// Watches until Ctrl-C, and follows the settings as they are saved. `listener` hears each reply before it is shown,
/// with the task that gave it.
pub(super) fn follow(
    flags: &BuildFlags,
    context: &Context,
    options: BuildOptions,
    poll_ms: Option<NonZeroU64>,
    json: bool,
    listener: &mut dyn FnMut(&Task, &Reply),
) -> Outcome {
    let (use_daemon, mut reporter) = (options.daemon, Reporter::new(json, true));
    let mut task = watch(context, options, poll_ms);
    let reread = || {
        let context = Context::load(&flags.cache)?;
        let options = context.build(flags)?;
        find_maps(&options).map(|_| watch(&context, options, poll_ms))
    };
    carry_on(task.clone(), use_daemon, &mut |reply| {
        listener(&task, &reply);
        // The settings may also have been saved just before the watch began.
        if matches!(reply, Reply::SettingsSaved | Reply::Watching { .. }) {
            match reread() {
                Ok(next) if next != task => {
                    task = next.clone();
                    return Ok(Some(next));
                }
                Err(Failure::Usage(error) | Failure::Fault(error)) => {
                    let hints = Vec::from_iter(error.hint.as_deref().into_iter().chain([OLD_SETTINGS_STAND]))
                        .join("; ");
                    let notice = Reply::Notice(error.hint(hints));
                    listener(&task, &notice);
                    reporter.show(notice)?
                }
                Ok(_) => {}
            }
        }
        reporter.show(reply).map(|()| None)
    })?;
    Ok(reporter.finish())
}

fn watch(context: &Context, options: BuildOptions, poll_ms: Option<NonZeroU64>) -> Task {
    let poll = poll_ms.or(options.poll_ms).map(|ms| Duration::from_millis(ms.get()));
    Task::Watch { roots: options.roots, settings: options.settings, config: context.config_path(), poll }
}

fn announce(event: Event) {
    let (heading, map, rest) = match event {
        Event::Started { map, log } => ("Playing", map, format!("; the game's log is {}", short_path(log))),
        Event::Reloading { map } => ("Reloading", map, String::new()),
        Event::Unresponsive { map } => {
            ("Waiting", map, ": the game does not answer; start any map in it, or quit it".into())
        }
        Event::Exited { warning, last_lines } => {
            diagnostics::show(&[warning], None);
            return last_lines
                .iter()
                .for_each(|line| terminal::print_aside(&format!("  | {}", printable(line))));
        }
        Event::Warning { warning, map } => return diagnostics::show(&[warning], map),
    };
    terminal::print_aside(&headed(AnsiColor::Cyan, heading, &(short_path(map) + &rest)));
}
