//! Runs a command that may print without end, and takes no input.

use std::process::ExitStatus;
use std::time::Instant;

use super::{Cancel, Error, Event, Line, Site, Tree};

/// How a followed program ended. Whichever way, no process is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

impl Tree {
    /// Starts a shell command with its output on one stream, so that the lines keep their order.
    pub fn shell(site: &Site, command: &str, cancel: &Cancel) -> Result<Self, Error> {
        Self::spawn(site, "/bin/sh", ["-c", &format!("exec 2>&1; {command}")], cancel)
    }

    /// Gives `hear` each line, and `None` whenever the output pauses. A program that is stopped is still heard out: its
    /// last words, often an unfinished line or a stack trace, say where it hung.
    pub fn follow(mut self, deadline: Instant, mut hear: impl FnMut(Option<Line<'_>>)) -> End {
        self.close_stdin();
        let mut cut_short = None;
        loop {
            match self.next(deadline) {
                Event::Line(line) => hear(Some(line)),
                Event::Drained => hear(None),
                Event::Exited(status) => return cut_short.unwrap_or(End::Exited(status)),
                Event::Deadline => cut_short = Some(End::TimedOut),
                Event::Cancelled => cut_short = Some(End::Cancelled),
            }
            if cut_short.is_some() && self.status().is_none() {
                self.stop();
            }
        }
    }
}
