//! What a rival is told of the live app and the browser.

use std::path::Path;

use super::Briefing;
use super::markdown::{fenced, paragraphs};
use crate::agent::Part;
use crate::browser;
use crate::mission::Failure;

#[derive(Clone, Copy, Debug)]
pub struct LiveApp<'a> {
    pub url: &'a str,
    /// The file that takes its output, or why it did not start. `None` if there is no command to start it with.
    pub started: Option<Result<&'a Path, &'a Failure>>,
    /// A shell command that drives a browser.
    pub browser: Option<&'a str>,
    /// Where screenshots are kept.
    pub evidence: &'a Path,
}

impl Briefing<'_> {
    pub(super) fn live_app(&mut self) {
        let Some(LiveApp { url, started, browser, evidence }) = self.materials.app else { return };
        let by_hand = format!("To try it anyway, start it yourself on `$RIVALS_PORT`, which is {url}.");
        let app = match started {
            Some(Ok(log)) => format!(
                "It was started from your worktree and is running at {url}, so `$RIVALS_PORT` is taken. The supervisor \
                 stops it. Its output goes to {}.",
                log.display()
            ),
            Some(Err(failure)) => paragraphs([
                format!("The supervisor could not start the app: {}.", failure.summary),
                fenced("text", &failure.evidence),
                format!(
                    "If this work is the cause, that is a blocker. If not, say so as an `elsewhere` finding. {by_hand}"
                ),
            ]),
            None => format!("This work has a user interface, but the supervisor knows no way to start it. {by_hand}"),
        };
        let browser = match browser {
            Some(command) => paragraphs([
                "Use every page that this work touches in a real browser, from your shell:".into(),
                fenced("sh", &format!("{command} open / outline click 'text=Save' text '#status' screenshot saved")),
                fenced("text", &browser::guide()),
                format!(
                    "Screenshots go to {}. Look at them if you can, and give their file names in your evidence: they are kept for \
                     the person.",
                    evidence.display()
                ),
            ]),
            None => {
                "No browser is installed. Do what you can with HTTP requests, and say what you could not see.".into()
            }
        };
        self.prompt.section(Part::Now, "The live app", &paragraphs([app, browser]));
    }
}
