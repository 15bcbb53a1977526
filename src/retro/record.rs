//! What went wrong in past missions, as the retro is shown it: one entry for each incident, under a label to cite.

use std::collections::HashSet;
use std::fmt::Write;

use crate::mission::{Action, Finish, Judgement, Kind, Mission, Ruling, Settlement, Task, Weighed, counted};
use crate::process::tail;
use crate::report::Report;
use crate::store::{MissionDir, one_line};

/// Of one text, and of the whole record. The latest missions are kept.
const QUOTE_LIMIT: usize = 500;
const RECORD_LIMIT: usize = 120 << 10;
const MISSION_LIMIT: usize = RECORD_LIMIT / 3;

#[derive(Default)]
pub struct Incidents {
    pub text: String,
    /// What a lesson may cite.
    pub labels: HashSet<String>,
    pub missions: usize,
    /// What could not be read, or did not fit.
    pub gaps: Vec<String>,
}

impl Incidents {
    /// `dirs` are newest first.
    pub fn of(dirs: &[MissionDir]) -> Self {
        let mut record = Self::default();
        for (index, dir) in dirs.iter().enumerate() {
            if record.text.len() + MISSION_LIMIT > RECORD_LIMIT {
                record.gaps.push(format!("There was no room for {}.", counted(dirs.len() - index, "older mission")));
                break;
            }
            match dir.load() {
                Ok(mission) => record.add(&mission, dir),
                Err(error) => record.gaps.push(format!("{} was skipped: {error}.", dir.id())),
            }
        }
        record
    }

    fn add(&mut self, mission: &Mission, dir: &MissionDir) {
        self.missions += 1;
        let mut incidents = incidents(mission);
        if incidents.is_empty() {
            return;
        }
        // The latest are the likeliest to be about bugs that were caught late.
        let mut room = MISSION_LIMIT;
        let fits = |(label, text): &&(String, String)| {
            room = room.saturating_sub(label.len() + text.len());
            room > 0
        };
        let cut = incidents.len() - incidents.iter().rev().take_while(fits).count();
        if cut > 0 {
            self.gaps.push(format!(
                "There was no room for the first {} of {}.",
                counted(cut, "incident"),
                mission.id()
            ));
        }
        let report = Report::of(mission, dir);
        let score = report.score.map(|score| format!(", {score}")).unwrap_or_default();
        let (items, minutes) = (counted(report.items.len(), "item"), (report.working_seconds / 60.0).ceil());
        let (title, state, cost) = (quote(report.title), report.state, report.spend.cost());
        let _ = writeln!(
            self.text,
            "Mission {}: {title} ({state}{score}; {items}, {minutes} min, cost {cost})",
            mission.id()
        );
        for (label, text) in incidents.drain(cut..) {
            let _ = writeln!(self.text, "[{label}] {text}");
            self.labels.insert(label);
        }
        self.text.push('\n');
    }
}

/// Runs that went wrong, then what the person had to put right.
fn incidents(mission: &Mission) -> Vec<(String, String)> {
    let runs = mission.tasks.iter().flat_map(|task| {
        let item = mission.item_in(&task.lane).map(|item| format!(" on {} ({})", item.id(), quote(&item.spec.title)));
        let who = format!("{}{}", task.step.name(), item.unwrap_or_default());
        troubles(mission, task)
            .into_iter()
            .map(move |text| (format!("{}/{}", mission.id(), task.id), format!("{who} {text}")))
    });
    let decisions = mission.decisions.iter().filter_map(|decision| {
        let what = match decision.settlement.as_ref()? {
            // An approval against the gate only follows from what is in the record already.
            Settlement::Ruled { ruling, .. } if decision.kind() == Kind::Final && ruling.action == Action::Approve => {
                return None;
            }
            Settlement::Ruled { ruling, overrides } if *overrides || corrects(ruling) => {
                let comments = ruling.comments.iter().map(|each| format!(" {}:{} {}", each.file, each.line, each.text));
                let words = labelled("Their words", &(ruling.note.clone() + &comments.collect::<String>()));
                format!("chose {}{}.{words}", ruling.action, if *overrides { ", an override" } else { "" })
            }
            Settlement::TakenOver => "fixed it by hand".to_owned(),
            Settlement::Ruled { .. } | Settlement::Automatic(_) | Settlement::Withdrawn(_) => return None,
        };
        Some((format!("{}/{}", mission.id(), decision.id), format!("{}. The person {what}", quote(&decision.reason))))
    });
    runs.chain(decisions).collect()
}

/// As against letting the mission carry on.
fn corrects(ruling: &Ruling) -> bool {
    match ruling.action {
        Action::Approve | Action::Accept => false,
        Action::Retry => !ruling.note.is_empty(),
        Action::Answer | Action::SendBack | Action::Amend | Action::Drop => true,
    }
}

fn troubles(mission: &Mission, task: &Task) -> Vec<String> {
    match task.finish() {
        Some(Finish::Failed(failure)) if task.failed() => {
            let end = tail(&failure.evidence, QUOTE_LIMIT);
            vec![format!("failed: {}.{}", quote(&failure.summary), labelled("The output ends", end))]
        }
        Some(Finish::Diverged(trouble)) => {
            vec![format!("failed: {} {}", quote(&trouble.failure.summary), quote(&trouble.conflicts.join(", ")))]
        }
        Some(Finish::Checked(report)) => [("put back", &report.restored), ("saw flaky tests", &report.flaky)]
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(what, list)| format!("{what}: {}", quote(&list.join(", "))))
            .collect(),
        Some(Finish::Judged(verdict)) if verdict.outcome == Judgement::Blocked => {
            vec![format!("was blocked: {}", quote(&verdict.summary))]
        }
        _ => {
            let weighed =
                mission.weighed(task).into_iter().filter(|each| each.finding.blocks() || each.ruling.is_some());
            let tell = |Weighed { finding, ruling }| {
                let dismissal = ruling.filter(|_| !finding.blocks());
                let dismissal = dismissal.map(|ruling| format!(" The juror dismissed it: {}", quote(&ruling.reason)));
                let (text, evidence) = (quote(&finding.to_string()), labelled("Evidence", &finding.evidence));
                format!("rejected ({}): {text}{evidence}{}", finding.area.name(), dismissal.unwrap_or_default())
            };
            weighed.map(tell).collect()
        }
    }
}

/// Nothing, if there is no text.
fn labelled(label: &str, text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!(" {label}: {}", quote(text)) }
}

fn quote(text: &str) -> String {
    let end = text.floor_char_boundary(QUOTE_LIMIT);
    one_line(&text[..end]) + if end < text.len() { "…" } else { "" }
}
