//! Small services of the operating system that the engine needs.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::platform;

/// Starts `command` in a session of its own, with no terminal and no input, so that it outlives a hang-up. The caller
/// says where its output goes.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    // SAFETY: `setsid` is one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    command.stdin(Stdio::null()).spawn()
}

/// A loopback port that nothing listens on just now.
pub fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

/// Tells whether the machine has slept. `Instant` stands still meanwhile, so no deadline counts that time.
#[derive(Clone, Copy, Debug)]
pub struct SleepWatch {
    awake: Instant,
    total: Duration,
}

impl SleepWatch {
    pub fn start() -> Self {
        Self { awake: Instant::now(), total: clock_with_sleep() }
    }

    pub fn slept(&self) -> bool {
        clock_with_sleep().saturating_sub(self.total) > self.awake.elapsed() + Duration::from_secs(2)
    }
}

fn clock_with_sleep() -> Duration {
    rustix::time::clock_gettime(platform::CLOCK_WITH_SLEEP).try_into().unwrap_or_default()
}

/// Whether this process was told to outlive its terminal, as by `nohup`.
pub fn ignores_hang_up() -> bool {
    // SAFETY: with no new action, `sigaction` only fills in the one given to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
