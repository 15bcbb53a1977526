//! The engine's loop. It alone owns the mission; tasks, clients, signals and the clock only send it news.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::clerk::Clerk;
use super::context::Context;
use super::desk::{Desk, Desks, Place};
use super::poster::Poster;
use super::server::{self, Call};
use super::signals::stop_signals;
use super::wire::{self, Reply, Request};
use super::work::{Done, Errand};
use super::{Error, Options, Result, Session, recovery, session};
use crate::mission::{self, Entry, Input, Kind, Lane, Mission, Receipt, Task, TaskId, Timestamp};
use crate::process::Cancel;
use crate::store::EngineLock;

/// How long a detached engine with nothing to do waits for the screen that started it.
const FIRST_CLIENT: Duration = Duration::from_secs(5);
/// Timers stand still while the machine sleeps, and a rate limit does not.
const LONGEST_NAP: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Exits as soon as only a person can move the mission.
    Foreground,
    /// Stays while a screen is attached.
    Detached,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Complete, or waiting only for the `final` decision.
    Done,
    NeedsPerson,
    Stopped,
}

/// Hears of each step once it is in the journal.
pub trait Observer {
    fn entry(&mut self, _mission: &Mission, _entry: &Entry) {}

    fn started(&mut self, _task: &Task) {}
}

impl Observer for () {}

enum News {
    Done(Box<Done>),
    Notice(Option<String>),
    Posted(Option<Receipt>),
}

struct Supervisor<'a> {
    clerk: Clerk,
    mode: Mode,
    observer: &'a mut dyn Observer,
    /// How much of the feed has been reported.
    reported: usize,
    context: Arc<Context>,
    desks: Desks,
    poster: Poster,
    threads: JoinSet<News>,
    cancels: HashMap<TaskId, Cancel>,
    /// What has to wait until the journal is synced.
    returned: Vec<(Place, Desk, bool)>,
    replies: Vec<(oneshot::Sender<Reply>, Reply)>,
    clients: usize,
    linger_until: Option<Instant>,
    stopping: bool,
}

/// Runs the mission until it needs a person, ends or is stopped, and returns it as it then stands.
pub fn run(session: &Session, options: &Options, mode: Mode, observer: &mut dyn Observer) -> Result<(Ending, Mission)> {
    session::refuse_agents()?;
    let lock = EngineLock::try_take(&session.dir)?.ok_or_else(|| {
        let (id, rivals) = (session.dir.id(), session.dir.invocation());
        Error::Refused(format!(
            "the mission {id} is already running; `{rivals}` shows it, and `{rivals} stop` stops it"
        ))
    })?;
    let clerk = Clerk::open(session, lock)?;
    if clerk.mission.is_over() && clerk.mission.running.is_empty() && clerk.mission.posts_due().next().is_none() {
        if clerk.mission.abandoned.is_some() && mode == Mode::Foreground {
            let id = clerk.mission.id();
            return Err(Error::Refused(format!("the mission {id} was abandoned; `rivals run` starts another")));
        }
        return Ok((ending(&clerk.mission), clerk.mission));
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::Io("start the engine", error))?.block_on(async {
        let mut signals = stop_signals().map_err(|error| Error::Io("listen for signals", error))?;
        let mut supervisor = Supervisor::resume(clerk, options, mode, observer)?;
        let mut calls = server::serve(&session.dir).map_err(|error| Error::Io("open the engine's socket", error))?;
        let ended = supervisor.serve(&mut calls, &mut signals).await;
        // After a failure, the tasks' slots stay marked, and the next engine saves what is in them.
        supervisor.cancels.values().for_each(Cancel::cancel);
        while supervisor.threads.join_next().await.is_some() {}
        wire::remove_socket(&session.dir);
        // Lets the last replies out.
        tokio::task::yield_now().await;
        ended.map(|ending| (ending, supervisor.clerk.mission))
    })
}

fn ending(mission: &Mission) -> Ending {
    let only_final = mission.inbox().map(mission::Decision::kind).eq([Kind::Final]) && mission.sweep.step.is_none();
    match mission.abandoned {
        Some(_) => Ending::Stopped,
        None if mission.is_over() || only_final => Ending::Done,
        None => Ending::NeedsPerson,
    }
}

impl<'a> Supervisor<'a> {
    fn resume(mut clerk: Clerk, options: &Options, mode: Mode, observer: &'a mut dyn Observer) -> Result<Self> {
        let is_new = clerk.mission.tasks.is_empty();
        let reported = if is_new { 0 } else { clerk.mission.feed.len() };
        clerk.take_options(options)?;
        if mode == Mode::Foreground && clerk.mission.paused && !clerk.mission.is_over() {
            clerk.obey(mission::Command::Pause(false))?;
        }
        let context = Context::new(&clerk)?;
        recovery::compare_prd(&mut clerk, &context.prd)?;
        let mut desks = Desks::default();
        recovery::recover(&mut clerk, &context.pool, &mut desks)?;
        tracing::info!(mission = clerk.mission.id(), tasks = clerk.mission.tasks.len(), "engine started");

        let mut threads = JoinSet::new();
        if is_new {
            let (repo, source) = (clerk.session.repo.clone(), clerk.mission.origin.source.clone());
            threads.spawn_blocking(move || {
                let dirty = repo.has_uncommitted_changes(&[source.as_ref()]).unwrap_or(false);
                News::Notice(dirty.then(|| "Your uncommitted changes are left out of the mission.".into()))
            });
        }
        Ok(Self {
            clerk,
            mode,
            observer,
            reported,
            context,
            desks,
            poster: Poster::default(),
            threads,
            cancels: HashMap::new(),
            returned: Vec::new(),
            replies: Vec::new(),
            clients: 0,
            linger_until: (mode == Mode::Detached).then(|| Instant::now() + FIRST_CLIENT),
            stopping: false,
        })
    }

