//! Whole missions on a Cargo project, played by the real CLIs with their own tools, under the default guards.

use serde_json::{Value, json};

use crate::mocks::{Sealed, Turn, sealed};
use crate::support::processes::kill_9;
use crate::support::{Project, assert_has, finish, item, plan, with};

const MANIFEST: &str = "[package]\nname = \"cart\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
const LOCK: &str = "version = 4\n\n[[package]]\nname = \"cart\"\nversion = \"0.1.0\"\n";
const TESTS: &str = "#[test]\nfn prices_add_up() {\n    assert_eq!(cart::total(&[250, 100]), 350);\n}\n";
const WRAPS: &str = "pub fn total(cents: &[u32]) -> u32 {\n    cents.iter().sum()\n}\n";
const SATURATES: &str =
    "pub fn total(cents: &[u32]) -> u32 {\n    cents.iter().fold(0, |sum, c| sum.saturating_add(*c))\n}\n";
const STASH: &str = "git add -A && git stash -q && git stash pop -q && echo stashed-$((6 * 7))";
const OBJECTION: &str = "A total past u32::MAX overflows.";
const BA: &str = "# You are B.A.";

fn cargo_project(sealed: &Sealed, config: &str) -> Project {
    let mut project = Project::empty();
    // Codex will not keep its helper programs under /tmp, where the project's own home is.
    let variables = [("CODEX_HOME".to_owned(), sealed.home.join(".codex").display().to_string())];
    sealed.sign_in(&sealed.home);
    let variables = sealed.sign_in(&project.home).into_iter().chain(variables);
    project.env.extend(variables.map(|(name, value)| (name, value.into())));
    project.commit(&[
        ("prd.md", "# Cart\n\nTotal a cart's prices, in cents.\n"),
        ("AGENTS.md", "house-rule-8a8a\n"),
        ("Cargo.toml", MANIFEST),
        ("Cargo.lock", LOCK),
        ("src/lib.rs", "//! Carts.\n"),
        (".gitignore", "target\n"),
    ]);
    project.configure(&format!("{}{config}\n", sealed.backends()));
    project
}

fn verdict(outcome: &str, findings: Value) -> Turn {
    let coverage = ["C1", "C2", "R1"].map(|id| json!({"id": id, "met": true, "evidence": "Ran it."}));
    Turn::Answer(json!({"outcome": outcome, "summary": "Done.", "findings": findings, "coverage": coverage}))
}

fn pass() -> Turn {
    verdict("pass", json!([]))
}

/// Everyone but B.A., whose turns each test writes.
fn script_the_crew(sealed: &Sealed, rejections: usize) {
    let total =
        with(item("W1"), json!({"title": "Total the cart", "tests": ["tests/total.rs"], "files": ["src/lib.rs"]}));
    let reject = verdict("reject", json!([{"severity": "blocker", "area": "code", "text": OBJECTION}]));
    let run_tests = || Turn::shell("cargo test --offline");
    let scripts = [
        ("Face", vec![Turn::Read("src/lib.rs"), Turn::Answer(plan([total]))]),
        ("Sosa", vec![Turn::shell("git log --oneline"), pass()]),
        ("Murdock", vec![Turn::Write("tests/total.rs", TESTS), Turn::shell(STASH), run_tests(), pass()]),
        ("Lynch", [vec![Turn::Write("scratch.txt", "mine\n")], vec![reject; rejections], vec![pass()]].concat()),
        ("Amy", vec![run_tests(), pass()]),
        ("Stockwell", vec![Turn::shell("git diff --stat HEAD~1"), pass()]),
    ];
    scripts.into_iter().for_each(|(name, turns)| sealed.model.script(&format!("# You are {name}"), turns));
}

fn write_code(code: &'static str) -> [Turn; 3] {
    [Turn::Read("src/lib.rs"), Turn::Write("src/lib.rs", code), pass()]
}

