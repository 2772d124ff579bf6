//! Sums builds up: a line for each, and a table after several.

use std::collections::BTreeMap;
use std::path::Path;

use anstyle::AnsiColor;
use pipeline::{Report, is_page};
use workflow::text::{count, duration, short_path};

/// A stage that took less than this share of a build does not explain its time.
const NOTABLE_SHARE: f64 = 0.1;

/// Lays out a row for each of `reports`. Failures come last, where the eye lands.
pub fn table(reports: &[Report]) -> String {
    let row = |cells: [&str; 5]| {
        let [result, time, errors, warnings, map] = cells;
        format!("{result:<8}{time:>9}{errors:>8}{warnings:>10}  {map}\n")
    };
    let mut by_success = BTreeMap::<_, String>::new();
    for report in reports {
        let computed = report.stages.iter().any(|(name, stage)| name != "write" && stage.computed > 0);
        let result = match (report.ok, computed) {
            (false, _) => "failed",
            (true, true) => "compiled",
            (true, false) => "reused",
        };
        let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        let [errors, warnings] = [errors, report.diagnostics.len() - errors].map(|number| number.to_string());
        *by_success.entry(!report.ok).or_default() +=
            &row([result, &duration(report.ms), &errors, &warnings, &short_path(&report.map)]);
    }
    format!(
        "\n{}{}",
        row(["Result", "Time", "Errors", "Warnings", "Map"]),
        String::from_iter(by_success.into_values())
    )
}

/// Returns one line that says what is on disk now.
pub fn summary(report: &Report) -> String {
    let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let counts = [(errors, "error"), (report.diagnostics.len() - errors, "warning")];
    let problems = counts.iter().filter(|(number, _)| *number > 0);
    let problems: String = problems.map(|&(number, noun)| format!(", {}", count(number, noun))).collect();
    let time = duration(report.ms);
    if !report.ok {
        let text = format!("{} in {time}{problems}; any earlier output is kept", short_path(&report.map));
        headed(AnsiColor::Red, "Failed", &text)
    } else if report.finished {
        headed(
            AnsiColor::Green,
            "Finished",
            &format!("{} in {time}{}{problems}", outputs(report), costs(report)),
        )
    } else {
        let text = format!("{} in {time}; playable now, finished output follows", outputs(report));
        headed(AnsiColor::Yellow, "Preview", &text)
    }
}

/// Puts `text` after a coloured heading, which is aligned with those of other lines.
pub fn headed(colour: AnsiColor, heading: &str, text: &str) -> String {
    let style = colour.on_default().bold();
    format!("{style}{heading:>9}{style:#} {text}")
}

/// Lists the outputs, as in "maps/a.bsp, .prt, .aas".
fn outputs(report: &Report) -> String {
    let first = report.outputs.first().unwrap_or(&report.map);
    let name = |other: &Path| match other.extension() {
        Some(extension) if first.with_extension(extension) == other => format!(", .{}", extension.display()),
        _ => format!(", {}", short_path(other)),
    };
    // A map can have hundreds of these.
    let (pages, others): (Vec<_>, Vec<_>) = report.outputs.iter().skip(1).partition(|path| is_page(path));
    let pages = pages
        .first()
        .and_then(|page| page.parent())
        .map(|folder| format!(", {}/ ({})", short_path(folder), count(pages.len(), "lightmap")));
    short_path(first) + &others.into_iter().map(|other| name(other)).chain(pages).collect::<String>()
}

/// Says where the time went, as in " (light 1.20 s, vis 310 ms)".
fn costs(report: &Report) -> String {
    let mut stages: Vec<_> = report.stages.iter().filter(|(_, stage)| stage.computed > 0).collect();
    // The drop-in's modes have no stages at all.
    if stages.is_empty() && !report.stages.is_empty() {
        return " (nothing to compute)".into();
    }
    stages.retain(|(_, stage)| stage.ms >= report.ms * NOTABLE_SHARE);
    stages.sort_by(|(_, a), (_, b)| b.ms.total_cmp(&a.ms));
    let costs: Vec<_> = stages.iter().map(|(name, stage)| format!("{name} {}", duration(stage.ms))).collect();
    if costs.is_empty() { String::new() } else { format!(" ({})", costs.join(", ")) }
}

#[cfg(test)]
mod tests {
    use base::Diagnostic;

    use super::*;

    #[test]
    fn the_summary_says_what_is_on_disk() {
        let stage = |ms, computed| serde_json::json!({ "ms": ms, "computed": computed, "reused": 0 });
        let finished = serde_json::json!({
            "map": "a.map", "ok": true, "finished": true, "diagnostics": [],
            "outputs": ["a.bsp", "a/lm_0000.tga", "a/lm_0001.tga", "a.aas"],
            "stages": { "bsp": stage(20, 1), "light": stage(1200, 9) }, "ms": 1250,
        });
        let finished: Report = serde_json::from_value(finished).unwrap();
        let (mut preview, mut failed) = (finished.clone(), finished.clone());
        (preview.finished, preview.ms) = (false, 42.0);
        (failed.ok, failed.diagnostics) = (false, vec![Diagnostic::error(base::Code::Leak, "")]);
        assert_eq!(
            [finished, preview, failed]
                .map(|report| anstream::adapter::strip_str(&summary(&report)).to_string()),
            [
                " Finished a.bsp, .aas, a/ (2 lightmaps) in 1.25 s (light 1.20 s)",
                "  Preview a.bsp, .aas, a/ (2 lightmaps) in 42 ms; playable now, finished output follows",
                "   Failed a.map in 1.25 s, 1 error; any earlier output is kept",
            ]
        );
    }
}
