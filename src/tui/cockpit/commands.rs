//! From keys to commands for the engine: the notes and questions on the way, and what a refusal leaves behind.

use super::note::Purpose;
use super::{Cockpit, View, brief, stretch};
use crate::mission::{self, Cause, Command, Comment, DecisionId, ItemId, Kind, Lane, Plan, Progress, Ruling};
use crate::tui::dialog::Dialog;
use crate::tui::effect::{Effect, Later};
use crate::tui::keymap::{Action, key_for};

const PLAN_PREAMBLE: &str = "# Change the plan, then save and quit. Leave it as it is to change nothing.\n\n";

impl Cockpit {
    pub(super) fn can_command(&self, action: Action) -> bool {
        let (mission, kind) = (self.mission(), self.decision().map(|decision| decision.kind()));
        let progress = self.lane().and_then(|lane| mission.item_in(lane)).map(|item| item.progress);
        let offered = match action {
            Action::Sweep => return mission.is_reviewed() && mission.sweep.step.is_none(),
            Action::Rule(ruling) => self.decision().is_some_and(|decision| decision.actions.contains(&ruling)),
            Action::Pick => self.dossier().is_some_and(|dossier| dossier.questions(mission).is_some()),
            Action::EditPlan => kind == Some(Kind::Plan),
            Action::TakeOver => kind == Some(Kind::Blocked),
            Action::Comment => {
                matches!(kind, Some(Kind::Final | Kind::Escalation))
                    && self.dossier().is_some_and(|dossier| dossier.diff.place().is_some())
            }
            Action::Message => match self.lane() {
                _ if kind.is_some() => false,
                Some(Lane::Item(_)) => matches!(progress, Some(Progress::Open | Progress::Proposed)),
                lane => lane.is_some_and(|lane| *lane != Lane::Baseline),
            },
            Action::Drop => progress == Some(Progress::Open) && kind.is_none(),
            Action::Pause => !mission.paused,
            Action::Unpause => mission.paused,
            Action::Abandon => mission.completed.is_none(),
            _ => false,
        };
        offered && !mission.is_over()
    }

    pub(super) fn command(&mut self, action: Action) -> Option<Effect> {
        let mission = self.follower.mission();
        match action {
            Action::Rule(action) => return self.rule(action),
            Action::Pick => {
                let (id, dossier) = (self.decision()?.id, self.dossier()?);
                match dossier.answers.option(dossier.questions(mission)?) {
                    Some(option) => return self.answer(option),
                    None => self.outbox.write(Purpose::Answer(id, dossier.answers.current()), ""),
                };
            }
            Action::Comment => return self.begin_comment(),
            Action::Message => drop(self.outbox.write(Purpose::Message(self.lane()?.clone()), "")),
            Action::EditPlan => return self.edit_plan(),
            Action::TakeOver => return Some(Effect::TakeOver(self.decision()?.id)),
            Action::Pause | Action::Unpause => return Some(Effect::Send(Command::Pause(action == Action::Pause))),
            Action::Drop => {
                let item = self.lane()?.item()?;
                let drop = Effect::Send(Command::Drop(item.clone()));
                return Some(Dialog::confirm(format!("Drop {item}?"), brief::dropping(mission, item), drop));
            }
            Action::Sweep => {
                let text = "A fresh agent looks for bugs that got through. Any that it finds become items, and the \
                            mission then needs your approval again.";
                return Some(Dialog::confirm("Sweep the mission?", text, Effect::Send(Command::Sweep)));
            }
            Action::Abandon => {
                let text = "The agents stop, and the mission cannot be resumed. Its branch and checkpoints are kept.";
                return Some(Dialog::confirm("Abandon the mission?", text, Effect::Send(Command::Abandon)));
            }
            _ => {}
        }
        None
    }

