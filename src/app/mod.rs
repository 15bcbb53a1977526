//! The live app: the project's own server, run in the sandbox while a rival tries it, and the screenshots they take.

mod evidence;
mod probe;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::ExitStatus;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use evidence::keep_screenshots;

use crate::config;
use crate::mission::Failure;
use crate::process::{Cancel, Event, Site, Tail, Tree};

const LOG_LIMIT: usize = 8 << 20;
/// How much of the end of its output explains an app that did not start.
const EVIDENCE: usize = 6 << 10;
const GLANCE: Duration = Duration::from_millis(50);

/// Dropping it ends the app and everything that the app started.
pub struct Server {
    stop: Cancel,
    /// Gives how the app ended, and the end of its output.
    reader: Option<JoinHandle<(ExitStatus, String)>>,
}

/// Where and how to start an app.
pub struct Start<'a> {
    pub command: &'a str,
    pub settings: &'a config::App,
    pub site: &'a Site,
    pub port: u16,
    /// The file that takes its output.
    pub log: &'a Path,
}

pub fn url(port: u16) -> String {
    format!("http://localhost:{port}")
}

impl Server {
    /// Returns once the app answers.
    pub fn start(start: &Start, cancel: &Cancel) -> Result<Self, Failure> {
        let &Start { command, settings, site, port, .. } = start;
        if probe::connect(port).is_some() {
            return Err(Failure::new(format!("another program is using port {port}"), ""));
        }
        let mut server = Self::spawn(start).map_err(|why| Failure::new(why.to_string(), ""))?;
        let deadline = Instant::now() + settings.wait;
        let in_time = || Instant::now() < deadline && !cancel.is_cancelled();
        let mut last_status = None;
        while in_time() && !server.has_ended() {
            match probe::status(port, &settings.ready, &in_time) {
                // An API often has nothing at `/`, and its 404 shows that it is up.
                Some(..500) => return Ok(server),
                status => last_status = status.or(last_status),
            }
            cancel.sleep(GLANCE);
        }
        let ended_by_itself = server.has_ended();
        let (status, output) = server.end().unwrap_or_default();
        let (address, wait) = (url(port) + &settings.ready, humantime::format_duration(settings.wait));
        let summary = match last_status {
            _ if ended_by_itself && status.success() => {
                "it ended without serving; it must stay in the foreground".into()
            }
            _ if ended_by_itself => format!("it ended ({status})"),
            Some(code) => format!("{address} still answered with status {code} after {wait}"),
            None => format!("nothing answered at {address} within {wait}"),
        };
        let hint = site.denial_hint(&output).unwrap_or_default();
        Err(Failure::new(summary, format!("$ {command}\n{output}{hint}")))
    }

    pub fn has_ended(&self) -> bool {
        self.reader.as_ref().is_none_or(JoinHandle::is_finished)
    }

    fn spawn(start: &Start) -> anyhow::Result<Self> {
        let (log, stop, mut site) = (File::create(start.log)?, Cancel::new(), start.site.clone());
        // Development servers open the user's own browser unless told not to.
        site.set("PORT", start.port.to_string()).set("BROWSER", "none").set("PYTHONUNBUFFERED", "1");
        // Its input stays open, since some servers take the end of it as a request to exit.
        let tree = Tree::shell(&site, start.command, &stop)?;
        Ok(Self { stop, reader: Some(thread::Builder::new().spawn(move || read_output(tree, log))?) })
    }

    fn end(&mut self) -> Option<(ExitStatus, String)> {
        self.stop.cancel();
        self.reader.take()?.join().ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.end();
    }
}

/// A log that cannot be written loses output, and must not stall the app.
fn read_output(mut tree: Tree, mut log: File) -> (ExitStatus, String) {
    let (mut end, mut logged, mut stopped) = (Tail::new(EVIDENCE), 0, false);
    loop {
        match tree.next(Instant::now() + Duration::from_hours(24)) {
            Event::Line(line) => {
                let line = format!("{}\n", anstream::adapter::strip_str(&String::from_utf8_lossy(line.bytes)));
                if logged < LOG_LIMIT {
                    logged += line.len();
                    let cut = if logged < LOG_LIMIT { "" } else { "[cut: the log is full]\n" };
                    let _ = log.write_all([&line, cut].concat().as_bytes());
                }
                end.push(&line);
            }
            Event::Cancelled => {
                stopped = true;
                tree.stop();
            }
            Event::Exited(status) => {
                if !stopped {
                    let _ = writeln!(log, "[the app ended: {status}]");
                }
                return (status, end.text().to_owned());
            }
            Event::Drained | Event::Deadline => {}
        }
    }
}
