//! What a person can do at any time, as commands.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, Tty, assert_has, finish, item, plan, with};

/// A mission in the background, whose first B.A. writes a file and then plays `part`.
fn at_ba(part: &str) -> (Project, std::process::Child) {
    let project = Project::new();
    project.crew.plans(&plan([item("W1"), with(item("W2"), json!({"after": ["W1"]}))]));
    project.crew.first("ba.W1", &[&format!("write half.txt half; echo at-work; raise ba; {part}")]);
    let engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("B.A. is at work", || project.crew.raised("ba"));
    (project, engine)
}

#[test]
fn a_message_interrupts_the_agent_and_resumes_it_with_the_note_and_its_work() {
    let (project, mut engine) = at_ba("hang");
    project.rivals(&["message", "W9", "x"], 2);
    project.rivals(&["message", "W1", "--use cents"], 0);
    assert_eq!(engine.wait().unwrap().code(), Some(0));
    assert_has(&project.crew.runs("ba.W1")[1].prompt, "--use cents");
    assert_eq!(project.landed("half.txt").unwrap(), "half\n");
}

#[test]
fn a_pause_lets_the_running_agent_finish_and_resume_lifts_it() {
    let (project, mut engine) = at_ba("await go; honest");
    project.rivals(&["pause"], 0);
    project.crew.raise("go");
    assert_eq!(engine.wait().unwrap().code(), Some(3));
    assert_eq!((project.crew.order("W1").as_str(), &project.card("W1")["doing"]), ("murdock ba", &json!("paused")));
    project.resume(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
}

#[test]
fn dropping_a_running_item_stops_its_agent_and_keeps_its_work() {
    let (project, mut engine) = at_ba("hang");
    assert_has(&project.rivals(&["drop", "W1"], 0).stdout, "W1, W2");
    assert_eq!(engine.wait().unwrap().code(), Some(3));
    assert_eq!(
        (project.checkpoint("W1", "half.txt").as_str(), &project.card("W2")["stage"]),
        ("half\n", &json!("dropped"))
    );
}

#[test]
fn an_abandoned_mission_keeps_its_work_and_cannot_be_resumed() {
    let (project, mut engine) = at_ba("hang");
    project.rivals(&["abandon"], 0);
    assert_eq!(engine.wait().unwrap().code(), Some(130));
    assert_eq!(
        (project.checkpoint("W1", "half.txt").as_str(), &project.status()["state"]),
        ("half\n", &json!("abandoned"))
    );
    assert_has(&project.resume(2).stderr, "abandoned");
}

#[test]
fn logs_can_be_followed_until_the_engine_ends() {
    let (project, mut engine) = at_ba("await go; printf '\\033]0;title\\007last-words\\n'; honest");
    let output = project.root.path().join("followed");
    let mut follow = project.command(crate::support::RIVALS, &["logs", "W1", "--follow"]);
    let mut follower = follow.stdout(fs::File::create(&output).unwrap()).spawn().unwrap();
    project.until("the first line is followed", || fs::read_to_string(&output).unwrap().contains("at-work"));
    project.crew.raise("go");
    assert!(engine.wait().unwrap().success() && follower.wait().unwrap().success());
    assert_has(&fs::read_to_string(&output).unwrap(), "at-work\nlast-words\n");
}

#[test]
fn a_person_takes_an_item_over_and_it_re_enters_at_the_green_check() {
    let project = Project::new();
    project.crew.on("ba", "blocked 'beyond me'");
    project.launch(3);
    let id = project.decision("blocked");
    project.rivals(&["take-over", &id, "--done"], 2);
    let worktree = project.rivals(&["take-over", &id], 0).stdout;
    crate::support::put(&std::path::Path::new(worktree.trim()).join("src/W1.txt"), "done 1, by hand\n");
    project.rivals(&["take-over", &id, "--done"], 0);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
    assert_eq!(project.landed("src/W1.txt").unwrap(), "done 1, by hand\n");
}

#[test]
fn a_take_over_that_was_left_keeps_its_edits_and_undoes_no_later_work() {
    for opened_again in [true, false] {
        let project = Project::new();
        let later = "write src/later.txt later; write src/both.txt his; blocked again";
        project.crew.first("ba", &["blocked no", later, "write src/both.txt settled; pass"]);
        project.launch(3);
        let worktree = std::path::PathBuf::from(project.rivals(&["take-over", "D2"], 0).stdout.trim());
        crate::support::put(&worktree.join("src/W1.txt"), "done 1, by hand\n");
        crate::support::put(&worktree.join("src/both.txt"), "mine\n");
        project.decide("blocked", &["retry"]);
        project.resume(3);
        if opened_again {
            project.rivals(&["take-over", "D3"], 0);
            assert!(worktree.join("src/later.txt").exists());
        }
        project.rivals(&["take-over", "D3", "--done"], 0);
        assert_has(&project.resume(0).stdout, "conflict markers are left in src/both.txt");
        let landed = ["src/W1.txt", "src/later.txt", "src/both.txt"].map(|path| project.landed(path).unwrap());
        assert_eq!(landed, ["done 1, by hand\n", "later\n", "settled\n"]);
    }
}

#[test]
fn a_bad_decision_is_named_and_changes_nothing() {
    let project = Project::new();
    assert_has(&project.rivals(&["status"], 2).stderr, "rivals run");
    project.launch(0);
    let journal = || fs::read(project.mission_folder().join("journal.jsonl")).unwrap();
    let (before, id) = (journal(), project.decision("final"));
    let cases: [(&[&str], &str); 8] = [
        (&["decide", "D99", "approve"], "no decision D99; open decisions: D2"),
        (&["decide", "D1", "approve"], "already settled"),
        (&["decide", "final", "approve"], "looks like D1"),
        (&["decide", &id, "retry"], "takes approve, send-back"),
        (&["decide", &id, "send-back"], "--note"),
        (&["decide", &id, "send-back", "--item", "W9"], "no item W9; items: W1"),
        (&["drop", "W1"], "has merged"),
        (&["status", "--mission", "../x"], "widgets"),
    ];
    for (arguments, cause) in cases {
        assert_has(&project.rivals(arguments, 2).stderr, cause);
    }
    assert_eq!(journal(), before);
}

#[test]
fn json_progress_is_one_event_a_line_and_ends_with_the_inbox() {
    let project = Project::new();
    let printed = project.rivals(&["run", "prd.md", "--yes", "--json"], 0).stdout;
    let events: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().all(|event| event["type"].is_string() && event["at"].is_string()));
    assert_eq!(events.last().unwrap()["inbox"][0]["kind"], "final");
}

