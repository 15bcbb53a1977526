//! The keeper: a process that stands between the supervisor and a program, and ends all that the program started.
//!
//! Agent CLIs put their children in new sessions, out of reach of a signal to the group. The keeper adopts them, and
//! since it is a process of its own, it clears them away even when the supervisor is killed.

use std::ffi::{OsStr, c_int};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitOptions, getpid, getppid, kill_process_group, setsid, wait};

use super::link::{Launch, Order, Stop, answer};
use super::platform;
use super::table::{self, TREE_VARIABLE};

pub(super) const KEEPER_ARGUMENT: &str = "__keeper";

/// `main` calls this first. If this process was started as a keeper, it does that job and never returns.
pub fn run_keeper_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == KEEPER_ARGUMENT) {
        std::process::exit(i32::from(serve().is_err()));
    }
}

fn serve() -> io::Result<()> {
    platform::become_keeper()?;
    std::env::set_current_dir("/")?;
    let supervisor = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let signals = catch_signals()?;
    while let Some(order) = Order::receive(&supervisor) {
        // A stop may cross with the end of the tree that it was meant for.
        let Order::Run(launch) = order else { continue };
        // If the supervisor died while this order waited, its successor may be using the worktree by now.
        let mut socket = [PollFd::new(&supervisor, PollFlags::IN)];
        if retry_on_intr(|| poll(&mut socket, Some(&Timespec::default())))? > 0 {
            break;
        }
        match Family::start(launch) {
            Ok(mut family) => {
                if answer(&supervisor, 0).is_ok() {
                    family.watch(&supervisor, &signals);
                }
                answer(&supervisor, family.end())?;
            }
            Err(error) => answer(&supervisor, error.raw_os_error().unwrap_or(libc::EINVAL))?,
        }
    }
    Ok(())
}

/// Returns a socket that turns readable on each signal. Only the supervisor's going ends a keeper; and unlike ignoring
/// a signal, catching it gives the child the default action back.
fn catch_signals() -> io::Result<UnixStream> {
    static BELL: AtomicI32 = AtomicI32::new(-1);
    extern "C" fn ring(_: c_int) {
        // SAFETY: the descriptor is stored before any handler is set, and never closed.
        let _ = rustix::io::write(unsafe { BorrowedFd::borrow_raw(BELL.load(Ordering::Relaxed)) }, &[0]);
    }
    let (listener, bell) = UnixStream::pair()?;
    bell.set_nonblocking(true)?;
    BELL.store(bell.into_raw_fd(), Ordering::Relaxed);
    for signal in [libc::SIGCHLD, libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // SAFETY: the handler makes one system call, which is safe in a handler.
        unsafe { libc::signal(signal, ring as extern "C" fn(c_int) as libc::sighandler_t) };
    }
    Ok(listener)
}

/// A program and all its descendants.
struct Family {
    child: Pid,
    tree: std::ffi::OsString,
    status: Option<i32>,
}

impl Family {
    fn start(launch: Launch) -> io::Result<Self> {
        let Launch { program, cwd, arguments, env, stdio: [stdin, stdout, stderr], ruleset } = launch;
        let (name, arguments) = arguments.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.arg0(name).args(arguments).current_dir(cwd).env_clear().envs(&env);
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        let keeper = getpid();
        // SAFETY: the keeper has one thread, and the closure makes system calls only.
        unsafe {
            command.pre_exec(move || {
                // A new session has no terminal to prompt on.
                setsid()?;
                platform::enter_child(ruleset.as_ref())?;
                // A keeper that died just now will never end this process.
                if getppid() == Some(keeper) { Ok(()) } else { Err(Errno::SRCH.into()) }
            })
        };
        let tree = env.get(OsStr::new(TREE_VARIABLE)).cloned().unwrap_or_default();
        Ok(Self { child: Pid::from_child(&command.spawn()?), tree, status: None })
    }

    /// Returns when the child has ended, or must be made to.
    fn watch(&mut self, supervisor: &UnixStream, mut signals: &UnixStream) {
        while self.status.is_none() {
            let mut fds = [PollFd::new(supervisor, PollFlags::IN), PollFd::new(signals, PollFlags::IN)];
            if retry_on_intr(|| poll(&mut fds, None)).is_err() {
                return;
            }
            let [ordered, signalled] = fds.map(|fd| !fd.revents().is_empty());
            if signalled {
                let _ = signals.read(&mut [0; 256]);
                self.bury();
            } else if ordered {
                match Order::receive(supervisor) {
                    Some(Order::Stop(Stop::Interrupt)) => _ = kill_process_group(self.child, Signal::INT),
                    Some(Order::Stop(Stop::Terminate)) => _ = table::signal_all(&self.living(), Signal::TERM),
                    Some(Order::Stop(Stop::Kill) | Order::Run(_)) | None => return,
                }
            }
        }
    }

    /// Ends everyone, and returns the child's wait status.
    fn end(mut self) -> i32 {
        table::end_all(|| self.living());
        self.bury();
        self.status.unwrap_or(libc::SIGKILL)
    }

    /// Collects those who have ended, and returns whether the keeper still has children.
    fn bury(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.child => self.status = Some(status.as_raw()),
                Ok(Some(_)) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    fn living(&mut self) -> Vec<Pid> {
        let mut living = Vec::new();
        // A scan can miss a process that forks and exits as it passes, but the kernel knows that a child is left.
        while living.is_empty() && self.bury() {
            living = table::with_descendants(vec![getpid()]).split_off(1);
        }
        if !platform::ADOPTS_ORPHANS {
            living.extend(table::marked(TREE_VARIABLE, &self.tree));
        }
        living
    }
}
