//! The Codex backend. Codex confines its commands itself, and its sandbox cannot run inside ours.

mod signin;
mod stream;

use std::ffi::OsStr;
use std::path::Path;

use serde_json::{Map, Value, json};

pub use signin::admit;
pub use stream::Stream;

use super::answer;
use super::pane::Pane;
use super::trouble::excerpt;
use super::turn::{Halt, Turn};
use super::watch::{Input, watch};
use crate::process::{IMPORT_PATH, Sandbox, looks_secret};

/// The user's config holds MCP servers and hooks, and their rules let commands out of the sandbox.
const FLAGS: &[&str] = &["exec", "--json", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"];

const NO_REPOSITORY: &str = "GIT_DIR";

pub fn run(turn: &mut Turn, pane: &mut Pane) -> Result<Value, Halt> {
    let prompt = turn.message("End with your answer as your last message: one JSON object, and nothing else.")?;
    let mut config = signin::carried_over(&mut turn.site);
    config.extend(mcp_servers(turn));
    // Codex runs `git status` for itself, unconfined, where an agent may have configured a filter. So its git finds
    // no repository, and only its commands' does.
    turn.site.set(NO_REPOSITORY, "/dev/null");
    config.extend(settings(turn));
    // Nor may anything that it starts for itself import from the worktree.
    if let Some(path) = turn.site.env.remove(OsStr::new(IMPORT_PATH)) {
        config.extend([(format!("shell_environment_policy.set.{IMPORT_PATH}"), json!(path.to_string_lossy()))]);
        turn.site.env.extend(turn.post.site.host().var(IMPORT_PATH).map(|own| (IMPORT_PATH.into(), own.into())));
    }
    let ours = turn.site.sandbox.take();
    let confinement = match &ours {
        Some(sandbox) => overrides(permissions(turn, sandbox))?,
        None => vec!["--sandbox=danger-full-access".into()],
    };
    let mut args: Vec<String> = FLAGS.iter().map(|&flag| flag.to_owned()).collect();
    args.extend(overrides(config)?.into_iter().chain(confinement.clone()));
    args.extend(["--output-schema".into(), turn.file("schema.json", &answer::strict(&turn.schema).to_string())?]);
    args.extend(turn.model.map(|model| format!("--model={model}")));
    args.extend(turn.resume.into_iter().flat_map(|conversation| ["resume".into(), conversation.id.clone()]));
    args.push("-".into());
    let mut stream = Stream::new(turn.resume);
    let mut result = watch(turn, &args, Input::Prompt(&prompt), &mut stream, pane);
    if ours.is_some() && !stream.ran_a_command && matches!(result, Ok(_) | Err(Halt::Failed(_))) {
        result = check_sandbox(turn, confinement).and(result);
    }
    turn.site.sandbox = ours;
    result
}

fn overrides(config: impl IntoIterator<Item = (String, Value)>) -> Result<Vec<String>, Halt> {
    let mut args = Vec::new();
    for (key, value) in config {
        let value = toml::Value::try_from(value).map_err(|error| Halt::Stuck(format!("Codex's `{key}`: {error}")))?;
        args.extend(["-c".into(), format!("{key}={value}")]);
    }
    Ok(args)
}

/// Where its sandbox cannot start, Codex reports no commands at all, and its verdict rests on having run nothing.
fn check_sandbox(turn: &Turn, confinement: Vec<String>) -> Result<(), Halt> {
    let words = ["sandbox"].into_iter().chain(confinement.iter().map(String::as_str)).chain(["--", "true"]);
    let probe = turn.backend.query(&turn.site, &words.collect::<Vec<_>>(), turn.post.cancel)?;
    let complaint = String::from_utf8_lossy(&probe.stderr);
    if probe.status.success() || !["bwrap", "bubblewrap", "sandbox-exec"].iter().any(|word| complaint.contains(word)) {
        return Ok(());
    }
    Err(Halt::Stuck(format!(
        "Codex's sandbox cannot start here ({}). On Linux it needs user namespaces. Allow those, choose another \
         backend, or set `[sandbox] enabled = false`",
        excerpt(&complaint)
    )))
}

fn settings(turn: &Turn) -> [(String, Value); 9] {
    // Codex gets the credentials, and its commands do not.
    let added = turn.site.env.keys().filter(|name| !turn.post.site.env.contains_key(*name));
    let names = added.filter_map(|name| name.to_str());
    let own: Vec<&str> =
        names.filter(|name| looks_secret(name) || [signin::KEYRING, NO_REPOSITORY].contains(name)).collect();
    [
        ("approval_policy", json!("never")),
        ("shell_environment_policy", json!({"inherit": "all", "ignore_default_excludes": true, "exclude": own})),
        // A login shell, or a snapshot of one, would replace the PATH that the checks use.
        ("allow_login_shell", json!(false)),
        ("features.shell_snapshot", json!(false)),
        ("features.plugins", json!(false)),
        ("features.apps", json!(false)),
        ("agents.enabled", json!(false)),
        ("check_for_update_on_startup", json!(false)),
        // The prompt holds the repository's instructions already.
        ("project_doc_max_bytes", json!(0)),
    ]
    .map(|(key, value)| (key.to_owned(), value))
}

/// A server's variables go by name, since anyone on the machine can read a command line.
fn mcp_servers(turn: &mut Turn) -> Option<(String, Value)> {
    let mut servers = Map::new();
    for (name, server) in turn.post.settings.mcp_of(turn.request.role) {
        let (secret, plain): (Vec<_>, Vec<_>) = server.env.iter().partition(|(name, _)| looks_secret(name));
        turn.site.env.extend(secret.iter().map(|(name, value)| (name.into(), value.into())));
        let entry = json!({
            "command": server.command,
            "args": server.args,
            "env": plain.into_iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
            "env_vars": secret.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            "default_tools_approval_mode": "approve",
        });
        servers.insert(name.clone(), entry);
    }
    (!servers.is_empty()).then(|| ("mcp_servers".into(), servers.into()))
}

/// Our sandbox, as a permission profile of Codex's.
fn permissions(turn: &Turn, sandbox: &Sandbox) -> [(String, Value); 2] {
    let mut paths = Map::from_iter([(":root".to_owned(), json!("read"))]);
    let mut set = |path: &Path, access: &str| {
        if let Ok(path) = path.canonicalize() {
            paths.insert(path.display().to_string(), json!(access));
        }
    };
    // Codex can open only folders, and gives each command devices of its own.
    let is_device = |path: &Path| path.starts_with("/dev") && !path.starts_with("/dev/shm");
    sandbox.writable().filter(|path| path.is_dir() && !is_device(path)).for_each(|path| set(path, "write"));
    let locked = turn.request.locked.iter().map(|path| turn.site.cwd.join(path));
    locked.filter(|path| !path.is_symlink()).for_each(|path| set(&path, "read"));
    sandbox.hidden().iter().chain([&signin::login(&turn.site)]).for_each(|path| set(path, "deny"));
    let profile = json!({"filesystem": paths, "network": {"enabled": true}});
    [("default_permissions".into(), json!("rivals")), ("permissions.rivals".into(), profile)]
}
