//! The score, the report and the stats, of missions that really ran.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, assert_has, item, plan, put, with};

fn json_of(project: &Project, command: &str) -> Value {
    serde_json::from_str(&project.rivals(&[command, "--json"], 0).stdout).unwrap()
}

#[test]
fn a_clean_mission_of_unknown_cost_is_ship_and_its_approval_is_no_override() {
    let project = Project::new();
    assert_has(&project.launch(0).stdout, "Score: SHIP 100/100\n");
    let status = project.status();
    assert_eq!((&status["score"]["gate"], &status["cost_usd"]), (&json!("SHIP"), &Value::Null));
    project.decide("final", &["approve"]);
    let report = json_of(&project, "report");
    assert_eq!(
        (&report["overrides"], &report["cost_usd"], &report["unpriced_runs"]),
        (&json!([]), &Value::Null, &json!(7))
    );
    let text = project.rivals(&["report"], 0).stdout;
    assert!(text.contains("Cost: unknown") && !text.contains('$'), "{text}");
}

#[test]
fn approving_what_the_gate_calls_fix_is_recorded_as_an_override() {
    let project = Project::new();
    project.configure("limits.item_rejections = 1");
    project.crew.on("amy", "reject code loses-a-cent");
    project.launch(3);
    assert_eq!(project.status()["score"], Value::Null);
    project.decide("blocked", &["accept", "--note", "cents-do-not-matter"]);
    project.resume(0);
    let inbox = project.rivals(&["inbox"], 0).stdout;
    assert_has(&inbox, "Score: FIX 83/100, so approving it is recorded as an override");
    assert_has(&inbox, "W1 merged over Amy's objection");
    project.decide("final", &["approve"]);
    let overrides = json_of(&project, "report")["overrides"].clone();
    assert_eq!([&overrides[0]["note"], &overrides[1]["kind"]], ["cents-do-not-matter", "final"]);
    assert_has(&project.rivals(&["report"], 0).stdout, "A person chose `approve`, against the gate.");
}

#[test]
fn the_report_traces_a_requirement_to_its_commit_and_keeps_what_did_not_block() {
    let project = Project::new();
    project.crew.plans(&plan([with(item("W1"), json!({"files": ["src/"]}))]));
    project.crew.on("ba", "write src/unused.sh 'echo unused'; honest");
    let asides = r#"verdict pass '{"severity": "minor", "area": "code", "text": "ask @octocat <img src=x>"},
        {"severity": "blocker", "area": "elsewhere", "text": "old-bug"}'"#;
    project.crew.first("lynch", &["reject code real-fault", asides]);
    project.launch(0);
    let amy = json_of(&project, "report")["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|task| task["role"] == "amy")
        .unwrap()["id"]
        .clone();
    let picture = project.mission_folder().join(format!("tasks/{amy}/evidence/cart.png"));
    put(&picture, "png");

    let (report, tip) = (json_of(&project, "report"), project.git(&["rev-parse", &project.branch()]));
    let (requirement, built) = (&report["requirements"][0], &report["items"][0]);
    assert_eq!((&requirement["status"], &requirement["items"]), (&json!("met"), &json!(["W1"])));
    assert_eq!(built["criteria"][1]["evidence"][2], json!({"by": "amy", "met": true, "text": "ran it"}));
    assert_eq!((&built["commits"], &built["rejections"]), (&json!([tip.trim()]), &json!(1)));
    assert_eq!(built["unnoticed"], json!([{"file": "src/unused.sh", "line": 1, "lines": 1}]));
    assert_eq!(report["screenshots"][0]["path"], json!(picture));
    let text = project.rivals(&["report"], 0).stdout;
    for part in [
        "## Minor findings\n\n- Lynch on W1: ask `@octocat` \\<img src=x>\n",
        "## Bugs seen elsewhere\n\n- Lynch on W1: old-bug\n",
        "Blocker (code): real-fault",
        "No test notices `src/unused.sh:1`",
        "Screenshot: `cart.png`",
    ] {
        assert_has(&text, part);
    }
}

#[test]
fn stats_cover_two_hundred_missions_and_name_the_damaged_one() {
    let project = Project::new();
    assert_has(&project.rivals(&["stats"], 0).stdout, "0 missions");
    project.crew.plans(&plan([item("W1"), item("W2")]));
    project.crew.first("lynch.W2", &["reject tests untested"]);
    project.launch(0);
    project.decide("final", &["approve"]);
    let (folder, copies) = (project.mission_folder(), project.repo.join(".git/rivals/missions"));
    let journal = fs::read_to_string(folder.join("journal.jsonl")).unwrap();
    (1..200).for_each(|number| put(&copies.join(format!("copy-{number}/journal.jsonl")), &journal));
    put(&copies.join("broken/journal.jsonl"), journal.replacen("task_started", "task_garbled", 1));

    let stats = json_of(&project, "stats");
    assert_eq!(stats["success"], json!({"count": 200, "of": 200, "rate": 1.0}));
    assert_eq!(stats["first_pass_items"], json!({"count": 200, "of": 400, "rate": 0.5}));
    assert_eq!((&stats["cost_usd"], &stats["skipped"][0]["mission"]), (&Value::Null, &json!("broken")));
    let lynch = stats["crew"].as_array().unwrap().iter().find(|member| member["role"] == "lynch").unwrap();
    assert_eq!((&lynch["rejected"]["of"], &lynch["blockers"]), (&json!(600), &json!({"tests": 200})));
    let text = project.rivals(&["stats"], 0).stdout;
    assert_has(&text, "`broken`: ");
    assert_has(&text, "is damaged at line");
    (1..200).for_each(|number| fs::remove_dir_all(copies.join(format!("copy-{number}"))).unwrap());
}
