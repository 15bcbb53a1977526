//! Codex's sign-in. It runs without the user's config, so what that says about providers and models is carried over.

use std::fs;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use crate::agent::signin::{first_set, folder, pass_on};
use crate::process::Site;

/// How Codex reaches a login that is kept in the desktop's keyring.
pub const KEYRING: &str = "DBUS_SESSION_BUS_ADDRESS";

const CARRIED_OVER: &[&str] = &[
    "analytics",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_chatgpt_workspace_id",
    "forced_login_method",
    "model",
    "model_auto_compact_token_limit",
    "model_catalog_json",
    "model_context_window",
    "model_provider",
    "model_reasoning_effort",
    "openai_base_url",
    "service_tier",
];

fn home(site: &Site) -> PathBuf {
    folder(site, "CODEX_HOME", ".codex")
}

pub fn login(site: &Site) -> PathBuf {
    home(site).join("auth.json")
}

fn user_config(site: &Site) -> Value {
    toml::from_str(&fs::read_to_string(home(site).join("config.toml")).unwrap_or_default()).unwrap_or_default()
}

/// The name and the table of the provider that the user has chosen, unless it is the default.
fn provider(config: &Value) -> Option<(&str, &Value)> {
    let name = config["model_provider"].as_str().filter(|name| *name != "openai")?;
    Some((name, &config["model_providers"][name]))
}

pub fn admit(site: &mut Site) -> Option<String> {
    let config = user_config(site);
    pass_on(site, &["CODEX_", "OPENAI_"]);
    if let Some(bus) = site.host().var(KEYRING).map(ToOwned::to_owned) {
        site.set(KEYRING, bus);
    }
    if let Some((name, provider)) = provider(&config) {
        let headers = provider["env_http_headers"].as_object().into_iter().flat_map(Map::values);
        let variables: Vec<&str> = headers.chain([&provider["env_key"]]).filter_map(Value::as_str).collect();
        pass_on(site, &variables);
        if name.starts_with("amazon-bedrock") {
            pass_on(site, &["AWS_"]);
        }
        return Some(format!("the provider `{name}` in its config"));
    }
    let saved = || login(site).exists().then(|| format!("the login in {}", login(site).display()));
    let in_keyring = || config["cli_auth_credentials_store"].is_string().then(|| "the login in the keyring".into());
    first_set(site, &["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"]).map(Into::into).or_else(saved).or_else(in_keyring)
}

/// These go on the command line, so a token that is written in the config moves to a variable.
pub fn carried_over(site: &mut Site) -> Map<String, Value> {
    let config = user_config(site);
    let kept = CARRIED_OVER.iter().filter_map(|&key| Some((key.to_owned(), config.get(key)?.clone())));
    let mut carried: Map<_, _> = kept.collect();
    if let Some((name, Value::Object(provider))) = provider(&config) {
        let mut provider = provider.clone();
        if let Some(Value::String(token)) = provider.remove("experimental_bearer_token") {
            site.set("RIVALS_PROVIDER_TOKEN", token);
            provider.entry("env_key").or_insert(json!("RIVALS_PROVIDER_TOKEN"));
        }
        let headers = provider.remove("http_headers").unwrap_or_default();
        for (number, (header, value)) in headers.as_object().into_iter().flatten().enumerate() {
            let variable = format!("RIVALS_PROVIDER_SECRET_{number}");
            site.set(&variable, value.as_str().unwrap_or_default());
            if let Value::Object(by_variable) = provider.entry("env_http_headers").or_insert(json!({})) {
                by_variable.insert(header.clone(), json!(variable));
            }
        }
        carried.insert("model_providers".into(), json!({name: provider}));
    }
    carried
}