    fn rule(&mut self, action: mission::Action) -> Option<Effect> {
        use mission::Action::{Accept, Amend, Answer, Approve, Drop, Retry, SendBack};
        let (mission, decision) = (self.mission(), self.decision()?);
        let (id, text) = (decision.id, brief::consequence(mission, decision, action));
        if let (Accept, Cause::Questions(questions)) = (action, &decision.cause)
            && let Some(note) = self.dossier()?.answers.so_far(questions)
        {
            return Some(Effect::Send(Command::Decide(id, Ruling { note, ..Answer.into() })));
        }
        let send = Effect::Send(Command::Decide(id, action.into()));
        match action {
            Retry | SendBack | Amend => {
                self.outbox.write(Purpose::Ruling(id, action), "");
                None
            }
            Drop => Some(Dialog::confirm(format!("Drop {}?", decision.item()?), text, send)),
            // Stockwell has passed a `final`, so approving it overrules no rival, whatever the score.
            _ if decision.kind() != Kind::Final && mission.overrides(decision, action) => {
                Some(Dialog::confirm("Overrule?", format!("{text} This is recorded as an override."), send))
            }
            Approve if decision.kind() == Kind::Final && !self.outbox.comments.is_empty() => {
                Some(Dialog::confirm("Approve without your comments?", "Comments go out only with a send-back.", send))
            }
            Approve if self.outbox.plan.as_ref().is_some_and(|(edited, _)| *edited == id) => {
                Some(Dialog::confirm("Approve without your edit?", "It was refused, so the plan is as it was.", send))
            }
            _ => Some(send),
        }
    }

    fn answer(&mut self, answer: String) -> Option<Effect> {
        let View::Dossier(dossier) = &mut self.view else { return None };
        let note = dossier.answers.give(answer, dossier.questions(self.follower.mission())?)?;
        Some(Effect::Send(Command::Decide(dossier.decision?, Ruling { note, ..mission::Action::Answer.into() })))
    }

    fn begin_comment(&mut self) -> Option<Effect> {
        let (file, line) = self.dossier()?.diff.place().map(|(file, line)| (file.to_owned(), line))?;
        let (repo, base, tip) = (self.repo.clone(), self.mission().base.clone(), stretch::tip(self.mission()).clone());
        let (path, mut effects) = (file.clone(), Vec::new());
        let owner =
            Later::start(&mut effects, move || repo.line_owner(&base, &tip, path, Some(line)).ok()?.map(ItemId::from));
        let earlier = self.outbox.comments.iter().find(|comment| comment.file == file && comment.line == line);
        let earlier = earlier.map(|comment| comment.text.clone()).unwrap_or_default();
        self.outbox.write(Purpose::Comment { file, line }, &earlier).owner = Some(owner);
        effects.pop()
    }

    pub(super) fn edit_note(&mut self, action: Action) -> Option<Effect> {
        let (note, mission) = (self.outbox.note.as_mut()?, self.follower.mission());
        match action {
            Action::BreakLine => note.editor.break_line(),
            Action::NextStage => note.next_stage(mission),
            Action::Submit => return self.submit(),
            _ => {
                let note = self.outbox.note.take()?;
                self.outbox.keep(note.purpose.clone(), note.text());
            }
        }
        None
    }

    fn submit(&mut self) -> Option<Effect> {
        let (note, mission) = (self.outbox.note.take()?, self.follower.mission());
        let text = note.text();
        let command = match note.purpose.clone() {
            Purpose::Ruling(id, action) => {
                let mut ruling = Ruling { note: text, stage: note.stage, ..action.into() };
                if note.reopens(mission) {
                    (ruling.items, ruling.comments) = (note.mentions(mission), self.outbox.comments.clone());
                }
                (!mission.decision(id)?.lacks_note(&ruling)).then_some(Command::Decide(id, ruling))
            }
            Purpose::Answer(..) | Purpose::Message(_) if text.trim().is_empty() => None,
            purpose @ Purpose::Answer(..) => {
                // The person may step back to this question, or leave before the last.
                self.outbox.keep(purpose, text.clone());
                return self.answer(text);
            }
            Purpose::Message(lane) => Some(Command::Message(lane, text)),
            Purpose::Comment { file, line } => {
                let item = note.owner.as_ref()?.wait().clone();
                self.outbox.comments.retain(|comment| comment.file != file || comment.line != line);
                if text.trim().is_empty() {
                    return None;
                }
                self.outbox.comments.push(Comment { item, file, line, text });
                let key = key_for(Action::Rule(mission::Action::SendBack));
                return Some(Effect::Say(format!("Noted. {key} sends the review back with your comments.")));
            }
        };
        if command.is_none() {
            self.outbox.note = Some(note);
        }
        Some(command.map_or_else(|| Effect::Warn("Write a few words first.".into()), Effect::Send))
    }

