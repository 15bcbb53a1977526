//! The mission as a conversation: each entry of the feed, in words. The TUI and headless progress both show these.

use std::fmt;

use super::{
    Entry, Finding, Finish, Happening, Interruption, ItemId, Judgement, Mission, Role, Settlement, Severity, Step,
    Task, Timestamp, Verdict, counted,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Remark<'a> {
    pub at: Timestamp,
    /// The kind of event, for scripts.
    pub kind: &'static str,
    pub speaker: Speaker,
    pub mark: Mark,
    pub item: Option<&'a ItemId>,
    pub text: String,
    /// Findings, questions and the like, one each.
    pub details: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    Agent(Role),
    Supervisor,
    Person,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Passed,
    Rejected,
    /// An attempt was used up.
    Failed,
    NeedsPerson,
    Plain,
}

impl fmt::Display for Speaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Agent(role) => role.name(),
            Self::Supervisor => "Hannibal",
            Self::Person => "You",
        })
    }
}

impl Speaker {
    /// The name in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Agent(role) => role.key(),
            Self::Supervisor => "supervisor",
            Self::Person => "person",
        }
    }
}

impl Mark {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Passed => "✓",
            Self::Rejected => "✗",
            Self::Failed => "↻",
            Self::NeedsPerson => "●",
            Self::Plain => "·",
        }
    }
}

impl Mission {
    pub fn remark<'a>(&'a self, entry: &'a Entry) -> Remark<'a> {
        let say =
            |kind, speaker, mark, item, text| Remark { at: entry.at, kind, speaker, mark, item, text, details: vec![] };
        match &entry.what {
            Happening::Ended(id) => self.remark_on(self.task(*id), entry.at),
            Happening::Rejected { lane, by, to, count, cap } => {
                let route = to.map_or_else(|| "at the cap".to_owned(), |to| format!("back to {to}"));
                let text = format!("{by}'s rejection is {count}/{cap}: {route}");
                say("rejection", Speaker::Supervisor, Mark::Plain, lane.item(), text)
            }
            Happening::Raised(id) => {
                let decision = &self.decisions[id.0 as usize - 1];
                let text = format!("{id} {}: {}", decision.kind(), decision.reason);
                say("decision_raised", Speaker::Supervisor, Mark::NeedsPerson, decision.item(), text)
            }
            Happening::Settled(id) => {
                let decision = &self.decisions[id.0 as usize - 1];
                let (speaker, how) = match &decision.settlement {
                    Some(Settlement::Ruled { ruling, overrides }) => {
                        (Speaker::Person, format!("{}{}", ruling.action, if *overrides { " (override)" } else { "" }))
                    }
                    Some(Settlement::Automatic(action)) => (Speaker::Supervisor, format!("{action}, by --yes")),
                    Some(Settlement::TakenOver) => (Speaker::Person, "taken over and handed back".into()),
                    Some(Settlement::Withdrawn(why)) => (Speaker::Supervisor, format!("withdrawn: {why}")),
                    None => (Speaker::Supervisor, "open".into()),
                };
                let text = format!("{id} {}: {how}", decision.kind());
                say("decision_settled", speaker, Mark::Plain, decision.item(), text)
            }
            Happening::Noted(index) => {
                let note = &self.notes[*index];
                let item = note.lane.as_ref().and_then(|lane| lane.item());
                say("note", Speaker::Person, Mark::Plain, item, note.text.clone())
            }
            Happening::Dropped(id) => {
                let text = format!("Dropped. Any unmerged work is kept at {}", self.checkpoint_ref(id));
                say("dropped", Speaker::Supervisor, Mark::Plain, Some(id), text)
            }
            Happening::Notice(text) => say("notice", Speaker::Supervisor, Mark::Plain, None, text.clone()),
        }
    }

    fn remark_on<'a>(&'a self, task: &'a Task, at: Timestamp) -> Remark<'a> {
        let speaker = task.step.role().map_or(Speaker::Supervisor, Speaker::Agent);
        let labelled = |text: &str| match task.step {
            Step::Agent(_) => text.to_owned(),
            step => format!("{}: {text}", step.name()),
        };
        let (kind, mark, text, details) = match task.finish() {
            Some(Finish::Landed(commit)) => ("merged", Mark::Passed, format!("Merged as {}", commit.short()), vec![]),
            None | Some(Finish::Interrupted(Interruption::Stopped)) => interrupted(labelled("Interrupted.")),
            Some(_) if task.superseded => interrupted(labelled("Interrupted.")),
            Some(Finish::Interrupted(Interruption::Limited { .. })) => interrupted("Waiting out a rate limit.".into()),
            Some(Finish::Interrupted(Interruption::Unreachable { detail } | Interruption::SignedOut { detail })) => {
                interrupted(format!("Interrupted: {detail}"))
            }
            Some(Finish::Planned(plan)) => {
                let text = format!("{}. {}", counted(plan.items.len(), "item"), plan.summary);
                ("plan", Mark::Passed, text, vec![])
            }
            Some(Finish::Judged(verdict)) => {
                let mark = match verdict.judgement(task.step.role().unwrap_or(Role::Lynch)) {
                    Judgement::Pass => Mark::Passed,
                    Judgement::Reject => Mark::Rejected,
                    Judgement::Blocked => Mark::NeedsPerson,
                };
                ("verdict", mark, verdict.summary.clone(), verdict_details(task, verdict))
            }
            Some(Finish::Ruled(rulings)) => {
                let details = rulings.iter().map(|r| format!("#{} {}/10 {}", r.finding, r.confidence, r.reason));
                ("ruling", Mark::Plain, "Ruled on the blockers.".into(), details.collect())
            }
            Some(Finish::Checked(report)) => {
                let lists =
                    [("put back", &report.restored), ("out of scope", &report.strayed), ("flaky", &report.flaky)];
                let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
                let lists = lists.map(|(label, list)| format!("{label}: {}", list.join(", ")));
                let unnoticed =
                    report.unnoticed.iter().map(|hunk| format!("no test notices {}:{}", hunk.file, hunk.line));
                ("check", Mark::Passed, labelled(&report.summary), lists.chain(unnoticed).collect())
            }
            Some(Finish::Diverged(trouble)) => {
                ("merge_trouble", Mark::Failed, labelled(&trouble.failure.summary), trouble.conflicts.clone())
            }
            Some(Finish::Failed(failure) | Finish::Stuck(failure)) => {
                ("failure", Mark::Failed, labelled(&failure.summary), vec![])
            }
        };
        Remark { at, kind, speaker, mark, item: task.lane.item(), text, details }
    }
}

fn interrupted(text: String) -> (&'static str, Mark, String, Vec<String>) {
    ("interrupted", Mark::Plain, text, Vec::new())
}

fn verdict_details(task: &Task, verdict: &Verdict) -> Vec<String> {
    let questions = verdict.questions.iter().map(|question| format!("asks: {}", question.text));
    task.objections().iter().map(Finding::labelled).chain(questions).collect()
}

impl Finding {
    /// The finding on one line, saying so if it does not block.
    pub fn labelled(&self) -> String {
        let item = self.item.as_ref().map(|item| format!("{item} ")).unwrap_or_default();
        match (self.blocks(), self.severity) {
            (true, _) => format!("{item}{self}"),
            (false, Severity::Minor) => format!("minor: {item}{self}"),
            (false, Severity::Blocker) => format!("elsewhere: {self}"),
        }
    }
}
