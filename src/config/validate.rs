//! What the types of the keys cannot say.

use std::path::{Component, Path};
use std::time::Duration;

use super::{Env, Error, Values};
use crate::mission::PathSet;

const MOST_JOBS: usize = 256;
const LONGEST_LIMIT: Duration = Duration::from_hours(24 * 365);

#[derive(Debug, thiserror::Error)]
#[error("`{key}`: {complaint}")]
pub(super) struct Problem {
    pub key: String,
    complaint: String,
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Value(problem.to_string())
    }
}

fn require(holds: bool, key: &str, complaint: impl FnOnce() -> String) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(Problem { key: key.to_owned(), complaint: complaint() }) }
}

/// The nearest of `known` to a mistyped name, or all of them.
pub(super) fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.collect();
    let scored = known.iter().map(|candidate| (strsim::jaro(name, candidate), candidate));
    match scored.filter(|(likeness, _)| *likeness >= 0.8).max_by(|one, other| one.0.total_cmp(&other.0)) {
        Some((_, nearest)) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "none is defined".to_owned(),
        None => format!("choose from {}", known.join(", ")),
    }
}

pub(super) fn check_jobs(key: &str, jobs: usize) -> Result<(), Problem> {
    require((1..=MOST_JOBS).contains(&jobs), key, || format!("give a number from 1 to {MOST_JOBS}"))
}

pub(super) fn check_budget(key: &str, usd: f64) -> Result<(), Problem> {
    require(usd.is_finite() && usd > 0.0, key, || "give an amount of US dollars above 0".into())
}

/// What must hold within one file.
pub(super) fn check_values(values: &Values) -> Result<(), Problem> {
    let Values { limits, checks, guards, worktree, .. } = values;
    check_jobs("jobs", values.jobs)?;
    limits.budget_usd.map_or(Ok(()), |usd| check_budget("limits.budget_usd", usd))?;
    let caps = [limits.item_rejections, limits.final_rejections, limits.attempts];
    for (key, cap) in ["item_rejections", "final_rejections", "attempts"].into_iter().zip(caps) {
        require(cap > 0, &format!("limits.{key}"), || "give 1 or more".into())?;
    }
    for (key, time) in
        [("silence", limits.silence), ("run", limits.run), ("check", limits.check), ("bite", limits.bite)]
    {
        let sound = !time.is_zero() && time <= LONGEST_LIMIT;
        require(sound, &format!("limits.{key}"), || "give a time above zero and under a year".into())?;
    }

    check_globs("guards.protected", &guards.protected)?;
    check_globs("guards.danger", &guards.danger)?;
    check_globs("worktree.copy", &worktree.copy)?;
    for path in &worktree.copy {
        let complaint =
            || format!("`{path}` would search every folder; write a `*` for each level, as in `apps/*/.env`");
        require(!path.contains("**/"), "worktree.copy", complaint)?;
    }
    check_globs("checks.junit", checks.junit.as_slice())?;
    for (index, rule) in guards.requires.iter().enumerate() {
        let key = format!("guards.requires[{index}]");
        require(!rule.when.is_empty() && !rule.then.is_empty(), &key, || "give both `when` and `then` paths".into())?;
        check_globs(&format!("{key}.when"), &rule.when)?;
        check_globs(&format!("{key}.then"), &rule.then)?;
    }
    for (index, extra) in checks.extra.iter().enumerate() {
        let key = format!("checks.extra[{index}]");
        require(!extra.paths.is_empty() && !extra.run.trim().is_empty(), &key, || "give `paths` and `run`".into())?;
        check_globs(&format!("{key}.paths"), &extra.paths)?;
    }
    let named = checks.quarantine.iter().all(|name| !name.trim().is_empty());
    require(named, "checks.quarantine", || "give each test's name".into())?;
    let in_a_day = (Duration::from_millis(1)..=Duration::from_hours(24)).contains(&values.app.wait);
    require(in_a_day, "app.wait", || "give a time above zero, and of a day at most".into())?;
    let is_path = values.app.ready.starts_with('/') && !values.app.ready.contains(char::is_whitespace);
    require(is_path, "app.ready", || r#"give a URL's path, such as "/health""#.into())?;

    let only_names = values.sandbox.env.iter().all(|name| !name.contains('='));
    require(only_names, "sandbox.env", || "give only names; `worktree.env` sets values".into())?;
    check_env("worktree.env", &worktree.env)?;
    values.backends.iter().try_for_each(|(name, backend)| check_env(&format!("backends.{name}.env"), &backend.env))?;
    values.mcp.iter().try_for_each(|(name, server)| check_env(&format!("mcp.{name}.env"), &server.env))
}

fn check_globs(key: &str, globs: &[String]) -> Result<(), Problem> {
    for glob in globs {
        let inside = !glob.is_empty()
            && !glob.starts_with('~')
            && !Path::new(glob).components().any(|part| part == Component::ParentDir);
        require(inside, key, || format!("`{glob}` is not a path in the repository; write it from the root"))?;
        if let Err(error) = PathSet::new(&[glob]) {
            require(false, key, || format!("`{glob}` is not a glob: {}", error.kind()))?;
        }
    }
    Ok(())
}

fn check_env(key: &str, env: &Env) -> Result<(), Problem> {
    env.iter().try_for_each(|(name, value)| {
        let sound = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
        require(sound, &format!("{key}.{name}"), || "a variable needs a name without `=`, and holds no NUL".into())
    })
}

pub(super) fn check_backend(key: &str, name: &str, values: &Values) -> Result<(), Problem> {
    require(values.backends.contains_key(name), key, || {
        let known = suggestion(name, values.backends.keys().map(String::as_str));
        format!("there is no backend `{name}` and no `[backends.{name}]` table; {known}")
    })
}

/// What must hold once the layers are merged, since one file may name what another defines.
pub(super) fn check_names(values: &Values) -> Result<(), Problem> {
    check_backend("backend", &values.backend, values)?;
    for (name, backend) in &values.backends {
        let runnable = backend.command.first().is_some_and(|program| !program.is_empty());
        require(runnable, &format!("backends.{name}"), || r#"give its `command`, such as ["my-agent"]"#.into())?;
    }
    for (name, server) in &values.mcp {
        require(!server.command.is_empty(), &format!("mcp.{name}"), || "give its `command`".into())?;
    }
    for (role, settings) in &values.roles {
        let key = |name: &str| format!("roles.{}.{name}", role.key());
        settings.backend.iter().try_for_each(|name| check_backend(&key("backend"), name, values))?;
        settings.fallback.iter().try_for_each(|name| check_backend(&key("fallback"), name, values))?;
        for name in &settings.mcp {
            require(values.mcp.contains_key(name), &key("mcp"), || {
                format!("there is no `[mcp.{name}]` table; {}", suggestion(name, values.mcp.keys().map(String::as_str)))
            })?;
        }
    }
    Ok(())
}

pub(super) fn check_theme(name: &str, known: &[String]) -> Result<(), Problem> {
    require(known.iter().any(|theme| theme == name), "theme", || {
        format!("there is no theme `{name}`; {}", suggestion(name, known.iter().map(String::as_str)))
    })
}
