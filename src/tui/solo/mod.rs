//! One agent at work outside any mission, for a draft or a retro: the idea, its live pane, and its questions.

mod bench;

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use crossterm::event::Event;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use tempfile::{NamedTempFile, TempPath};

use self::bench::{Bench, Turn};
use super::Ending;
use super::canvas::{Canvas, Target, centred, readable, split_bottom};
use super::cockpit::answers::Answers;
use super::cockpit::transcript::Transcript;
use super::dialog::Dialog;
use super::editor::Editor;
use super::effect::Effect;
use super::keymap::{Action, Scope};
use super::pager::{Motion, Pager, Query};
use super::screen::{Clock, Screen};
use super::text::figures;
use super::text::{Document, span};
use crate::config::Overrides;
use crate::engine::{self, Unanswered};
use crate::git::Repo;
use crate::mission::{Question, Role, Timestamp};
use crate::process::Cancel;
use crate::store::LogWriter;

const INVITATION: &str = "An agent reads the repository, asks what it must, and writes a PRD to a new file in prd/. \
                          Nothing is built until you start it.";

pub struct SoloScreen {
    role: Role,
    stage: Stage,
    /// Kept, so that a run that fails loses no words.
    idea: Editor,
    bench: Arc<Mutex<Bench>>,
    cancel: Cancel,
    log: TempPath,
    transcript: Transcript,
}

enum Stage {
    Idea,
    Working { since: Option<Timestamp>, turn: mpsc::Receiver<engine::Result<Turn>> },
    Asking(Box<Asking>),
}

struct Asking {
    questions: Vec<Question>,
    answers: Answers,
    own_words: Option<Editor>,
    /// The words that were there when the box was closed.
    put_aside: Option<Editor>,
    pager: Pager,
}

impl SoloScreen {
    pub fn draft(repo: &Repo, overrides: &Overrides) -> Effect {
        Self::new(Role::Draft, repo, overrides).map_or_else(Effect::Warn, |solo| Effect::Front(Some(Box::new(solo))))
    }

    /// The agent starts once the person has said yes.
    pub fn retro(repo: &Repo, overrides: &Overrides) -> Effect {
        let ask = |mut solo: Self| {
            let start = solo.work(Bench::retro);
            let text = "An agent reads what went wrong in past missions, and proposes lessons on a new branch.";
            Dialog::confirm("Hold a retro?", text, Effect::All(vec![Effect::Front(Some(Box::new(solo))), start]))
        };
        Self::new(Role::Retro, repo, overrides).map_or_else(Effect::Warn, ask)
    }

    fn new(role: Role, repo: &Repo, overrides: &Overrides) -> Result<Self, String> {
        let log = NamedTempFile::with_prefix("rivals-").map_err(|error| error.to_string())?.into_temp_path();
        let writer = LogWriter::create(&log).map_err(|error| error.to_string())?;
        let bench = Bench { repo: repo.clone(), overrides: overrides.clone(), log: writer, drafting: None };
        let (idea, bench, transcript) = (Editor::new(""), Arc::new(Mutex::new(bench)), Transcript::new());
        Ok(Self { role, stage: Stage::Idea, idea, bench, cancel: Cancel::new(), log, transcript })
    }

    fn work(&mut self, work: impl FnOnce(&mut Bench, &Cancel) -> engine::Result<Turn> + Send + 'static) -> Effect {
        let (bench, cancel, (done, turn)) = (Arc::clone(&self.bench), self.cancel.clone(), mpsc::channel());
        self.stage = Stage::Working { since: None, turn };
        Effect::Agent(Box::new(move || {
            let _ = done.send(work(&mut bench.lock().unwrap_or_else(PoisonError::into_inner), &cancel));
        }))
    }

