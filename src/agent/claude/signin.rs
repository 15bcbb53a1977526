//! Claude Code's sign-in. It runs with no settings files, so what the user's own say about it is carried over.
//!
//! Renewing a login replaces files beside the user's settings, and a key helper may need any credential store. The
//! sandbox allows neither, so both happen outside it before a run.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::agent::pane::Pane;
use crate::agent::signin::{admit_aws, admit_google_cloud, first_set, folder, pass_on, read_json, switched_on};
use crate::agent::trouble::excerpt;
use crate::agent::turn::{Halt, Turn};
use crate::mission::{Interruption, Timestamp};
use crate::process::{Cancel, Error, Site, capture, looks_secret};

const OWN_VARIABLES: &[&str] = &["ANTHROPIC_", "CLAUDE_CODE_"];
const HELPERS_KEY: &str = "RIVALS_HELPER_KEY";
const PATIENCE: Duration = Duration::from_mins(1);
/// Claude Code renews a login only this close to its end.
const RENEWAL_WINDOW: Duration = Duration::from_mins(5);

/// The settings that decide who answers and who pays. Hooks, plugins and permissions stay behind.
const CARRIED_OVER: &[&str] = &[
    "awsAuthRefresh",
    "awsCredentialExport",
    "effortLevel",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "gcpAuthRefresh",
    "model",
    "modelOverrides",
    "proxyAuthHelper",
];

enum Method {
    Bedrock,
    Vertex,
    Variable(&'static str),
    Helper(String),
    Login,
}

fn home(site: &Site) -> PathBuf {
    folder(site, "CLAUDE_CONFIG_DIR", ".claude")
}

fn user_settings(site: &Site) -> Value {
    read_json(&home(site).join("settings.json"))
}

fn login(site: &Site) -> PathBuf {
    home(site).join(".credentials.json")
}

/// On macOS the login is in the keychain, and only the account's name is in a file.
fn in_keychain(site: &Site) -> bool {
    cfg!(target_os = "macos")
        && read_json(&folder(site, "CLAUDE_CONFIG_DIR", "").join(".claude.json")).get("oauthAccount").is_some()
}

/// In Claude Code's own order of precedence.
fn method(site: &Site, settings: &Value) -> Method {
    let helper = settings["apiKeyHelper"].as_str().filter(|command| !command.trim().is_empty());
    let variable = |names| first_set(site, names).map(Method::Variable);
    (switched_on(site, "CLAUDE_CODE_USE_BEDROCK").then_some(Method::Bedrock))
        .or_else(|| switched_on(site, "CLAUDE_CODE_USE_VERTEX").then_some(Method::Vertex))
        .or_else(|| variable(&["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"]))
        .or_else(|| helper.map(|command| Method::Helper(command.to_owned())))
        .or_else(|| variable(&["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY"]))
        .unwrap_or(Method::Login)
}

/// The variables that the user's settings give Claude Code, which win over the shell's but not over rivals' config.
fn set_variables(site: &mut Site, settings: &Value) {
    for (name, value) in settings["env"].as_object().into_iter().flatten() {
        let signs_in = OWN_VARIABLES.iter().chain(&["AWS_", "GOOGLE_", "AZURE_"]).any(|own| name.starts_with(own));
        let configured = site.var(name).is_some() && site.var(name) != site.host().var(name);
        if (signs_in || !looks_secret(name)) && !configured {
            site.set(name, value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
    }
}

pub fn admit(site: &mut Site) -> Option<String> {
    let settings = user_settings(site);
    pass_on(site, OWN_VARIABLES);
    set_variables(site, &settings);
    site.allow_folder(sessions(site));
    Some(match method(site, &settings) {
        Method::Bedrock => {
            admit_aws(site);
            "Amazon Bedrock, with the AWS_ variables and ~/.aws".into()
        }
        Method::Vertex => {
            admit_google_cloud(site);
            "Vertex AI, with the Google Cloud credentials".into()
        }
        Method::Variable(name) => name.into(),
        Method::Helper(_) => "the key from its apiKeyHelper".into(),
        Method::Login if in_keychain(site) => {
            site.allow_read("~/Library/Keychains");
            "the login in the keychain".into()
        }
        Method::Login => {
            let login = Some(login(site)).filter(|login| login.exists())?;
            site.allow_read(&login);
            format!("the login in {}", login.display())
        }
    })
}

/// The worktree's own folder of conversations. The others hold memories that the user's sessions load.
fn sessions(site: &Site) -> PathBuf {
    const LONGEST_PLAIN_NAME: usize = 200;
    let cwd = site.cwd.canonicalize().unwrap_or_default();
    let plain = cwd.to_str().filter(|path| path.is_ascii() && path.len() <= LONGEST_PLAIN_NAME).unwrap_or_default();
    home(site).join("projects").join(plain.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

/// Gets a fresh key or token if one is due. Says whether the sign-in is of a kind that runs out.
pub fn renew(turn: &mut Turn, pane: &mut Pane) -> Result<bool, Halt> {
    let settings = user_settings(&turn.site);
    let outside = || {
        let mut site = turn.backend.home_site();
        set_variables(&mut site, &settings);
        site
    };
    match method(&turn.site, &settings) {
        Method::Helper(command) => {
            let key = match capture(&outside(), "sh", ["-c", &command], b"", PATIENCE, turn.post.cancel) {
                Ok(output) if output.status.success() && !output.stdout.trim_ascii().is_empty() => output.stdout,
                Ok(output) => return Err(helper_failed(&String::from_utf8_lossy(&output.stderr))),
                Err(Error::Cancelled) => return Err(Error::Cancelled.into()),
                Err(error) => return Err(helper_failed(&error.to_string())),
            };
            turn.site.set(HELPERS_KEY, String::from_utf8_lossy(&key).trim());
            Ok(true)
        }
        Method::Login => {
            let tokens = &read_json(&login(&turn.site))["claudeAiOauth"];
            let ends = tokens["expiresAt"].as_i64().and_then(|ms| Timestamp::from_millisecond(ms).ok());
            let hidden = ends.is_none() && in_keychain(&turn.site);
            if hidden || ends.is_some_and(|ends| ends < Timestamp::now() + RENEWAL_WINDOW) {
                // Asking for the status renews the login, under the CLI's own lock. A stop halfway could lose it.
                if let Err(error) = turn.backend.query(&outside(), &["auth", "status"], &Cancel::new()) {
                    pane.notice(&format!("The login could not be renewed: {error}"));
                }
            }
            let tokens = &read_json(&login(&turn.site))["claudeAiOauth"];
            for token in ["accessToken", "refreshToken"].iter().filter_map(|name| tokens[name].as_str()) {
                turn.site.mask.add(token);
            }
            Ok(hidden || ends.is_some())
        }
        Method::Bedrock | Method::Vertex | Method::Variable(_) => Ok(false),
    }
}

fn helper_failed(why: &str) -> Halt {
    Halt::Interrupted(Interruption::SignedOut { detail: format!("The apiKeyHelper gave no key: {}", excerpt(why)) })
}

pub fn carried_over(site: &Site) -> Map<String, Value> {
    let settings = user_settings(site);
    let kept = CARRIED_OVER.iter().filter_map(|&key| Some((key.to_owned(), settings.get(key)?.clone())));
    let helper = site.var(HELPERS_KEY).map(|_| ("apiKeyHelper".to_owned(), json!(format!("printenv {HELPERS_KEY}"))));
    kept.chain(helper).collect()
}
