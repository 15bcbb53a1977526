//! What a headless engine prints as it goes.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use serde_json::json;

use super::control::{completion, stopped, with_resume};
use super::{Exit, inbox, json_line, say};
use crate::engine::{Ending, Observer};
use crate::mission::{Entry, Mission, Speaker, Task, Timestamp};
use crate::store::MissionDir;

/// A reader that has gone away does not stop the mission, so write errors are passed over.
pub struct Printer {
    json: bool,
    zone: TimeZone,
}

impl Printer {
    pub fn new(json: bool) -> Self {
        Self { json, zone: TimeZone::system() }
    }

    pub fn close(&self, mission: &Mission, dir: &MissionDir, ending: Ending) {
        if self.json {
            let (state, exit) = (mission.phase(), Exit::from(ending) as u8);
            let (at, inbox) = (Timestamp::now(), inbox::entries(mission));
            return self.event(json!({"type": "exit", "at": at, "exit": exit, "state": state, "inbox": inbox}));
        }

        let next = match ending {
            Ending::Stopped if mission.abandoned.is_some() => "The mission was abandoned.".to_owned(),
            Ending::Stopped => stopped(dir),
            _ if !mission.open.is_empty() => inbox::text(mission, dir),
            Ending::Done => completion(mission, dir, ""),
            Ending::NeedsPerson => with_resume("The mission is paused.", dir),
        };
        let _ = say(format!("\n{next}"));
    }

    fn event(&self, event: serde_json::Value) {
        let _ = writeln!(io::stdout(), "{}", json_line(&event));
    }

    fn line(&self, at: Timestamp, mark: &str, speaker: Speaker, item: &str, text: &str) {
        let time = at.to_zoned_datetime(self.zone.clone());
        let lead = format!("{} {mark} {speaker:<9} {item:<4} ", time.strftime("%H:%M:%S"));
        let indent = format!("\n{}", " ".repeat(lead.chars().count()));
        let _ = say(lead + &text.trim().replace('\n', &indent));
    }
}

impl Observer for Printer {
    fn entry(&mut self, mission: &Mission, entry: &Entry) {
        let remark = mission.remark(entry);
        if self.json {
            return self.event(json!({
                "type": remark.kind, "at": remark.at, "speaker": remark.speaker.key(), "item": remark.item,
                "text": remark.text, "details": remark.details,
            }));
        }
        let details: String = remark.details.iter().map(|detail| format!("\n- {detail}")).collect();
        let item = remark.item.map_or("", |item| item);
        self.line(remark.at, remark.mark.symbol(), remark.speaker, item, &(remark.text + &details));
    }

    fn started(&mut self, task: &Task) {
        let Some(role) = task.step.role() else { return };
        if self.json {
            return self.event(json!({
                "type": "started", "at": task.started, "speaker": role.key(), "item": task.lane.item(),
                "attempt": task.attempt, "backend": task.backend,
            }));
        }
        let text = if task.attempt > 1 { format!("starts try {}", task.attempt) } else { "starts".into() };
        self.line(task.started, " ", Speaker::Agent(role), task.lane.item().map_or("", |item| item), &text);
    }
}
