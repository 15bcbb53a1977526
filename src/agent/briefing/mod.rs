//! Writes a task's prompt: the role and the project first, then the mission, then this attempt.
//!
//! What users and agents wrote is only ever joined to other text. Nothing here expands or interprets it.

mod item;
mod live_app;
mod markdown;
mod mission;

use std::path::Path;
use std::{fs, io};

pub use live_app::LiveApp;
use markdown::{bullets, fenced, finding, under};

use super::{Brief, Part, Prompt, role};
use crate::config::TextError;
use crate::mission::{Finding, ItemKind, Role, Step};
use crate::process::{Mask, head};

/// Past this, a prompt holds the start of a text and names a file with the whole.
const INLINE_LIMIT: usize = 48 << 10;

/// What a prompt needs from outside the mission. An empty text is one that does not exist.
#[derive(Clone, Copy, Debug)]
pub struct Materials<'a> {
    pub prd: &'a str,
    /// The text of [`Brief::diff`].
    pub diff: &'a str,
    /// The text of [`Brief::since`].
    pub since: &'a str,
    /// Each check's name and command.
    pub checks: &'a [(&'static str, &'a str)],
    /// The repository's `CLAUDE.md` or `AGENTS.md`.
    pub instructions: &'a str,
    /// The subjects of recent commits, for Face.
    pub subjects: &'a [String],
    /// `.rivals/` in the user's checkout.
    pub rivals_folder: Option<&'a Path>,
    pub app: Option<LiveApp<'a>>,
    /// The whole log of [`Brief::failed_task`].
    pub failed_log: Option<&'a Path>,
    /// The whole log of [`Brief::red_task`].
    pub red_log: Option<&'a Path>,
    /// The task's own folder, which agents can read and not write.
    pub folder: &'a Path,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] TextError),
    #[error("a file for it cannot be written: {0}")]
    Write(#[from] io::Error),
}

struct Briefing<'a> {
    brief: &'a Brief,
    materials: &'a Materials<'a>,
    mask: &'a Mask,
    prompt: Prompt,
}

impl<'a> Materials<'a> {
    pub fn new(folder: &'a Path) -> Self {
        let (prd, diff, since, instructions) = Default::default();
        let (rivals_folder, app, failed_log, red_log) = Default::default();
        Self {
            prd,
            diff,
            since,
            checks: &[],
            instructions,
            subjects: &[],
            rivals_folder,
            app,
            failed_log,
            red_log,
            folder,
        }
    }
}

pub fn prompt(brief: &Brief, materials: &Materials, mask: &Mask) -> Result<Prompt, Error> {
    let mut briefing = Briefing { brief, materials, mask, prompt: Prompt::default() };
    briefing.standing()?;
    match &brief.item {
        Some(item) => briefing.item(item),
        None => briefing.mission()?,
    }
    briefing.diffs()?;
    briefing.live_app();
    briefing.findings()?;
    briefing.notes();
    briefing.failure();
    briefing.call_to_action();
    Ok(briefing.prompt)
}

