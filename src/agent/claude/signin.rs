//! Claude Code's sign-in. It runs with no settings files, so what the user's own say about it is carried over.

use std::fs;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::agent::signin::{admit_aws, admit_google_cloud, first_set, folder, pass_on, switched_on};
use crate::process::{Site, looks_secret};

const OWN_VARIABLES: &[&str] = &["ANTHROPIC_", "CLAUDE_CODE_"];

/// The settings that decide who answers and who pays. Hooks, plugins and permissions stay behind.
const CARRIED_OVER: &[&str] = &[
    "apiKeyHelper",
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

fn home(site: &Site) -> PathBuf {
    folder(site, "CLAUDE_CONFIG_DIR", ".claude")
}

fn user_settings(site: &Site) -> Map<String, Value> {
    let text = fs::read(home(site).join("settings.json")).unwrap_or_default();
    serde_json::from_str(&encoding_rs::UTF_8.decode(&text).0).unwrap_or_default()
}

pub fn carried_over(site: &Site) -> Map<String, Value> {
    user_settings(site).into_iter().filter(|(key, _)| CARRIED_OVER.contains(&key.as_str())).collect()
}

pub fn admit(site: &mut Site) -> Option<String> {
    let (home, settings) = (home(site), user_settings(site));
    pass_on(site, OWN_VARIABLES);
    for (name, value) in settings.get("env").and_then(Value::as_object).into_iter().flatten() {
        let signs_in = OWN_VARIABLES.iter().chain(&["AWS_", "GOOGLE_", "AZURE_"]).any(|own| name.starts_with(own));
        // What rivals' own config has set wins; the shell's variables do not, as in Claude Code itself.
        let configured = site.var(name).is_some() && site.var(name) != site.host().var(name);
        if (signs_in || !looks_secret(name)) && !configured {
            site.set(name, value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
    }
    site.allow_folder(home.join("projects"));
    if switched_on(site, "CLAUDE_CODE_USE_BEDROCK") {
        admit_aws(site);
        return Some("Amazon Bedrock, with the AWS_ variables and ~/.aws".into());
    }
    if switched_on(site, "CLAUDE_CODE_USE_VERTEX") {
        admit_google_cloud(site);
        return Some("Vertex AI, with the Google Cloud credentials".into());
    }
    if let Some(name) = first_set(site, &["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"]) {
        return Some(name.into());
    }
    if settings.contains_key("apiKeyHelper") {
        return Some("the key from its apiKeyHelper".into());
    }
    let login = home.join(".credentials.json");
    site.allow_write(&login);
    login.exists().then(|| format!("the login in {}", login.display()))
}
