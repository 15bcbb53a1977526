//! Linux: Landlock, the child subreaper and `/proc`.

use std::fs;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal};
use rustix::thread::CapabilitySet;
use rustix::time::ClockId;

use super::link::Launch;
use super::sandbox::resolve;
use super::table::Status;
use super::{Error, Sandbox};

pub const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];
pub const SHARED_TEMP: &[&str] = &["/tmp", "/dev/shm"];
pub const CLOCK_WITH_SLEEP: ClockId = ClockId::Boottime;
pub const ADOPTS_ORPHANS: bool = true;

/// The name of the sandbox that works here, or why there is none.
pub fn sandbox_support() -> Result<&'static str, Error> {
    ruleset().map(|_| "Landlock")
}

fn ruleset() -> Result<RulesetCreated, Error> {
    let create = || {
        // Before its second version, Landlock forbids every rename between folders, which breaks most builds.
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(ABI::V2) | AccessFs::ReadFile)?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::Truncate)?
            .scope(Scope::Signal)?
            .create()
    };
    create().map_err(|_: RulesetError| Error::Sandbox {
        reason: "it needs Linux 5.19 or later with Landlock turned on (`lsm=landlock`), and in a container, \
                 a seccomp profile that allows Landlock"
            .to_owned(),
    })
}

pub fn confine(launch: &mut Launch, sandbox: &Sandbox) -> Result<(), Error> {
    let read = BitFlags::from(AccessFs::ReadFile);
    let write = (AccessFs::from_write(ABI::V3) | read) & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    let mut rules = ruleset()?;
    for grant in &sandbox.writable {
        if grant.named {
            if grant.create && !grant.path.exists() {
                let _ = fs::create_dir_all(&grant.path);
            }
            allow_around(&mut rules, &resolve(&grant.path), &sandbox.protected, write)?;
        } else if !allow(&mut rules, &grant.path, write)? && grant.create && fs::create_dir_all(&grant.path).is_ok() {
            allow(&mut rules, &grant.path, write)?;
        }
    }
    allow_around(&mut rules, Path::new("/"), &sandbox.hidden(), read)?;
    for path in &sandbox.readable {
        allow(&mut rules, path, read)?;
    }
    let ruleset: Option<OwnedFd> = rules.into();
    launch.ruleset = Some(ruleset.ok_or_else(|| Error::Sandbox { reason: "Landlock made no ruleset".to_owned() })?);
    Ok(())
}

/// Landlock can only allow, so a path is left out by allowing everything beside it and beside each of its parents.
fn allow_around(
    rules: &mut RulesetCreated,
    root: &Path,
    holes: &[PathBuf],
    access: BitFlags<AccessFs>,
) -> Result<(), Error> {
    let holes: Vec<_> = holes.iter().filter(|hole| hole.starts_with(root)).cloned().collect();
    if holes.is_empty() {
        allow(rules, root, access)?;
    } else if !holes.iter().any(|hole| hole == root) {
        // A link is judged by where it leads.
        let entries = fs::read_dir(root).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink())) {
            allow_around(rules, &entry.path(), &holes, access)?;
        }
    }
    Ok(())
}

/// Returns whether there was anything at `path` to allow.
fn allow(rules: &mut RulesetCreated, path: &Path, access: BitFlags<AccessFs>) -> Result<bool, Error> {
    let Ok(fd) = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) else { return Ok(false) };
    match rules.add_rule(PathBeneath::new(fd, access)) {
        Ok(_) => Ok(true),
        Err(error) => Err(Error::Sandbox { reason: format!("Landlock refused {}: {error}", path.display()) }),
    }
}

/// This very binary, even if its file has been replaced since it started.
pub fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

pub fn become_keeper() -> io::Result<()> {
    // Started through `/proc/self/exe`, it would be listed as `exe`.
    rustix::thread::set_name(c"rivals-keeper")?;
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

/// Runs between fork and exec, so it makes system calls only.
pub fn enter_child(ruleset: Option<&OwnedFd>) -> io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if let Some(ruleset) = ruleset {
        rustix::thread::set_no_new_privs(true)?;
        // With either of these, root can read the secrets in another process's environment despite Landlock.
        let mut held = rustix::thread::capabilities(None)?;
        for set in [&mut held.effective, &mut held.permitted, &mut held.inheritable] {
            set.remove(CapabilitySet::SYS_ADMIN | CapabilitySet::PERFMON);
        }
        rustix::thread::set_capabilities(None, held)?;
        // SAFETY: the call takes a descriptor and flags, and touches no memory.
        if unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) } != 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

pub fn processes() -> Vec<Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)).collect()
}

pub fn status(pid: Pid) -> Option<Status> {
    let stat = proc_file(pid, "stat");
    // The name before the last bracket may hold anything.
    let mut fields = str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?.split_whitespace();
    let (state, parent, threads) = (fields.next()?, fields.next()?, fields.nth(15)?);
    // A process whose first thread has ended shows as a zombie while its other threads run.
    Some(Status { parent: Pid::from_raw(parent.parse::<i32>().ok()?.max(0)), ended: state == "Z" && threads == "1" })
}

/// Separated by NUL bytes.
pub fn arguments(pid: Pid) -> Vec<u8> {
    proc_file(pid, "cmdline")
}

/// Separated by NUL bytes.
pub fn variables(pid: Pid) -> Vec<u8> {
    proc_file(pid, "environ")
}

fn proc_file(pid: Pid, name: &str) -> Vec<u8> {
    fs::read(format!("/proc/{}/{name}", pid.as_raw_nonzero())).unwrap_or_default()
}

/// Writes files to the device, without waiting for the device's own cache.
pub fn write_back(files: &[fs::File]) -> io::Result<()> {
    let start = libc::SYNC_FILE_RANGE_WRITE;
    for flags in [start, libc::SYNC_FILE_RANGE_WAIT_BEFORE | start | libc::SYNC_FILE_RANGE_WAIT_AFTER] {
        for file in files {
            // SAFETY: the descriptor is open, and the call takes no pointers.
            if unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, flags) } != 0 {
                file.sync_data()?;
            }
        }
    }
    Ok(())
}
