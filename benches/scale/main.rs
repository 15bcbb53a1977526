//! Times the real binary through each interface, and prints the tables of `docs/performance.md`.
//!
//! `cargo bench` runs every section, and `cargo bench -- NAME` those named.

mod agent;
mod history;
mod meter;
#[allow(dead_code, unused_imports, reason = "the harness refers to them")]
#[path = "../../tests/mocks/mod.rs"]
mod mocks;
mod spending;
#[allow(dead_code, unused_imports, reason = "the tests use the rest of their harness")]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::time::Duration;

use agent::Part;
use indexmap::IndexMap;
use meter::{median, time, timed};
use serde_json::json;
use support::{Project, Tty, item, plan, with};

const SOURCED_TESTS: &str = "checks.test = 'for t in tests/*.sh; do . ./$t || exit 1; done'";

/// Each call with the same label adds a column.
#[derive(Default)]
pub struct Table(IndexMap<&'static str, Vec<String>>);

impl Table {
    pub fn add(&mut self, label: &'static str, figure: String) {
        self.0.entry(label).or_default().push(figure);
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [first, crew, ..] = &arguments[..]
        && first == agent::ARGUMENT
    {
        return agent::play(crew.as_ref()).unwrap();
    }
    type Section = (&'static str, &'static [&'static str], fn(&mut Table));
    let both = &["Usual", "Ten times"];
    let sections: [Section; 5] = [
        ("overhead", &["Figure"], overhead),
        ("items", both, |table| [1, 10].into_iter().for_each(|times| items(table, times))),
        ("output", both, |table| [1, 10].into_iter().for_each(|times| output(table, times))),
        ("missions", both, |table| [1, 10].into_iter().for_each(|times| missions(table, times))),
        ("spending", &["Cargo", "npm"], |table| [spending::cargo, spending::npm].iter().for_each(|stack| stack(table))),
    ];
    for (name, columns, measure) in sections {
        if arguments.is_empty() || arguments.iter().any(|wanted| wanted == name) {
            let mut table = Table::default();
            measure(&mut table);
            println!("\n| {name} | {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len() + 1));
            table.0.iter().for_each(|(label, figures)| println!("| {label} | {} |", figures.join(" | ")));
        }
    }
}

/// Each wave of items waits for the whole wave before it.
fn widgets(count: usize, waves: usize, jobs: usize, part: &Part) -> Project {
    let (project, width) = (Project::new(), count / waves);
    let spec = |index: usize| {
        let (id, wave) = (format!("W{}", index + 1), index / width);
        let after: Vec<String> =
            (wave.saturating_sub(1) * width..wave * width).map(|n| format!("W{}", n + 1)).collect();
        with(item(&id), json!({"files": [format!("src/{id}.rs")], "after": after}))
    };
    project.crew.plans(&plan((0..count).map(spec)));
    part.cast(&project, &format!("jobs = {jobs}\n{SOURCED_TESTS}"));
    project
}

fn gap(project: &Project) -> String {
    project.launch(0);
    time(median(agent::stamps(project).windows(2).map(|pair| pair[1].0 - pair[0].1).collect()))
}

/// From starting rivals until the text is on its screen.
fn opening<'a>(project: &'a Project, arguments: &[&str], text: &str) -> (Tty<'a>, Duration) {
    let start = std::time::Instant::now();
    let mut tty = Tty::open(project, arguments);
    tty.see(text);
    (tty, start.elapsed())
}

/// From the key until the text shows. `esc` then closes what it opened.
fn visit(tty: &mut Tty, keys: &str, text: &str) -> Duration {
    let took = timed(|| tty.press(keys).see(text));
    tty.press("\x1b").until("it closes", |screen| !screen.contents().contains(text));
    took
}

fn overhead(table: &mut Table) {
    let first_frame = |_| opening(&widgets(2, 1, 1, &Part::widgets()), &["run", "prd.md"], "Murdock").1;
    table.add("`rivals run` until the board is drawn", time(median((0..5).map(first_frame).collect())));
    table.add("Gap between agents, 50 files", gap(&widgets(16, 1, 1, &Part::widgets())));
    let large = widgets(4, 1, 1, &Part::widgets());
    (0..50_000).for_each(|number| large.write(&format!("lib/{}/{number}.txt", number / 100), "filler\n"));
    large.sh("git add lib && git commit -qm fill");
    table.add("Gap between agents, 50,000 files", gap(&large));

    let busy = Duration::from_millis(1500);
    let waves = widgets(30, 6, 5, &Part { busy, ..Part::widgets() });
    waves.launch(0);
    let stamps = agent::stamps(&waves);
    let wall = stamps.iter().map(|run| run.1).max().unwrap() - stamps.iter().map(|run| run.0).min().unwrap();
    let over = 100.0 * (wall.div_duration_f64(busy * 4 * 6) - 1.0);
    table.add("30 items in 6 waves, over their critical path of 36 s", format!("{over:.1}%"));

    let loads = [
        (1, 0, "One silent agent: all of rivals' processes", "One silent agent: key to repaint"),
        (1, 2000, "2,000 events a second: all of rivals' processes", "2,000 events a second: key to repaint"),
        (32, 60, "32 agents streaming: all of rivals' processes", "32 agents streaming: key to repaint"),
    ];
    for (agents, per_second, load, keys) in loads {
        let project = widgets(agents, 1, agents, &Part { endless: Some(per_second), ..Part::widgets() });
        let (mut tty, _) = opening(&project, &["run", "prd.md", "--yes"], "Murdock");
        project.until("every agent is at work", || (1..=agents).all(|n| project.crew.raised(&format!("W{n}"))));
        std::thread::sleep(Duration::from_secs(3));
        table.add(load, meter::load(&meter::processes(&project)));
        table.add(keys, time(median((0..21).map(|_| visit(&mut tty, "?", "Help")).collect())));
    }
}

fn items(table: &mut Table, times: usize) {
    let project = widgets(50 * times, 5, 4, &Part::widgets());
    let (took, peak) = meter::run(&project, &["run", "prd.md", "--yes"]);
    table.add("A whole mission, with agents that take no time", format!("{}, {peak:.0} MiB", time(took)));
    history::lengthen(&project, 10_000 * times);
    let commands: [(&str, &[&str]); 6] = [
        ("`status`", &["status"]),
        ("`inbox`", &["inbox"]),
        ("`logs W1`", &["logs", "W1"]),
        ("`report`", &["report"]),
        ("`resume --headless`", &["resume"]),
        ("`pause --off`, a command that writes", &["pause", "--off"]),
    ];
    commands.into_iter().for_each(|(label, arguments)| table.add(label, meter::command(&project, arguments)));

    let (mut tty, attached) = opening(&project, &[], "Murdock");
    table.add("TUI: attach", time(attached));
    std::thread::sleep(Duration::from_secs(1));
    let screens = [
        ("TUI: an item", "j\r", "Overview"),
        ("TUI: the final review", "i", "Widgets work"),
        ("TUI: the mission's diff", "D", "widget_1("),
        ("TUI: the summary", "S", "Summary"),
    ];
    screens.into_iter().for_each(|(label, keys, text)| table.add(label, time(visit(&mut tty, keys, text))));
    table.add("TUI: peak memory", format!("{:.0} MiB", meter::mebibytes(tty.pid(), "status", "VmHWM")));
}

fn output(table: &mut Table, times: usize) {
    let project = widgets(1, 1, 1, &Part { flood_bytes: 100_000_000 * times, ..Part::widgets() });
    let (took, peak) = meter::run(&project, &["run", "prd.md", "--yes"]);
    table.add("A mission whose agent prints it all at once", format!("{}, {peak:.0} MiB", time(took)));
    let (took, peak) = meter::run(&project, &["logs", "W1"]);
    table.add("`logs W1`", format!("{}, {peak:.0} MiB", time(took)));
    let (mut tty, _) = opening(&project, &[], "Murdock");
    tty.press("j\r").see("Overview");
    table.add("TUI: that run's output", time(timed(|| tty.press("h[[[[[[[[").see("rounded once"))));
    table.add("TUI: peak memory", format!("{:.0} MiB", meter::mebibytes(tty.pid(), "status", "VmHWM")));
}

fn missions(table: &mut Table, times: usize) {
    let project = widgets(10, 1, 4, &Part::widgets());
    project.launch(0);
    project.decide("final", &["approve"]);
    history::multiply(&project, 20 * times);
    table.add("`status`", meter::command(&project, &["status"]));
    table.add("`stats`", meter::command(&project, &["stats"]));
    table.add("TUI: home", time(opening(&project, &[], "complete").1));
}
