//! A running program with all its descendants, read line by line.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

use super::cancel::Bell;
use super::lines::{CHUNK, LINE_LIMIT, Lines};
use super::link::{Keeper, Launch, Stop};
use super::table::{self, KILL_PATIENCE, TREE_VARIABLE};
use super::{Cancel, Error, Mask, Site, platform, spares};

/// Agent CLIs take a fraction of a second to report their cost after an interrupt.
const GRACES: [(Stop, Duration); 3] = [
    (Stop::Interrupt, Duration::from_secs(2)),
    (Stop::Terminate, Duration::from_secs(1)),
    (Stop::Kill, KILL_PATIENCE.saturating_mul(2)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug)]
pub struct Line<'a> {
    pub stream: Stream,
    /// Without the newline, and with the site's secrets masked.
    pub bytes: &'a [u8],
    /// How many bytes past [`LINE_LIMIT`] were dropped from its end.
    pub cut: usize,
}

#[derive(Debug)]
pub enum Event<'a> {
    Line(Line<'a>),
    /// Output came, and there is no more for now: the time to flush a log, or look at [`Tree::partial`].
    Drained,
    /// The tree runs on.
    Deadline,
    /// Given once. The tree runs on until [`Tree::stop`].
    Cancelled,
    /// Every line has been given and every process is gone. Further calls repeat it.
    Exited(ExitStatus),
}

#[derive(Default)]
pub(super) struct Output {
    pipe: Option<PipeReader>,
    pub lines: Lines,
}

enum Life {
    Running(Keeper),
    Ended(ExitStatus),
}

/// Dropping it ends every process in it.
pub struct Tree {
    life: Life,
    id: String,
    stdin: Option<PipeWriter>,
    unsent: VecDeque<u8>,
    closing_stdin: bool,
    pub(super) outputs: [Output; 2],
    /// Until a cancellation has been reported.
    bell: Option<Bell>,
    drained: bool,
    mask: Mask,
    masked: Vec<u8>,
}

impl Tree {
    pub fn spawn(
        site: &Site,
        program: impl AsRef<OsStr>,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let program = program.as_ref();
        let failed = |cause| Error::Start { program: program.display().to_string(), cause };
        let bell = cancel.bell().map_err(failed)?.ok_or(Error::Cancelled)?;
        let pipe = || io::pipe().map_err(failed);
        let ((their_stdin, stdin), (stdout, their_stdout), (stderr, their_stderr)) = (pipe()?, pipe()?, pipe()?);
        for ours in [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()] {
            ioctl_fionbio(ours, true).map_err(|errno| failed(errno.into()))?;
        }
        let id = uuid::Uuid::new_v4().to_string();
        let mut launch = Launch {
            program: site.find(program)?,
            cwd: std::path::absolute(&site.cwd).map_err(failed)?,
            arguments: [program.into()].into_iter().chain(args.into_iter().map(|arg| arg.as_ref().into())).collect(),
            env: site.env.clone(),
            stdio: [their_stdin.into(), their_stdout.into(), their_stderr.into()],
            ruleset: None,
        };
        launch.env.extend([(TREE_VARIABLE.into(), id.clone().into()), ("PWD".into(), launch.cwd.clone().into())]);
        if let Some(sandbox) = &site.sandbox {
            platform::confine(&mut launch, sandbox)?;
        }
        let keeper = Keeper::run(&launch).map_err(|cause| match site.cwd.is_dir() {
            true => failed(cause),
            false => failed(io::Error::other(format!("the folder {} is missing", site.cwd.display()))),
        })?;
        Ok(Self {
            life: Life::Running(keeper),
            id,
            stdin: Some(stdin),
            unsent: VecDeque::new(),
            closing_stdin: false,
            outputs: [stdout, stderr].map(|pipe| Output { pipe: Some(pipe), lines: Lines::default() }),
            bell: Some(bell),
            drained: false,
            mask: site.mask.clone(),
            masked: Vec::new(),
        })
    }

