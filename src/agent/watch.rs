//! Runs one CLI process to its end, under the limits on silence and on a whole run.

use std::borrow::Cow;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use humantime::format_duration;
use serde_json::Value;

use super::pane::Pane;
use super::tally::Tally;
use super::turn::{Halt, Turn};
use crate::mission::Interruption;
use crate::process::{self, Event, Line, SleepWatch, Stream, Tail, Tree, tail};

/// How long a CLI may take to exit once it has had its say, or to answer a request to stop.
const LINGER: Duration = Duration::from_secs(2);
/// How much of a line that has not ended yet is shown, and how much of stderr is kept.
const GLIMPSE: usize = 4 << 10;

/// One CLI's side of a run, with no I/O of its own.
pub trait Decoder {
    /// Takes a line of stdout.
    fn hear(&mut self, line: &str, pane: &mut Pane) -> Flow;

    /// What the run came to, given how the process ended.
    fn conclude(&mut self, exit: &Exit) -> Result<Value, Halt>;

    fn tally(&self) -> Tally {
        Tally::default()
    }

    /// What to send now, for a protocol that keeps stdin open.
    fn outgoing(&mut self) -> Option<Vec<u8>> {
        None
    }

    /// Queues a request to stop, if the protocol has one.
    fn ask_to_stop(&mut self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    On,
    /// The line is no part of the protocol, and is shown as it is.
    Foreign,
    /// The CLI has said that it will be silent for this long.
    Pausing(Duration),
    /// It has had its say and should exit.
    Over,
    /// Waiting for it is no use.
    Hopeless,
}

#[derive(Debug, Default)]
pub struct Exit {
    pub status: ExitStatus,
    /// The end of it.
    pub stderr: String,
}

pub enum Input<'a> {
    /// All of stdin, for a program whose output is plain text.
    Plain(&'a str),
    /// All of stdin, for a program that prints events.
    Prompt(&'a str),
    /// The decoder does the talking. These agents log freely to stderr, so it is shown only if they fail.
    Dialogue,
}

impl Exit {
    /// For a process that ended without reporting a result.
    pub fn crash(&self) -> Halt {
        const BAD_FLAG: &[&str] = &[
            "unknown option",
            "unknown configuration field",
            "unknown argument",
            "unexpected argument",
            "invalid value",
            "allowed choices are",
        ];
        let mut lines = self.stderr.lines();
        match lines.find(|line| BAD_FLAG.iter().any(|phrase| line.to_lowercase().contains(phrase))) {
            Some(complaint) if !self.status.success() => Halt::Incompatible(complaint.trim().to_owned()),
            _ => Halt::Failed(format!("The agent ended without a result ({})", self.status)),
        }
    }
}

/// Leaves the decoder's tally in `turn`, however the run ends.
pub fn watch(
    turn: &mut Turn,
    args: &[String],
    input: Input,
    decoder: &mut impl Decoder,
    pane: &mut Pane,
) -> Result<Value, Halt> {
    let args = turn.backend.arguments().iter().chain(args);
    let mut tree = Tree::spawn(&turn.site, turn.backend.program(), args, turn.post.cancel)?;
    if let Input::Plain(prompt) | Input::Prompt(prompt) = input {
        tree.send(prompt.as_bytes());
        tree.close_stdin();
    }
    pane.mask_with(&turn.site.mask);
    let sleep = SleepWatch::start();
    let mut raw = RawOutput { shown: [0; 2], stderr: Tail::new(8 * GLIMPSE) };
    let mut watchdog = Watchdog::start(turn);
    let mut cut_short = None;
    let status = loop {
        if let Some(bytes) = decoder.outgoing() {
            tree.send(&bytes);
        }
        let reason = match tree.next(watchdog.deadline(pane.tool_is_running())) {
            Event::Line(line) => {
                match raw.take(&line, &input, decoder, pane) {
                    Flow::On | Flow::Foreign => {}
                    Flow::Pausing(pause) => watchdog.pause = pause,
                    Flow::Over => {
                        tree.close_stdin();
                        watchdog.wind_up();
                    }
                    Flow::Hopeless => {
                        watchdog.wind_up();
                        tree.stop();
                    }
                }
                continue;
            }
            Event::Drained => {
                if matches!(input, Input::Plain(_)) {
                    raw.glimpse(&tree, pane);
                }
                pane.flush();
                watchdog.heard();
                continue;
            }
            Event::Exited(status) => break status,
            Event::Cancelled => Halt::Interrupted(Interruption::Stopped),
            Event::Deadline => watchdog.overrun(),
        };
        if watchdog.last_call.is_none() {
            watchdog.wind_up();
            cut_short = Some(reason);
            if decoder.ask_to_stop() {
                continue;
            }
        }
        tree.stop();
    };
    turn.tally = decoder.tally();
    let exit = Exit { status, stderr: raw.stderr.text().to_owned() };
    let result = cut_short.map_or_else(|| decoder.conclude(&exit), Err);
    if matches!(input, Input::Dialogue) && !pane.responded() && !matches!(result, Ok(_) | Err(Halt::Interrupted(_))) {
        pane.output(&exit.stderr);
    }
    match result {
        Err(Halt::Failed(_) | Halt::Refused(_)) if sleep.slept() => Err(Halt::Interrupted(Interruption::Stopped)),
        result => result,
    }
}

struct Watchdog {
    silence: Duration,
    run: Duration,
    started: Instant,
    quiet_since: Instant,
    pause: Duration,
    /// Once the run is ending, when its process is stopped.
    last_call: Option<Instant>,
}

impl Watchdog {
    fn start(turn: &Turn) -> Self {
        let (silence, run, now) = (turn.post.settings.limits.silence, turn.post.settings.limits.run, Instant::now());
        Self { silence, run, started: now, quiet_since: now, pause: Duration::ZERO, last_call: None }
    }

    fn heard(&mut self) {
        self.quiet_since = Instant::now() + std::mem::take(&mut self.pause);
    }

    fn wind_up(&mut self) {
        self.last_call.get_or_insert_with(|| Instant::now() + LINGER);
    }

    fn deadline(&self, tool_is_running: bool) -> Instant {
        let end = self.started + self.run;
        self.last_call.unwrap_or(if tool_is_running { end } else { end.min(self.quiet_since + self.silence) })
    }

    fn overrun(&self) -> Halt {
        Halt::Failed(match self.started.elapsed() >= self.run {
            true => format!("The agent was stopped at the limit of {} for a run", format_duration(self.run)),
            false => format!("The agent was stopped after {} of silence", format_duration(self.silence)),
        })
    }
}

/// What a process prints outside its protocol.
struct RawOutput {
    /// For each stream, how much of its unfinished line has been shown.
    shown: [usize; 2],
    stderr: Tail,
}

impl RawOutput {
    fn take(&mut self, line: &Line, input: &Input, decoder: &mut impl Decoder, pane: &mut Pane) -> Flow {
        let shown = std::mem::take(&mut self.shown[line.stream as usize]);
        let text = decode(line.bytes.get(shown..).unwrap_or_default());
        let flow = match line.stream {
            Stream::Stdout => decoder.hear(&text, pane),
            Stream::Stderr => {
                self.stderr.push_line(tail(&text, GLIMPSE));
                if matches!(input, Input::Dialogue) { Flow::On } else { Flow::Foreign }
            }
        };
        if flow == Flow::Foreign {
            pane.output(&[&text, "\n"].concat());
        }
        if line.cut > 0 {
            pane.notice(&format!("{} bytes were cut from the end of a line", line.cut));
        }
        flow
    }

    /// Shows a line that has begun, such as a question that the program is waiting to have answered.
    fn glimpse(&mut self, tree: &Tree, pane: &mut Pane) {
        for (stream, shown) in [Stream::Stdout, Stream::Stderr].into_iter().zip(&mut self.shown) {
            if *shown < GLIMPSE {
                let begun = tree.partial(stream);
                let new = begun.get(*shown..).unwrap_or_default();
                // A character that is split between writes waits for its other half.
                let whole = new.len() - new.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
                pane.output(&decode(&new[..whole]));
                *shown += whole;
            }
        }
    }
}

/// A field of an event as text. One that is missing or of another type is empty.
pub fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

impl From<process::Error> for Halt {
    fn from(error: process::Error) -> Self {
        match error {
            process::Error::Cancelled => Self::Interrupted(Interruption::Stopped),
            error => Self::Stuck(error.to_string()),
        }
    }
}
