//! A mission under its lock: the one place where inputs become journal lines, with or without a live engine.

use std::sync::Arc;

use super::{Error, Options, Result, Session};
use crate::config::{self, Overrides, Settings};
use crate::mission::{Action, Command, Event, Input, Mission, Role, Rules, TaskId, Timestamp};
use crate::store::{EngineLock, Journal};
use crate::{agent, browser, checks, process};

pub struct Clerk {
    pub session: Session,
    pub mission: Mission,
    pub settings: Arc<Settings>,
    journal: Journal,
}

impl Clerk {
    pub fn open(session: &Session, lock: EngineLock) -> Result<Self> {
        let (journal, mission) = Journal::open(&session.dir, lock)?;
        Ok(Self { session: session.clone(), settings: Arc::new(stored_settings(&mission)?), mission, journal })
    }

    /// Nothing may act on the input until [`Clerk::sync`] has succeeded.
    pub fn feed(&mut self, input: Input) -> Result<()> {
        let record = self.mission.handle(input, Timestamp::now())?;
        self.journal.push(&record);
        Ok(())
    }

    pub fn notice(&mut self, text: impl Into<String>) -> Result<()> {
        self.feed(Input::Notice(text.into()))
    }

    /// Returns the tasks that are now to be run.
    pub fn advance(&mut self, now: Timestamp) -> Vec<TaskId> {
        let record = self.mission.advance(now);
        self.journal.push(&record);
        let started = |event: &Event| if let Event::TaskStarted { task, .. } = event { Some(*task) } else { None };
        record.events.iter().filter_map(started).collect()
    }

    pub fn sync(&mut self) -> Result<()> {
        Ok(self.journal.sync()?)
    }

    pub fn obey(&mut self, command: Command) -> Result<()> {
        if let Command::Decide(id, ruling) = &command
            && self.mission.open_decision(*id)?.actions.contains(&ruling.action)
        {
            match ruling.action {
                Action::Retry => self.reload(self.mission.rules.yes, Overrides::default())?,
                // An approval is of one commit.
                Action::Approve => self.look_at_branch()?,
                _ => {}
            }
        }
        if command == Command::Sweep {
            // No mission needs the sweep's backend until now.
            let settings = self.settings.reload(self.session.repo.root(), Overrides::default())?;
            agent::check_role(&settings, Role::Sweep).map_err(Error::refused)?;
        }
        self.feed(Input::Command(command))
    }

    pub fn take_options(&mut self, options: &Options) -> Result<()> {
        self.reload(options.yes, options.overrides.clone())
    }

    pub fn look_at_branch(&mut self) -> Result<()> {
        let tip = self.session.repo.branch_tip(&self.mission.origin.branch)?;
        tip.map_or(Ok(()), |tip| self.feed(Input::BranchSeen(tip.into())))
    }

    /// Before a failed baseline runs again, so that committing a fix works.
    pub fn take_base_afresh_if_due(&mut self) -> Result<()> {
        let (mission, repo) = (&self.mission, &self.session.repo);
        let baseline = &mission.baseline;
        let due = baseline.step.is_some() && baseline.running.is_empty() && baseline.decision.is_none();
        let failed_before = || mission.decisions.iter().any(|d| d.lane == Some(crate::mission::Lane::Baseline));
        // A commit that the person added to the mission branch is never overwritten.
        if !due || !failed_before() || mission.tip != mission.base {
            return Ok(());
        }
        let Some(base) = repo.resolve(&mission.origin.base_rev).ok().filter(|base| *base != *mission.base) else {
            return Ok(());
        };
        if let Err(error) = repo.advance(&mission.origin.branch, &mission.tip, &base) {
            return self.notice(format!("The base could not be taken afresh: {error}"));
        }
        let settings = self.settings.with_detected(&checks::detect(repo, &base));
        self.feed(Input::Rebased(base.into()))?;
        self.put_in_force(settings, self.mission.rules.yes)
    }

    fn reload(&mut self, yes: bool, overrides: Overrides) -> Result<()> {
        let settings = self.settings.reload(self.session.repo.root(), overrides)?;
        check_usable(&settings)?;
        self.session.dir.copy_guidance(&config::project_folder(self.session.repo.root()))?;
        self.put_in_force(settings, yes)
    }

    fn put_in_force(&mut self, settings: Settings, yes: bool) -> Result<()> {
        self.feed(configuration(&settings, yes, config::changes(&self.settings, &settings)))?;
        self.settings = Arc::new(settings);
        Ok(())
    }
}

pub fn configuration(settings: &Settings, yes: bool, changes: Vec<String>) -> Input {
    let stored = serde_json::to_value(settings).expect("settings are made from JSON values");
    let has_browser = browser::find(settings.app.browser.as_deref()).is_some();
    Input::Configure { rules: Rules { has_browser, ..settings.rules(yes) }, settings: stored, changes }
}

pub fn stored_settings(mission: &Mission) -> Result<Settings> {
    serde_json::from_value(mission.settings.clone())
        .map_err(|error| Error::Failed(format!("the settings in the journal cannot be read: {error}")))
}

/// Refuses settings under which no agent could run as they say.
pub fn check_usable(settings: &Settings) -> Result<()> {
    agent::check_installed(settings).map_err(Error::refused)?;
    check_sandbox(settings)
}

pub fn check_sandbox(settings: &Settings) -> Result<()> {
    if settings.sandbox.enabled {
        process::sandbox_support().map_err(Error::refused)?;
    }
    Ok(())
}
