//! One agent at work outside any mission, in a slot and under the same guards. Its edits are never kept.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::clerk::check_sandbox;
use super::desk::Desk;
use super::{Error, Result, materials, session, state_folder};
use crate::agent::{self, Part, Post, Prompt, Request};
use crate::config::{Settings, project_folder};
use crate::git::{self, Pool, Repo};
use crate::mission::{
    Activity, Conversation, Failure, Finish, Interruption, Outage, Role, Sink, Timestamp, counted, fenced, total_cost,
};
use crate::process::{Cancel, Site};

/// A person is waiting and nothing is journalled, so an outage longer than this ends the command.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

pub struct Solo {
    role: Role,
    settings: Settings,
    desk: Desk,
    site: Site,
    cancel: Cancel,
    /// With the backend that holds it.
    conversation: Option<(String, Conversation)>,
    /// `None` until a run has reported a cost.
    cost_usd: Option<f64>,
    unpriced_runs: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum Unanswered {
    #[error("stopped")]
    Stopped,
    #[error("{}", [&*.0.summary, &.0.evidence].join("\n").trim_end())]
    GaveUp(Failure),
}

impl Solo {
    /// Claims a slot with the files of `commit`, once it is sure that `role` can be played there.
    pub fn open(repo: &Repo, settings: Settings, role: Role, commit: &str, cancel: &Cancel) -> Result<Self> {
        session::refuse_agents()?;
        agent::check_role(&settings, role).map_err(Error::refused)?;
        check_sandbox(&settings)?;
        let desk = Desk::at(Pool::new(repo, &state_folder()?, "", &settings.worktree.copy)?.claim(None)?);
        match desk.slot.checkout(commit, cancel) {
            // The first question then says that it was stopped.
            Ok(()) | Err(git::Error::Cancelled) => {}
            Err(error) => return Err(error.into()),
        }
        let site = desk.site(&settings);
        Ok(Self {
            role,
            settings,
            desk,
            site,
            cancel: cancel.clone(),
            conversation: None,
            cost_usd: None,
            unpriced_runs: 0,
        })
    }

    /// How the role's prompt begins: its text, the project's instructions at `commit`, and the person's lessons.
    pub fn opening(&self, commit: &str) -> Result<Prompt> {
        let repo = self.desk.slot.repo();
        agent::alone(self.role, &project_folder(repo.root()), &materials::instructions(repo, commit))
            .map_err(Error::refused)
    }

    /// What the runs so far have cost, in words, if any has said.
    pub fn cost(&self) -> Option<String> {
        self.cost_usd.map(|usd| total_cost(usd, self.unpriced_runs))
    }

    /// Asks until there is an answer in which `flaw` finds nothing, sending back what was wrong with each that failed.
    /// A later question carries the conversation on.
    pub fn ask<T: DeserializeOwned + JsonSchema>(
        &mut self,
        prompt: &Prompt,
        flaw: impl Fn(&T) -> Option<String>,
        sink: &mut dyn Sink,
    ) -> std::result::Result<T, Unanswered> {
        let answer = self.persist(prompt, flaw, sink);
        // No journal has this, and there will be no result to show it with.
        if let (Err(_), Some(cost)) = (&answer, self.cost()) {
            notice(sink, format!("It has cost {cost}."));
        }
        answer
    }

