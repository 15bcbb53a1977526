//! OpenCode as an ACP agent. It reads the user's own config, with rivals' laid over it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use crate::agent::signin::{admit_aws, admit_google_cloud, first_set, folder, pass_on, read_json};
use crate::agent::turn::{Halt, Turn};
use crate::process::Site;

const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

/// For a provider that has no entry in OpenCode's catalogue on this machine.
const COMMON_KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "OPENAI_API_KEY",
    "OPENCODE_API_KEY",
    "OPENROUTER_API_KEY",
];

fn data(site: &Site) -> PathBuf {
    folder(site, "XDG_DATA_HOME", ".local/share").join("opencode")
}

fn cache(site: &Site) -> PathBuf {
    folder(site, "XDG_CACHE_HOME", ".cache").join("opencode")
}

fn settings_folder(site: &Site) -> PathBuf {
    folder(site, "XDG_CONFIG_HOME", ".config").join("opencode")
}

fn inline_config(site: &Site) -> Value {
    site.var(INLINE_CONFIG).and_then(|text| json5::from_str(text.to_str()?).ok()).unwrap_or_default()
}

/// Each of the user's configs, from the weakest to the strongest.
fn user_configs(site: &Site) -> Vec<Value> {
    let moved = site.var("OPENCODE_CONFIG_DIR").map(PathBuf::from);
    let folders = [Some(settings_folder(site)), site.host().home().map(|home| home.join(".opencode")), moved];
    let names = ["config.json", "opencode.json", "opencode.jsonc"];
    let files = folders.into_iter().flatten().flat_map(|folder| names.map(|name| folder.join(name)));
    let files = files.chain(site.var("OPENCODE_CONFIG").map(PathBuf::from));
    files.map(|file| read_json(&file)).chain([inline_config(site)]).collect()
}

fn entries<'a>(configs: &'a [Value], table: &'a str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    configs.iter().filter_map(move |config| config[table].as_object()).flatten()
}

/// `model` is `provider/name`, which says whose key is needed.
pub fn admit(site: &mut Site, model: Option<&str>) -> Option<String> {
    let (configs, login) = (user_configs(site), data(site).join("auth.json"));
    let model = model.or_else(|| configs.iter().rev().find_map(|config| config["model"].as_str()));
    let provider = model.and_then(|model| model.split_once('/')).map(|(provider, _)| provider);
    let mut variables = Vec::new();
    for (_, entry) in entries(&configs, "provider") {
        let written = entry.to_string();
        variables.extend(written.split("{env:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.to_owned())));
        variables.extend(listed_variables(entry));
    }
    let listed = provider.map(|provider| listed_variables(&read_json(&cache(site).join("models.json"))[provider]));
    variables.extend(listed.filter(|listed| !listed.is_empty()).unwrap_or_else(|| guessed_variables(provider)));
    let variables: Vec<&str> = variables.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    pass_on(site, &variables);
    pass_on(site, &["OPENCODE_"]);
    match provider {
        Some("amazon-bedrock") => admit_aws(site),
        Some(provider) if provider.starts_with("google-vertex") => admit_google_cloud(site),
        _ => {}
    }
    // It renews a token by rewriting the file in place.
    site.allow_write(&login);
    let configured = provider.filter(|provider| entries(&configs, "provider").any(|(name, _)| name == provider));
    let saved = || login.exists().then(|| format!("the logins in {}", login.display()));
    let configured = configured.map(|provider| format!("the provider `{provider}` in its config"));
    configured.or_else(|| first_set(site, &variables).map(Into::into)).or_else(saved)
}

fn listed_variables(provider: &Value) -> Vec<String> {
    provider["env"].as_array().into_iter().flatten().filter_map(|name| Some(name.as_str()?.to_owned())).collect()
}

fn guessed_variables(provider: Option<&str>) -> Vec<String> {
    let own = provider.map(|provider| format!("{}_API_KEY", provider.to_uppercase().replace('-', "_")));
    let common = COMMON_KEYS.iter().filter(|_| matches!(provider, None | Some("google")));
    own.into_iter().chain(common.map(|&name| name.to_owned())).collect()
}

/// Sets the run up, and gives the arguments.
pub fn prepare(turn: &mut Turn) -> Result<Vec<String>, Halt> {
    let unmade = |error| Halt::Stuck(format!("OpenCode's folders cannot be made: {error}"));
    let sessions = turn.sessions().map_err(unmade)?;
    let site = &mut turn.site;
    // It insists that these exist, but they hold settings and programs, so they stay closed.
    let data = data(site);
    [data.join("repos"), cache(site).join("bin"), settings_folder(site)]
        .iter()
        .try_for_each(fs::create_dir_all)
        .map_err(unmade)?;
    let locks = folder(site, "XDG_STATE_HOME", ".local/state").join("opencode/locks");
    site.allow_folder(data.join("log")).allow_folder(data.join("tool-output")).allow_folder(locks);

    let configs = user_configs(site);
    let servers = entries(&configs, "mcp").map(|(name, _)| (name.clone(), json!({"enabled": false})));
    let mut config = inline_config(site).as_object().cloned().unwrap_or_default();
    let ours = [
        ("mcp", servers.collect::<Map<_, _>>().into()),
        // Asking before an edit lets the client refuse one.
        ("permission", json!({"edit": "ask", "bash": "allow", "external_directory": "allow", "question": "deny"})),
        // Otherwise a refusal ends the turn.
        ("experimental", json!({"continue_loop_on_deny": true})),
        ("share", json!("disabled")),
        ("snapshot", json!(false)),
    ];
    config.extend(ours.map(|(key, value)| (key.to_owned(), value)));
    config.extend(turn.model.map(|model| ("model".to_owned(), json!(model))));
    site.set(INLINE_CONFIG, Value::from(config).to_string()).set("OPENCODE_DB", sessions.join("sessions.db"));
    // It also serves HTTP on loopback, to anyone unless there is a password.
    site.set("OPENCODE_SERVER_PASSWORD", uuid::Uuid::new_v4().to_string());
    // The worktree's config is an agent's to write, and could start plugins and servers.
    for switch in ["OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_LSP_DOWNLOAD"] {
        site.set(switch, "1");
    }
    Ok(vec!["acp".into()])
}
