//! A mission from PRD to approval, through the binary.

use serde_json::{Value, json};

use crate::support::{Project, answer, assert_has, item, plan, with};

fn with_items(ids: &[&str]) -> Project {
    let project = Project::new();
    project.crew.plans(&plan(ids.iter().map(|id| item(id))));
    project
}

#[test]
fn a_prd_becomes_one_commit_an_item_and_only_a_person_completes_it() {
    let project = Project::new();
    project.crew.plans(&plan([with(item("W2"), json!({"after": ["W1"]})), item("W1")]));
    project.launch(0);
    assert_eq!(project.crew.order(""), "face sosa murdock ba lynch amy murdock ba lynch amy stockwell");
    assert_eq!((project.branch().as_str(), project.landings()), ("rivals/widgets", vec!["W1".into(), "W2".into()]));
    assert_eq!(project.status()["state"], "reviewing");
    project.decide("final", &["approve"]);
    let status = project.status();
    assert_eq!(
        (&status["state"], &status["items"][0]["stage"], &status["cost_usd"]),
        (&json!("complete"), &json!("done"), &Value::Null)
    );
    project.resume(0);
}

#[test]
fn questions_and_the_plan_wait_for_the_person_and_show_their_evidence() {
    let project = Project::new();
    let question = json!({"text": "Which store?", "options": ["sqlite", "files"], "recommended": "files"});
    project.crew.first("sosa", &[&answer(&json!({"outcome": "pass", "questions": [question]}))]);
    assert_has(&project.rivals(&["run", "prd.md"], 3).stdout, "Recommended: files");
    project.rivals(&["decide", "D1", "answer"], 2);
    project.decide("questions", &["answer", "--note", "- postgres"]);
    assert_has(&project.rivals(&["resume"], 3).stdout, "an empty file is refused");
    assert_has(&project.crew.runs("face")[1].prompt, "- postgres");
    assert_eq!((project.crew.order("").as_str(), &project.card("W1")["stage"]), ("face sosa face", &json!("sosa")));
    project.decide("plan", &["approve"]);
    project.rivals(&["resume"], 0);
}

#[test]
fn the_fourth_rejection_blocks_one_item_and_the_note_reaches_the_next_agent() {
    let project = with_items(&["W1", "W2"]);
    project.crew.first("ba.W1", &["reject tests first"]);
    project.crew.first("lynch.W1", &["reject code second"]);
    project.crew.first("amy.W1", &["reject code third", "reject code fourth"]);
    let inbox = project.launch(3).stdout;
    for part in ["B.A.: first", "Lynch: second", "Amy: third", "Amy: fourth", "refs/rivals/widgets/W1"] {
        assert_has(&inbox, part);
    }
    assert_eq!((project.landings(), &project.card("W1")["rejections"]), (vec!["W2".to_owned()], &json!(4)));
    project.decide("blocked", &["retry", "--note", "use cents"]);
    project.resume(0);
    assert_has(&project.crew.runs("ba.W1").last().unwrap().prompt, "use cents");
}

#[test]
fn stockwell_reopens_only_what_he_names_and_his_second_rejection_escalates() {
    let project = with_items(&["W1", "W2"]);
    project.crew.on("stockwell", "reject code unit W2");
    project.launch(3);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
    assert_eq!(project.crew.order("W2"), "murdock ba lynch amy ba lynch amy");
    assert_eq!(project.landings().iter().filter(|id| *id == "W2").count(), 2);
    project.decide("escalation", &["approve"]);
    assert_eq!(project.status()["state"], "complete");
}

#[test]
fn an_approval_is_of_the_commit_that_was_reviewed() {
    let project = Project::new();
    project.launch(0);
    project.git(&["switch", "-q", &project.branch()]);
    project.commit(&[("late.txt", "slipped in\n")]);
    project.git(&["switch", "-q", "main"]);
    assert_has(&project.rivals(&["decide", &project.decision("final"), "approve"], 2).stderr, "moved");
    project.resume(0);
    assert_has(&project.crew.runs("stockwell")[1].prompt, "slipped in");
}

