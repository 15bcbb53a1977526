//! Gathers what a prompt needs from the repository, and runs the agent with it.

use super::desk::Desk;
use super::live::Live;
use super::work::{Errand, Stop};
use crate::agent::{self, Brief, Materials, Post};
use crate::config::read_text;
use crate::git::Repo;
use crate::mission::{Commit, Outcome, Role, Sink};
use crate::process::Site;

const INSTRUCTION_FILES: [&str; 2] = ["CLAUDE.md", "AGENTS.md"];
const INSTRUCTIONS_LIMIT: u64 = 1 << 20;
/// Enough for Face to see the repository's style.
const SUBJECTS: usize = 12;

pub fn run_agent(
    errand: &Errand,
    brief: &Brief,
    desk: &Desk,
    site: &Site,
    log: &mut dyn Sink,
) -> Result<Outcome, Stop> {
    let (repo, dir, settings) = (&errand.context.session.repo, &errand.context.session.dir, &errand.context.settings);
    let diff = |range: &Option<(Commit, Commit)>| range.as_ref().map(|(from, to)| repo.diff_text(from, to)).transpose();
    let (whole, since) = (diff(&brief.diff)?, diff(&brief.since)?);
    let subjects = if brief.role == Role::Face { repo.recent_subjects(&errand.from, SUBJECTS)? } else { Vec::new() };
    let commands: Vec<_> = settings.checks.commands().collect();
    let (folder, rivals_folder) = (dir.task(errand.task), dir.guidance());
    let [failed_log, red_log] = [brief.failed_task, brief.red_task].map(|task| Some(dir.log(task?)));
    let live = Live::open(errand, brief, desk, site, log)?;
    let materials = Materials {
        prd: &errand.context.prd,
        diff: whole.as_deref().unwrap_or_default(),
        since: since.as_deref().unwrap_or_default(),
        checks: &commands,
        instructions: &errand.context.instructions,
        subjects: &subjects,
        rivals_folder: Some(&rivals_folder),
        app: live.as_ref().map(Live::for_prompt),
        failed_log: failed_log.as_deref(),
        red_log: red_log.as_deref(),
        ..Materials::new(&folder)
    };
    let post = Post {
        settings,
        backend: errand.backend.as_deref().unwrap_or(&settings.backend),
        site: live.as_ref().map_or(site, |live| &live.site),
        slot: desk.slot.number(),
        scratch: &desk.slot.scratch(),
        budget_usd: Some(errand.budget_left_usd),
        cancel: &errand.cancel,
    };
    // Only a crash needs this, and without it the conversation is begun anew.
    let _ = std::fs::write(dir.slot(errand.task), post.slot.to_string());
    let outcome = agent::run(brief, &materials, &post, log);
    if let Some(live) = live {
        live.close(errand, log);
    }
    Ok(outcome)
}

/// The repository's instructions for agents. They come from the base, so no agent writes them for another.
pub fn instructions(repo: &Repo, base: &str) -> String {
    let read = |name: &str| match repo.read_text(base, name) {
        Ok(Some(text)) => Some(text),
        _ => read_text(&repo.root().join(name), INSTRUCTIONS_LIMIT).ok(),
    };
    // One is often only a link to the other, or an import of it.
    let points_away = |text: &String| INSTRUCTION_FILES.contains(&text.trim().trim_start_matches(['@', '.', '/']));
    let mut texts: Vec<String> = INSTRUCTION_FILES.into_iter().filter_map(read).filter(|t| !points_away(t)).collect();
    texts.dedup();
    texts.join("\n\n")
}
