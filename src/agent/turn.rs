//! One question to one backend: a prompt and a schema go in, and an answer comes out.

use std::path::{Path, PathBuf};
use std::{fs, io};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::backend::Backend;
use super::pane::Pane;
use super::tally::Tally;
use super::{Prompt, acp, answer, claude, codex, command, signin};
use crate::config::{BackendKind, McpServer, Settings};
use crate::mission::{Conversation, Failure, Finish, Interruption, Role, Sink, Size, Usage};
use crate::process::{Cancel, Site, looks_secret};

/// Where an agent runs, and under what terms.
#[derive(Clone, Copy)]
pub struct Post<'a> {
    pub settings: &'a Settings,
    pub backend: &'a str,
    pub site: &'a Site,
    pub slot: u32,
    /// A folder that the agent can write.
    pub scratch: &'a Path,
    /// What is left to spend.
    pub budget_usd: Option<f64>,
    pub cancel: &'a Cancel,
}

pub struct Request<'a> {
    /// Chooses the model and the MCP servers.
    pub role: Role,
    pub prompt: &'a Prompt,
    pub mission: &'a str,
    pub item: &'a str,
    pub size: Option<Size>,
    pub escalated: bool,
    pub resume: Option<&'a Conversation>,
    /// Files that the CLI should refuse to edit, besides the protected paths.
    pub locked: &'a [String],
    /// Where `prompt.md` is kept.
    pub folder: Option<&'a Path>,
}

#[derive(Debug)]
pub struct Reply<T> {
    /// Without one, the run `Failed`, is `Stuck` or was `Interrupted`.
    pub answer: Result<T, Finish>,
    pub usage: Usage,
    pub conversation: Option<Conversation>,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Halt {
    Failed(String),
    /// The model's service turned the request down, and would do so again for the same conversation.
    Refused(String),
    /// The CLI does not take a flag that it was given.
    Incompatible(String),
    Stuck(String),
    Interrupted(Interruption),
    /// The conversation to resume is gone.
    Forgotten,
}

/// What an adapter works with.
pub(super) struct Turn<'a> {
    pub request: &'a Request<'a>,
    pub post: &'a Post<'a>,
    pub backend: Backend<'a>,
    pub site: Site,
    pub schema: Value,
    pub model: Option<&'a str>,
    pub resume: Option<&'a Conversation>,
    /// New for this run, so it holds nothing that an earlier agent left or linked.
    pub scratch: &'a Path,
    pub tally: Tally,
}

impl<'a> Request<'a> {
    pub fn new(role: Role, prompt: &'a Prompt) -> Self {
        let (mission, item) = ("", "");
        Self { role, prompt, mission, item, size: None, escalated: false, resume: None, locked: &[], folder: None }
    }
}

/// Runs the agent and parses its answer as a `T`. A conversation that cannot be resumed is begun anew.
pub fn ask<T: DeserializeOwned + JsonSchema>(request: &Request, post: &Post, sink: &mut dyn Sink) -> Reply<T> {
    let stuck =
        |summary: String| Reply { answer: Err(Finish::stuck(summary)), usage: Usage::default(), conversation: None };
    let Some(backend) = Backend::named(post.settings, post.backend) else {
        return stuck(format!("The backend `{}` is no longer in the settings", post.backend));
    };
    let scratch = match tempfile::Builder::new().prefix("rivals-").tempdir_in(post.scratch) {
        Ok(scratch) => scratch,
        Err(error) => return stuck(format!("The agent's scratch folder cannot be made: {error}")),
    };
    let mut site = post.site.clone();
    site.set("RIVALS_MISSION", request.mission).set("RIVALS_ROLE", request.role.key()).set("RIVALS_ITEM", request.item);
    let model = post.settings.model(request.role, post.backend, request.size, request.escalated);
    signin::admit(&backend, model, &mut site);
    let server_variables = post.settings.mcp_of(request.role).flat_map(|(_, server)| &server.env);
    server_variables.filter(|(name, _)| looks_secret(name)).for_each(|(_, value)| site.mask.add(value));
    let mut pane = Pane::new(sink, site.mask.clone(), &site.cwd);
    let mut turn = Turn {
        request,
        post,
        backend,
        site,
        schema: answer::schema_of::<T>(),
        model,
        // An agent knows its files by their absolute paths.
        resume: request.resume.filter(|conversation| conversation.slot == post.slot),
        scratch: scratch.path(),
        tally: Tally::default(),
    };
    let mut result = turn.take(&mut pane);
    if result == Err(Halt::Forgotten) && turn.resume.take().is_some() {
        pane.notice("The earlier conversation is gone, so this run starts a new one.");
        result = turn.take(&mut pane);
    }
    // An agent may answer without having said a word on the way.
    let heard = pane.responded() || result.is_ok() || result == Err(Halt::no_answer());
    let result = result.and_then(|value| answer::parse(value, &turn.site.mask));
    let conversation = turn.conversation(heard).filter(|_| !matches!(result, Err(Halt::Refused(_) | Halt::Forgotten)));
    let answer = result.map_err(|halt| turn.finish(halt, &mut pane));
    pane.close();
    Reply { answer, usage: turn.tally.usage, conversation }
}

