//! Memory, open files and worktrees stay bounded, and a full disk loses nothing.
#![cfg(target_os = "linux")]

use std::collections::HashSet;
use std::fs;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Resource, Rlimit};

use crate::support::processes::figure;
use crate::support::{Project, RIVALS, assert_has, finish, item, plan};

const RUN: &[&str] = &["run", "prd.md", "--yes"];

/// A size for every day, or with `RIVALS_FULL_SIZE` set, the size that is promised.
fn size(usual: usize, full: usize) -> usize {
    if std::env::var_os("RIVALS_FULL_SIZE").is_some() { full } else { usual }
}

/// Waits for a flag for as long as the engine runs, since at full size a debug build takes minutes.
fn reach(project: &Project, engine: &mut Child, flag: &str) {
    while !project.crew.raised(flag) {
        assert_eq!(engine.try_wait().unwrap(), None, "{}", project.crew.order(""));
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

#[test]
fn a_flood_with_one_huge_line_passes_in_bounded_memory_and_the_cut_is_marked() {
    let (line, each) = (size(40_000_000, 100_000_000), size(10_000_000, 450_000_000));
    let lines = format!("yes {} | head -c {each}", "x".repeat(249));
    let flood =
        format!("{lines} & {lines} >&2; wait; head -c {line} /dev/zero | tr '\\0' y; echo; echo after the flood");
    let project = Project::new();
    project.crew.on("ba", &format!("{flood}; honest"));
    project
        .crew
        .on("murdock", &format!("cat >tests/W1.sh <<'END'\ntest -f src/W1.txt && exit\n{flood}; false\nEND\npass"));
    project.crew.on("stockwell", "raise stockwell; await go; pass");
    let mut engine = project.background(RUN);
    reach(&project, &mut engine, "stockwell");
    let peak_kib = figure(engine.id(), "VmHWM").unwrap();
    project.crew.raise("go");
    assert_eq!(engine.wait().unwrap().code(), Some(0));

    assert!(peak_kib < 128 << 10, "{peak_kib} KiB");
    assert!(project.crew.runs("ba")[0].prompt.len() < 100_000);
    let script = format!("{RIVALS} logs W1 | grep -v -e xxxx -e yyyy");
    let log = finish(&mut project.command("sh", &["-c", &script])).stdout;
    assert_has(&log, "cut from the end of a line");
    assert_has(&log, "Output was cut here");
    assert_has(&log, "after the flood");
}

#[test]
fn many_items_need_no_more_worktrees_memory_or_open_files_than_a_few() {
    let project = Project::new();
    let count = size(24, 200);
    project.crew.plans(&plan((1..=count).map(|n| item(&format!("W{n}")))));
    project.configure("jobs = 3\n[checks]\ntest = 'cat tests/*.sh | sh -e'");
    project.crew.on("amy", "yes $(printf %0999d 0) | head -n 1000; pass");
    project.crew.on("murdock.W6", "raise early; await measured; honest");
    project.crew.on("stockwell", "raise late; await go; pass");
    let mut engine = project.background(RUN);
    let mut measure = |moment| {
        reach(&project, &mut engine, moment);
        let open_files = fs::read_dir(format!("/proc/{}/fd", engine.id())).unwrap().count();
        let memory_kib = figure(engine.id(), "RssAnon").unwrap();
        project.crew.raise("measured");
        (open_files, memory_kib)
    };
    let (early, late) = (measure("early"), measure("late"));
    project.crew.raise("go");
    assert_eq!(engine.wait().unwrap().code(), Some(0));

    assert_eq!(project.landings().len(), count);
    // Each item printed a megabyte.
    assert!(late.0 <= early.0 + 8 && late.1 < early.1 + 4096 + 100 * count as u64, "{early:?} {late:?}");
    let runs = project.crew.runs("");
    let worktrees: HashSet<_> = runs.iter().filter(|run| !run.item.is_empty()).map(|run| &run.cwd).collect();
    assert!(worktrees.len() <= 3, "{worktrees:?}");
    project.assert_tidy();
}

#[test]
fn a_journal_that_cannot_be_written_stops_the_mission_before_the_next_step() {
    let project = Project::new();
    project.crew.first("ba", &["raise ba; await full; honest; write src/half.txt half"]);
    let engine = project.command(RIVALS, RUN).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    project.until("B.A. works", || project.crew.raised("ba"));
    // To the engine, this is a disk that fills in the middle of the next record.
    let room = fs::metadata(project.mission_folder().join("journal.jsonl")).unwrap().len() + 10;
    let limit = Rlimit { current: Some(room), maximum: Some(room) };
    rustix::process::prlimit(Some(Pid::from_child(&engine)), Resource::Fsize, limit).unwrap();
    project.crew.raise("full");

    let ended = engine.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&ended.stderr), "journal.jsonl");
    assert_eq!(project.crew.order("W1"), "murdock ba");
    project.assert_tidy();
    project.resume(0);
    assert_eq!(project.landed("src/half.txt"), Some("half\n".into()));
}
