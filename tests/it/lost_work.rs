//! Neither the user's work nor an agent's is ever lost.

use std::fs;

use crate::support::{Project, assert_has, item, plan, text};

#[test]
fn the_users_uncommitted_changes_are_left_out_and_left_alone() {
    let project = Project::new();
    project.shell(
        "echo stashed >> prd.md; git stash -q; echo 1 > staged; git add staged; echo false > tests/base.sh; touch new",
    );
    let before = project.checkout_state();
    project.crew.first("lynch", &["reject code again"]);
    assert_has(&project.launch(0).stdout.to_lowercase(), "uncommitted");
    project.decide("final", &["approve"]);
    project.rivals(&["clean"], 0);
    assert_eq!((project.landed("staged"), project.landed("new")), (None, None));
    assert_eq!(project.checkout_state(), before);
}

#[test]
fn the_user_may_commit_and_switch_branch_while_a_mission_runs() {
    let project = Project::new();
    let base = project.shell("git rev-parse HEAD");
    project.crew.first("ba", &["raise working; await go; honest"]);
    let engine = project.launch_until("working");
    project.shell("echo false > tests/base.sh; git commit -qam Break; git switch -qc other; echo 1 > draft; git gc -q");
    let before = project.checkout_state();
    project.release("go", engine, 0);
    assert_eq!(project.shell(&format!("git rev-parse {}^", project.branch())), base);
    assert_eq!(project.checkout_state(), before);
}

#[test]
fn a_blocked_items_edits_are_kept_when_its_worktree_is_reused_and_when_it_is_dropped() {
    let project = Project::new();
    project.configure("jobs = 1");
    project.crew.plans(&plan([item("W1"), item("W2")]));
    project.crew.on("ba.W1", "write src/half.txt half; blocked stuck");
    project.launch(3);
    assert_eq!(project.crew.runs("ba.W1")[0].cwd, project.crew.runs("ba.W2")[0].cwd);
    project.decide("blocked", &["drop"]);
    project.resume(0);
    project.rivals(&["clean"], 0);
    project.git(&["gc", "-q", "--prune=now"]);
    assert_eq!((project.checkpoint("W1", "src/half.txt").as_str(), project.landed("src/half.txt")), ("half\n", None));
}

#[test]
fn work_that_cannot_be_saved_stays_in_its_worktree_until_it_can() {
    let project = Project::new();
    project.configure("jobs = 1");
    project.crew.plans(&plan([item("W1"), item("W2")]));
    project.commit(&[(".gitattributes", "*.bin filter=vault\n")]);
    project.shell("git config filter.vault.required true; git config filter.vault.smudge cat; git config filter.vault.clean false");
    project.crew.first("ba.W1", &["write precious.bin work; honest"]);
    project.launch(3);
    assert_has(&project.inbox_text(), "could not be saved");
    assert_eq!(project.landings(), ["W2"]);
    assert_has(&project.rivals(&["clean"], 0).stdout, "unsaved work on W1");
    assert!(project.crew.runs("ba.W1")[0].cwd.join("precious.bin").exists());

    project.git(&["config", "filter.vault.clean", "cat"]);
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!(project.landed("precious.bin").as_deref(), Some("work\n"));
}

#[test]
fn an_agents_own_commits_never_land() {
    let project = Project::new();
    project.configure("sandbox.enabled = false");
    project.crew.on("murdock", "git switch -qc mine && honest && git add -A && git commit -qm 'By an agent'");
    project.crew.on(
        "ba",
        "honest && git add -A && git commit -qm 'By an agent' && git checkout -q --detach && write late.txt 1",
    );
    let before = project.checkout_state();
    project.launch(0);
    assert_eq!(project.shell(&format!("git log --format=%s {}", project.branch())), "Widget W1\nPrepare");
    assert!(project.landed("late.txt").is_some() && project.landed("src/W1.txt").is_some());
    assert_eq!((project.checkout_state(), project.shell("git branch --list mine")), (before, String::new()));
}

#[test]
fn another_programs_lock_on_the_branch_holds_the_landing_until_a_retry() {
    let project = Project::new();
    project.crew.on("amy", "raise probing; await go; pass");
    let engine = project.launch_until("probing");
    let lock = project.repo.join(format!(".git/refs/heads/{}.lock", project.branch()));
    fs::write(&lock, "").unwrap();
    project.release("go", engine, 3);
    assert_has(&project.inbox_text(), ".lock");
    assert!(project.landings().is_empty() && lock.exists());
    assert_has(&project.checkpoint("W1", "src/W1.txt"), "done");

    fs::remove_file(lock).unwrap();
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!((project.crew.order("W1").as_str(), project.landings()), ("murdock ba lynch amy", vec!["W1".into()]));
}

#[test]
fn locks_that_a_killed_engine_left_are_removed_on_resume() {
    let project = Project::new();
    project.crew.first("ba", &["write half.txt half; raise working; hang"]);
    project.kill_when("working");
    // What a kill inside a checkpoint, and inside a landing, leaves behind.
    project.shell(&format!(
        "branch=refs/heads/{}; touch .git/refs/rivals/{}/W1.lock
        printf %s $PWD/.git/$branch.lock > .git/rivals/moving; touch .git/$branch.lock",
        project.branch(),
        text(&project.status()["mission"])
    ));
    project.resume(0);
    assert_eq!(project.landed("half.txt").as_deref(), Some("half\n"));
}

#[test]
fn clean_spares_a_running_agent_and_a_killed_ones_work() {
    let project = Project::new();
    project.crew.first("ba", &["write half.txt half; raise working; hang"]);
    let mut engine = project.launch_until("working");
    assert_has(&project.rivals(&["clean"], 0).stdout, "in use");
    engine.kill().unwrap();
    engine.wait().unwrap();
    project.until("the slot is free", || project.rivals(&["clean"], 0).stdout.contains("unsaved work on W1"));
    project.resume(0);
    assert_eq!(project.landed("half.txt").as_deref(), Some("half\n"));
    project.rivals(&["clean"], 0);
    assert!(project.crew.runs("").iter().all(|run| !run.cwd.exists()));
}

#[test]
fn clean_checkpoints_what_an_abandoned_mission_left_unsaved() {
    let project = Project::new();
    project.crew.first("ba", &["write half.txt half; raise working; hang"]);
    project.kill_when("working");
    project.rivals(&["abandon"], 0);
    project.rivals(&["clean"], 0);
    assert!(!project.crew.runs("ba")[0].cwd.exists());
    assert_eq!(project.checkpoint("W1", "half.txt"), "half\n");
}