    /// Moves on from work that has ended.
    fn take_turn(&mut self, turn: engine::Result<Turn>) -> Vec<Effect> {
        let trouble = match turn {
            Ok(Turn::Asks(questions)) => {
                let (answers, pager) = (Answers::default(), Pager::default());
                self.stage =
                    Stage::Asking(Box::new(Asking { questions, answers, own_words: None, put_aside: None, pager }));
                return vec![Effect::Alert("The draft has questions for you.".into())];
            }
            Ok(Turn::Done(reader, trouble)) => {
                let alert = Effect::Alert(format!("The {} is ready.", self.role.key()));
                return [reader.show(), alert].into_iter().chain(trouble.map(Effect::Warn)).collect();
            }
            Err(engine::Error::Unanswered(Unanswered::Stopped)) => Effect::Say("Stopped. Nothing was written.".into()),
            Err(error) => Effect::Warn(error.to_string()),
        };
        (self.stage, self.cancel) = (Stage::Idea, Cancel::new());
        (self.role == Role::Retro).then_some(Effect::Front(None)).into_iter().chain([trouble]).collect()
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        match &mut self.stage {
            Stage::Idea => Some(&mut self.idea),
            Stage::Asking(asking) => asking.own_words.as_mut(),
            Stage::Working { .. } => None,
        }
    }

    fn submit(&mut self) -> Option<Effect> {
        let text = self.editor()?.text().trim().to_owned();
        match &mut self.stage {
            _ if text.is_empty() => Some(Effect::Warn("Write a few words first.".into())),
            Stage::Asking(_) => self.give(text),
            Stage::Idea | Stage::Working { .. } => Some(self.work(move |bench, cancel| bench.draft(text, cancel))),
        }
    }

    fn give(&mut self, answer: String) -> Option<Effect> {
        let Stage::Asking(asking) = &mut self.stage else { return None };
        (asking.own_words, asking.put_aside) = (None, None);
        let answers = asking.answers.record(answer, &asking.questions)?;
        Some(self.work(move |bench, _| bench.answer(answers)))
    }

    fn go_back(&mut self) -> Option<Effect> {
        match &mut self.stage {
            Stage::Idea if self.idea.text().trim().is_empty() => return Some(Effect::Front(None)),
            Stage::Idea => return Some(Dialog::confirm("Leave?", "Your idea is not kept.", Effect::Front(None))),
            Stage::Working { .. } if self.transcript.pager.query.is_some() => self.transcript.search(None),
            Stage::Working { .. } => {
                let cancel = self.cancel.clone();
                let stop = Effect::Work(Box::new(move || cancel.cancel()));
                return Some(Dialog::confirm("Stop the agent?", "What it has done in this run is lost.", stop));
            }
            Stage::Asking(asking) if asking.own_words.is_some() => asking.put_aside = asking.own_words.take(),
            Stage::Asking(asking) => asking.answers.take_back(),
        }
        None
    }
}

impl Drop for SoloScreen {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Screen for SoloScreen {
    fn scopes(&self) -> Vec<Scope> {
        match &self.stage {
            Stage::Working { .. } => vec![Scope::Pane, Scope::Reading, Scope::Anywhere],
            Stage::Asking(asking) if asking.own_words.is_none() => vec![Scope::Asked, Scope::Anywhere],
            Stage::Idea | Stage::Asking(_) => vec![Scope::Writing],
        }
    }

    fn offers(&self, action: Action) -> bool {
        match (action, &self.stage) {
            (Action::Zoom, _) => false,
            (Action::Move(Motion::Find(_)), _) => self.transcript.pager.query.is_some(),
            (Action::Close, Stage::Asking(asking)) => asking.own_words.is_some() || asking.answers.current() > 0,
            _ => true,
        }
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        match (action, &mut self.stage) {
            (Action::Submit, _) => return self.submit(),
            (Action::Close, _) => return self.go_back(),
            (Action::BreakLine, _) => self.editor()?.break_line(),
            (Action::Expand, _) => self.transcript.toggle_all(),
            (Action::Move(motion @ Motion::Line(_)), Stage::Asking(asking)) => {
                asking.answers.go(motion, &asking.questions)
            }
            (Action::Move(motion), _) => self.scroll(&Target::Page, motion),
            (Action::Pick, Stage::Asking(asking)) => match asking.answers.option(&asking.questions) {
                Some(option) => return self.give(option),
                None => asking.own_words = asking.put_aside.take().or_else(|| Some(Editor::new(""))),
            },
            (Action::Assume, Stage::Asking(asking)) => {
                let answers = std::mem::take(&mut asking.answers).given;
                return Some(self.work(move |bench, _| bench.answer(answers)));
            }
            _ => {}
        }
        None
    }

