//! Shipping from the summary: the question first, then the log of a `rivals ship` that does not depend on the screen.

use std::process::{Command, Stdio};
use std::sync::mpsc;

use ratatui::layout::Rect;

use super::canvas::{Canvas, Target, readable};
use super::cockpit::transcript::Transcript;
use super::dialog::Dialog;
use super::effect::Effect;
use super::keymap::{Action, Scope};
use super::pager::{Motion, Query};
use super::screen::{Clock, Screen};
use super::text::span;
use crate::engine::Session;
use crate::mission::{Mission, Route};
use crate::process::spawn_detached;
use crate::ship::{Request, Shipment};
use crate::store::MissionDir;

pub struct Shipping {
    dir: MissionDir,
    state: State,
    transcript: Transcript,
}

enum State {
    /// Only the log is being read.
    Idle,
    Running(mpsc::Receiver<Result<(), String>>),
    Done,
    Failed,
}

/// What a ship would do, in the terms that it will be run with and in words.
pub struct Offer(pub Request, pub String);

/// The kind of pull request that the mission is ready for.
pub fn pull_request(mission: &Mission) -> Option<Route> {
    mission.finished().map(|_| if mission.approved().is_some() { Route::PullRequest } else { Route::Draft })
}

impl Offer {
    /// It blocks, and changes nothing.
    pub fn prepare(session: &Session, route: Route) -> Result<Self, String> {
        let shipment = Shipment::prepare(session, route.into()).map_err(|error| error.to_string())?;
        Ok(Self(shipment.request.clone(), shipment.describe()))
    }

    pub fn ask(self, session: Session) -> Effect {
        let (Self(request, text), (done, ending)) = (self, mpsc::channel());
        let title = if request.route == Route::Merge { "Merge?" } else { "Open a pull request?" };
        let screen = Shipping::show(session.dir.clone(), State::Running(ending));
        let work = Effect::Agent(Box::new(move || drop(done.send(ship(&session, &request)))));
        Dialog::confirm(title, text, Effect::All(vec![screen, work]))
    }
}

/// In a process of its own, so that closing the terminal cannot cut a deployment off.
fn ship(session: &Session, request: &Request) -> Result<(), String> {
    let route: &[&str] = match request.route {
        Route::Merge => &["--merge"],
        Route::PullRequest => &["--pr"],
        Route::Draft => &["--pr", "--draft"],
    };
    let run = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["ship", "--mission", session.dir.id()]).args(route).current_dir(session.repo.root());
        command.args(request.into.iter().map(|branch| format!("--into={branch}")));
        spawn_detached(command.stdout(Stdio::null()).stderr(Stdio::piped()))?.wait_with_output()
    };
    let output = run().map_err(|error| format!("cannot start `rivals ship`: {error}"))?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(()),
        "" => Err(format!("`rivals ship` ended ({})", output.status)),
        why => Err(why.trim_start_matches("rivals: ").to_owned()),
    }
}

impl Shipping {
    pub fn log(dir: MissionDir) -> Effect {
        Self::show(dir, State::Idle)
    }

    fn show(dir: MissionDir, state: State) -> Effect {
        Effect::Front(Some(Box::new(Self { dir, state, transcript: Transcript::new() })))
    }
}

impl Screen for Shipping {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Reading, Scope::Anywhere]
    }

    fn offers(&self, action: Action) -> bool {
        !matches!(action, Action::Move(Motion::Find(_))) || self.transcript.pager.query.is_some()
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Move(motion) => self.transcript.go(motion),
            Action::Close if self.transcript.pager.query.is_some() => self.transcript.search(None),
            Action::Close => return Some(Effect::Front(None)),
            _ => {}
        }
        None
    }

    fn scroll(&mut self, _target: &Target, motion: Motion) {
        self.transcript.go(motion);
    }

    fn search(&mut self, words: &str) {
        self.transcript.search(Query::new(words));
    }

    fn catch_up(&mut self) -> Vec<Effect> {
        let State::Running(ending) = &self.state else { return Vec::new() };
        let Ok(ending) = ending.try_recv() else { return Vec::new() };
        self.state = if ending.is_ok() { State::Done } else { State::Failed };
        match ending {
            Ok(()) => vec![Effect::Alert("Shipping is done.".into())],
            Err(why) => vec![Effect::Alert("Shipping has failed.".into()), Effect::Warn(why)],
        }
    }

    fn ticks(&self) -> bool {
        matches!(self.state, State::Running(_))
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, clock: &Clock) {
        let theme = canvas.theme;
        let state = match self.state {
            State::Idle => Vec::new(),
            State::Running(_) => vec![span(format!("{} carries on if you leave", clock.spinner()), theme.accent)],
            State::Done => vec![span("✓ done", theme.passed)],
            State::Failed => vec![span("✗ failed", theme.rejected)],
        };
        canvas.target(area, Target::Page);
        let page = readable(area);
        let inner = canvas.panel(page, vec![span("Shipping", theme.strong)], state, true);
        let running = self.ticks();
        self.transcript.draw_log(canvas, inner, self.dir.ship_log(), running, |_| Vec::new());
    }
}