    async fn serve(
        &mut self,
        calls: &mut mpsc::UnboundedReceiver<Call>,
        signals: &mut mpsc::UnboundedReceiver<()>,
    ) -> Result<Ending> {
        let mut signalled = false;
        loop {
            let now = Timestamp::now();
            self.step(now)?;
            let mission = &self.clerk.mission;
            let wait = mission.wake_at(now).map(|at| at.duration_since(now).unsigned_abs().min(LONGEST_NAP));
            self.linger_until = self.linger_until.filter(|until| *until > Instant::now());
            let watched = self.mode == Mode::Detached && (self.clients > 0 || self.linger_until.is_some());
            if self.threads.is_empty() && (self.stopping || mission.is_over() || (wait.is_none() && !watched)) {
                return Ok(if self.stopping { Ending::Stopped } else { ending(mission) });
            }
            let alarm = wait.map(|wait| Instant::now() + wait).into_iter().chain(self.linger_until).min();
            tokio::select! {
                Some(news) = self.threads.join_next() => {
                    // Tasks that end together share one sync.
                    let mut next = Some(news);
                    while let Some(news) = next {
                        self.hear(news.map_err(|error| Error::Failed(error.to_string()))?)?;
                        next = self.threads.try_join_next();
                    }
                }
                Some(call) = calls.recv() => self.answer(call),
                Some(()) = signals.recv() => {
                    if std::mem::replace(&mut signalled, true) {
                        // The keepers end the agents, and the next engine saves their work.
                        std::process::exit(130);
                    }
                    self.stopping = true;
                }
                () = tokio::time::sleep_until(alarm.unwrap_or_else(Instant::now)), if alarm.is_some() => {}
            }
        }
    }

    /// Journals what has happened and what is to start, and only then acts on either.
    fn step(&mut self, now: Timestamp) -> Result<()> {
        let (mut started, mut post) = (Vec::new(), None);
        if !self.stopping {
            self.clerk.look_at_branch()?;
            self.clerk.take_base_afresh_if_due()?;
            started = self.clerk.advance(now);
            post = self.poster.begin(&mut self.clerk)?;
        }
        self.clerk.sync()?;

        for (place, desk, saved) in self.returned.drain(..) {
            if saved {
                desk.slot.mark_saved()?;
            }
            self.desks.put(place, desk);
        }
        for (place, desk) in self.desks.vacate(&self.clerk.mission) {
            // A pooled slot is free at once, for the tasks below. A fresh one has files to delete.
            if place.lane == Lane::Review {
                self.threads.spawn_blocking(move || (drop(desk), News::Notice(None)).1);
            }
        }
        for (id, cancel) in &self.cancels {
            if self.stopping || self.clerk.mission.task(*id).superseded {
                cancel.cancel();
            }
        }
        if !started.is_empty() {
            self.context = self.context.up_to_date(&self.clerk)?;
        }
        let mission = &self.clerk.mission;
        for task in started.iter().map(|id| mission.task(*id)) {
            let (place, claim) = self.desks.claim_for(mission, task);
            let errand = Errand::new(&self.context, mission, task);
            self.cancels.insert(task.id, errand.cancel.clone());
            self.threads.spawn_blocking(move || News::Done(Box::new(errand.run(place, claim))));
        }

        if let Some(post) = post {
            self.threads.spawn_blocking(|| News::Posted(post()));
        }

        for (client, reply) in self.replies.drain(..) {
            let _ = client.send(reply);
        }
        mission.feed[self.reported..].iter().for_each(|entry| self.observer.entry(mission, entry));
        self.reported = mission.feed.len();
        started.iter().for_each(|id| self.observer.started(mission.task(*id)));
        Ok(())
    }

    fn hear(&mut self, news: News) -> Result<()> {
        let Done { task, outcome, place, desk, saved } = match news {
            News::Notice(text) => return text.map_or(Ok(()), |text| self.clerk.notice(text)),
            News::Posted(failure) => return self.poster.end(&mut self.clerk, failure),
            News::Done(done) => *done,
        };
        self.cancels.remove(&task);
        tracing::info!(mission = self.clerk.mission.id(), %task, "task ended");
        self.clerk.feed(Input::Ended(task, outcome))?;
        if let Some(desk) = desk {
            desk.slot.take_warnings().into_iter().try_for_each(|warning| self.clerk.notice(warning))?;
            self.returned.push((place, desk, saved));
        }
        Ok(())
    }

    fn answer(&mut self, call: Call) {
        let Call::Asked(request, client) = call else {
            self.clients -= 1;
            return;
        };
        let reply = match request {
            Request::Command(command) => self.clerk.obey(command).into(),
            Request::Stop => {
                self.stopping = true;
                Reply::Done
            }
            Request::Attach(_) if self.stopping => Reply::Leaving,
            Request::Attach(options) => {
                let yes = options.yes || self.clerk.mission.rules.yes;
                // Only watching changes nothing, so a half-edited config does not keep a screen out.
                let asks_for_a_change = yes != self.clerk.mission.rules.yes || options.overrides != Default::default();
                let taken =
                    if asks_for_a_change { self.clerk.take_options(&Options { yes, ..options }) } else { Ok(()) };
                self.clients += usize::from(taken.is_ok());
                self.linger_until = None;
                taken.into()
            }
        };
        self.replies.push((client, reply));
    }
}
