//! Everything about one lane, in tabs. With a decision it is the inbox, and its first tab is the brief.

use ratatui::layout::{Margin, Rect};

use super::answers::Answers;
use super::card::Card;
use super::diff::DiffView;
use super::edits::Edits;
use super::feed::{Depth, Thread};
use super::runs::Runs;
use super::{Scene, brief, overview, stretch};
use crate::mission::{Cause, Comment, Decision, DecisionId, Kind, Lane, Mission, Question};
use crate::tui::canvas::{Canvas, Target, split_left, split_top};
use crate::tui::keymap::{Action, Scope};
use crate::tui::pager::{Motion, Pager, Query};
use crate::tui::text::{Document, Span, span};

/// From this width on, the first tab has the diff beside it.
const WITH_DIFF: u16 = 140;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tab {
    Front,
    Argument,
    Diff,
    Runs,
}

pub struct Dossier {
    /// A decision about the budget or a backend has none.
    pub lane: Option<Lane>,
    pub decision: Option<DecisionId>,
    pub tab: Tab,
    pub answers: Answers,
    pub diff: DiffView,
    front: Pager,
    argument: Pager,
    thread: Thread,
    edits: Edits,
    /// The paragraph of the marked answer, which is scrolled to when it changes.
    marked: usize,
    runs: Runs,
}

impl Dossier {
    pub fn new(lane: Option<Lane>, decision: Option<DecisionId>, tab: Tab) -> Self {
        Self {
            lane,
            decision,
            tab,
            answers: Answers::default(),
            diff: DiffView::new(),
            front: Pager::default(),
            argument: Pager::default(),
            thread: Thread::default(),
            edits: Edits::default(),
            marked: 0,
            runs: Runs::default(),
        }
    }