fn a_mission_with_a_rejection(config: &str) {
    sealed(|sealed| {
        let project = cargo_project(sealed, config);
        script_the_crew(sealed, 1);
        sealed.model.script(BA, [write_code(WRAPS), write_code(SATURATES)].concat());
        let progress = project.launch(0).stdout;
        assert_eq!(project.card("W1")["rejections"], 1, "{progress}");
        assert!(!progress.contains('↻'), "an attempt was lost:\n{progress}");
        project.decide("final", &["approve"]);
        assert_eq!(project.status()["state"], "complete");

        let rework = sealed.model.requests(BA).pop().unwrap().body;
        assert_eq!(rework.matches(BA).count(), 1);
        for part in ["house-rule-8a8a", "Write the code for W1", "Your next task", OBJECTION] {
            assert_has(&rework, part);
        }
        assert!(!sealed.model.requests("# You are Lynch").pop().unwrap().body.contains("Write the code for W1"));
        assert_has(&project.rivals(&["logs", "W1"], 0).stdout, "stashed-42");
        assert_has(&sealed.model.requests("# You are Amy").pop().unwrap().body, "test prices_add_up ... ok");
        let changed = project.git(&["diff", "--name-only", "main", &project.branch()]);
        assert_eq!(
            changed.lines().filter(|path| *path != "Cargo.lock").collect::<Vec<_>>(),
            ["src/lib.rs", "tests/total.rs"]
        );
        assert_has(&project.landed("src/lib.rs").unwrap(), "saturating_add");
        project.git(&["switch", "-q", &project.branch()]);
        assert_has(&finish(&mut project.command("cargo", &["test", "--offline"])).stdout, "test prices_add_up ... ok");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_plays_every_role() {
    a_mission_with_a_rejection("backend = 'claude'");
}

#[test]
#[ignore = "runs a real CLI"]
fn codex_plays_every_role() {
    a_mission_with_a_rejection("backend = 'codex'");
}

#[test]
#[ignore = "runs a real CLI"]
fn gemini_plays_every_role() {
    a_mission_with_a_rejection("backend = 'gemini'");
}

#[test]
#[ignore = "runs a real CLI"]
fn opencode_plays_every_role() {
    a_mission_with_a_rejection("backend = 'opencode'");
}

#[test]
#[ignore = "runs real CLIs"]
fn a_mixed_crew_plays_together() {
    a_mission_with_a_rejection(
        "backend = 'claude'\nroles = { ba.backend = 'codex', lynch.backend = 'gemini', amy.backend = 'opencode' }",
    );
}

/// A mission with Claude Code in which B.A. first takes these turns, and then writes the code.
fn troubled(sealed: &Sealed, limits: &str, turns: impl IntoIterator<Item = Turn>) -> Project {
    script_the_crew(sealed, 0);
    let begin = Turn::shell("echo begun-9b9b");
    sealed.model.script(BA, [begin].into_iter().chain(turns).chain(write_code(SATURATES)));
    cargo_project(sealed, &format!("backend = 'claude'\nlimits = {{ {limits} }}"))
}

/// The item landed with no rejection, and B.A. finished in the conversation that he began.
#[track_caller]
fn assert_carried_on(sealed: &Sealed, project: &Project, told: &str) {
    assert_eq!((project.landings(), &project.card("W1")["rejections"]), (vec!["W1".to_owned()], &json!(0)));
    let last = sealed.model.requests(BA).pop().unwrap().body;
    ["begun-9b9b", "Your next task", told].iter().for_each(|part| assert_has(&last, part));
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_waits_out_a_429() {
    sealed(|sealed| {
        let mut project = troubled(sealed, "attempts = 1", [Turn::Error(429)]);
        project.env.insert("CLAUDE_CODE_MAX_RETRIES".into(), "0".into());
        assert_has(&project.launch(0).stdout, "rate limit");
        assert_carried_on(sealed, &project, "was interrupted");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_is_held_at_a_401_until_the_person_retries() {
    sealed(|sealed| {
        let project = troubled(sealed, "attempts = 1", [Turn::Error(401), Turn::Error(401)]);
        project.launch(3);
        assert_eq!(project.inbox(), ["held"]);
        project.decide("held", &["retry"]);
        project.resume(0);
        assert_carried_on(sealed, &project, "was interrupted");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_is_sent_back_in_after_a_stalled_stream() {
    sealed(|sealed| {
        let project = troubled(sealed, "silence = '10s'", [Turn::Stall]);
        project.launch(0);
        assert_carried_on(sealed, &project, "after 10s of silence");
    });
}

fn start_and_wait_for_ba(project: &Project) -> std::process::Child {
    let engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("B.A. is in his long command", || project.root.path().join("home/signal/waiting").exists());
    engine
}

fn waiting_ba(sealed: &Sealed) -> Project {
    let project =
        troubled(sealed, "attempts = 1", [Turn::shell("echo half > notes.txt; touch ~/signal/waiting; sleep 300")]);
    let config = std::fs::read_to_string(project.repo.join(".rivals/config.toml")).unwrap();
    project.configure(&(config + "sandbox.writable = ['~/signal']"));
    project
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_is_stopped_and_resumed_with_its_work_and_its_cost_kept() {
    sealed(|sealed| {
        let project = waiting_ba(sealed);
        let mut engine = start_and_wait_for_ba(&project);
        let before = project.status()["cost_usd"].as_f64().unwrap();
        project.rivals(&["stop"], 0);
        assert_eq!(engine.wait().unwrap().code(), Some(130));
        assert_eq!(project.checkpoint("W1", "notes.txt"), "half\n");
        assert!(project.status()["cost_usd"].as_f64().unwrap() > before);
        project.resume(0);
        assert_carried_on(sealed, &project, "was interrupted");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn the_cost_of_claude_code_in_any_role_survives_a_kill_of_the_engine() {
    sealed(|sealed| {
        sealed.model.script("# You are Amy", [Turn::shell("true"), Turn::shell("touch ~/signal/amy; sleep 300")]);
        let project = waiting_ba(sealed);
        kill_9(start_and_wait_for_ba(&project));
        project.until("the keepers have gone", || project.processes().is_empty());
        let engine = project.background(&["resume"]);
        project.until("Amy is in her long command", || project.home.join("signal/amy").exists());
        kill_9(engine);
        project.resume(0);
        let report: Value = serde_json::from_str(&project.rivals(&["report", "--json"], 0).stdout).unwrap();
        let each = |run: &Value, cue| run["cost_usd"].as_f64().unwrap() / sealed.model.requests(cue).len() as f64;
        // Every reply of the mock costs the same.
        let (reply, on_average) = (each(&report["tasks"][0], "# You are Face"), each(&report, ""));
        assert!((reply - on_average).abs() < 1e-9, "{reply} and {on_average}");
    });
}

#[test]
#[ignore = "runs a real CLI"]
fn claude_code_is_steered_by_a_note() {
    sealed(|sealed| {
        let project = waiting_ba(sealed);
        let mut engine = start_and_wait_for_ba(&project);
        project.rivals(&["message", "W1", "/clear use-cents-2a2a"], 0);
        assert_eq!(engine.wait().unwrap().code(), Some(0));
        assert_carried_on(sealed, &project, "/clear use-cents-2a2a");
    });
}

#[test]
#[ignore = "runs real CLIs"]
fn every_cli_drafts_a_prd_and_mends_it_in_the_same_conversation() {
    sealed(|sealed| {
        let project = cargo_project(sealed, "");
        let (sound, vague) = (crate::drafting::draft(), json!({"requirements": [{"text": "It is nice"}]}));
        for cli in ["claude", "codex", "gemini", "opencode"] {
            let turns = [
                Turn::shell("cat src/lib.rs"),
                Turn::Answer(with(sound.clone(), vague.clone())),
                Turn::Answer(sound.clone()),
            ];
            sealed.model.script("# You draft a PRD", turns);
            let ran = project.rivals(&["draft", "gift cards", "--backend", cli, "-o", cli], 0);
            assert_has(&ran.stderr, "Bash cat src/lib.rs");
            assert_has(&std::fs::read_to_string(project.repo.join(cli)).unwrap(), "R1. A card pays for an order");
            let last = sealed.model.requests("# You draft a PRD").pop().unwrap();
            ["It is nice", "needs a `positive` criterion"].iter().for_each(|part| assert_has(&last.body, part));
        }
    });
}
