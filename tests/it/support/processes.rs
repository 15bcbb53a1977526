//! Finds and signals the processes of one test. It reads `/proc`, so elsewhere it finds no leftovers.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::Project;

/// A part that leaves a process in a session of its own, deaf to polite signals, with its id in the flag `daemon`.
pub const DAEMON: &str = r#"perl -MPOSIX -e '$SIG{$_} = "IGNORE" for qw(INT TERM HUP);
    if ($pid = fork) { print $pid } else { setsid; sleep 600 }' >"$crew/new"; mv "$crew/new" "$crew/flags/daemon""#;

pub fn alive(pid: u32) -> bool {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    test_kill_process(Pid::from_raw(pid.cast_signed()).unwrap()).is_ok() && !stat.contains(") Z ")
}

pub fn signal(pid: u32, signal: Signal) {
    // It may have ended by itself.
    let _ = kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal);
}

pub fn kill_9(mut engine: Child) {
    engine.kill().unwrap();
    engine.wait().unwrap();
}

/// A figure from `/proc/PID/status`, such as the peak memory `VmHWM`.
pub fn figure(pid: u32, name: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok())
}

fn strings(pid: u32, file: &str) -> Vec<Vec<u8>> {
    fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default().split(|&byte| byte == 0).map(Vec::from).collect()
}

impl Project {
    /// Every process that has this project's home folder.
    pub fn processes(&self) -> Vec<u32> {
        let home = [b"HOME=", self.home.as_os_str().as_bytes()].concat();
        let pids = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = pids.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(|&pid| strings(pid, "environ").contains(&home)).collect()
    }

    /// Waits for the part [`DAEMON`].
    pub fn daemon(&self) -> u32 {
        self.until("the daemon starts", || self.crew.raised("daemon"));
        fs::read_to_string(self.crew.folder.join("flags/daemon")).unwrap().parse().unwrap()
    }

    pub fn keepers(&self, engine: &Child) -> Vec<u32> {
        self.processes().into_iter().filter(|&pid| figure(pid, "PPid") == Some(engine.id().into())).collect()
    }

    /// Kills the engine and its keepers, so that none of them sees another go.
    pub fn kill_with_keepers(&self, engine: Child) {
        signal(engine.id(), Signal::STOP);
        self.keepers(&engine).into_iter().for_each(|keeper| signal(keeper, Signal::KILL));
        kill_9(engine);
    }

    /// No process is left, and the user's checkout is as it was.
    #[track_caller]
    pub fn assert_tidy(&self) {
        let command = |pid| String::from_utf8_lossy(&strings(pid, "cmdline").join(&b' ')).into_owned();
        assert_eq!(self.processes().into_iter().map(command).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(self.git(&["status", "--porcelain", "--branch", "--", ":!.rivals"]), "## main\n");
        assert_eq!(self.git(&["stash", "list"]) + &self.git(&["log", "--grep=Rivals-Item", "main"]), "");
    }
}
