//! Gives the rivals who try things out the running app and a browser, for the length of their run.

use std::path::PathBuf;

use tempfile::TempDir;

use super::desk::Desk;
use super::work::{Errand, Stop};
use crate::agent::{Brief, LiveApp};
use crate::app::{self, Server, Start};
use crate::mission::{Activity, Failure, Finish, Interruption, Sink, is_user_interface};
use crate::process::Site;
use crate::{browser, checks};

pub struct Live {
    /// The agent's site, with what `rivals browser` needs to know.
    pub site: Site,
    /// `None` for a user interface that has no start command.
    server: Option<Result<Server, Failure>>,
    url: String,
    log: PathBuf,
    /// The command that drives it.
    browser: Option<String>,
    screenshots: TempDir,
}

impl Live {
    /// `None` for any other role, and for work that has neither an app nor a user interface.
    pub fn open(
        errand: &Errand,
        brief: &Brief,
        desk: &Desk,
        site: &Site,
        sink: &mut dyn Sink,
    ) -> Result<Option<Self>, Stop> {
        if !brief.role.tries_the_app() {
            return Ok(None);
        }
        let session = &errand.context.session;
        // A new project gains its app in mid-mission, so what was detected on the base will not do.
        let settings = errand.context.settings.with_detected(&checks::detect(&session.repo, &errand.from));
        if settings.app.start.is_none() {
            let changes = brief.diff.as_ref().map(|(from, to)| session.repo.changes(from, to)).transpose()?;
            if !changes.iter().flatten().any(|change| is_user_interface(&change.path.to_string_lossy())) {
                return Ok(None);
            }
        }
        let screenshots = tempfile::Builder::new()
            .prefix("evidence-")
            .tempdir_in(desk.slot.scratch())
            .map_err(|why| Stop(Finish::stuck(format!("the folder for screenshots cannot be made: {why}"))))?;
        let (url, log) = (app::url(desk.port), session.dir.task(errand.task).join("app.log"));
        let server = settings.app.start.as_deref().map(|command| {
            start(&Start { command, settings: &settings.app, site, port: desk.port, log: &log }, errand, sink)
        });
        if errand.cancel.is_cancelled() {
            return Err(Stop(Finish::Interrupted(Interruption::Stopped)));
        }

        let mut site = site.clone();
        site.set(browser::APP_VARIABLE, &url).set(browser::EVIDENCE_VARIABLE, screenshots.path());
        let browser = browser::find(settings.app.browser.as_deref()).and_then(|chromium| {
            site.set(browser::CHROMIUM_VARIABLE, chromium);
            Some(format!("{} browser", shlex::try_quote(std::env::current_exe().ok()?.to_str()?).ok()?))
        });
        Ok(Some(Self { site, server, url, log, browser, screenshots }))
    }

    pub fn for_prompt(&self) -> LiveApp<'_> {
        LiveApp {
            url: &self.url,
            started: self.server.as_ref().map(|server| server.as_ref().map(|_| self.log.as_path())),
            browser: self.browser.as_deref(),
            evidence: self.screenshots.path(),
        }
    }

    /// Stops the app, and keeps the screenshots in the task's folder.
    pub fn close(self, errand: &Errand, sink: &mut dyn Sink) {
        let mut notice = |text: String| sink.record(Activity::Notice(text.into()));
        if self.server.and_then(Result::ok).is_some_and(|server| server.has_ended()) {
            notice(format!("The app ended during this run. Its output is in {}", self.log.display()));
        }
        let folder = errand.context.session.dir.evidence(errand.task);
        match app::keep_screenshots(self.screenshots.path(), &folder) {
            Ok((0, 0)) => {}
            Ok((kept, 0)) => notice(format!("Screenshots kept in {}: {kept}", folder.display())),
            Ok((kept, left)) => notice(format!(
                "Screenshots kept in {}: {kept}. Left out as too many, too large or no pictures: {left}",
                folder.display()
            )),
            Err(error) => notice(format!("Screenshots could not be kept: {error}")),
        }
    }
}

fn start(start: &Start, errand: &Errand, sink: &mut dyn Sink) -> Result<Server, Failure> {
    sink.record(Activity::Call { id: "app".into(), tool: "app".into(), detail: start.command.into() });
    sink.flush();
    let server = Server::start(start, &errand.cancel);
    let output = match &server {
        Ok(_) => format!("running at {}", app::url(start.port)),
        Err(Failure { summary, evidence, .. }) => format!("did not start: {summary}\n{evidence}"),
    };
    sink.record(Activity::Result { id: "app".into(), failed: server.is_err(), output: output.into(), diff: None });
    sink.flush();
    server
}
