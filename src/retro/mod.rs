//! Lessons from past missions, proposed as a branch. Only a person's merge puts them into prompts.

mod memory;
mod record;

use memory::{Memory, Proposal};
use record::Incidents;

use crate::agent::Part;
use crate::config::{Overrides, Settings};
use crate::engine::{Error, Result, Session, Solo};
use crate::git::{Repo, SIGNING_LIMIT};
use crate::mission::{Role, Sink, counted, fenced};
use crate::process::Cancel;
use crate::report::prose;
use crate::store::{Archive, MissionDir};

const SUBJECT: &str = "chore: update the crew's lessons";

pub struct Retro {
    /// `None` if no lesson is added, amended or retired.
    branch: Option<String>,
    /// What was found and proposed, in Markdown.
    account: String,
    pub cost: Option<String>,
}

/// Looks back on the mission with this id, else on all of the repository's.
pub fn hold(
    repo: &Repo,
    id: Option<&str>,
    overrides: Overrides,
    cancel: &Cancel,
    sink: &mut dyn Sink,
) -> Result<Retro> {
    let (archive, named) = (Archive::of(repo.common_dir()), Session::find(repo, id)?.dir);
    let dirs: Vec<MissionDir> =
        if id.is_some() { vec![named] } else { archive.list().into_iter().map(|listed| listed.dir).collect() };
    let record = Incidents::of(&dirs);
    if record.missions == 0 {
        return Err(Error::Failed(format!("no mission can be read. {}", record.gaps.join(" "))));
    }
    if record.labels.is_empty() {
        let summary =
            format!("Nothing went wrong in {}, so there is nothing to learn.", counted(record.missions, "mission"));
        let account = account(&Proposal { summary, ..Proposal::default() }, &record);
        return Ok(Retro { branch: None, account, cost: None });
    }

    let settings = Settings::load(repo.root(), overrides)?;
    repo.preflight(None)?;
    let base = repo.start_commit(None)?;
    let memory = Memory::read(repo, &base)?;
    let mut solo = Solo::open(repo, settings, Role::Retro, &base, cancel)?;
    let mut prompt = solo.opening(&base)?;
    prompt
        .section(Part::Fact, "The present lessons", &memory.shown())
        .section(Part::Fact, "The record, latest mission first", &fenced("text", &record.text))
        .section(Part::Fact, "Gaps in the record", &record.gaps.join("\n"))
        .section(Part::Now, "Now", "Propose the lessons, if there are any.");
    let proposal = solo.ask(&prompt, |proposal| memory.flaw(proposal, &record.labels), sink)?;

    let (account, changes) = (account(&proposal, &record), memory.changes(&proposal));
    let propose = || -> crate::git::Result<String> {
        let tree =
            changes.iter().try_fold(base.clone(), |tree, (path, text)| repo.with_file(&tree, path, text.as_bytes()))?;
        let commit = repo.commit(&base, &tree, &format!("{SUBJECT}\n\n{account}\n"), SIGNING_LIMIT, cancel)?;
        let branch = format!("rivals/{}", repo.free_name("retro", |name| archive.is_taken(name))?);
        repo.create_branch(&branch, &commit).map(|()| branch)
    };
    let branch = (!changes.is_empty()).then(propose).transpose();
    let branch = branch.map_err(|error| Error::Failed(format!("no branch could be made: {error}\n\n{account}")))?;
    Ok(Retro { branch, account, cost: solo.cost() })
}

impl Retro {
    /// What was proposed, and what the person can do about it.
    pub fn markdown(&self) -> String {
        let account = &self.account;
        let Some(branch) = &self.branch else { return format!("{account}\n\nNo lessons are proposed.") };
        format!(
            "{account}\n\nThis is on the branch `{branch}`, and no agent sees it until you merge it.\n\n\
             - Read it: `git show {branch}`\n- Accept it: `git merge {branch}`\n- Decline it: `git branch -D {branch}`"
        )
    }
}

/// It is the commit's message too, where a forge would act on a mention or a reference.
fn account(proposal: &Proposal, record: &Incidents) -> String {
    let lessons = proposal.lessons.iter().map(|lesson| {
        let who = lesson.role.as_deref().and_then(Role::from_key).map_or("everyone", Role::name);
        let old =
            lesson.replaces.as_deref().map(|old| format!("\n  - In place of: {}", prose(old))).unwrap_or_default();
        format!("- For {who}: {}\n  - From {}{old}", prose(&lesson.text), lesson.runs.join(", "))
    });
    let retired =
        proposal.retire.iter().map(|each| format!("- Retire: {}\n  - {}", prose(&each.line), prose(&each.why)));
    let checks = proposal.checks.iter().map(|check| format!("- A check that you could add: {}", prose(check)));
    let gaps = record.gaps.iter().map(|gap| format!("- Not looked at: {}", prose(gap)));
    let entries: Vec<String> = lessons.chain(retired).chain(checks).chain(gaps).collect();
    format!("{}\n\n{}", prose(&proposal.summary), entries.join("\n")).trim().to_owned()
}
