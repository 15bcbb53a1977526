//! macOS: Seatbelt and the process table.

use std::fmt::Write;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::{fs, io, mem, ptr};

use rustix::process::Pid;
use rustix::time::ClockId;

use super::link::Launch;
use super::sandbox::resolve;
use super::table::Status;
use super::{Error, Sandbox};

pub const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/tty", "/dev/ptmx", "/dev/fd", "/dev/dtracehelper"];
/// Apple's tools write under `/var/folders` whatever `TMPDIR` says.
pub const SHARED_TEMP: &[&str] = &["/private/tmp", "/private/var/folders"];
pub const CLOCK_WITH_SLEEP: ClockId = ClockId::Monotonic;
pub const ADOPTS_ORPHANS: bool = false;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// The name of the sandbox that works here, or why there is none.
pub fn sandbox_support() -> Result<&'static str, Error> {
    let trial =
        std::process::Command::new(SANDBOX_EXEC).args(["-p", "(version 1)(allow default)", "/usr/bin/true"]).output();
    match trial {
        Ok(output) if output.status.success() => Ok("Seatbelt"),
        Ok(output) => Err(Error::Sandbox { reason: String::from_utf8_lossy(&output.stderr).trim().to_owned() }),
        Err(error) => Err(Error::Sandbox { reason: format!("{SANDBOX_EXEC}: {error}") }),
    }
}

pub fn confine(launch: &mut Launch, sandbox: &Sandbox) -> Result<(), Error> {
    // The last rule that matches decides.
    let mut profile = String::from(
        r#"(version 1)(allow default)(deny signal)(allow signal (target same-sandbox))
           (deny file-write*)(allow file-write* (regex #"^/dev/ttys[0-9]+$"))"#,
    );
    let mut arguments = vec![SANDBOX_EXEC.into()];
    // Paths go in as parameters, so nothing in one can be read as a rule.
    let mut rule = |action: &str, path: &Path| {
        let name = format!("PATH{}", arguments.len());
        let _ = write!(profile, r#"({action} (subpath (param "{name}")))"#);
        let mut definition = std::ffi::OsString::from(format!("-D{name}="));
        definition.push(path);
        arguments.push(definition);
    };
    let mut grants: Vec<_> = sandbox.writable.iter().map(|grant| (resolve(&grant.path), grant.create)).collect();
    // Widest first, so that closing the state folder inside one grant leaves the slot inside it open.
    grants.sort();
    for (path, create) in &grants {
        if *create {
            let _ = fs::create_dir_all(path);
        }
        rule("allow file-write*", path);
        sandbox.protected.iter().filter(|kept| kept.starts_with(path)).for_each(|kept| rule("deny file-write*", kept));
    }
    sandbox.hidden().iter().for_each(|store| rule("deny file-read-data", store));
    let named = sandbox.writable.iter().filter(|grant| grant.named).map(|grant| &grant.path);
    named.chain(&sandbox.readable).for_each(|path| rule("allow file-read-data", &resolve(path)));

    let program = mem::replace(&mut launch.program, SANDBOX_EXEC.into());
    arguments.extend(["-p".into(), profile.into(), program.into()]);
    launch.arguments.splice(..1, arguments);
    Ok(())
}

pub fn own_executable() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn become_keeper() -> io::Result<()> {
    Ok(())
}

pub fn enter_child(_ruleset: Option<&OwnedFd>) -> io::Result<()> {
    Ok(())
}

pub fn processes() -> Vec<Pid> {
    // Process ids have five digits at most.
    let mut pids = vec![0; 100_000];
    // SAFETY: the size given is the buffer's own, in bytes.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
    pids.into_iter().take(count.max(0) as usize).filter_map(Pid::from_raw).collect()
}

pub fn status(pid: Pid) -> Option<Status> {
    const WITH_ZOMBIES: u64 = 1;
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: the struct is plain integers, and the size given is its own.
    let (filled, info) = unsafe {
        let mut info: libc::proc_bsdinfo = mem::zeroed();
        (libc::proc_pidinfo(pid.as_raw_pid(), libc::PROC_PIDTBSDINFO, WITH_ZOMBIES, (&raw mut info).cast(), size), info)
    };
    (filled == size)
        .then(|| Status { parent: Pid::from_raw(info.pbi_ppid as i32), ended: info.pbi_status == libc::SZOMB })
}

/// Separated by NUL bytes.
pub fn arguments(pid: Pid) -> Vec<u8> {
    // They follow a count, the executable's path and padding.
    let block = variables(pid).into_iter().skip(size_of::<i32>());
    block.skip_while(|&byte| byte != 0).skip_while(|&byte| byte == 0).collect()
}

/// Separated by NUL bytes, after the arguments.
pub fn variables(pid: Pid) -> Vec<u8> {
    let mut query = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.as_raw_pid()];
    let mut size = 0;
    // SAFETY: with no buffer the call only reports a size; with one, it writes no more than `size` bytes.
    let mut ask = |buffer: *mut u8, size: &mut usize| unsafe {
        libc::sysctl(query.as_mut_ptr(), 3, buffer.cast(), size, ptr::null_mut(), 0) == 0
    };
    ask(ptr::null_mut(), &mut size);
    let mut block = vec![0; size];
    let filled = size > 0 && ask(block.as_mut_ptr(), &mut size);
    block.truncate(if filled { size } else { 0 });
    block
}

/// Writes files to the device, without waiting for the device's own cache.
pub fn write_back(files: &[fs::File]) -> io::Result<()> {
    files.iter().try_for_each(|file| Ok(rustix::fs::fsync(file)?))
}