    fn edit_plan(&self) -> Option<Effect> {
        let id = self.decision()?.id;
        let refused = self.outbox.plan.clone().filter(|(decision, _)| *decision == id).map(|(_, text)| text);
        Some(Effect::EditPlan(id, refused.or_else(|| self.plan_as_toml())?))
    }

    fn plan_as_toml(&self) -> Option<String> {
        Some(PLAN_PREAMBLE.to_owned() + &toml::to_string_pretty(self.mission().latest_plan()?).ok()?)
    }

    /// The person has left their editor with this text.
    pub fn plan_edited(&mut self, decision: DecisionId, text: String) -> Effect {
        let plan = toml::from_str::<Plan>(&text);
        if plan.as_ref().is_ok_and(|plan| Some(plan) == self.mission().latest_plan()) || text.trim().is_empty() {
            self.outbox.plan = None;
            return Effect::Say("The plan is unchanged.".into());
        }
        self.outbox.plan = Some((decision, text));
        plan.map_or_else(
            |error| edit_refused(&error.to_string()),
            |plan| Effect::Send(Command::EditPlan(decision, plan.into())),
        )
    }

    /// The person has left the shell in which they took an item over.
    pub fn taken_over(&self, decision: DecisionId) -> Option<Effect> {
        let item = self.mission().decision(decision)?.item()?;
        let text =
            "Your edits are checkpointed, and it goes on from the green check. If not, they wait in its worktree.";
        Some(Dialog::confirm(format!("Hand {item} back?"), text, Effect::HandBack(decision)))
    }

    /// A ruling is on its way, so the inbox closes: a second press of the key must not settle the next decision.
    pub fn settling(&mut self, decision: DecisionId) {
        self.outbox.settling.push(decision);
        if self.decision().is_some_and(|shown| shown.id == decision) {
            self.view = View::Board;
        }
    }

    pub fn handed_back(&mut self, decision: DecisionId, result: Result<(), String>) -> Effect {
        self.outbox.settling.retain(|other| *other != decision);
        result.map_or_else(Effect::Warn, |()| Effect::Say("Handed back, to the green check.".into()))
    }

    /// The engine's answer to a command.
    pub fn sent(&mut self, command: Command, result: Result<(), String>) -> Option<Effect> {
        let Err(why) = result else {
            return Some(Effect::Say(match command {
                Command::Decide(id, ruling) => {
                    self.outbox.forget(id);
                    self.outbox.comments.retain(|comment| !ruling.comments.contains(comment));
                    done(ruling.action).into()
                }
                Command::EditPlan(..) => {
                    self.outbox.plan = None;
                    "The plan now has your edits.".into()
                }
                Command::Message(..) => "Message sent.".into(),
                Command::Drop(item) => format!("{item} is dropped."),
                Command::HandBack { .. } | Command::Pause(_) | Command::Abandon | Command::Record(_) => return None,
                Command::Sweep => {
                    self.view = View::Board;
                    // A complete mission has no engine.
                    return Some(Effect::Resume);
                }
            }));
        };
        match command {
            Command::EditPlan(..) => return Some(edit_refused(&why)),
            Command::Message(lane, text) => self.outbox.keep(Purpose::Message(lane), text),
            Command::Decide(id, ruling) => {
                self.outbox.settling.retain(|other| *other != id);
                if ruling.action != mission::Action::Answer {
                    self.outbox.keep(Purpose::Ruling(id, ruling.action), ruling.note);
                }
            }
            _ => {}
        }
        Some(Effect::Warn(why))
    }
}

fn done(action: mission::Action) -> &'static str {
    match action {
        mission::Action::Answer => "Answered.",
        mission::Action::Accept => "Accepted.",
        mission::Action::Approve => "Approved.",
        mission::Action::SendBack => "Sent back.",
        mission::Action::Retry => "Trying again.",
        mission::Action::Amend => "Face is on it.",
        mission::Action::Drop => "Dropped.",
    }
}

fn edit_refused(why: &str) -> Effect {
    Effect::Warn(format!("{}\nYour edit is kept: {} opens it again.", why.trim_end(), key_for(Action::EditPlan)))
}
