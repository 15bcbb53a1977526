//! Questions put to the process table, and the clearing of processes that have lost their keeper.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, getpid, kill_process, test_kill_process};

use super::keeper::KEEPER_ARGUMENT;
use super::platform;

/// Names the mission that a process belongs to.
pub(super) const MARKER_VARIABLE: &str = "RIVALS_MARKER";
/// Names the one tree that a process belongs to.
pub(super) const TREE_VARIABLE: &str = "RIVALS_TREE";

/// Time for a leftover to remove its lock files.
const LEFTOVER_GRACE: Duration = Duration::from_millis(200);
/// A process stuck in the kernel, or run by another user, may never go.
pub(super) const KILL_PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Status {
    pub parent: Option<Pid>,
    /// It only waits for its parent to collect it.
    pub ended: bool,
}

/// Ends every process that carries `marker`, with its descendants, and returns how many there were.
pub fn reap(marker: &str) -> usize {
    end_all(|| marked(MARKER_VARIABLE, marker.as_ref()))
}

/// Whether an agent, a check or a hook of any mission may have started `pid`, directly or not. Keepers adopt orphans,
/// so a daemon cannot slip out of this; and a process that has gone, leaving its socket to another, counts too.
pub fn under_keeper(pid: u32) -> bool {
    let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) else { return false };
    let is_keeper = |pid| strings(&platform::arguments(pid)).nth(1) == Some(KEEPER_ARGUMENT.as_bytes());
    let line: Vec<_> = ancestors(pid).collect();
    line.iter().any(|&pid| is_keeper(pid)) || test_kill_process(*line.last().unwrap_or(&pid)) == Err(Errno::SRCH)
}

fn ancestors(pid: Pid) -> impl Iterator<Item = Pid> {
    let parent = |&pid: &Pid| platform::status(pid)?.parent;
    std::iter::successors(parent(&pid), parent)
}

fn strings(block: &[u8]) -> impl Iterator<Item = &[u8]> {
    block.split(|&byte| byte == 0)
}

/// The processes that have `variable` set to `value`, and their descendants, but never this one or those above it.
pub(super) fn marked(variable: &str, value: &OsStr) -> Vec<Pid> {
    let entry = [variable.as_bytes(), b"=", value.as_bytes()].concat();
    let mut roots = platform::processes();
    roots.retain(|&pid| strings(&platform::variables(pid)).any(|found| found == entry));
    if roots.is_empty() || value.is_empty() {
        return Vec::new();
    }
    let spared: Vec<_> = ancestors(getpid()).chain([getpid()]).collect();
    roots.retain(|pid| !spared.contains(pid));
    with_descendants(roots)
}

pub(super) fn with_descendants(mut family: Vec<Pid>) -> Vec<Pid> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for pid in platform::processes().into_iter().filter(|pid| !family.contains(pid)) {
        if let Some(Status { parent: Some(parent), ended: false }) = platform::status(pid) {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut next = 0;
    while let Some(pid) = family.get(next) {
        family.extend(children.remove(pid).unwrap_or_default());
        next += 1;
    }
    family
}

/// Signals each process, and returns how many were ours to signal.
pub(super) fn signal_all(pids: &[Pid], signal: Signal) -> usize {
    pids.iter().filter(|&&pid| kill_process(pid, signal).is_ok()).count()
}

/// Ends what `find` finds, gently at first, until it finds nothing. Returns how many it found at first.
pub(super) fn end_all(mut find: impl FnMut() -> Vec<Pid>) -> usize {
    let began = Instant::now();
    let mut left = find();
    let found = signal_all(&left, Signal::TERM);
    while !left.is_empty() && began.elapsed() < KILL_PATIENCE {
        std::thread::sleep((began.elapsed() / 4).min(LEFTOVER_GRACE / 8));
        // One that has lost both its parent and its marker is not found again, but is still ours.
        left.retain(|&pid| platform::status(pid).is_some_and(|status| !status.ended));
        left.extend(find());
        left.sort_by_key(|pid| pid.as_raw_pid());
        left.dedup();
        if began.elapsed() >= LEFTOVER_GRACE && signal_all(&left, Signal::KILL) == 0 {
            break;
        }
    }
    found
}