impl Halt {
    pub fn no_answer() -> Self {
        Self::Failed("The agent ended without giving its answer".into())
    }
}

impl Turn<'_> {
    /// The whole prompt, or for a resumed conversation what is new. `delivery` says how to hand in the answer.
    pub fn message(&self, delivery: &str) -> Result<String, Halt> {
        let (standing, task) = self.messages(delivery)?;
        Ok(standing + &task)
    }

    /// Like [`Turn::message`], with the standing text apart.
    pub fn messages(&self, delivery: &str) -> Result<(String, String), Halt> {
        let (standing, task) = self.request.prompt.render(self.resume.map(|conversation| &*conversation.told));
        let task = format!("{task}{delivery}\n");
        if let Some(folder) = self.request.folder {
            write(&folder.join("prompt.md"), &self.site.mask.text(&[&*standing, &task].concat()))?;
        }
        Ok((standing, task))
    }

    /// Writes a file for the CLI to read, and gives its path.
    pub fn file(&self, name: &str, text: &str) -> Result<String, Halt> {
        let path = self.scratch.join(name);
        write(&path, text)?;
        Ok(path.display().to_string())
    }

    /// A folder for the role's conversations with this CLI, which lasts as long as the slot's scratch folder.
    pub fn sessions(&self) -> io::Result<PathBuf> {
        let cli = self.backend.cli.map_or("agent", |cli| cli.about().program);
        let folder = self.post.scratch.join(format!("{cli}-{}-sessions", self.request.role.key()));
        fs::create_dir_all(&folder).map(|()| folder)
    }

    pub fn mcp_servers(&self) -> impl Iterator<Item = (&String, &McpServer)> {
        self.post.settings.mcp_of(self.request.role)
    }

    /// Globs for what the agent should not edit. A locked path that a CLI could misread as a pattern is left out.
    pub fn off_limits(&self) -> Vec<String> {
        let plain = self.request.locked.iter().filter(|path| !path.contains(['*', '?', '[', '(', '{', '\\', '!']));
        let protected = self.post.settings.protected();
        let globs = protected.iter().chain(plain);
        globs.map(|glob| glob.trim_start_matches("./").trim_matches('/').to_owned()).collect()
    }

    fn take(&mut self, pane: &mut Pane) -> Result<Value, Halt> {
        match self.backend.config.kind {
            BackendKind::Command => command::run(self, pane),
            BackendKind::Claude => claude::run(self, pane),
            BackendKind::Codex => codex::run(self, pane),
            BackendKind::Acp => acp::run(self, pane),
        }
    }

    fn conversation(&self, heard: bool) -> Option<Conversation> {
        match &self.tally.conversation {
            Some(id) if heard => {
                let told = self.request.prompt.digests();
                Some(Conversation { id: id.clone(), slot: self.post.slot, total: self.tally.total, told })
            }
            // Nothing shows that the model got this prompt, so it counts as untold. It may have been paid for.
            Some(_) => self.resume.map(|earlier| Conversation { total: self.tally.total, ..earlier.clone() }),
            None => self.resume.cloned(),
        }
    }

    fn finish(&self, halt: Halt, pane: &mut Pane) -> Finish {
        let failure = |summary: &str, pane: &mut Pane| {
            pane.notice(summary);
            let hint = self.site.denial_hint(pane.last_words()).map(|hint| format!("\n\n{hint}")).unwrap_or_default();
            Failure::new(self.site.mask.text(summary), [pane.last_words(), &hint].concat())
        };
        match halt {
            Halt::Failed(summary) => Finish::Failed(failure(&summary, pane)),
            Halt::Refused(why) => Finish::Failed(failure(&format!("The model's service refused: {why}"), pane)),
            Halt::Forgotten => Finish::Failed(failure("The agent lost its conversation", pane)),
            Halt::Stuck(summary) => Finish::Stuck(failure(&summary, pane)),
            Halt::Incompatible(complaint) => {
                Finish::Stuck(failure(&self.backend.incompatible(&complaint, &self.site, self.post.cancel), pane))
            }
            Halt::Interrupted(Interruption::SignedOut { detail }) => {
                Finish::Interrupted(Interruption::SignedOut { detail: self.backend.signed_out(&detail) })
            }
            Halt::Interrupted(interruption) => Finish::Interrupted(interruption),
        }
    }
}

fn write(path: &Path, text: &str) -> Result<(), Halt> {
    fs::write(path, text).map_err(|error| Halt::Stuck(format!("{} cannot be written: {error}", path.display())))
}
