//! `rivals doctor`: what would stop a mission here, and how to fix it. It changes nothing and spends no tokens.

use anyhow::Result;

use super::{Exit, repo, say, say_json};
use crate::agent::{self, Diagnosis, Health};
use crate::config::{CONFIG_PATH, Overrides, Settings, project_folder};
use crate::git::Repo;
use crate::{checks, process};

pub fn examine(json: bool) -> Result<Exit> {
    let diagnoses = diagnoses();
    let broken = diagnoses.iter().filter(|each| each.health == Health::Broken).count();
    if json {
        say_json(&diagnoses)?;
    } else {
        for Diagnosis { subject, health, text } in &diagnoses {
            let mark = match health {
                Health::Sound => "✓",
                Health::Doubtful => "!",
                Health::Broken => "✗",
            };
            say(format!("{mark} {subject:<9} {text}"))?;
        }
        say(if broken == 0 {
            "\nA mission can start."
        } else {
            "\nFix what is marked ✗ before you start a mission."
        })?;
    }
    Ok(if broken == 0 { Exit::Done } else { Exit::BadInput })
}

fn diagnoses() -> Vec<Diagnosis> {
    let repo = repo();
    let git = match repo.as_ref().map(|repo| repo.preflight(None).map(|()| repo.root())) {
        Ok(Ok(root)) => Diagnosis::new("git", Health::Sound, format!("can commit in {}", root.display())),
        Ok(Err(error)) => Diagnosis::new("git", Health::Broken, error.to_string()),
        Err(error) => Diagnosis::new("git", Health::Broken, format!("{error:#}")),
    };
    let (repo, mut found) = (repo.ok(), vec![git]);
    let settings = match Settings::load(repo.as_ref().map_or(".".as_ref(), Repo::root), Overrides::default()) {
        Ok(settings) => settings,
        // All the rest depends on it.
        Err(error) => return [found, vec![Diagnosis::new("config", Health::Broken, error.to_string())]].concat(),
    };
    found.push(sandbox(&settings));
    found.extend(agent::examine_backends(&settings));
    if let Some(repo) = repo {
        found.extend(check_commands(&repo, &settings));
        found.extend(agent::examine_overrides(&project_folder(repo.root())));
    }
    found
}

fn sandbox(settings: &Settings) -> Diagnosis {
    let (health, text) = match (settings.sandbox.enabled, process::sandbox_support()) {
        (true, Ok(name)) => (Health::Sound, format!("{name}; the network stays open")),
        (true, Err(error)) => (Health::Broken, error.to_string()),
        (false, _) => (Health::Doubtful, "is off, so agents can write wherever you can. Set `enabled = true`".into()),
    };
    Diagnosis::new("sandbox", health, text)
}

/// The commands are not run, since they may be slow and may write to the checkout. A mission's baseline runs them.
fn check_commands(repo: &Repo, settings: &Settings) -> Vec<Diagnosis> {
    let detected = repo.head().ok().flatten().map(|head| checks::detect(repo, &head)).unwrap_or_default();
    let checks = settings.with_detected(&detected).checks.clone();
    let untested = format!("no test command, so Face will propose one. Or set `[checks] test` in {CONFIG_PATH}");
    let untested = checks.test.is_none().then(|| Diagnosis::new("checks", Health::Doubtful, untested));
    let diagnose = |(name, command)| match missing_program(repo, command) {
        None => Diagnosis::new("checks", Health::Sound, format!("{name}: {command}")),
        Some(program) => {
            let fix = format!("Install it, or set `[checks] {name}` in {CONFIG_PATH}");
            Diagnosis::new("checks", Health::Broken, format!("{name}: `{program}` is not on PATH. {fix}"))
        }
    };
    checks.commands().map(diagnose).chain(untested).collect()
}

/// The command's first word, if it is a plain name that the shell does not know. A path may be made by `setup`.
fn missing_program<'a>(repo: &Repo, command: &'a str) -> Option<&'a str> {
    let plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let program = command.split_whitespace().find(|word| !word.contains('=')).filter(plain)?;
    let (site, patience) = (process::Site::trusted(repo.root()), std::time::Duration::from_secs(10));
    let lookup = ["-c", "command -v -- \"$0\"", program];
    let found = process::capture(&site, "sh", lookup, b"", patience, &process::Cancel::new());
    found.is_ok_and(|output| !output.status.success()).then_some(program)
}
