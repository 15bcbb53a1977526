//! Prompts, and one adapter for each agent CLI.
//!
//! [`Brief::of`] copies a task's facts out of the mission, and [`run`] turns them into a prompt, an agent run and an
//! [`Outcome`]. Beneath it, [`ask`] puts any prompt to any backend and knows nothing of missions.

mod acp;
mod answer;
mod backend;
mod brief;
mod briefing;
mod claude;
mod codex;
mod command;
mod health;
mod pane;
mod prompt;
mod role;
mod signin;
mod tally;
#[cfg(test)]
mod tests;
mod trouble;
mod turn;
mod watch;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use backend::{Missing, check_installed, check_role, launch_notes};
pub use brief::Brief;
pub use briefing::{LiveApp, Materials};
pub use health::{Diagnosis, Health, examine_backends, examine_overrides};
pub use prompt::{Part, Prompt};
pub use role::{alone, built_in as built_in_prompt, memory, memory_owner};
pub use turn::{Post, Reply, Request, ask};

use crate::mission::{Finish, JurorAnswer, Outcome, Plan, Role, Sink};

/// Plays one task's role to its end. It blocks, and however it ends, no process is left.
pub fn run(brief: &Brief, materials: &Materials, post: &Post, sink: &mut dyn Sink) -> Outcome {
    let prompt = match briefing::prompt(brief, materials, &post.site.mask) {
        Ok(prompt) => prompt,
        Err(error) => return Finish::stuck(format!("The prompt cannot be made: {error}")).into(),
    };
    let request = Request {
        mission: &brief.mission,
        item: brief.item.as_ref().map_or("", |item| &item.spec.id),
        size: brief.item.as_ref().map(|item| item.spec.size),
        escalated: brief.in_a_rut,
        resume: brief.conversation.as_ref(),
        locked: &brief.locked,
        folder: Some(materials.folder),
        ..Request::new(brief.role, &prompt)
    };
    match brief.role {
        Role::Face => outcome(&request, post, sink, |plan: Plan| Finish::Planned(Box::new(plan))),
        Role::Juror => outcome(&request, post, sink, |answer: JurorAnswer| Finish::Ruled(answer.rulings)),
        _ => outcome(&request, post, sink, Finish::Judged),
    }
}

fn outcome<T: DeserializeOwned + JsonSchema>(
    request: &Request,
    post: &Post,
    sink: &mut dyn Sink,
    finish: impl FnOnce(T) -> Finish,
) -> Outcome {
    let Reply { answer, usage, conversation } = ask(request, post, sink);
    let finish = answer.map_or_else(|unanswered| unanswered, finish);
    Outcome { finish, work: None, usage, conversation: conversation.map(Box::new) }
}
