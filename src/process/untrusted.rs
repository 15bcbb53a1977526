//! Reads, from outside the sandbox, a file that a sandboxed program may have made.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// At most the first `limit` bytes. It follows no link at `path`, and a pipe does not make it wait.
pub fn read_untrusted(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    file.take(limit).read_to_end(&mut content)?;
    Ok(content)
}