    pub fn tabs(&self) -> &'static [Tab] {
        match self.lane {
            None => &[Tab::Front],
            Some(Lane::Planning | Lane::Baseline) => &[Tab::Front, Tab::Argument, Tab::Runs],
            Some(_) => &[Tab::Front, Tab::Argument, Tab::Diff, Tab::Runs],
        }
    }

    /// The questions, while they are in view.
    pub fn questions<'a>(&self, mission: &'a Mission) -> Option<&'a [Question]> {
        match &mission.decision(self.decision?)?.cause {
            Cause::Questions(questions) if self.tab == Tab::Front => Some(questions),
            _ => None,
        }
    }

    pub fn scopes(&self) -> Vec<Scope> {
        let own: &[Scope] = match self.tab {
            Tab::Front | Tab::Argument => &[],
            Tab::Diff => &[Scope::Diff],
            Tab::Runs => &[Scope::Runs, Scope::Pane],
        };
        [self.decision.map(|_| Scope::Inbox).as_slice(), own, &[Scope::Item]].concat()
    }

    fn pager(&self) -> Option<&Pager> {
        match self.tab {
            Tab::Front => Some(&self.front),
            Tab::Argument => Some(&self.argument),
            Tab::Diff => Some(&self.diff.pager),
            Tab::Runs => self.runs.pager(),
        }
    }

    /// Whether `esc` has something to undo here, short of closing.
    pub fn can_step_back(&self) -> bool {
        self.pager().is_some_and(|pager| pager.query.is_some()) || self.answers.current() > 0
    }

    /// `None` for an action that is not the dossier's.
    pub fn offers(&self, action: Action, mission: &Mission) -> Option<bool> {
        Some(match action {
            Action::Move(Motion::Find(_)) => self.pager().is_some_and(|pager| pager.query.is_some()),
            Action::Move(_) | Action::Search | Action::Step(_) | Action::Prompt => true,
            Action::Cycle(_) => self.tabs().len() > 1,
            Action::Expand => !self.runs.show_prompt,
            Action::SinceReview => {
                self.lane.as_ref().is_some_and(|lane| stretch::since_review(mission, lane).is_some())
            }
            _ => return None,
        })
    }

    pub fn act(&mut self, action: Action, mission: &Mission) {
        match action {
            Action::Move(motion) => self.go(motion, mission),
            Action::Cycle(way) => {
                let tabs = self.tabs();
                self.tab = tabs[way.cycle(tabs.iter().position(|tab| *tab == self.tab).unwrap_or(0), tabs.len())];
            }
            Action::Step(way) if self.tab == Tab::Diff => self.diff.step(way),
            Action::Step(way) => {
                let track = self.lane.as_ref().and_then(|lane| mission.track(lane));
                self.runs.step(Motion::Line(way), track.map_or(0, |track| track.tasks.len()));
            }
            Action::SinceReview => {
                (self.diff.since_review, self.diff.pager) = (!self.diff.since_review, Pager::with_cursor())
            }
            Action::Prompt => self.runs.show_prompt = !self.runs.show_prompt,
            Action::Expand => self.runs.output().into_iter().for_each(|output| output.toggle_all()),
            Action::Close if self.pager().is_some_and(|pager| pager.query.is_some()) => self.search(None),
            Action::Close => self.answers.take_back(),
            _ => {}
        }
    }

    fn go(&mut self, motion: Motion, mission: &Mission) {
        match (self.tab, self.questions(mission)) {
            (_, Some(questions)) if matches!(motion, Motion::Line(_)) => self.answers.go(motion, questions),
            (Tab::Front, _) => self.front.go(motion),
            (Tab::Argument, _) => self.argument.go(motion),
            (Tab::Diff, _) => self.diff.pager.go(motion),
            (Tab::Runs, _) => self.runs.go(motion),
        }
    }

    pub fn search(&mut self, query: Option<Query>) {
        match self.tab {
            Tab::Front => self.front.search(query),
            Tab::Argument => self.argument.search(query),
            Tab::Diff => self.diff.pager.search(query),
            Tab::Runs => self.runs.search(query),
        }
    }

    pub fn click(&mut self, target: &Target) {
        match (target, self.tab) {
            (Target::Tab(index), _) => self.tab = self.tabs().get(*index).copied().unwrap_or(self.tab),
            (Target::Choice(index), Tab::Front) => self.answers.cursor = Some(*index),
            (Target::Choice(index), Tab::Diff) => self.diff.show_file(*index),
            (Target::Choice(index), Tab::Runs) => self.runs.chosen = Some(*index),
            (Target::Call(call), _) => self.runs.output().into_iter().for_each(|output| output.toggle(*call)),
            (Target::DiffRow(row), _) => (self.tab, self.diff.pager.cursor) = (Tab::Diff, Some(*row)),
            _ => {}
        }
    }

    pub fn scroll(&mut self, target: &Target, motion: Motion, mission: &Mission) {
        match (target, motion) {
            (Target::Diff, _) => self.diff.pager.go(motion),
            (Target::Choice(_), Motion::Wheel(way)) if self.tab != Tab::Front => self.act(Action::Step(way), mission),
            _ => self.go(motion, mission),
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, scene: Scene<'_>, comments: &[Comment]) {
        let (theme, decision) = (canvas.theme, self.decision.and_then(|id| scene.mission.decision(id)));
        let (top, body) = split_top(area, 1);
        self.draw_top(canvas, top.inner(Margin::new(1, 0)), scene, decision);
        let has_diff = self.tabs().contains(&Tab::Diff);
        if let Some(lane) = &self.lane {
            self.thread.catch_up(scene.mission, lane);
            if has_diff {
                self.diff.load(canvas, scene, lane);
            }
        }

        let mut document = Document::new(theme);
        let (pager, title) = match (self.tab, &self.lane, decision) {
            (Tab::Diff, ..) => return self.diff.draw(canvas, body, comments),
            (Tab::Runs, Some(lane), _) => return self.runs.draw(canvas, body, scene, lane),
            (Tab::Argument | Tab::Runs, ..) => {
                self.thread.rounds(&mut document, scene, Depth::Everything);
                (&mut self.argument, vec![span("Round by round", theme.strong)])
            }
            (Tab::Front, _, Some(decision)) => {
                brief::write(&mut document, scene, decision, &self.thread, comments);
                if let Cause::Questions(questions) = &decision.cause {
                    let marked = self.answers.write(&mut document, questions);
                    if std::mem::replace(&mut self.marked, marked) != marked {
                        self.front.go(Motion::Reveal(marked));
                    }
                    document.heading("The plan so far");
                    overview::plan(&mut document, scene.mission);
                }
                (
                    &mut self.front,
                    vec![span(format!("{} ", decision.id), theme.muted), span(heading(decision), theme.strong)],
                )
            }
            (Tab::Front, lane, None) => {
                if let Some(lane) = lane {
                    self.edits.catch_up(canvas, scene, lane);
                    overview::write(&mut document, scene.mission, lane, self.diff.changes(), &self.edits);
                    super::screenshots::write(&mut document, scene, lane);
                }
                (&mut self.front, vec![span("Overview", theme.strong)])
            }
        };
        if document.paras.is_empty() {
            document.prose("Nothing has been said yet.", theme.muted);
        }
        let beside = self.tab == Tab::Front && has_diff && body.width >= WITH_DIFF;
        let (page, side) = split_left(body, if beside { body.width / 2 } else { body.width });
        canvas.target(page, Target::Page);
        let inner = canvas.panel(page, title, Vec::new(), true);
        pager.draw(canvas, inner, &document.paras);
        if beside {
            self.diff.draw_hunks(canvas, side, comments, false);
        }
    }

    /// What this is about at the left, and the tabs at the right.
    fn draw_top(&self, canvas: &mut Canvas<'_>, mut row: Rect, scene: Scene<'_>, decision: Option<&Decision>) {
        let (theme, mission) = (canvas.theme, scene.mission);
        for (index, tab) in self.tabs().iter().enumerate().rev().filter(|_| self.tabs().len() > 1) {
            let name = match tab {
                Tab::Front if decision.is_some() => "Decision",
                Tab::Front => "Overview",
                Tab::Argument => "Argument",
                Tab::Diff => "Diff",
                Tab::Runs => "Runs",
            };
            let place = canvas
                .line_right(row, [span(format!(" {name} "), if *tab == self.tab { theme.brand } else { theme.muted })]);
            canvas.target(place, Target::Tab(index));
            row.width -= place.width;
        }
        let mut about: Vec<Span> = Vec::new();
        if let Some(place) = decision
            .and_then(|decision| mission.open.iter().position(|id| *id == decision.id))
            .filter(|_| mission.open.len() > 1)
        {
            about.push(span(format!("Inbox {}/{}  ", place + 1, mission.open.len()), theme.warning.bold()));
        }
        about.extend(self.lane.iter().flat_map(|lane| Card::of(scene, lane, &mission.seated(), theme).line(theme)));
        canvas.line(Rect { width: row.width.saturating_sub(1), ..row }, about);
    }
}

fn heading(decision: &Decision) -> &'static str {
    match decision.kind() {
        Kind::Questions => "Questions",
        Kind::Plan => "The plan",
        Kind::Blocked => "Blocked",
        Kind::Escalation => "Escalation",
        Kind::Final => "Final review",
        Kind::Held => "Held",
    }
}
