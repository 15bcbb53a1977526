//! `rivals logs`: what agents and checks printed, as plain text.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use anyhow::Result;

use super::{Exit, until_exit};
use crate::engine::Session;
use crate::mission::{Activity, Task, TaskId};
use crate::store::{Follower, LogReader, plain_text};

const PAGE: u64 = 1 << 20;
const FOLLOW_PAUSE: Duration = Duration::from_millis(100);

pub fn show(session: &Session, name: Option<&str>, follow: bool) -> Result<Exit> {
    let follower = until_exit(Follower::open(&session.dir)?);
    write(session, follower, name, follow, BufWriter::with_capacity(1 << 16, io::stdout().lock())).map(|()| Exit::Done)
}

pub fn write(
    session: &Session,
    follower: &mut Follower,
    name: Option<&str>,
    follow: bool,
    to: impl Write,
) -> Result<()> {
    let lane = name.map(|name| follower.mission().lane_named(name)).transpose()?;
    let mut out = Transcript::new(to);
    // How far each unfinished task's log has been printed.
    let (mut offsets, mut known) = (BTreeMap::<TaskId, u64>::new(), 0);
    loop {
        let more_to_come = follow && session.is_running();
        follower.refresh()?;
        let mission = follower.mission();
        let wanted = mission.tasks[known..].iter().filter(|task| lane.as_ref().is_none_or(|lane| task.lane == *lane));
        offsets.extend(wanted.map(|task| (task.id, 0)));
        known = mission.tasks.len();
        for (id, offset) in &mut offsets {
            let Some(reader) = LogReader::open(&session.dir.log(*id)) else { continue };
            let end = reader.size();
            while *offset < end {
                let page = reader.forward(*offset, PAGE)?;
                if page.is_empty() {
                    break;
                }
                page.activities().try_for_each(|(_, activity)| out.add(mission.task(*id), &activity))?;
                *offset = page.end;
            }
        }
        offsets.retain(|id, _| mission.task(*id).ended.is_none());
        if !more_to_come {
            out.end_line()?;
            out.to.flush()?;
            return Ok(());
        }
        out.to.flush()?;
        std::thread::sleep(FOLLOW_PAUSE);
    }
}

struct Transcript<W> {
    to: W,
    /// Whose piece came last, and of what kind, since pieces of one kind join up.
    last: Option<(TaskId, Discriminant<Activity<'static>>)>,
    mid_line: bool,
}

impl<W: Write> Transcript<W> {
    fn new(to: W) -> Self {
        Self { to, last: None, mid_line: false }
    }

    fn add(&mut self, task: &Task, activity: &Activity<'_>) -> io::Result<()> {
        let kind = discriminant(&match activity {
            Activity::Text(_) => Activity::Text("".into()),
            Activity::Thinking(_) => Activity::Thinking("".into()),
            _ => Activity::Output("".into()),
        });
        let last = self.last.replace((task.id, kind));
        if last != self.last {
            self.end_line()?;
        }
        if last.is_none_or(|(id, _)| id != task.id) {
            let item = task.lane.item().map(|item| format!(" · {item}")).unwrap_or_default();
            let gap = if last.is_some() { "\n" } else { "" };
            writeln!(self.to, "{gap}── {}{item} · try {} ──", task.step.name(), task.attempt)?;
        }
        match activity {
            Activity::Opened { .. } => Ok(()),
            Activity::Text(text) | Activity::Thinking(text) | Activity::Output(text) => self.write(text),
            Activity::Call { tool, detail, .. } => self.lines(&format!("> {tool} {detail}")),
            Activity::Result { output, diff, .. } => self.lines(diff.as_deref().unwrap_or(output)),
            Activity::Notice(text) => self.lines(&format!("[{text}]")),
        }
    }

    fn lines(&mut self, text: &str) -> io::Result<()> {
        self.end_line()?;
        self.write(text)?;
        self.end_line()
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        let text = plain_text(text);
        if !text.is_empty() {
            self.mid_line = !text.ends_with('\n');
        }
        self.to.write_all(text.as_bytes())
    }

    fn end_line(&mut self) -> io::Result<()> {
        if self.mid_line { self.write("\n") } else { Ok(()) }
    }
}