#[test]
fn commands_reach_an_engine_whose_folder_is_too_deep_for_a_sockets_address() {
    let mut project = Project::new();
    let deep = project.repo.with_file_name("deep ".repeat(30));
    fs::rename(&project.repo, &deep).unwrap();
    project.repo = deep;
    project.crew.on("face", "raise face; hang");
    let mut engine = project.background(&["run", "prd.md"]);
    project.until("Face is at work", || project.crew.raised("face"));
    let mut stop = project.command(crate::support::RIVALS, &["stop"]);
    assert_has(&finish(stop.current_dir(project.repo.join("tests"))).stdout, "Stopped");
    assert_eq!(engine.wait().unwrap().code(), Some(130));
}

#[test]
fn the_commands_shown_for_an_earlier_mission_reach_it_and_not_the_latest() {
    let project = Project::new();
    project.launch(0);
    assert_has(&project.launch(0).stdout, "  rivals decide D2 approve\n");
    let approve = "rivals --mission widgets decide D2 approve";
    assert_has(&project.rivals(&["inbox", "--mission", "widgets"], 0).stdout, approve);
    assert_has(&project.rivals(&["ship", "--merge", "--mission", "widgets"], 2).stderr, approve);
    let approved = project.rivals(&approve.split(' ').skip(1).collect::<Vec<_>>(), 0).stdout;
    assert_has(&approved, "`rivals --mission widgets ship --merge`");
    assert_eq!(project.inbox(), ["final"]);
    Tty::open(&project, &["--mission", "widgets"]).see("$ rivals --mission widgets ship --merge");
}

#[test]
fn a_drop_names_only_what_it_dropped() {
    let project = Project::new();
    project.crew.plans(&plan([item("W1"), item("W2"), item("W3")]));
    project.crew.on("murdock", "blocked no-way");
    assert_has(&project.launch(3).stdout, "  rivals take-over D2\n");
    project.rivals(&["drop", "W1"], 0);
    assert_has(&project.rivals(&["drop", "W2"], 0).stdout, "Dropped: W2.");
}

#[test]
fn a_command_with_a_bad_figure_changes_nothing() {
    let project = Project::new();
    project.launch(0);
    project.rivals(&["pause"], 0);
    let journal = || fs::read(project.mission_folder().join("journal.jsonl")).unwrap();
    let before = journal();
    assert_has(&project.rivals(&["sweep", "--budget", "0"], 2).stderr, "--budget");
    assert_has(&project.rivals(&["mcp", "--budget", "0"], 2).stderr, "--budget");
    Tty::open(&project, &["resume", "--jobs", "0"]).see_restored(2).see("--jobs");
    assert_eq!(journal(), before);
}

#[test]
fn an_earlier_mission_that_still_runs_is_named_with_the_command_that_stops_it() {
    let (project, mut engine) = at_ba("hang");
    let stop = "`rivals --mission widgets stop`";
    assert_has(&project.launch(0).stdout, stop);
    assert_has(&project.rivals(&["stop"], 0).stdout, stop);
    assert_has(&project.rivals(&["resume", "--mission", "widgets"], 2).stderr, stop);
    assert_has(&project.rivals(&["decide", "D2", "approve", "--mission", "widgets"], 2).stderr, "open decisions: none");
    project.rivals(&["--mission", "widgets", "stop"], 0);
    assert_eq!(engine.wait().unwrap().code(), Some(130));
    assert_eq!(project.rivals(&["stop"], 0).stdout, "Nothing is running.\n");
}
