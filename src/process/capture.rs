//! Runs a short command to its end.

use std::ffi::OsStr;
use std::process::Output;
use std::time::{Duration, Instant};

use super::{Cancel, Error, Event, Site, Tree};

/// The most that [`capture`] holds of one stream. What may print without end belongs in a [`Tree`].
pub const CAPTURE_LIMIT: usize = 256 << 20;

/// Gives `stdin` to the program and collects what it prints, byte for byte and unmasked. A failing exit status is no
/// error. However it ends, no process is left.
pub fn capture(
    site: &Site,
    program: impl AsRef<OsStr>,
    args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    stdin: &[u8],
    limit: Duration,
    cancel: &Cancel,
) -> Result<Output, Error> {
    let name = || program.as_ref().display().to_string();
    let deadline = Instant::now() + limit;
    let mut tree = Tree::spawn(site, &program, args, cancel)?;
    tree.send(stdin);
    tree.close_stdin();
    loop {
        if tree.outputs.iter().any(|output| output.lines.pending().len() > CAPTURE_LIMIT) {
            return Err(Error::TooMuchOutput { program: name() });
        }
        if let Some(status) = tree.status() {
            let [stdout, stderr] = std::mem::take(&mut tree.outputs).map(|output| output.lines.into_bytes());
            return Ok(Output { status, stdout, stderr });
        }
        match tree.wait(deadline, usize::MAX) {
            Some(Event::Deadline) => {
                let stderr = String::from_utf8_lossy(&tree.partial(super::Stream::Stderr)).into_owned();
                return Err(Error::TimedOut { program: name(), limit, stderr });
            }
            Some(_) if tree.status().is_none() => return Err(Error::Cancelled),
            Some(_) | None => {}
        }
    }
}
