//! Settings, detection and `rivals init`, through the binary.

use std::fs;

use rivals::config::{Settings, Values};
use serde_json::Value;

use crate::support::{Project, assert_has};

#[test]
fn init_writes_what_is_detected_and_never_overwrites() {
    let project = Project::empty();
    project.commit(&[("package.json", r#"{"scripts": {"test": "vitest"}}"#), ("pnpm-lock.yaml", "")]);
    project.write(".env", "PORT=1\n");
    assert_has(&project.rivals(&["init"], 0).stdout, "pnpm test");
    let written = || fs::read_to_string(project.repo.join(".rivals/config.toml")).unwrap();
    let settings = Settings::parse(&written()).unwrap();
    assert_eq!(
        (settings.checks.test.as_deref(), &settings.worktree.copy[..]),
        (Some("pnpm test"), &[".env".into()][..])
    );

    project.configure("jobs = 1");
    assert_has(&project.rivals(&["init"], 2).stderr, "exists");
    assert_eq!(written(), "jobs = 1");
}

#[test]
fn init_works_before_the_first_commit() {
    assert_has(&Project::empty().rivals(&["init"], 0).stdout, "Face will propose");
}

#[test]
fn detection_reads_the_base_and_not_the_working_files() {
    let project = Project::new();
    project.configure_user("");
    project.commit(&[("Makefile", "test:\n\tsh run-tests.sh\n")]);
    project.write("Cargo.toml", "[package]");
    project.crew.first("ba", &["pass"]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba ba lynch amy");
}

#[test]
fn a_mistake_names_its_line_and_starts_nothing() {
    let project = Project::new();
    project.configure("\n[limits]\nattemps = 3");
    assert_has(
        &project.launch(2).stderr,
        "config.toml, line 3: unknown key `limits.attemps`; did you mean `attempts`?",
    );
    assert_eq!((&*project.crew.order(""), &*project.git(&["branch", "--list", "rivals/*"])), ("", ""));
}

#[test]
fn a_config_saved_as_utf16_with_crlf_reads_the_same() {
    let project = Project::new();
    let text = "\u{feff}[worktree.env]\r\nGREETING = \"\"\"안녕\"\"\"\r\n";
    project.write(".rivals/config.toml", text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    project.launch(0);
    assert_eq!(project.crew.runs("ba")[0].env["GREETING"], "안녕");
}

#[test]
fn a_resume_shows_what_changed_and_keeps_what_a_missing_file_said() {
    let project = Project::new();
    project.configure("worktree.env = { DB = 'app_{slot}' }");
    project.rivals(&["run", "prd.md"], 3);
    fs::remove_file(project.repo.join(".rivals/config.toml")).unwrap();
    project.configure_user("limits.attempts = 7\nchecks.test = 'sh run-tests.sh'");
    project.decide("plan", &["approve"]);
    assert_has(&project.resume(0).stdout, "limits.attempts is now 7 (was 5)");
    let env = &project.crew.runs("ba")[0].env;
    assert_eq!(env["DB"], format!("app_{}", env["RIVALS_SLOT"]));
}

#[test]
fn a_secret_in_the_config_reaches_agents_and_not_the_journal() {
    let project = Project::new();
    project.configure("backends.scripted.env = { SHOP_TOKEN = 'made-up-value-4242' }");
    project.rivals(&["run", "prd.md"], 3);
    project.decide("plan", &["approve"]);
    project.resume(0);
    assert_eq!(project.crew.runs("ba")[0].env["SHOP_TOKEN"], "made-up-value-4242");
    assert!(!fs::read_to_string(project.mission_folder().join("journal.jsonl")).unwrap().contains("made-up-value"));
}

#[test]
fn the_manual_lists_every_key() {
    fn keys(prefix: &str, value: &Value) -> Vec<String> {
        match value.as_object().filter(|table| !table.is_empty()) {
            Some(table) => table.iter().flat_map(|(name, value)| keys(&format!("{prefix}{name}."), value)).collect(),
            None => vec![prefix.trim_end_matches('.').to_owned()],
        }
    }
    let values: Values = toml::from_str("[backends.NAME]\n[roles.ba]\n[mcp.NAME]").unwrap();
    let mut real = keys("", &serde_json::to_value(values).unwrap());
    real.iter_mut().for_each(|key| *key = key.replace(".ba.", ".ROLE."));
    let manual = include_str!("../../docs/config.md");
    let table = manual.split("## Keys").nth(1).unwrap().split("\n## ").next().unwrap();
    let mut listed: Vec<&str> = table.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    real.sort();
    listed.sort_unstable();
    assert_eq!(listed, real);
}

#[test]
fn a_theme_that_does_not_exist_is_a_mistake_with_a_line() {
    let project = Project::new();
    project.configure("\ntheme = 'midnite'");
    assert_has(&project.launch(2).stderr, "line 2: `theme`: there is no theme `midnite`; did you mean `midnight`?");
    project.write(".rivals/themes/midnite.toml", "");
    project.rivals(&["run", "prd.md"], 3);
}

#[test]
fn a_backends_relative_path_is_from_the_checkout_committed_or_not() {
    let project = Project::new();
    project.configure("backends.own.command = ['./tools/agent']\nroles.face.backend = 'own'\nlimits.attempts = 1");
    assert_has(&project.launch(2).stderr, "tools/agent` is not on PATH, or is not executable");
    project.write("tools/agent", "#!/bin/sh\necho from-the-checkout\n");
    project.sh("chmod +x tools/agent");
    project.launch(3);
    assert_has(&project.rivals(&["logs"], 0).stdout, "from-the-checkout");
    assert_has(&project.rivals(&["inbox"], 0).stdout, "retry [--note TEXT]");
}

#[test]
fn a_backends_path_may_start_at_home() {
    let project = Project::new();
    project.configure("backends.own.command = ['~/agent']\nroles.face.backend = 'own'");
    assert_has(&project.launch(2).stderr, &format!("{}/agent`", project.home.display()));
}

#[test]
fn a_command_backend_is_told_its_model_and_the_escalation() {
    let project = Project::new();
    project.configure("roles.ba = { model = 'usual', escalate = 'strong' }");
    project.crew.first("ba", &["exit 1"; 3]);
    project.launch(0);
    let models: Vec<String> = project.crew.runs("ba").iter().map(|run| run.env["RIVALS_MODEL"].clone()).collect();
    assert_eq!(models, ["usual", "usual", "usual", "strong"]);
}