    /// Queues input, which goes out as the program takes it. What it never reads is dropped.
    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend(bytes);
        self.write_input();
    }

    /// Closes the program's input once all that is queued has gone out.
    pub fn close_stdin(&mut self) {
        self.closing_stdin = true;
        self.write_input();
    }

    /// Waits for whatever happens next. Not even a flood of output holds up the deadline or a cancellation.
    pub fn next(&mut self, deadline: Instant) -> Event<'_> {
        let (stream, (place, cut)) = 'line: loop {
            for (stream, output) in [Stream::Stdout, Stream::Stderr].into_iter().zip(&mut self.outputs) {
                let ended = output.pipe.is_none();
                if let Some(line) = output.lines.next().or_else(|| ended.then(|| output.lines.rest())?) {
                    break 'line (stream, line);
                }
            }
            if let Some(status) = self.status() {
                return Event::Exited(status);
            }
            if std::mem::take(&mut self.drained) {
                return Event::Drained;
            }
            if let Some(event) = self.wait(deadline, usize::MAX) {
                return event;
            }
        };
        let raw = self.outputs[stream as usize].lines.get(place);
        let bytes = match if cut == 0 { self.mask.bytes(raw) } else { self.mask.unfinished(raw) } {
            Cow::Borrowed(bytes) => bytes,
            Cow::Owned(masked) => {
                self.masked = masked;
                &self.masked
            }
        };
        Event::Line(Line { stream, bytes, cut })
    }

    /// After [`Event::Drained`]: the line that has begun and not ended, masked. It comes again, whole, as a [`Line`].
    pub fn partial(&self, stream: Stream) -> Cow<'_, [u8]> {
        self.mask.unfinished(self.outputs[stream as usize].lines.pending())
    }

    /// Interrupts, then terminates, then kills, and returns when every process is gone. [`Tree::next`] still gives
    /// what they printed.
    pub fn stop(&mut self) -> ExitStatus {
        self.end(&GRACES)
    }

    fn end(&mut self, steps: &[(Stop, Duration)]) -> ExitStatus {
        self.bell = None;
        for &(stop, grace) in steps {
            let deadline = Instant::now() + grace;
            if let Life::Running(keeper) = &self.life {
                keeper.stop(stop);
            }
            // Nobody takes lines meanwhile, so a program that floods is left to block.
            while self.status().is_none() && self.wait(deadline, 2 * LINE_LIMIT).is_none() {}
        }
        self.status().unwrap_or_else(|| self.finish(None))
    }

    pub(super) fn status(&self) -> Option<ExitStatus> {
        match self.life {
            Life::Running(_) => None,
            Life::Ended(status) => Some(status),
        }
    }

    /// Waits once, and moves whatever is ready. An output is left unread while `most` bytes of it are pending.
    pub(super) fn wait(&mut self, deadline: Instant, most: usize) -> Option<Event<'static>> {
        let Life::Running(keeper) = &self.life else { return None };
        let Some(timeout) = deadline.checked_duration_since(Instant::now()) else { return Some(Event::Deadline) };
        let [stdout, stderr] =
            self.outputs.each_ref().map(|output| output.pipe.as_ref().filter(|_| output.lines.pending().len() < most));
        let watched = [
            stdout.map(|pipe| PollFd::new(pipe, PollFlags::IN)),
            stderr.map(|pipe| PollFd::new(pipe, PollFlags::IN)),
            self.stdin.as_ref().filter(|_| !self.unsent.is_empty()).map(|pipe| PollFd::new(pipe, PollFlags::OUT)),
            self.bell.as_ref().map(|bell| PollFd::new(&bell.0, PollFlags::IN)),
            Some(PollFd::new(keeper, PollFlags::IN)),
        ];
        let mut fds: Vec<_> = watched.iter().flatten().cloned().collect();
        // macOS takes no timeout past 24 days. A signal, like a timeout, just means looking again.
        let timeout = Timespec::try_from(timeout.min(Duration::from_secs(86_400))).ok();
        poll(&mut fds, timeout.as_ref()).ok()?;
        let mut results = fds.iter().map(|fd| !fd.revents().is_empty());
        let [stdout, stderr, stdin, cancelled, ended] = watched.map(|fd| fd.is_some() && results.next() == Some(true));
        let status = ended.then(|| keeper.number().ok());

        for (output, _) in self.outputs.iter_mut().zip([stdout, stderr]).filter(|(_, ready)| *ready) {
            self.drained |= output.read() > 0;
        }
        if stdin {
            self.write_input();
        }
        if let Some(status) = status {
            self.finish(status);
        }
        if cancelled {
            self.bell = None;
            return Some(Event::Cancelled);
        }
        None
    }

    /// Takes the keeper's last word, or clears up after one that has died without it.
    fn finish(&mut self, answer: Option<i32>) -> ExitStatus {
        let status = ExitStatus::from_raw(answer.unwrap_or(libc::SIGKILL));
        match std::mem::replace(&mut self.life, Life::Ended(status)) {
            Life::Running(keeper) if answer.is_some() => spares::keep(keeper),
            lost => {
                drop(lost);
                table::end_all(|| table::marked(TREE_VARIABLE, self.id.as_ref()));
            }
        }
        for output in &mut self.outputs {
            // Only what a pipe can hold, in case a process outside the tree was handed its other end.
            let mut left = 16 * CHUNK;
            while let read @ 1.. = output.read()
                && read < left
            {
                left -= read;
            }
            output.pipe = None;
        }
        self.stdin = None;
        status
    }

    fn write_input(&mut self) {
        while let Some(pipe) = &mut self.stdin
            && !self.unsent.is_empty()
        {
            match pipe.write(self.unsent.as_slices().0) {
                Ok(written) => _ = self.unsent.drain(..written),
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => return,
                Err(_) => self.stdin = None,
            }
        }
        self.unsent = VecDeque::new();
        if self.closing_stdin {
            self.stdin = None;
        }
    }
}

impl Output {
    fn read(&mut self) -> usize {
        match self.pipe.as_ref().map(|pipe| self.lines.read_from(pipe)) {
            Some(Ok(read @ 1..)) => return read,
            Some(Err(Errno::AGAIN | Errno::INTR)) => {}
            Some(Ok(0) | Err(_)) | None => self.pipe = None,
        }
        0
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.end(&GRACES[2..]);
    }
}
