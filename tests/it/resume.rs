//! A mission carries on after any crash, with no step lost or repeated.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::support::processes::{alive, kill_9, signal};
use crate::support::{Project, assert_has, item, plan, text, with};

const RUN: &[&str] = &["run", "prd.md", "--yes"];
const CREW: [&str; 7] = ["face", "sosa", "murdock", "ba", "lynch", "amy", "stockwell"];

#[test]
fn a_kill_in_any_agents_run_repeats_only_that_run() {
    let project = Project::new();
    CREW.iter().for_each(|role| project.crew.first(role, &["raise $role; hang"]));
    for role in CREW {
        let engine = project.background(if role == "face" { RUN } else { &["resume", "--yes"] });
        project.until(role, || project.crew.raised(role));
        kill_9(engine);
        assert_eq!(project.status()["running"], false);
    }
    project.resume(0);
    assert_eq!(project.crew.order(""), CREW.map(|role| format!("{role} {role}")).join(" "));
    assert_eq!((project.landings(), &project.card("W1")["rejections"]), (vec!["W1".into()], &json!(0)));
    project.assert_tidy();
}

#[test]
fn a_kill_in_any_check_repeats_no_agents_run() {
    let project = Project::new();
    // Once for each state of the tree: the baseline, red and green.
    let flags = project.crew.folder.join("flags");
    let hang = format!("if mkdir {}/$(ls tests src 2>/dev/null | grep -c W1); then sleep 600; fi", flags.display());
    project.configure(&format!("[checks]\ntest = '{hang}; sh run-tests.sh'"));
    for check in ["0", "1", "2"] {
        let engine = project.background(if check == "0" { RUN } else { &["resume", "--yes"] });
        project.until(check, || project.crew.raised(check));
        kill_9(engine);
    }
    project.resume(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
    project.assert_tidy();
}

#[test]
fn a_kill_just_after_the_branch_moved_lands_the_item_once() {
    let project = Project::new();
    project.crew.first("stockwell", &["raise stockwell; hang"]);
    let engine = project.background(RUN);
    project.until("W1 lands", || project.crew.raised("stockwell"));
    kill_9(engine);
    let (path, tip) = (project.mission_folder().join("journal.jsonl"), project.git(&["rev-parse", &project.branch()]));
    let journal = fs::read_to_string(&path).unwrap();
    fs::write(&path, journal.split_inclusive('\n').take_while(|line| !line.contains(tip.trim())).collect::<String>())
        .unwrap();
    assert_eq!(project.card("W1")["stage"], "amy");

    project.resume(0);
    assert_eq!(project.git(&["rev-parse", &project.branch()]), tip);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
}

#[test]
fn half_done_work_and_rejections_survive_a_kill() {
    let project = Project::new();
    project.crew.first("lynch", &["reject code 'too slow'"]);
    project.crew.first("ba", &["honest", "write src/half.txt half; raise ba; hang"]);
    let engine = project.background(RUN);
    project.until("B.A. reworks", || project.crew.raised("ba"));
    kill_9(engine);
    project.resume(0);
    assert_has(&project.crew.runs("ba")[2].prompt, "too slow");
    assert_eq!((project.landed("src/half.txt"), &project.card("W1")["rejections"]), (Some("half\n".into()), &json!(1)));
}

#[test]
fn a_kill_that_leaves_gits_locks_behind_costs_no_work() {
    let project = Project::new();
    project.crew.first(
        "ba",
        &[
            "write src/half.txt half; : >\"$(git rev-parse --git-dir)/index.lock\"; raise ba; hang",
            "git add -A && honest",
        ],
    );
    let engine = project.background(RUN);
    project.until("B.A. works", || project.crew.raised("ba"));
    kill_9(engine);
    fs::write(project.crew.runs("ba")[0].cwd.join("../.private/index.lock"), "").unwrap();
    project.resume(0);
    assert_eq!(project.landed("src/half.txt"), Some("half\n".into()));
    assert_eq!(project.crew.order("W1"), "murdock ba ba lynch amy");
}

#[test]
fn half_done_work_is_waited_for_while_its_worktree_is_still_locked() {
    let project = Project::new();
    project.crew.first("ba", &["write src/half.txt half; raise ba; hang"]);
    let engine = project.background(RUN);
    project.until("B.A. works", || project.crew.raised("ba"));
    kill_9(engine);
    let slot = &project.crew.runs("ba")[0].env["RIVALS_SLOT"];
    let lock = fs::File::open(project.repo.join(".git/rivals/slots").join(slot)).unwrap();
    lock.lock().unwrap();
    let mut engine = project.background(&["resume", "--yes"]);
    project.until("the engine starts", || project.status()["running"] == true);
    // Long enough for an engine that does not wait to go wrong.
    std::thread::sleep(std::time::Duration::from_millis(300));
    lock.unlock().unwrap();
    assert_eq!(engine.wait().unwrap().code(), Some(0));
    assert_eq!(project.landed("src/half.txt"), Some("half\n".into()));
}

#[test]
fn a_torn_last_record_is_dropped() {
    let project = Project::new();
    project.rivals(&["run", "prd.md"], 3);
    let path = project.mission_folder().join("journal.jsonl");
    fs::write(&path, fs::read_to_string(&path).unwrap() + r#"{"at":"2027-"#).unwrap();
    project.decide("plan", &["approve"]);
    project.resume(0);
    assert_eq!(project.crew.order(""), CREW.join(" "));
}

#[test]
fn damage_in_the_middle_is_named_and_nothing_changes() {
    let project = Project::new();
    project.rivals(&["run", "prd.md"], 3);
    let path = project.mission_folder().join("journal.jsonl");
    let journal = fs::read_to_string(&path).unwrap();
    let damaged = journal.replacen(journal.lines().nth(2).unwrap(), "not json", 1);
    fs::write(&path, &damaged).unwrap();
    let complaint = project.resume(1).stderr;
    assert_has(&complaint, "journal.jsonl");
    assert_has(&complaint, "line 3");
    assert_eq!((fs::read_to_string(&path).unwrap(), project.crew.order("")), (damaged, "face sosa".into()));
}

#[test]
fn a_second_engine_is_refused_only_while_the_first_lives() {
    let project = Project::new();
    project.crew.first("ba", &["raise ba; hang"]);
    let engine = project.background(RUN);
    project.until("B.A. works", || project.crew.raised("ba"));
    assert_has(&project.resume(2).stderr, "already running");
    assert!(alive(project.crew.runs("ba")[0].pid));
    kill_9(engine);
    project.resume(0);
}

#[test]
fn a_stop_checkpoints_so_that_the_worktrees_can_be_deleted() {
    let project = Project::new();
    project.crew.first("ba", &["write src/half.txt half; raise ba; hang"]);
    let mut engine = project.background(RUN);
    project.until("B.A. works", || project.crew.raised("ba"));
    signal(engine.id(), Signal::INT);
    assert_eq!(engine.wait().unwrap().code(), Some(130));
    project.assert_tidy();
    fs::remove_dir_all(project.home.join(".local/state/rivals")).unwrap();
    project.resume(0);
    assert_eq!(project.landed("src/half.txt"), Some("half\n".into()));
}

#[test]
fn a_silent_agent_is_retried_and_then_shown_with_its_last_output() {
    let project = Project::new();
    project.crew.on("lynch", "printf 'Overwrite it? [y/N] '; read reply </dev/tty; printf 'still waiting'; hang");
    project.configure("[limits]\nattempts = 2\nsilence = '3s'");
    project.launch(3);
    assert_eq!((project.crew.runs("lynch").len(), &project.card("W1")["rejections"]), (2, &json!(0)));
    let inbox = project.rivals(&["inbox"], 0).stdout;
    assert_has(&inbox, "silence");
    assert_has(&inbox, "still waiting");
    project.assert_tidy();
}

#[test]
fn an_agent_that_chatters_for_ever_meets_the_run_limit() {
    let project = Project::new();
    project.crew.on("face", "while echo thinking; do sleep 0.05; done");
    project.configure("[limits]\nattempts = 1\nrun = '1s'");
    project.launch(3);
    assert_has(&project.rivals(&["inbox"], 0).stdout, "limit of 1s");
    project.assert_tidy();
}

#[test]
fn a_check_that_hangs_is_neither_red_nor_green() {
    let project = Project::new();
    project.crew.on("murdock", "write tests/W1.sh 'printf \"waiting for the database\"; sleep 600'; pass");
    project.configure("[limits]\nattempts = 1\ncheck = '3s'");
    project.launch(3);
    assert_eq!(project.crew.order("W1"), "murdock");
    assert_has(&project.rivals(&["inbox"], 0).stdout, "waiting for the database");
    project.assert_tidy();
}

#[test]
fn an_item_at_the_cap_stays_one_decision_across_restarts() {
    let project = Project::new();
    project.crew.plans(&plan([item("W1"), with(item("W2"), json!({"after": ["W1"]}))]));
    project.crew.first("lynch.W1", &["reject code \"objection $run\""; 4]);
    project.launch(3);
    let (decision, agents) = (project.decision("blocked"), project.crew.order(""));
    project.resume(3);
    assert_eq!((project.inbox(), project.decision("blocked")), (vec!["blocked".into()], decision));
    assert_eq!(project.crew.order(""), agents);
    let inbox = project.rivals(&["inbox"], 0).stdout;
    (1..=4).for_each(|round| assert_has(&inbox, &format!("objection {round}")));
    assert_has(&project.rivals(&["status"], 0).stdout, "after W1");

    project.decide("blocked", &["retry", "--note", "round half up"]);
    project.resume(0);
    assert_has(&project.crew.runs("ba.W1")[4].prompt, "round half up");
    assert_eq!(project.landings(), ["W1", "W2"]);
}

#[test]
fn two_missions_run_at_once_and_one_can_crash_alone() {
    let project = Project::new();
    project.write(".rivals/other.md", "# Gadgets\n");
    project.crew.first("ba", &["write src/first.txt 1; raise first; hang", "raise second; await go; honest"]);
    let first = project.background(RUN);
    project.until("the first B.A. works", || project.crew.raised("first"));
    let mission = text(&project.status()["mission"]);
    let mut second = project.background(&["run", ".rivals/other.md", "--yes"]);
    project.until("the second B.A. works", || project.crew.raised("second"));

    project.kill_with_keepers(first);
    project.rivals(&["resume", "--yes", "--mission", &mission], 0);
    project.crew.raise("go");
    assert_eq!(second.wait().unwrap().code(), Some(0));
    assert_eq!(project.crew.runs("ba").len(), 3);
    assert_eq!(project.git(&["show", &format!("rivals/{mission}:src/first.txt")]), "1\n");
    assert_eq!(project.landed("src/first.txt"), None);
    project.assert_tidy();
}

#[test]
fn a_crashed_mission_gets_its_work_back_during_the_final_review_of_another() {
    let project = Project::new();
    project.crew.first("ba", &["write src/half.txt half; raise ba; hang"]);
    project.crew.first("stockwell", &["raise stockwell; await go; honest"]);
    let first = project.background(RUN);
    project.until("B.A. works", || project.crew.raised("ba"));
    kill_9(first);
    let mut second = project.background(RUN);
    project.until("Stockwell works", || project.crew.raised("stockwell"));
    project.rivals(&["resume", "--mission", "widgets"], 0);
    assert_eq!(project.git(&["show", "rivals/widgets:src/half.txt"]), "half\n");
    project.rivals(&["clean"], 0);
    project.crew.raise("go");
    assert_eq!(second.wait().unwrap().code(), Some(0));
    project.rivals(&["clean"], 0);
    project.launch(0);
    assert_eq!((project.branch(), project.landings()), ("rivals/widgets-3".into(), vec!["W1".into()]));
}
