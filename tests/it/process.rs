//! Process trees, with real subprocesses.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rivals::process::{self, Cancel, Error, Event, LINE_LIMIT, Site, Stream, Tree, capture};
use rustix::process::Signal;

use crate::support::processes;

/// This test binary has no `main` of ours, so it turns into a keeper as it loads.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static KEEPER: extern "C" fn() = {
    extern "C" fn enter() {
        process::run_keeper_if_asked();
    }
    enter
};

const PATIENCE: Duration = Duration::from_secs(60);

/// Leaves a process in a session of its own that ignores every polite signal, and prints its id.
const DAEMON: &str = r#"perl -MPOSIX -e '$| = 1; $SIG{$_} = "IGNORE" for qw(INT TERM HUP);
    if ($pid = fork) { print "$pid\n" } else { setsid; sleep 300 }'"#;

fn sh(script: &str) -> Tree {
    Tree::spawn(&Site::trusted("/"), "sh", ["-c", script], &Cancel::new()).unwrap()
}

fn line(tree: &mut Tree) -> String {
    loop {
        match tree.next(Instant::now() + PATIENCE) {
            Event::Line(line) => return String::from_utf8_lossy(line.bytes).into_owned(),
            Event::Drained => {}
            other => panic!("expected a line, got {other:?}"),
        }
    }
}

fn finish(tree: &mut Tree) -> (Vec<(Stream, String)>, ExitStatus) {
    let mut lines = Vec::new();
    loop {
        match tree.next(Instant::now() + PATIENCE) {
            Event::Line(line) => lines.push((line.stream, String::from_utf8_lossy(line.bytes).into_owned())),
            Event::Drained => {}
            Event::Exited(status) => return (lines, status),
            other => panic!("expected the end, got {other:?}"),
        }
    }
}

fn alive(pid: &str) -> bool {
    processes::alive(pid.parse().unwrap())
}

#[test]
fn both_streams_and_the_exit_status_arrive() {
    let (mut lines, status) = finish(&mut sh("echo one; echo; printf two >&2; exit 7"));
    lines.sort_by_key(|(stream, _)| *stream as u8);
    assert_eq!(lines, [(Stream::Stdout, "one".into()), (Stream::Stdout, "".into()), (Stream::Stderr, "two".into())]);
    assert_eq!(status.code(), Some(7));
}

#[test]
fn a_missing_program_and_a_missing_folder_are_told_apart() {
    let spawn = |cwd, program| Tree::spawn(&Site::trusted(cwd), program, [""], &Cancel::new()).err().unwrap();
    assert!(matches!(spawn("/", "no-such-program-7e7e"), Error::NotFound { .. }));
    assert_eq!(spawn("/no/such", "sh").to_string(), "cannot start `sh`: the folder /no/such is missing");
}

#[test]
fn a_program_that_prints_much_before_reading_much_does_not_deadlock() {
    let mut tree = sh("yes | head -n 200000; wc -c");
    tree.send(&vec![b'x'; 2_000_000]);
    tree.close_stdin();
    assert_eq!(finish(&mut tree).0.last().unwrap().1.trim(), "2000000");
}

#[test]
fn input_that_is_never_read_is_no_error() {
    let mut tree = sh("exec <&-; echo done");
    tree.send(&vec![b'x'; 2_000_000]);
    assert!(finish(&mut tree).1.success());
}

#[test]
fn a_line_past_the_limit_is_cut_and_the_next_is_whole() {
    let mut tree = sh(&format!("head -c {} /dev/zero; echo; echo next", LINE_LIMIT + 1_000_000));
    let sizes = loop {
        if let Event::Line(line) = tree.next(Instant::now() + PATIENCE) {
            break (line.bytes.len(), line.cut);
        }
    };
    assert_eq!((sizes, line(&mut tree)), ((LINE_LIMIT, 1_000_000), "next".into()));
}

#[test]
fn an_unfinished_line_shows_once_the_pipe_is_drained() {
    let mut tree = sh("printf 'name? '; read name; echo $name");
    assert!(matches!(tree.next(Instant::now() + PATIENCE), Event::Drained));
    assert_eq!(&*tree.partial(Stream::Stdout), b"name? ");
    tree.send(b"Amy\n");
    assert_eq!(line(&mut tree), "name? Amy");
}

