//! Which environment variables a child gets.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

pub type Environment = BTreeMap<OsString, OsString>;

/// These would point a child at the repository, or the agent conversation, that rivals itself was started in.
const CALLERS_CONTEXT: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_PROJECT_DIR",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "OPENCODE",
    "RIVALS_ITEM",
    "RIVALS_MISSION",
    "RIVALS_PORT",
    "RIVALS_ROLE",
    "RIVALS_SCHEMA",
    "RIVALS_SLOT",
    "RIVALS_VERDICT",
    "OLDPWD",
];

/// These lead to programs that act with the user's authority, or into the user's checkout.
const USERS_SESSION: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "GIT_ASKPASS",
    "GPG_AGENT_INFO",
    "GPG_TTY",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "SSH_AUTH_SOCK",
    "SSH_TTY",
    "STY",
    "SUDO_ASKPASS",
    "TMUX",
    "TMUX_PANE",
    "VSCODE_GIT_IPC_HANDLE",
    "VSCODE_IPC_HOOK_CLI",
];

pub(super) fn is_callers_context(name: &OsStr) -> bool {
    CALLERS_CONTEXT.iter().any(|known| name == *known)
}

/// Whether agents and checks go without this variable unless it is passed on by name.
pub(super) fn is_withheld(name: &str, value: &str) -> bool {
    // Nothing installs without the proxy or the package index, so those pass, with their passwords masked.
    let fetches_packages = || ["PROXY", "INDEX", "REGISTRY"].iter().any(|word| name.to_uppercase().contains(word));
    USERS_SESSION.contains(&name) || looks_secret(name) || (url_password(value).is_some() && !fetches_packages())
}

/// Whether a variable's name suggests that its value is a credential.
pub fn looks_secret(name: &str) -> bool {
    const ENDINGS: &[&str] =
        &["TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY"];
    const LAST_WORDS: &[&str] = &["AUTH", "COOKIE", "CREDS", "DSN", "JWT", "PASS", "PAT", "PWD", "WEBHOOK"];
    if name == "PWD" || name.starts_with("GIT_CONFIG_KEY_") {
        return false;
    }
    let name = name.to_ascii_uppercase();
    let words = || name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words().any(|word| ENDINGS.iter().any(|ending| word.ends_with(ending)))
        || words().next_back().is_some_and(|word| LAST_WORDS.contains(&word))
        || (words().any(|word| word == "KEY") && !words().any(|word| word == "PUBLIC"))
}

/// The password in a URL such as `postgres://user:password@host`.
pub(super) fn url_password(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split(['/', ' ']).next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

/// The part of a variable's value that is a credential: all of it if its name says so, else a URL's password.
pub fn secret_of<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    if looks_secret(name) { Some(value) } else { url_password(value) }
}

/// The credentials in the text of a `.env` file.
pub fn secrets_in(env_file: &str) -> impl Iterator<Item = &str> {
    env_file.lines().filter_map(|line| {
        let (name, value) = line.split_once('=')?;
        let uncommented = value.split(" #").next()?;
        secret_of(name, uncommented.trim().trim_matches(['"', '\'']))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_withheld() {
        let names = "DEPLOY_TOKEN SHOP_API_KEY AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD GITHUB_PAT \
                     npm_config__authToken GOOGLE_APPLICATION_CREDENTIALS SSH_AUTH_SOCK DB_PASS TOKEN2";
        for name in names.split(' ') {
            assert!(is_withheld(name, "value"), "{name}");
        }
        assert!(is_withheld("DATABASE_URL", "postgres://app:hunter2@db/app"));
    }

    #[test]
    fn ordinary_settings_pass() {
        let names = "PATH PWD SHOP_REGION TOKENIZERS_PARALLELISM MAX_OUTPUT_TOKENS GIT_AUTHOR_NAME KEYTIMEOUT \
                     GIT_CONFIG_KEY_0 AUTH_URL STRIPE_PUBLIC_KEY XAUTHORITY TOX_TESTENV_PASSENV SSL_CERT_FILE";
        for name in names.split(' ') {
            assert!(!is_withheld(name, "value"), "{name}");
        }
        assert!(!is_withheld("DATABASE_URL", "postgres://app@db:5432/app"));
        assert!(!is_withheld("https_proxy", "http://me:hunter2@proxy:3128"));
    }
}
