//! One agent in a sandboxed worktree, asked directly, with no mission around it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rivals::agent::{self, Part, Post, Prompt, Reply, Request};
use rivals::config::Settings;
use rivals::mission::{Activity, Conversation, Failure, Finish, Interruption, Role, Verdict};
use rivals::process::{Cancel, Host, Site, SiteSpec};

use crate::mocks::Sealed;

pub const STANDING: &str = "standing-text-2b2b";

/// The task's folder, from the home folder.
pub const TASK: &str = "checkout/.git/rivals/task";

pub struct Seat {
    pub backend: &'static str,
    pub config: String,
    /// The user's environment.
    pub env: BTreeMap<String, String>,
    pub home: PathBuf,
    pub worktree: PathBuf,
    pub cancel: Cancel,
    pub locked: Vec<String>,
    pub escalated: bool,
}

#[derive(Debug)]
pub struct Asked {
    pub reply: Reply<Verdict>,
    pub log: Vec<Activity<'static>>,
}

impl Seat {
    pub fn new(home: &Path, backend: &'static str, config: &str) -> Self {
        let worktree = home.join("slot/work tree");
        for folder in ["slot/work tree", "slot/tmp", "slot/scratch", TASK] {
            fs::create_dir_all(home.join(folder)).unwrap();
        }
        let mut init = Command::new("/usr/bin/git");
        init.args(["init", "-q", "--separate-git-dir"]).args([&home.join("slot/git"), &worktree]);
        assert!(init.env_clear().status().unwrap().success());
        let env = [("HOME", home.to_str().unwrap()), ("PATH", "/usr/bin:/bin")];
        Self {
            backend,
            config: format!("backend = '{backend}'\n{config}\n"),
            env: env.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            home: home.to_owned(),
            worktree,
            cancel: Cancel::new(),
            locked: Vec::new(),
            escalated: false,
        }
    }

    /// A real CLI, signed in to the mock model.
    pub fn real(sealed: &Sealed, cli: &'static str) -> Self {
        let mut seat = Self::new(&sealed.home, cli, &format!("{}limits.run = '3m'", sealed.backends()));
        seat.env.extend(sealed.sign_in(&sealed.home));
        seat
    }

    pub fn ask(&self, task: &str, resume: Option<&Conversation>) -> Asked {
        let scratch = self.home.join("slot/scratch");
        let spec = SiteSpec {
            worktree: self.worktree.clone(),
            slot_folders: vec![scratch.clone(), self.home.join("slot/git")],
            tmp: self.home.join("slot/tmp"),
            marker: self.home.display().to_string(),
            ..SiteSpec::default()
        };
        let post = Post {
            settings: &Settings::parse(&self.config).unwrap(),
            backend: self.backend,
            site: &Site::on(Host::with_env(&self.env), &spec),
            slot: 1,
            scratch: &scratch,
            budget_usd: Some(5.0),
            cancel: &self.cancel,
        };
        let mut prompt = Prompt::default();
        prompt.add(Part::Standing, STANDING).add(Part::Now, task);
        let (folder, locked, escalated) = (self.home.join(TASK), &self.locked, self.escalated);
        let request = Request { resume, locked, escalated, folder: Some(&folder), ..Request::new(Role::Ba, &prompt) };
        let mut log = Vec::new();
        Asked { reply: agent::ask(&request, &post, &mut log), log }
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.worktree.join(path)).ok()
    }
}

impl Asked {
    #[track_caller]
    pub fn verdict(&self) -> &Verdict {
        self.reply.answer.as_ref().unwrap_or_else(|_| panic!("no verdict: {self:#?}"))
    }

    #[track_caller]
    pub fn failure(&self) -> &Failure {
        let Err(Finish::Failed(failure)) = &self.reply.answer else { panic!("no failure: {self:#?}") };
        failure
    }

    #[track_caller]
    pub fn interruption(&self) -> &Interruption {
        let Err(Finish::Interrupted(why)) = &self.reply.answer else { panic!("not interrupted: {self:#?}") };
        why
    }

    #[track_caller]
    pub fn conversation(&self) -> Option<&Conversation> {
        Some(self.reply.conversation.as_ref().unwrap_or_else(|| panic!("no conversation: {self:#?}")))
    }

    /// The log's prose and output, joined.
    pub fn shown(&self) -> String {
        let pieces = self.log.iter().map(|activity| match activity {
            Activity::Text(text) | Activity::Thinking(text) | Activity::Output(text) => text.to_string(),
            other => format!("\n{other:?}\n"),
        });
        pieces.collect()
    }
}

/// Only a failing test ever waits for long.
#[track_caller]
pub fn until_exists(path: &Path) {
    let deadline = std::time::Instant::now() + super::PATIENCE;
    while !path.exists() {
        assert!(std::time::Instant::now() < deadline, "{} never appeared", path.display());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
