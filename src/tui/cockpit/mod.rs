//! The screens of one mission: the board, an item, the inbox and the summary.

mod activities;
pub mod answers;
mod board;
mod brief;
mod card;
mod changes;
mod columns;
mod commands;
mod diff;
mod dossier;
mod edits;
mod feed;
pub mod header;
mod highlight;
mod note;
mod outbox;
mod overview;
mod runs;
mod score;
mod screenshots;
mod stretch;
pub mod summary;
pub mod transcript;

use crossterm::event::Event;
use ratatui::layout::Rect;

use self::board::Board;
use self::dossier::{Dossier, Tab};
use self::header::Banner;
use self::outbox::Outbox;
use super::Ending;
use super::canvas::{Canvas, Target, split_bottom, split_top};
use super::dialog::Dialog;
use super::effect::Effect;
use super::keymap::{Action, Scope};
use super::pager::{Motion, Pager, Query};
use super::reader::Reader;
use super::screen::{Clock, Screen};
use super::shipping::{self, Shipping};
use crate::git::Repo;
use crate::mission::{Decision, Lane, Mission, Phase, Route, Settlement};
use crate::store::{self, Follower, MissionDir};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    Running,
    Stopping,
    Stopped,
}

/// What every view of a mission is a function of.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub mission: &'a Mission,
    pub dir: &'a MissionDir,
    pub repo: &'a Repo,
    pub clock: &'a Clock,
    pub engine: Engine,
}

impl Scene<'_> {
    /// Whether the tasks that the journal calls running really are.
    fn is_live(self) -> bool {
        self.engine != Engine::Stopped
    }
}

enum View {
    Board,
    Dossier(Box<Dossier>),
    Summary(Pager),
}

pub struct Cockpit {
    pub engine: Engine,
    repo: Repo,
    dir: MissionDir,
    follower: Follower,
    board: Board,
    view: View,
    outbox: Outbox,
}

impl Cockpit {
    pub fn open(repo: Repo, dir: MissionDir) -> store::Result<Self> {
        Follower::open(&dir).map(|follower| Self::following(repo, dir, follower))
    }

    pub fn following(repo: Repo, dir: MissionDir, follower: Follower) -> Self {
        let mut board = Board::new();
        board.arrange(follower.mission());
        let view = if follower.mission().is_over() { View::Summary(Pager::default()) } else { View::Board };
        Self { engine: Engine::Running, repo, dir, follower, board, view, outbox: Outbox::default() }
    }

    pub fn mission(&self) -> &Mission {
        self.follower.mission()
    }

    /// Catches up with the journal. A new decision is announced, and never takes the keyboard.
    pub fn refresh(&mut self) -> store::Result<Vec<Effect>> {
        let (known, was_over) = (self.mission().decisions.len(), self.mission().is_over());
        if !self.follower.refresh()? {
            return Ok(Vec::new());
        }
        let (mission, mut effects) = (self.follower.mission(), Vec::new());
        self.board.arrange(mission);
        if let Some(new) = mission.decisions[known..].iter().find(|decision| decision.settlement.is_none()) {
            effects.push(Effect::Alert(format!("{} needs you: {}", mission.title(), new.reason)));
        }
        if let Some((id, how)) = self.decision().and_then(|shown| Some((shown.id, shown.settlement.as_ref()?))) {
            effects.push(Effect::Warn(match how {
                Settlement::Withdrawn(why) => format!("{id} was withdrawn: {why}"),
                _ => format!("{id} was settled elsewhere."),
            }));
            self.view = View::Board;
        }
        if self.mission().is_over() && !was_over && matches!(self.view, View::Board) {
            self.view = View::Summary(Pager::default());
        }
        Ok(effects)
    }

    /// Whether agents would go on working, and spending, after a quit.
    pub fn is_busy(&self) -> bool {
        let mission = self.mission();
        let waiting_out_a_limit =
            !mission.paused && mission.outages.values().any(|outage| outage.until > mission.updated);
        let at_work = !mission.running.is_empty() || mission.tasks.is_empty() || waiting_out_a_limit;
        self.engine == Engine::Running && !mission.is_over() && at_work
    }

    /// What the person has written and not sent.
    pub fn unsent(&self) -> impl Iterator<Item = String> {
        self.outbox.unsent()
    }

    fn go_home(&self) -> Effect {
        let busy =
            self.is_busy().then(|| "The crew carries on without you. Opening the mission brings you back.".into());
        match self.outbox.at_stake(self.mission()).or(busy) {
            Some(text) => Dialog::confirm("Leave for the home screen?", text, Effect::Home),
            None => Effect::Home,
        }
    }