    fn persist<T: DeserializeOwned + JsonSchema>(
        &mut self,
        prompt: &Prompt,
        flaw: impl Fn(&T) -> Option<String>,
        sink: &mut dyn Sink,
    ) -> std::result::Result<T, Unanswered> {
        let give_up = |summary: String, evidence: String| Err(Unanswered::GaveUp(Failure::new(summary, evidence)));
        let (role, rules) = (self.role, self.settings.rules(false));
        let mut backend = self.settings.backend_of(role).to_owned();
        let mut fallback = rules.crew.get(&role).and_then(|seat| seat.fallback.clone());
        let (mut failures, mut outage, mut waited) = (Vec::new(), None, Duration::ZERO);
        notice(sink, format!("{role} starts, on {backend}."));
        while !self.cancel.is_cancelled() {
            if self.budget_left_usd() <= 0.0 {
                return give_up("the budget is spent; raise `budget_usd` under `[limits]`".into(), String::new());
            }
            let answer = self.run(&backend, prompt, &failures, sink).and_then(|answer| match flaw(&answer) {
                None => Ok(answer),
                Some(flaw) => Err(Finish::Failed(Failure::new("The answer cannot be used", flaw))),
            });
            let (told, unreachable) = match answer {
                Ok(answer) => return Ok(answer),
                Err(Finish::Interrupted(Interruption::Stopped)) => continue,
                Err(Finish::Interrupted(Interruption::Limited { until })) => (until, None),
                Err(Finish::Interrupted(Interruption::Unreachable { detail })) => (None, Some(detail)),
                Err(Finish::Interrupted(Interruption::SignedOut { detail })) => {
                    return give_up(format!("{backend} cannot sign in: {detail}"), String::new());
                }
                Err(Finish::Failed(failure)) if failures.len() + 1 < rules.attempts as usize => {
                    notice(sink, format!("{}, so {role} tries again.", failure.summary));
                    failures.push(failure);
                    continue;
                }
                Err(Finish::Failed(Failure { summary, evidence, .. })) => {
                    return give_up(
                        format!("{role} used {}: {summary}", counted(failures.len() + 1, "attempt")),
                        evidence,
                    );
                }
                Err(Finish::Stuck(failure)) => return Err(Unanswered::GaveUp(failure)),
                Err(_) => unreachable!("a run with no answer has failed, is stuck or was interrupted"),
            };
            let limited = unreachable.is_none();
            let trouble = unreachable.map_or("is rate-limited".into(), |detail| format!("is out of reach ({detail})"));
            if let Some(other) = fallback.take() {
                notice(sink, format!("{backend} {trouble}, so {other} takes over."));
                backend = other;
                continue;
            }
            let now = Timestamp::now();
            let next = Outage::after(outage.as_ref(), told, limited, now);
            let wait = next.until.duration_since(now).unsigned_abs();
            (outage, waited) = (Some(next), waited + wait);
            let span = humantime::format_duration(Duration::from_secs(wait.as_secs()));
            if waited > LONGEST_WAIT {
                return give_up(format!("{backend} {trouble}; try again in {span}"), String::new());
            }
            notice(sink, format!("{backend} {trouble}. Waiting {span}."));
            self.cancel.sleep(wait);
        }
        Err(Unanswered::Stopped)
    }

    fn run<T: DeserializeOwned + JsonSchema>(
        &mut self,
        backend: &str,
        prompt: &Prompt,
        failures: &[Failure],
        sink: &mut dyn Sink,
    ) -> std::result::Result<T, Finish> {
        let mut prompt = prompt.clone();
        if let Some(Failure { summary, evidence, .. }) = failures.last() {
            let text = format!("Your last run did not count: {summary}\n\n{}", fenced("text", evidence));
            prompt.section(Part::Now, "What went wrong", &text);
        }
        let earlier = self.conversation.take().filter(|(on, _)| on == backend);
        let resume = earlier.as_ref().map(|(_, conversation)| conversation);
        let request = Request { resume, escalated: failures.len() >= 3, ..Request::new(self.role, &prompt) };
        let post = Post {
            settings: &self.settings,
            backend,
            site: &self.site,
            slot: self.desk.slot.number(),
            scratch: &self.desk.slot.scratch(),
            budget_usd: Some(self.budget_left_usd()),
            cancel: &self.cancel,
        };
        let reply = agent::ask(&request, &post, sink);
        self.conversation = reply.conversation.map(|conversation| (backend.to_owned(), conversation));
        if let Some(cost) = reply.usage.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
        self.unpriced_runs += usize::from(!reply.usage.is_priced());
        reply.answer
    }

    fn budget_left_usd(&self) -> f64 {
        self.settings.rules(false).allowance_usd(0) - self.cost_usd.unwrap_or(0.0)
    }
}

fn notice(sink: &mut dyn Sink, text: String) {
    sink.record(Activity::Notice(text.into()));
    sink.flush();
}