#[test]
fn a_flood_does_not_hold_up_the_deadline() {
    let mut tree = sh("yes");
    let deadline = Instant::now() + Duration::from_millis(50);
    while !matches!(tree.next(deadline), Event::Deadline) {}
    assert_eq!(tree.stop().signal(), Some(libc::SIGINT));
}

#[test]
fn a_cancel_wakes_a_waiting_reader_and_a_sleeper() {
    let cancel = Cancel::new();
    let mut tree = Tree::spawn(&Site::trusted("/"), "sleep", ["300"], &cancel).unwrap();
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| matches!(tree.next(Instant::now() + PATIENCE), Event::Cancelled));
        let sleeper = scope.spawn(|| cancel.sleep(PATIENCE));
        cancel.cancel();
        assert_eq!((reader.join().unwrap(), sleeper.join().unwrap()), (true, false));
    });
    assert!(matches!(Tree::spawn(&Site::trusted("/"), "true", [""], &cancel), Err(Error::Cancelled)));
}

#[test]
fn a_daemon_that_holds_the_pipe_ends_with_its_parent() {
    let (lines, status) = finish(&mut sh(DAEMON));
    assert!(status.success());
    assert!(!alive(&lines[0].1));
}

#[test]
fn what_is_printed_on_an_interrupt_can_still_be_read() {
    let mut tree = sh("trap 'echo closing; exit 0' INT; echo ready; while :; do sleep 0.05; done");
    line(&mut tree);
    assert!(tree.stop().success());
    assert_eq!(line(&mut tree), "closing");
}

#[test]
fn a_stop_kills_what_ignores_signals() {
    let mut tree = sh(&format!("trap '' INT TERM; {DAEMON}; sleep 300"));
    let daemon = line(&mut tree);
    assert_eq!(tree.stop().signal(), Some(libc::SIGKILL));
    assert!(!alive(&daemon));
}

#[test]
fn dropping_a_tree_ends_it() {
    let mut tree = sh(&format!("{DAEMON}; sleep 300"));
    let daemon = line(&mut tree);
    assert!(process::under_keeper(daemon.parse().unwrap()) || cfg!(target_os = "macos"));
    assert!(!process::under_keeper(std::process::id()));
    drop(tree);
    assert!(!alive(&daemon));
}

#[test]
fn a_process_that_has_gone_is_not_taken_for_a_person() {
    let (lines, _) = finish(&mut sh("echo $$"));
    assert!(process::under_keeper(lines[0].1.parse().unwrap()));
}

#[test]
fn a_tree_ends_even_if_its_keeper_is_killed() {
    let mut tree = sh(&format!("echo $PPID; {DAEMON}; sleep 300"));
    let (keeper, daemon) = (line(&mut tree), line(&mut tree));
    processes::signal(keeper.parse().unwrap(), Signal::KILL);
    assert_eq!(finish(&mut tree).1.signal(), Some(libc::SIGKILL));
    assert!(!alive(&daemon));
}

#[test]
fn reaping_ends_only_what_carries_the_marker() {
    let marker = uuid::Uuid::new_v4().to_string();
    let start = |marker: &str| {
        let script = ["-c", "env -i sleep 300 & echo $!; wait"];
        let mut tree = Tree::spawn(Site::trusted("/").mark(marker), "sh", script, &Cancel::new()).unwrap();
        (line(&mut tree), tree)
    };
    let (ours, theirs) = (start(&marker), start(&format!("{marker}-2")));
    assert!(process::reap(&marker) > 0);
    assert_eq!((alive(&ours.0), alive(&theirs.0)), (false, true));
}

#[test]
fn a_capture_returns_the_bytes_as_they_were_printed() {
    let bytes: Vec<u8> = (0..=255).cycle().take(1 << 20).collect();
    let script = ["-c", "cat; echo oops >&2; exit 3"];
    let output = capture(&Site::trusted("/"), "sh", script, &bytes, PATIENCE, &Cancel::new()).unwrap();
    assert!(output.stdout == bytes);
    assert_eq!((output.status.code(), &*output.stderr), (Some(3), &b"oops\n"[..]));
}

#[test]
fn a_capture_that_hangs_times_out() {
    let result = capture(&Site::trusted("/"), "sleep", ["300"], b"", Duration::from_millis(50), &Cancel::new());
    assert_eq!(result.unwrap_err().to_string(), "`sleep` did not finish within 50ms");
}

#[test]
fn there_is_no_terminal_to_prompt_on() {
    assert!(!finish(&mut sh("echo password: > /dev/tty")).1.success());
}