    /// How often a time on screen changes.
    pub fn tick_seconds(&self) -> Option<i64> {
        let mission = self.mission();
        (!mission.is_over()).then_some(if self.engine == Engine::Stopped || mission.running.is_empty() {
            60
        } else {
            1
        })
    }

    /// For the terminal's title bar.
    pub fn window_title(&self) -> String {
        let mission = self.mission();
        match (mission.open.len(), header::progress(mission)) {
            (0, (_, 0)) => format!("{} · rivals", mission.title()),
            (0, (merged, total)) => format!("{} {merged}/{total} · rivals", mission.title()),
            (waiting, _) => format!("● {waiting} for you · {} · rivals", mission.title()),
        }
    }

    fn dossier(&self) -> Option<&Dossier> {
        if let View::Dossier(dossier) = &self.view { Some(dossier) } else { None }
    }

    /// The decision in view.
    fn decision(&self) -> Option<&Decision> {
        self.mission().decision(self.dossier()?.decision?)
    }

    /// The lane that keys act on.
    fn lane(&self) -> Option<&Lane> {
        match &self.view {
            View::Board => self.board.lane(self.mission()),
            View::Dossier(dossier) => dossier.lane.as_ref(),
            View::Summary(_) => Some(&Lane::Review),
        }
    }

    /// The decision that the inbox key goes to: the one after that in view, else the selected card's, else the oldest.
    fn next_decision(&self) -> Option<&Decision> {
        let open = || self.mission().inbox().filter(|decision| !self.outbox.is_settling(decision.id));
        let wanted = match self.decision() {
            Some(shown) => open().find(|decision| decision.id > shown.id),
            None => open().find(|decision| self.dossier().is_some() && decision.lane.as_ref() == self.lane()),
        };
        wanted.or_else(|| open().next()).filter(|next| self.decision().is_none_or(|shown| shown.id != next.id))
    }

    fn open_dossier(&mut self, lane: Option<Lane>, tab: Tab) {
        let waiting = lane.as_ref().and_then(|lane| self.mission().track(lane)?.decision);
        let decision = waiting.filter(|id| !self.outbox.is_settling(*id));
        self.view = View::Dossier(Box::new(Dossier::new(lane, decision, tab)));
    }

    /// `None` for an action that the view in front has no part in.
    fn view_offers(&self, action: Action) -> Option<bool> {
        match (&self.view, action) {
            (View::Board, _) => self.board.offers(action),
            (View::Dossier(dossier), Action::Close) => dossier.can_step_back().then_some(true),
            (View::Dossier(dossier), _) => dossier.offers(action, self.mission()),
            (View::Summary(pager), Action::Move(Motion::Find(_))) => Some(pager.query.is_some()),
            (View::Summary(_), Action::Move(_) | Action::Search) => Some(true),
            (View::Summary(_), _) => None,
        }
    }
}

impl Screen for Cockpit {
    fn scopes(&self) -> Vec<Scope> {
        let own = match &self.view {
            _ if self.outbox.note.is_some() => return vec![Scope::Note],
            View::Board => vec![Scope::Board, Scope::Pane],
            View::Dossier(dossier) => dossier.scopes(),
            View::Summary(_) => vec![Scope::Summary],
        };
        [own, vec![Scope::Mission, Scope::Reading, Scope::Anywhere]].concat()
    }

    fn offers(&self, action: Action) -> bool {
        if let Some(note) = &self.outbox.note {
            return action != Action::NextStage || !note.stages(self.mission()).is_empty();
        }
        let on = |tab| self.dossier().is_some_and(|dossier| dossier.tab == tab);
        self.view_offers(action).unwrap_or_else(|| match action {
            Action::Close | Action::Home => true,
            Action::Open => self.lane().is_some(),
            Action::Inbox => self.next_decision().is_some(),
            Action::Diff => !on(Tab::Diff) && matches!(self.lane(), Some(Lane::Item(_) | Lane::Review | Lane::Sweep)),
            Action::MissionDiff => self.mission().plan.is_some(),
            Action::Report => self.mission().plan.is_some(),
            Action::Merge => self.mission().approved().is_some(),
            Action::PullRequest => self.mission().finished().is_some(),
            Action::ShipLog => self.dir.ship_log().exists(),
            Action::Summary => !matches!(self.view, View::Summary(_)),
            Action::Resume => self.engine == Engine::Stopped && !self.mission().is_over(),
            _ => self.can_command(action),
        })
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        if self.outbox.note.is_some() {
            return self.edit_note(action);
        }
        if self.view_offers(action).is_some() {
            match (&mut self.view, action) {
                (View::Board, _) => self.board.act(action, self.follower.mission()),
                (View::Dossier(dossier), _) => dossier.act(action, self.follower.mission()),
                (View::Summary(pager), Action::Move(motion)) => pager.go(motion),
                (View::Summary(_), _) => {}
            }
            return None;
        }
        match (action, &mut self.view) {
            (Action::Close, _) => self.view = View::Board,
            (Action::Open, _) => {
                self.open_dossier(self.lane().cloned(), if self.board.in_pane() { Tab::Runs } else { Tab::Front })
            }
            (Action::Diff, View::Dossier(dossier)) => dossier.tab = Tab::Diff,
            (Action::Diff, _) => self.open_dossier(self.lane().cloned(), Tab::Diff),
            (Action::MissionDiff, _) => self.open_dossier(Some(Lane::Review), Tab::Diff),
            (Action::Summary, _) => self.view = View::Summary(Pager::default()),
            (Action::Inbox, _) => {
                let next = self.next_decision()?;
                self.view = View::Dossier(Box::new(Dossier::new(next.lane.clone(), Some(next.id), Tab::Front)));
            }
            (Action::Report, _) => return Some(Reader::report(self.dir.clone()).show()),
            (Action::Merge, _) => return Some(Effect::Ship(Route::Merge)),
            (Action::PullRequest, _) => return shipping::pull_request(self.mission()).map(Effect::Ship),
            (Action::ShipLog, _) => return Some(Shipping::log(self.dir.clone())),
            (Action::Home, _) => return Some(self.go_home()),
            (Action::Resume, _) => return Some(Effect::Resume),
            _ => return self.command(action),
        }
        None
    }