    fn click(&mut self, target: &Target) -> Option<Effect> {
        match (target, &mut self.stage) {
            (Target::Choice(index), Stage::Asking(asking)) => asking.answers.cursor = Some(*index),
            (Target::Call(call), _) => self.transcript.toggle(*call),
            _ => {}
        }
        None
    }

    fn scroll(&mut self, _target: &Target, motion: Motion) {
        match &mut self.stage {
            Stage::Asking(asking) => asking.pager.go(motion),
            Stage::Idea | Stage::Working { .. } => self.transcript.go(motion),
        }
    }

    fn type_in(&mut self, event: &Event) {
        self.editor().into_iter().for_each(|editor| editor.type_in(event));
    }

    fn search(&mut self, words: &str) {
        self.transcript.search(Query::new(words));
    }

    fn catch_up(&mut self) -> Vec<Effect> {
        let Stage::Working { turn, .. } = &self.stage else { return Vec::new() };
        turn.try_recv().map(|turn| self.take_turn(turn)).unwrap_or_default()
    }

    fn ticks(&self) -> bool {
        matches!(self.stage, Stage::Working { .. })
    }

    fn parting(&self) -> Option<Effect> {
        let text = format!("The {} is not finished, and is not kept.", self.role.key());
        Some(Dialog::confirm("Quit?", text, Effect::Quit(Ending::Quit)))
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, clock: &Clock) {
        let (theme, wide) = (canvas.theme, usize::from(readable(area).width));
        let (page, name) = (readable(area), span(self.role.name(), theme.strong));
        let mut document = Document::new(theme);
        canvas.target(area, Target::Page);
        match &mut self.stage {
            Stage::Idea => {
                document.prose(INVITATION, theme.muted);
                let (wide, high) = (wide.min(80), self.idea.height(area).max(5));
                let above = document.height(wide - 4) as u16 + 1;
                let (text, field) = split_bottom(centred(area, wide, (above + high).into()), high);
                canvas.paras(text.inner(Margin::new(2, 0)), &document.paras);
                let inner = canvas.panel(field, vec![span("Your idea", theme.strong)], Vec::new(), true);
                self.idea.draw(canvas, inner, "What do you want built? A sentence or two will do.");
            }
            Stage::Working { since, .. } => {
                let age = figures::clock(*since.get_or_insert(clock.now), clock.now);
                let inner = canvas.panel(
                    page,
                    vec![name],
                    vec![span(format!("{} {age}", clock.spinner()), theme.accent)],
                    true,
                );
                self.transcript.draw_log(canvas, inner, self.log.to_path_buf(), true, |_| Vec::new());
            }
            Stage::Asking(asking) => {
                let Asking { questions, answers, own_words, pager, .. } = &mut **asking;
                let (list, field) = split_bottom(page, own_words.as_ref().map_or(0, |editor| editor.height(area)));
                document.entry([span("● ", theme.warning)], "The draft needs your answers", Style::new().bold());
                pager.go(Motion::Reveal(answers.write(&mut document, questions)));
                let inner = canvas.panel(list, vec![name], Vec::new(), own_words.is_none());
                pager.draw(canvas, inner, &document.paras);
                if let Some(editor) = own_words {
                    let inner = canvas.panel(field, vec![span("Your answer", theme.strong)], Vec::new(), true);
                    editor.draw(canvas, inner, "In your own words");
                }
            }
        }
    }
}

#[cfg(test)]
impl SoloScreen {
    /// A draft whose agent has asked these.
    pub fn asking(repo: &Repo, questions: Vec<Question>) -> Self {
        let mut solo = Self::new(Role::Draft, repo, &Overrides::default()).unwrap();
        solo.take_turn(Ok(Turn::Asks(questions)));
        solo
    }
}
