//! What can be learnt about the backends and the prompts without spending a token.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, thread};

use super::backend::{About, Backend, Cli};
use super::role;
use crate::config::Settings;
use crate::mission::Role;
use crate::process::Cancel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Sound,
    /// A mission can run, but the person should know.
    Doubtful,
    Broken,
}

/// One line of `rivals doctor`. Unless it is sound, the text ends with the fix.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Diagnosis {
    pub subject: String,
    pub health: Health,
    pub text: String,
}

impl Diagnosis {
    pub fn new(subject: &str, health: Health, text: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), health, text: text.into() }
    }
}

/// The version and the sign-in of each backend in use.
pub fn examine_backends(settings: &Settings) -> Vec<Diagnosis> {
    thread::scope(|scope| {
        let backends: Vec<_> =
            Backend::in_use(settings).map(|each| scope.spawn(move || examine(each, settings))).collect();
        backends.into_iter().flat_map(|backend| backend.join().expect("an examination does not panic")).collect()
    })
}

fn examine(backend: Backend, settings: &Settings) -> Vec<Diagnosis> {
    let line = |(health, text)| Diagnosis::new(backend.name, health, text);
    match (backend.find(), backend.cli) {
        (Err(missing), _) => {
            vec![line((Health::Broken, format!("`{}` is not found. {}", missing.program, missing.fix)))]
        }
        (Ok(()), None) => vec![line((Health::Sound, format!("`{}` is installed", backend.program())))],
        (Ok(()), Some(cli)) => vec![line(version(backend, cli)), line(sign_in(backend, cli, settings))],
    }
}

fn version(backend: Backend, cli: Cli) -> (Health, String) {
    let About { title, package, tested, .. } = cli.about();
    let numbers = |version: &str| version.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u64>>();
    let install = format!("Run `npm install -g {package}@{tested}`");
    match backend.version(&backend.home_site(), &Cancel::new()) {
        None => (Health::Broken, format!("`{} --version` fails. {install}", backend.program())),
        Some(found) if found == tested => (Health::Sound, format!("{title} {found}")),
        Some(found) if numbers(&found) < numbers(tested) => (
            Health::Doubtful,
            format!("{title} {found} is older than {tested}, which rivals is tested with. {install}"),
        ),
        Some(found) => (Health::Sound, format!("{title} {found} (rivals is tested with {tested})")),
    }
}

fn sign_in(backend: Backend, cli: Cli, settings: &Settings) -> (Health, String) {
    let says_so = |question: [&str; 2]| {
        backend.query(&backend.home_site(), &question, &Cancel::new()).is_ok_and(|output| output.status.success())
    };
    let fix = format!("Run `{}`, or set its API key", cli.about().sign_in);
    match (backend.sign_in(settings), cli) {
        (Some(found), _) => (Health::Sound, format!("signs in with {found}")),
        (None, Cli::Claude) if says_so(["auth", "status"]) => (Health::Sound, "is signed in".into()),
        (None, Cli::Codex) if says_so(["login", "status"]) => (Health::Sound, "is signed in".into()),
        (None, Cli::OpenCode) => (Health::Doubtful, format!("has no sign-in, so only free models work. {fix}")),
        (None, _) => (Health::Broken, format!("is not signed in. {fix}")),
    }
}

/// How each file in `agents/` stands to the built-in prompt that it replaces.
pub fn examine_overrides(rivals_folder: &Path) -> Vec<Diagnosis> {
    let mut paths: Vec<_> = fs::read_dir(rivals_folder.join("agents")).into_iter().flatten().flatten().collect();
    paths.sort_by_key(fs::DirEntry::file_name);
    let names = paths.iter().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let diagnose = |name: String| {
        let (health, text) = drift(name.strip_suffix(".md")?, rivals_folder);
        Some(Diagnosis::new("prompts", health, format!(".rivals/agents/{name} {text}")))
    };
    names.filter_map(diagnose).collect()
}

fn drift(key: &str, rivals_folder: &Path) -> (Health, String) {
    let Some(role) = Role::from_key(key) else {
        return (
            Health::Doubtful,
            format!("is never used. Name it after one of: {}", Role::ALL.map(Role::key).join(", ")),
        );
    };
    let own = match role::text(role, Some(rivals_folder)) {
        Ok(own) => own,
        Err(error) => return (Health::Broken, format!("cannot be used: {error}")),
    };
    let [built_in, own] = [role::built_in(role), &*own].map(|text| text.lines().collect::<HashSet<_>>());
    match (built_in.difference(&own).count(), own.difference(&built_in).count()) {
        (0, 0) => (Health::Doubtful, "is a copy of the built-in prompt, and will miss its updates. Delete it".into()),
        (0, added) => (Health::Sound, format!("is the built-in prompt, with lines added: {added}")),
        (lacking, _) => (
            Health::Doubtful,
            format!(
                "has drifted from the built-in prompt, and lacks {lacking} of its lines. Compare them with \
                 `rivals prompt {key} | diff - .rivals/agents/{key}.md`"
            ),
        ),
    }
}
