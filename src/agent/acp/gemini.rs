//! Gemini CLI as an ACP agent.
//!
//! It replaces files beside the user's settings, which the sandbox cannot allow without opening those too. So it gets
//! a home of its own for each run, with links to the user's sign-in and to the slot's sessions.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Value, json};

use crate::agent::signin::{admit_google_cloud, first_set, folder, pass_on, read_json};
use crate::agent::turn::{Halt, Turn};
use crate::process::{Site, secrets_in};

const LOGIN: &str = ".gemini/oauth_creds.json";
const ENV_FILES: [&str; 2] = [".gemini/.env", ".env"];
/// Only read. A renewed token replaces the link, and the user's own stays valid.
const SIGN_IN_FILES: [&str; 3] = [LOGIN, ".gemini/google_accounts.json", ".gemini/gemini-credentials.json"];

fn users_home(site: &Site) -> PathBuf {
    folder(site, "GEMINI_CLI_HOME", "")
}

fn user_settings(site: &Site) -> Value {
    read_json(&users_home(site).join(".gemini/settings.json"))
}

pub fn admit(site: &mut Site) -> Option<String> {
    let (home, settings) = (users_home(site), user_settings(site));
    pass_on(site, &["GEMINI_", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN"]);
    let texts: Vec<String> = ENV_FILES.iter().flat_map(|file| fs::read_to_string(home.join(file))).collect();
    let lines = texts.join("\n");
    secrets_in(&lines).for_each(|secret| site.mask.add(secret));
    if cfg!(target_os = "macos") {
        site.allow_read("~/Library/Keychains");
    }
    match settings["security"]["auth"]["selectedType"].as_str() {
        Some("oauth-personal") => {
            site.allow_read(home.join(LOGIN));
            Some(format!("the Google login in {}", home.join(".gemini").display()))
        }
        Some("vertex-ai" | "compute-default-credentials") => {
            admit_google_cloud(site);
            Some("Vertex AI, with the Google Cloud credentials".into())
        }
        selected => {
            let saved =
                (selected.is_some() || lines.contains("GEMINI_API_KEY")).then_some("the API key that it has saved");
            first_set(site, &["GEMINI_API_KEY"]).or(saved).map(Into::into)
        }
    }
}

/// Sets the run up, and gives the arguments.
pub fn prepare(turn: &mut Turn) -> Result<Vec<String>, Halt> {
    let home = tempfile::tempdir_in(turn.scratch).map(tempfile::TempDir::keep);
    let home = home.and_then(|home| furnish(&home, turn).map(|()| home));
    let home = home.map_err(|error| Halt::Stuck(format!("Gemini CLI's folder cannot be made: {error}")))?;
    turn.site.set("GEMINI_CLI_HOME", home).set("GEMINI_CLI_NO_RELAUNCH", "true").set("GEMINI_SANDBOX", "false");

    // In the default mode it asks before each edit, which lets the client refuse one.
    let mut args: Vec<String> = ["--acp", "--skip-trust", "--approval-mode=default"].map(Into::into).into();
    args.extend(turn.model.map(|model| format!("--model={model}")));
    // An empty list would allow every server that the repository's settings name.
    let servers = turn.mcp_servers().map(|(name, _)| name.as_str()).chain(["none"]);
    args.extend(servers.map(|name| format!("--allowed-mcp-server-names={name}")));
    // Its file tools reach nothing else outside the worktree.
    let folders = turn.request.folder.into_iter().chain(turn.site.var("TMPDIR").map(Path::new));
    args.extend(folders.map(|folder| format!("--include-directories={}", folder.display())));
    Ok(args)
}

fn furnish(home: &Path, turn: &Turn) -> io::Result<()> {
    let (theirs, user) = (users_home(&turn.site), user_settings(&turn.site));
    fs::create_dir(home.join(".gemini"))?;
    symlink(turn.sessions()?, home.join(".gemini/tmp"))?;
    for file in SIGN_IN_FILES.iter().chain(&ENV_FILES).filter(|file| theirs.join(file).exists()) {
        symlink(theirs.join(file), home.join(file))?;
    }
    let mut settings = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 3},
        "tools": {"exclude": ["ask_user", "enter_plan_mode", "save_memory"]},
    });
    for key in ["model", "modelConfigs", "privacy", "billing"].into_iter().filter(|key| !user[key].is_null()) {
        settings[key] = user[key].clone();
    }
    if let Some(auth) = user["security"].get("auth") {
        settings["security"] = json!({"auth": auth});
    }
    fs::write(home.join(".gemini/settings.json"), settings.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::{Host, SiteSpec};

    #[test]
    fn the_keys_in_both_env_files_are_masked_when_the_first_lacks_a_last_line_break() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join(".gemini")).unwrap();
        fs::write(home.path().join(ENV_FILES[0]), "GEMINI_API_KEY=made-up-1111").unwrap();
        fs::write(home.path().join(ENV_FILES[1]), "SHOP_TOKEN=made-up-2222\n").unwrap();
        let spec = SiteSpec { unsandboxed: true, ..SiteSpec::default() };
        let mut site = Site::on(Host::with_env([("HOME", home.path())]), &spec);
        admit(&mut site);
        assert_eq!(site.mask.text("made-up-1111, made-up-2222"), "[masked], [masked]");
    }
}