impl Briefing<'_> {
    fn standing(&mut self) -> Result<(), Error> {
        let (role, materials) = (self.brief.role, self.materials);
        let own_answer = matches!(role, Role::Face | Role::Juror);
        let verdict = if own_answer { "" } else { role::VERDICT };
        let text = role::text(role, materials.rivals_folder)?;
        let checks = markdown::commands(materials.checks.iter().copied());
        let checks = under("The supervisor runs these from the root of the worktree, with `CI=true`.", checks);
        let instructions = self.bounded("instructions.md", materials.instructions, "markdown")?;
        let instructions = under("Follow them in your work, wherever they do not go against your role.", instructions);
        let lessons = self.bounded("lessons.md", &role::lessons(role, materials.rivals_folder)?, "markdown")?;
        self.prompt
            .add(Part::Standing, &text)
            .add(Part::Standing, &[role::CREW, "\n", verdict].concat())
            .section(Part::Standing, "The project's checks", &checks)
            .section(Part::Standing, "The project's own instructions", &instructions)
            .section(Part::Standing, "Lessons that the person keeps for this project", &lessons);
        Ok(())
    }

    fn diffs(&mut self) -> io::Result<()> {
        let Some((from, to)) = &self.brief.diff else { return Ok(()) };
        let diff = self.bounded("change.diff", self.materials.diff, "diff")?;
        let range = format!("`git diff {} {}`, whose result is what your worktree holds:", from.short(), to.short());
        let part = if self.brief.since.is_some() { Part::Background } else { Part::Fact };
        self.prompt.section(part, "The change", &under(&range, diff));
        if let Some((from, to)) = &self.brief.since {
            let since = match from == to {
                true => "Nothing has changed.".to_owned(),
                false => self.bounded("since.diff", self.materials.since, "diff")?,
            };
            self.prompt.section(Part::Now, "What has changed since your last verdict", &since);
        }
        Ok(())
    }

    fn findings(&mut self) -> io::Result<()> {
        let Brief { role, findings, .. } = self.brief;
        if *role == Role::Juror {
            let numbered = findings.iter().zip(1..).map(|(each, n)| format!("Finding {n}: {}", finding(each)));
            self.prompt.section(Part::Now, "The findings to rule on", &bullets(numbered));
            return Ok(());
        }
        let (blockers, others): (Vec<&Finding>, _) = findings.iter().partition(|finding| finding.blocks());
        let (heading, lead) = match role {
            Role::Face => ("Findings to answer", "Change the plan for each, or say why it stands."),
            Role::Murdock => {
                ("Blockers", "Those in area `tests` are yours. For one in `code`, see that a test shows it.")
            }
            Role::Ba => ("Blockers", "Those in area `code` are yours. Murdock has had any in `tests`."),
            _ => ("Earlier blockers", "The work was sent back for these. Settle each one."),
        };
        let [blockers, others] = [blockers, others].map(|findings| bullets(findings.into_iter().map(finding)));
        let (blockers, others) = (self.bounded("blockers.md", &blockers, "")?, self.bounded("minor.md", &others, "")?);
        self.prompt.section(Part::Now, heading, &under(lead, blockers));
        self.prompt.section(Part::Fact, "Findings that do not block", &others);
        Ok(())
    }

    fn notes(&mut self) {
        let notes: Vec<String> = self.brief.notes.iter().map(|note| fenced("text", note)).collect();
        let lead = "Oldest first. Where they disagree, the latest holds.";
        self.prompt.section(Part::Fact, "The person's notes", &under(lead, notes.join("\n\n")));
    }

    fn failure(&mut self) {
        let Some((step, failure)) = &self.brief.failure else { return };
        let what = match step {
            Step::Agent(_) => "Your last run did not count".to_owned(),
            check => format!("The supervisor's {} failed after your last run", check.name().to_lowercase()),
        };
        let log = self.materials.failed_log.filter(|_| step.role().is_none());
        let rut = "This has now failed in the same way three times, so another small adjustment will fail too. Work \
                   out the real cause, say what you had assumed wrongly, and take a different approach.";
        let paragraphs = [
            Some(format!("{what}: {}", failure.summary)),
            (!failure.evidence.is_empty()).then(|| fenced("text", &failure.evidence)),
            log.map(whole_log),
            self.brief.in_a_rut.then(|| rut.to_owned()),
        ];
        let paragraphs: Vec<String> = paragraphs.into_iter().flatten().collect();
        self.prompt.section(Part::Now, "What went wrong", &paragraphs.join("\n\n"));
    }

    fn call_to_action(&mut self) {
        let brief = self.brief;
        let (id, kind, rework) = match &brief.item {
            Some(item) => (&*item.spec.id, Some(item.spec.kind), item.rework),
            None => ("", None, false),
        };
        let again = if brief.again { " again" } else { "" };
        let job = match brief.role {
            Role::Face if brief.plan.as_ref().is_some_and(|facts| facts.plan.is_some()) => {
                "Revise the plan, and answer with the whole of it.".to_owned()
            }
            Role::Face => "Plan the request.".to_owned(),
            Role::Sosa => format!("Challenge the plan{again}."),
            Role::Murdock if rework => format!("Rework the tests for {id}. They may pass or fail."),
            Role::Murdock if kind == Some(ItemKind::Refactor) => format!("Write tests for {id} that pass today."),
            Role::Murdock => format!("Write the failing tests for {id}."),
            Role::Ba if rework => format!("Rework the code for {id}."),
            Role::Ba if kind == Some(ItemKind::Chore) => format!("Do {id}. It has no tests, and the others must pass."),
            Role::Ba => format!("Write the code for {id}."),
            Role::Lynch => format!("Review {id}{again}. A `pass` needs a `coverage` entry for each criterion."),
            Role::Amy => format!("Run and probe {id}{again}. A `pass` needs a `coverage` entry for each criterion."),
            Role::Stockwell => format!("Review the whole change{again}."),
            Role::Juror => "Rule on each finding.".to_owned(),
            Role::Sweep | Role::Retro | Role::Draft => "Look for what the reviews missed.".to_owned(),
        };
        let resumption = match (brief.interrupted, brief.role.edits()) {
            (false, _) => "",
            (true, true) => " Your last run was interrupted. Its edits are in the worktree, so carry on from them.",
            (true, false) => " Your last run was interrupted, and whatever it had edited or started is gone.",
        };
        self.prompt.section(Part::Now, &format!("Now, {}", brief.role), &format!("{job}{resumption}"));
    }

    /// The text, in a fence if it has a `language`. Of a long one only the start, and a file that has the whole.
    fn bounded(&self, file: &str, text: &str, language: &str) -> io::Result<String> {
        let show = |text: &str| if language.is_empty() { text.to_owned() } else { fenced(language, text) };
        if text.len() <= INLINE_LIMIT {
            return Ok(show(text));
        }
        let path = self.materials.folder.join(file);
        let text = self.mask.text(text);
        fs::write(&path, &*text)?;
        let start = head(&text, INLINE_LIMIT);
        let start = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
        let (shown, all) = (start.lines().count(), text.lines().count());
        Ok(format!("{}\n\nThis was cut after line {shown} of {all}. The whole is in {}.", show(start), path.display()))
    }
}

fn whole_log(path: &Path) -> String {
    format!("That is only the end of the output. The whole is in {}.", path.display())
}