#[test]
fn a_baseline_retry_takes_the_base_afresh() {
    let project = Project::new();
    project.commit(&[("tests/base.sh", "false\n")]);
    project.launch(3);
    project.decide("held", &["retry"]);
    project.commit(&[("tests/base.sh", "true\n")]);
    project.resume(0);
    assert_eq!(project.status()["base"], project.git(&["rev-parse", "main"]).trim());
}

#[test]
fn a_change_of_config_is_shown_and_a_missing_file_changes_nothing() {
    let project = Project::new();
    project.crew.on("lynch", "reject code no");
    project.configure("limits.item_rejections = 3");
    project.write(".rivals/agents/lynch.md", "Mind the house rule.");
    project.rivals(&["run", "prd.md"], 3);
    project.configure("limits.item_rejections = 2");
    assert_has(&project.rivals(&["resume"], 3).stdout, "item_rejections");
    std::fs::remove_dir_all(project.repo.join(".rivals")).unwrap();
    project.resume(3);
    assert_eq!(project.card("W1")["rejections"], 2);
    assert_has(&project.crew.runs("lynch")[0].prompt, "Mind the house rule.");
}

#[test]
fn side_by_side_rivals_work_at_once_in_worktrees_of_their_own() {
    let project = Project::new();
    project.configure("review.side_by_side = true");
    project.crew.on("lynch", "echo x >src/W1.txt; raise lynch; await amy; pass");
    project.crew.on("amy", "await lynch; grep -q done src/W1.txt && pass; raise amy");
    project.launch(0);
    assert_ne!(project.crew.runs("lynch")[0].cwd, project.crew.runs("amy")[0].cwd);
    assert_eq!(
        (project.crew.runs("amy").len(), project.landed("src/W1.txt").unwrap().as_str()),
        (1, "done 1\nedit 1\n")
    );
}

#[test]
fn the_repositorys_instructions_reach_every_agent() {
    let project = Project::new();
    project.commit(&[("AGENTS.md", "Money is in cents.\n"), ("CLAUDE.md", "@AGENTS.md\n")]);
    project.launch(0);
    project.crew.runs("").iter().for_each(|run| assert_has(&run.prompt, "Money is in cents."));
}

#[test]
fn the_demo_tells_its_whole_story_with_no_repository_and_leaves_tests_that_pass() {
    let mut project = Project::empty();
    project.env.insert("TMPDIR".into(), project.root.path().into());
    project.configure_user("roles.ba.backend = 'scripted'\njuror.enabled = true\nlimits.item_rejections = 9");
    project.repo = project.home.clone();
    let told = project.rivals(&["demo"], 0).stdout;
    let story = [
        "Sosa has a question",
        "B.A.'s rejection is 1/4",
        "Amy's rejection",
        "makes 4/4",
        "Stockwell's rejection",
        "complete",
    ];
    story.iter().for_each(|part| assert_has(&told, part));
    assert_eq!(project.crew.order(""), "");

    project.repo = told.split("repository is ").nth(1).unwrap().split(';').next().unwrap().into();
    project.git(&["switch", "-q", &project.branch()]);
    let tests = crate::support::finish(&mut project.command("sh", &["run-tests.sh"]));
    assert_eq!(tests.code, Some(0));
    assert_has(&tests.stdout, "ok    till receipt FIVE 10 500x2");
}

#[test]
fn a_blocker_outlasts_the_rejections_of_others_until_its_rival_has_looked_again() {
    let project = Project::new();
    project.crew.first("amy", &["reject code crash-4d4d"]);
    project.crew.first("ba", &["honest", "reject tests broken-7e7e"]);
    project.crew.first("lynch", &["pass", "reject code naming-1f1f"]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy ba murdock ba lynch ba lynch amy");
    for run in [&project.crew.runs("ba")[2], &project.crew.runs("amy")[1]] {
        assert_eq!(run.prompt.matches("crash-4d4d").count(), 1, "{}", run.role);
    }
}
