//! Starting a mission: everything that can be refused is refused before anything is created.

use std::path::Path;

use super::clerk::{check_usable, configuration};
use super::{Error, Options, Prd, Result, Session};
use crate::config::Settings;
use crate::git::Repo;
use crate::mission::{Command, Input, Mission, Origin, Receipt, Record, Timestamp};
use crate::store::Archive;
use crate::{agent, checks, tracker};

/// A mission that is ready to be created.
#[derive(Debug)]
pub struct Launch {
    repo: Repo,
    prd: Prd,
    options: Options,
    pub settings: Settings,
    /// `None` in a repository that has no commit yet.
    pub base: Option<String>,
    pub scripted: bool,
    posting: bool,
}

impl Launch {
    pub fn prepare(repo: &Repo, prd: &Path, options: &Options) -> Result<Self> {
        Self::with_prd(repo, Prd::read(prd)?, options)
    }

    pub fn with_prd(repo: &Repo, prd: Prd, options: &Options) -> Result<Self> {
        let settings = Settings::load(repo.root(), options.overrides.clone())?;
        let base = options.base.as_deref().map_or_else(|| repo.head(), |base| repo.resolve(base).map(Some))?;
        repo.preflight(options.base.as_deref())?;
        check_usable(&settings)?;
        let detected = base.as_deref().map(|base| checks::detect(repo, base)).unwrap_or_default();
        let settings = settings.with_detected(&detected);
        Ok(Self { repo: repo.clone(), prd, options: options.clone(), settings, base, scripted: false, posting: false })
    }

    /// Has the plan and the result posted on the mission's issue.
    pub fn posting(self) -> Result<Self> {
        tracker::check_commenting(&self.settings.tracker).map_err(Error::refused)?;
        Ok(Self { posting: true, ..self })
    }

    /// On `HEAD`, as with `--yes`, under settings that the caller answers for.
    pub(super) fn with_settings(repo: &Repo, prd: Prd, settings: Settings) -> Result<Self> {
        let options = Options { yes: true, ..Options::default() };
        Ok(Self { repo: repo.clone(), prd, options, settings, base: repo.head()?, scripted: false, posting: false })
    }

    /// What the mission will use, as labelled lines for the person.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let (checks, rules) = (&self.settings.checks, self.settings.rules(false));
        let mut backends: Vec<&str> = rules.crew.values().map(|seat| seat.backend.as_str()).collect();
        backends.sort_unstable();
        backends.dedup();
        let base = self.base.as_deref().map_or("an empty commit".to_owned(), |commit| {
            format!("{} at {}", self.options.base.as_deref().unwrap_or("HEAD"), &commit[..8])
        });
        let sandbox = if self.settings.sandbox.enabled {
            "on; the network stays open"
        } else {
            "off; agents can write wherever you can"
        };
        let test = checks.test.clone().unwrap_or_else(|| "none found; Face will propose one".into());
        let mut lines =
            vec![("Backend", backends.join(", ")), ("Base", base), ("Sandbox", sandbox.into()), ("Test", test)];
        let others = [("Setup", &checks.setup), ("Format", &checks.format), ("Lint", &checks.lint)];
        lines.extend(others.into_iter().filter_map(|(label, command)| Some((label, command.clone()?))));
        lines.extend(Session::still_running(&self.repo).into_iter().map(|note| ("Note", note)));
        if !self.scripted {
            lines.extend(agent::launch_notes(&self.settings).into_iter().map(|note| ("Note", note)));
        }
        lines
    }

    /// Stores the mission. Its engine makes the branch.
    pub fn create(&self) -> Result<Session> {
        let archive = Archive::of(self.repo.common_dir());
        let base = self.repo.start_commit(self.base.as_deref())?;
        loop {
            let id = self.repo.free_name(&self.prd.name(), |name| archive.is_taken(name))?;
            let origin = Origin {
                branch: format!("rivals/{id}"),
                id,
                base_rev: self.options.base.clone().unwrap_or_else(|| "HEAD".into()),
                base: base.as_str().into(),
                source: self.prd.source.clone(),
                from_tracker: self.prd.from_tracker,
                title: self.prd.title(),
                scripted: self.scripted,
                started: Timestamp::now(),
            };
            if let Some(dir) = archive.create(&origin, &self.prd.text, &self.first_record(&origin)?)? {
                return Ok(Session { repo: self.repo.clone(), dir });
            }
        }
    }

    fn first_record(&self, origin: &Origin) -> Result<Record> {
        let summary: Vec<String> = self.summary().iter().map(|(label, text)| format!("{label}: {text}")).collect();
        let opening = format!("Building on {}.\n{}", origin.branch, summary.join("\n"));
        let mut mission = Mission::new(origin.clone());
        let mut record = mission.handle(configuration(&self.settings, self.options.yes, Vec::new()), origin.started)?;
        record.events.extend(mission.handle(Input::Notice(opening), origin.started)?.events);
        if self.posting {
            let asked = Input::Command(Command::Record(Receipt::PostingAsked));
            record.events.extend(mission.handle(asked, origin.started)?.events);
        }
        Ok(record)
    }
}
