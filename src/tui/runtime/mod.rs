//! The loop: sleep until a key, a file or a finished job wakes it, carry out what the screen asks, and draw.
//!
//! A key is drawn at once. Anything else waits for the next frame, so a flood costs no more than a trickle.

mod handover;
mod link;
mod styling;
mod terminal;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::event::{self, Event};
use jiff::tz::TimeZone;

use self::styling::Styling;
use self::terminal::Terminal;
use self::watch::Watch;
use super::app::{App, Open};
use super::cockpit::{Cockpit, Engine};
use super::effect::Effect;
use super::home::Home;
use super::screen::Clock;
use super::shipping::Offer;
use super::theme::Theme;
use super::{Ending, Start};
use crate::engine::{Attachment, Launch, Options, Session};
use crate::git::Repo;
use crate::mission::{Timestamp, bullets, counted};
use crate::store::plain_text;

const FRAME: Duration = Duration::from_millis(70);
const BEAT: Duration = Duration::from_millis(200);

/// The rest of an errand, for the main thread.
type Sequel = Box<dyn FnOnce(&mut Runtime) + Send>;
type Errand = Box<dyn FnOnce() -> Sequel + Send>;

enum Wake {
    /// The reader leaves the terminal alone until the sender is dropped, so an editor gets every key.
    Input(Vec<Event>, Sender<()>),
    /// A journal or a log.
    Changed,
    /// A theme or a config file.
    Styling,
    /// A `Later` has its result.
    Worked,
    Sequel(Sequel),
}

struct Runtime {
    repo: Repo,
    options: Options,
    app: App,
    terminal: Terminal,
    styling: Styling,
    wakes: Sender<Wake>,
    /// Whatever acts on a mission goes through one thread, in order, and is finished before rivals exits.
    errands: Sender<Errand>,
    session: Option<Session>,
    attachment: Option<Arc<Attachment>>,
    /// The growing logs of the last frame.
    logs: Vec<(PathBuf, u64)>,
    /// What the person wrote in missions that they have left, and did not send. It is printed at the end.
    unsent: Vec<String>,
    beaten: Instant,
    ending: Option<Ending>,
}

/// Runs the TUI until the person leaves. `options` are for any engine that it starts.
pub fn run(repo: Repo, start: Start, options: Options) -> Result<()> {
    let (open, session) = match start {
        Start::Home => (Open::Home(Home::new(repo.clone(), options.clone()).into()), None),
        Start::Mission(session, follower) => {
            (Open::Mission(Cockpit::following(repo.clone(), session.dir.clone(), *follower).into()), Some(session))
        }
    };
    let ((wakes, woken), (errands, to_run)) = (mpsc::channel(), mpsc::channel::<Errand>());
    let clock = Clock { now: Timestamp::now(), zone: TimeZone::UTC, beat: 0 };
    let mut runtime = Runtime {
        app: App::new(open, Theme::default(), clock),
        terminal: Terminal::take()?,
        styling: Styling::new(repo.root()),
        wakes: wakes.clone(),
        repo,
        options,
        errands,
        session,
        attachment: None,
        logs: Vec::new(),
        unsent: Vec::new(),
        beaten: Instant::now(),
        ending: None,
    };
    runtime.restyle();
    runtime.draw()?;
    // All that follows can wait for the first frame.
    let runner = thread::spawn(move || to_run.iter().for_each(|errand| drop(wakes.send(Wake::Sequel(errand())))));
    runtime.attach();
    runtime.app.clock.zone = TimeZone::system();
    let farewell = runtime.serve(&woken).map(|ending| runtime.farewell(ending));
    runtime.leave_mission();
    let unsent = std::mem::take(&mut runtime.unsent);
    drop(runtime);
    let _ = runner.join();
    if !unsent.is_empty() {
        println!("You wrote, and did not send:\n{}\n", plain_text(&bullets(unsent)));
    }
    farewell.map(|farewell| farewell.into_iter().for_each(|line| println!("{line}")))
}

