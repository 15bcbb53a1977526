//! Time, CPU and memory. The last two are read from `/proc`, so the benchmark is for Linux.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Project, RIVALS};

pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() * 1000.0 {
        millis if millis < 10.0 => format!("{millis:.1} ms"),
        millis if millis < 1000.0 => format!("{millis:.0} ms"),
        millis => format!("{:.2} s", millis / 1000.0),
    }
}

/// Runs a command with its output thrown away, and gives its time and its peak resident memory in MiB.
pub fn run(project: &Project, arguments: &[&str]) -> (Duration, f64) {
    let start = Instant::now();
    let mut child = project.command(RIVALS, arguments).stdout(Stdio::null()).spawn().unwrap();
    let (pid, finished) = (child.id(), std::sync::atomic::AtomicBool::new(false));
    std::thread::scope(|scope| {
        let peak = scope.spawn(|| {
            let mut peak = 0.0;
            while !finished.load(std::sync::atomic::Ordering::Relaxed) {
                peak = mebibytes(pid, "status", "VmHWM").max(peak);
                std::thread::sleep(Duration::from_millis(20));
            }
            peak
        });
        let status = child.wait().unwrap();
        let took = start.elapsed();
        finished.store(true, std::sync::atomic::Ordering::Relaxed);
        assert!(matches!(status.code(), Some(0 | 3)), "rivals {arguments:?}: {status}");
        (took, peak.join().unwrap())
    })
}

/// The median of five runs.
pub fn command(project: &Project, arguments: &[&str]) -> String {
    time(median((0..5).map(|_| run(project, arguments).0).collect()))
}

/// A field of `/proc/PID/FILE` that is given in kB.
pub fn mebibytes(pid: u32, file: &str, field: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let line = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    line.and_then(|line| line.split_whitespace().next()?.parse::<f64>().ok()).unwrap_or(0.0) / 1024.0
}

/// The project's screens, engines and keepers.
pub fn processes(project: &Project) -> Vec<u32> {
    let is_rivals =
        |pid: &u32| fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|program| program.as_os_str() == RIVALS);
    project.processes().into_iter().filter(is_rivals).collect()
}

/// The share of one core that these processes take over five seconds, and their summed memory (PSS).
pub fn load(pids: &[u32]) -> String {
    let cpu = || -> u64 {
        let threads =
            pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten());
        threads
            .filter_map(|thread| {
                fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<u64>().ok()
            })
            .sum()
    };
    let before = cpu();
    let wall = timed(|| std::thread::sleep(Duration::from_secs(5)));
    let share = 100.0 * cpu().saturating_sub(before) as f64 / wall.as_nanos() as f64;
    format!("{share:.2}% CPU, {:.0} MiB", pids.iter().map(|pid| mebibytes(*pid, "smaps_rollup", "Pss")).sum::<f64>())
}
