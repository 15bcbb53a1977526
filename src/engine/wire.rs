//! The engine's socket: one JSON request a connection, and one JSON reply.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Error, Options};
use crate::mission::Command;
use crate::store::MissionDir;

const SOCKET: &str = "engine.sock";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Command(Command),
    /// The engine stays, even when idle, until this connection closes.
    Attach(Options),
    Stop,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Done,
    Refused(String),
    Failed(String),
    /// The engine is on its way out. Ask again.
    Leaving,
}

impl From<super::Result<()>> for Reply {
    fn from(result: super::Result<()>) -> Self {
        match result {
            Ok(()) => Self::Done,
            Err(Error::Refused(why)) => Self::Refused(why),
            Err(error) => Self::Failed(error.to_string()),
        }
    }
}

pub const AGENTS_CANNOT_DECIDE: &str = "only a person can do this, and an agent, a check or a hook asked";

pub fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages have only string keys");
    line.push(b'\n');
    line
}

pub fn remove_socket(dir: &MissionDir) {
    let _ = std::fs::remove_file(dir.path().join(SOCKET));
}

/// Binds or connects through a short-lived link, since a socket's address has only about a hundred bytes.
pub fn at_socket<T>(dir: &MissionDir, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let link = |path: &Path| std::os::unix::fs::symlink(dir.path(), path);
    let shortcut = tempfile::Builder::new().prefix("rivals").make_in("/tmp", link)?;
    act(&shortcut.path().join(SOCKET))
}