    fn click(&mut self, target: &Target) -> Option<Effect> {
        let mission = self.follower.mission();
        match (&mut self.view, target) {
            _ if self.outbox.note.is_some() => {}
            (View::Board, Target::Card(lane)) if !self.board.in_pane() && self.board.lane(mission) == Some(lane) => {
                return self.act(Action::Open);
            }
            (View::Board, _) => self.board.click(target, mission),
            (_, Target::Card(lane)) => self.open_dossier(Some(lane.clone()), Tab::Front),
            (View::Dossier(dossier), _) => dossier.click(target),
            (View::Summary(_), _) => {}
        }
        None
    }

    fn scroll(&mut self, target: &Target, motion: Motion) {
        match (&mut self.view, target) {
            (View::Board, _) | (_, Target::Card(_)) => self.board.scroll(target, motion),
            (View::Dossier(dossier), _) => dossier.scroll(target, motion, self.follower.mission()),
            (View::Summary(pager), _) => pager.go(motion),
        }
    }

    fn type_in(&mut self, event: &Event) {
        self.outbox.note.iter_mut().for_each(|note| note.editor.type_in(event));
    }

    fn search(&mut self, words: &str) {
        match &mut self.view {
            View::Board => self.board.search(Query::new(words), self.follower.mission()),
            View::Dossier(dossier) => dossier.search(Query::new(words)),
            View::Summary(pager) => pager.search(Query::new(words)),
        }
    }

    fn parting(&self) -> Option<Effect> {
        self.outbox.at_stake(self.mission()).map(|text| Dialog::confirm("Quit?", text, Effect::Quit(Ending::Quit)))
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, clock: &Clock) {
        let (mission, in_inbox) = (self.follower.mission(), self.decision().is_some());
        let scene = Scene { mission, dir: &self.dir, repo: &self.repo, clock, engine: self.engine };
        let (top, rest) = split_top(area, 1);
        header::draw(canvas, top, scene);
        let banner = Banner::of(scene, !in_inbox);
        let (line, rest) = split_top(rest, (banner.is_some() || area.height >= 30).into());
        banner.inspect(|banner| banner.draw(canvas, line));
        let (body, editor) = split_bottom(rest, self.outbox.note.as_ref().map_or(0, |note| note.editor.height(area)));
        match &mut self.view {
            View::Board => self.board.draw(canvas, body, scene),
            View::Summary(pager) => summary::draw(canvas, body, scene, pager),
            View::Dossier(dossier) => {
                // The board keeps moving above a decision: its cards where there is room, else its headings.
                let rows = match area.height {
                    _ if !in_inbox => 0,
                    38.. if mission.phase() == Phase::Building => 7,
                    30.. => 2,
                    20.. => 1,
                    _ => 0,
                };
                let (columns, body) = split_top(body, rows);
                match columns.height {
                    0 => {}
                    1 | 2 => self.board.columns.draw_strip(canvas, columns, mission),
                    _ => self.board.columns.draw(canvas, split_top(columns, 6).0, scene, false),
                }
                let comments = if dossier.lane == Some(Lane::Review) { &self.outbox.comments[..] } else { &[] };
                dossier.draw(canvas, body, scene, comments);
            }
        }
        self.outbox.note.iter_mut().for_each(|note| note.draw(canvas, editor, mission));
    }
}