fn read_input(wakes: &Sender<Wake>) -> Result<()> {
    loop {
        let mut events = vec![event::read()?];
        // With no time at all, crossterm would not look.
        while event::poll(Duration::from_micros(50))? {
            events.push(event::read()?);
        }
        let (busy, handled) = mpsc::channel();
        if wakes.send(Wake::Input(events, busy)).is_err() {
            return Ok(());
        }
        let _ = handled.recv();
    }
}

impl Runtime {
    fn serve(&mut self, woken: &Receiver<Wake>) -> Result<Ending> {
        let (keys, mut watch) = (self.wakes.clone(), Watch::new(self.wakes.clone()));
        thread::spawn(move || read_input(&keys));
        let (mut drawn, mut due) = (Instant::now(), Some(Instant::now()));
        loop {
            let wake = match due {
                Some(due) => woken.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
                None => woken.recv().ok(),
            };
            self.app.clock.now = Timestamp::now();
            let mut _reader_waits = None;
            match wake {
                Some(Wake::Input(events, busy)) => {
                    _reader_waits = Some(busy);
                    events.iter().try_for_each(|event| self.handle(event))?;
                }
                Some(Wake::Changed) if drawn.elapsed() < FRAME => {
                    due = Some(drawn + FRAME);
                    continue;
                }
                Some(Wake::Styling) => self.restyle(),
                Some(Wake::Sequel(sequel)) => sequel(self),
                Some(Wake::Changed | Wake::Worked) | None => {}
            }
            self.refresh()?;
            self.carry_out()?;
            if let Some(ending) = self.ending {
                return Ok(ending);
            }
            self.draw()?;
            drawn = Instant::now();
            let folders =
                self.session.iter().map(|session| session.dir.path().to_owned()).chain(self.styling.folders());
            let look_again = watch.update(folders.collect(), std::mem::take(&mut self.logs));
            let tick = self
                .app
                .next_change()
                .map(|at| Duration::try_from(at.duration_since(Timestamp::now())).unwrap_or_default());
            due = if look_again { Some(FRAME) } else { tick }.map(|wait| drawn + wait);
        }
    }

