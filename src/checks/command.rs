//! Runs one of the project's commands, or its hooks, and keeps a bounded account of it.

use std::borrow::Cow;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::job::{Checked, Halt, Job, listed};
use super::ledger::Permit;
use super::results::{Reader, Results};
use crate::git::{self, HookRun};
use crate::mission::{Activity, Failure, Sink};
use crate::process::{End, Tail, Tree, tail};

/// How much of the end of a command's output goes into the journal and the prompts.
const EVIDENCE: usize = 6 << 10;

/// How much of one line is read for results and evidence.
const LINE: usize = 1 << 10;

/// How much of one command's output goes into the task's log.
const LOG: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Setup,
    Format,
    Test,
    /// The tests, on a tree that is only an experiment, so that their output is of no interest.
    Probe,
    Lint,
    Extra,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Format => "format",
            Self::Test | Self::Probe => "test",
            Self::Lint => "lint",
            Self::Extra => "extra",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ending {
    #[default]
    Passed,
    Failed,
    /// The shell found no such program, or the system killed it.
    CouldNotRun,
    TimedOut,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Run {
    pub ending: Ending,
    pub took: Duration,
    /// The end of the output, less the lines about tests that passed.
    pub output: String,
    pub results: Results,
}

impl Run {
    /// pytest, Jest and Vitest fail when they find no tests, which is no failing test.
    pub fn found_no_tests(&self) -> bool {
        let says = |words: &str| self.output.contains(words);
        let none = (says("no tests ran") && !says("ERROR")) || says("No tests found") || says("No test files found");
        self.ending == Ending::Failed && self.results.tests.is_empty() && none
    }
}

impl Ending {
    fn of(status: ExitStatus) -> Self {
        match (status.code(), status.signal()) {
            (Some(0), _) => Self::Passed,
            (Some(126 | 127), _) | (_, Some(libc::SIGKILL)) => Self::CouldNotRun,
            _ => Self::Failed,
        }
    }
}

impl<'a> Job<'a> {
    pub fn execute(&mut self, kind: Kind, command: &str) -> Checked<Run> {
        self.execute_within(kind, command, self.settings.limits.check)
    }

    pub fn execute_within(&mut self, kind: Kind, command: &str, limit: Duration) -> Checked<Run> {
        let _turn = self.turn()?;
        self.commands_run += 1;
        let id = self.commands_run.to_string();
        self.sink.record(Activity::Call { id: (&id).into(), tool: kind.name().into(), detail: command.into() });
        self.sink.flush();

        let mut site = Cow::Borrowed(&self.site);
        let junit = self.settings.checks.junit.as_deref();
        let mut reader =
            matches!(kind, Kind::Test | Kind::Probe).then(|| Reader::new(site.to_mut(), self.slot, junit, self.ledger));
        let started = Instant::now();
        // One stream, because Cargo names a test program on stderr and its tests on stdout.
        let tree = Tree::shell(&site, command, self.cancel)?;
        let (mut output, mut room) = (Tail::new(2 * EVIDENCE), if kind == Kind::Probe { 0 } else { LOG });
        let end = tree.follow(started + limit, |line| {
            let Some(line) = line else { return self.sink.flush() };
            log(self.sink, &mut room, line.bytes, line.cut > 0);
            let start = String::from_utf8_lossy(&line.bytes[..line.bytes.len().min(LINE)]);
            let text = anstream::adapter::strip_str(&start).to_string();
            if !reader.as_mut().is_some_and(|reader| reader.is_good_news(&text)) {
                output.push_line(&text);
            }
        });
        let ending = match end {
            End::Exited(status) => Ending::of(status),
            End::TimedOut => Ending::TimedOut,
            End::Cancelled => return Err(Halt::Stopped),
        };
        let results = reader.map(Reader::finish).unwrap_or_default();
        let run = Run { ending, took: started.elapsed(), output: end_of(output.text()).to_owned(), results };
        let said = match ending {
            Ending::Passed | Ending::Failed => run.results.tally(),
            Ending::CouldNotRun => "could not run".into(),
            Ending::TimedOut => "ran out of time".into(),
        };
        self.sink.record(Activity::Result {
            id: id.into(),
            failed: ending != Ending::Passed,
            output: said.into(),
            diff: None,
        });
        Ok(run)
    }

    /// What to tell whoever has to mend a run that did not pass.
    pub fn failure(&self, kind: Kind, command: &str, run: &Run) -> Failure {
        let name = kind.name();
        let failing: Vec<&str> = self.failing(run).collect();
        let summary = match (run.ending, &failing[..]) {
            (Ending::TimedOut, _) => {
                format!("`{name}` did not finish within {}", humantime::format_duration(self.settings.limits.check))
            }
            (Ending::CouldNotRun, _) => format!("`{name}` could not run"),
            (_, []) => format!("`{name}` fails"),
            (_, [only]) => format!("{only} fails"),
            (_, [first, others @ ..]) => format!("{first} and {} more tests fail", others.len()),
        };
        let list = if failing.len() > 1 { format!("\nFailing:\n{}", listed(&failing)) } else { String::new() };
        Failure::new(summary, self.with_hint(format!("$ {command}\n{}{list}", run.output)))
    }

    pub fn hook_failure(&self, summary: impl Into<String>, output: &str) -> Failure {
        Failure::new(summary, self.with_hint(anstream::adapter::strip_str(end_of(output)).to_string()))
    }

    /// Runs hooks, with their output in the log.
    pub fn hooks<T>(&mut self, run: impl FnOnce(&mut HookRun<'_>) -> git::Result<T>) -> Checked<T> {
        let _turn = self.turn()?;
        let (sink, mut room) = (&mut *self.sink, LOG);
        let mut on_line = |line: &str| {
            log(sink, &mut room, line.as_bytes(), false);
            sink.flush();
        };
        let limit = self.settings.limits.check;
        Ok(run(&mut HookRun { site: &self.site, limit, cancel: self.cancel, on_line: &mut on_line })?)
    }

    fn with_hint(&self, evidence: String) -> String {
        match self.site.denial_hint(&evidence) {
            Some(hint) => format!("{evidence}\n{hint}\n"),
            None => evidence,
        }
    }

    fn turn(&self) -> Checked<Option<Permit<'a>>> {
        (!self.settings.checks.parallel).then(|| self.ledger.turn(self.cancel)).transpose()
    }
}

/// Records as much of a line as there is `room` for, and marks a cut.
fn log(sink: &mut dyn Sink, room: &mut usize, line: &[u8], was_cut: bool) {
    if *room > 0 {
        sink.record(Activity::Output(String::from_utf8_lossy(&line[..line.len().min(*room)]) + "\n"));
        *room = room.saturating_sub(line.len() + 1);
        if *room == 0 || was_cut {
            sink.record(Activity::Notice("Output was cut here: it is too long to keep.".into()));
        }
    }
}

/// The last whole lines that fit in the evidence.
fn end_of(output: &str) -> &str {
    let end = tail(output, EVIDENCE);
    end.split_once('\n').filter(|_| end.len() < output.len()).map_or(end, |(_, lines)| lines)
}