    fn handle(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Resize(..) => self.terminal.wipe()?,
            _ if self.ending.is_some() => {}
            _ => self.app.handle(event),
        }
        self.carry_out()
    }

    fn refresh(&mut self) -> Result<()> {
        let Some(cockpit) = self.app.cockpit() else { return Ok(()) };
        let tasks = cockpit.mission().tasks.len();
        let effects = cockpit.refresh()?;
        // Only an engine starts tasks, so someone has resumed the mission elsewhere.
        let resumed = cockpit.engine == Engine::Stopped && cockpit.mission().tasks.len() > tasks;
        let resumed = resumed && self.session.as_ref().is_some_and(Session::is_running);
        self.app.take_on(effects.into_iter().chain(resumed.then_some(Effect::Resume)));
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        if self.beaten.elapsed() >= BEAT {
            (self.beaten, self.app.clock.beat) = (Instant::now(), self.app.clock.beat + 1);
        }
        self.terminal.draw(|buffer| self.app.draw(buffer))?;
        self.terminal
            .set_title(&self.app.cockpit().map_or_else(|| "rivals".into(), |cockpit| cockpit.window_title()))?;
        self.carry_out()
    }

    fn carry_out(&mut self) -> Result<()> {
        while !self.app.effects.is_empty() {
            std::mem::take(&mut self.app.effects).into_iter().try_for_each(|effect| self.carry_out_one(effect))?;
        }
        Ok(())
    }

    fn carry_out_one(&mut self, effect: Effect) -> Result<()> {
        match effect {
            Effect::Say(_) | Effect::Warn(_) | Effect::Ask(_) | Effect::Front(_) | Effect::All(_) => {
                self.app.take_on([effect])
            }
            Effect::Work(work) | Effect::Agent(work) => self.spawn(move || {
                work();
                Wake::Worked
            }),
            Effect::Follow(log, size) => self.logs.push((log, size)),
            Effect::Send(command) => self.send(command),
            Effect::Copy(text) => {
                self.terminal.copy(&text)?;
                self.app.take_on([Effect::Say(format!("Copied {}.", counted(text.lines().count(), "line")))]);
                self.spawn(|| Wake::Worked);
            }
            Effect::Alert(text) => self.terminal.alert(&text)?,
            Effect::EditPlan(decision, text) => match self.terminal.lend(|| handover::edit(&text))? {
                Ok(text) => self.tell(|cockpit| Some(cockpit.plan_edited(decision, text))),
                Err(error) => self.warn(error),
            },
            Effect::EditFile(path) => {
                if let Err(error) = self.terminal.lend(|| handover::edit_file(&path))? {
                    self.warn(error);
                }
            }
            Effect::TakeOver(decision) => {
                let Some(session) = &self.session else { return Ok(()) };
                match self.terminal.lend(|| handover::shell(&session.take_over(decision)?))? {
                    Ok(()) => self.tell(|cockpit| cockpit.taken_over(decision)),
                    Err(error) => self.warn(error),
                }
            }
            Effect::HandBack(decision) => {
                self.app.cockpit().into_iter().for_each(|cockpit| cockpit.settling(decision));
                self.errand(
                    move |session| session.hand_back(decision),
                    move |runtime, result| runtime.tell(|cockpit| Some(cockpit.handed_back(decision, result))),
                );
            }
            Effect::Launch(prd) => self.launch(Launch::prepare(&self.repo, &prd, &self.options)),
            Effect::LaunchIssue { prd, post } => {
                let launch = Launch::with_prd(&self.repo, prd, &self.options);
                self.launch(if post { launch.and_then(Launch::posting) } else { launch });
            }
            Effect::Ship(route) => self.errand(
                move |session| Ok(Offer::prepare(session, route).map(|offer| (offer, session.clone()))),
                |runtime, result| {
                    runtime
                        .app
                        .take_on([result.flatten().map_or_else(Effect::Warn, |(offer, session)| offer.ask(session))]);
                },
            ),
            Effect::Open(session) => self.open(session),
            Effect::Home => self.show(Open::Home(Home::new(self.repo.clone(), self.options.clone()).into()), None),
            Effect::Resume => self.attach(),
            Effect::NextTheme => {
                let name = self.styling.try_next();
                self.app.take_on([Effect::Say(format!("To keep this theme, put theme = \"{name}\" in your config."))]);
                self.restyle();
            }
            Effect::Repaint => self.terminal.wipe()?,
            Effect::Suspend => self.terminal.lend(handover::suspend)?,
            Effect::Quit(Ending::Stopped) => {
                self.set_engine(Engine::Stopping);
                self.errand(Session::stop, |runtime, result| match result {
                    Ok(_) => runtime.ending = Some(Ending::Stopped),
                    Err(why) => runtime.app.take_on([Effect::Warn(why)]),
                });
            }
            Effect::Quit(ending) => self.ending = Some(ending),
        }
        Ok(())
    }

    fn tell(&mut self, news: impl FnOnce(&mut Cockpit) -> Option<Effect>) {
        let effect = self.app.cockpit().and_then(news);
        self.app.take_on(effect);
    }

    fn warn(&mut self, error: anyhow::Error) {
        self.app.take_on([Effect::Warn(format!("{error:#}"))]);
    }

    /// A theme that cannot be used is reported, and leaves the one before it.
    fn restyle(&mut self) {
        match self.styling.theme() {
            Ok(theme) => self.app.theme = theme,
            Err(error) => {
                if self.app.theme == Theme::default() {
                    self.app.theme = Theme::standard();
                }
                self.warn(error);
            }
        }
    }

    fn spawn(&self, job: impl FnOnce() -> Wake + Send + 'static) {
        let wakes = self.wakes.clone();
        thread::spawn(move || drop(wakes.send(job())));
    }
}
