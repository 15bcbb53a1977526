//! Landing on a mission branch that has moved.

use serde_json::json;

use crate::support::{Project, assert_has, item, plan, with};

/// W1 and W2 start from the same commit, and W1 lands first. Each B.A.'s first run also does `work`.
fn side_by_side(work: &str) -> Project {
    let project = Project::new();
    project.crew.plans(&plan([item("W1"), item("W2"), with(item("W3"), json!({"after": ["W1"]}))]));
    project.crew.first("ba.W1", &[&format!("await started; honest; {work}")]);
    project.crew.first("murdock.W3", &["raise landed; honest"]);
    project.crew.first("ba.W2", &[&format!("raise started; await landed; honest; {work}")]);
    project
}

#[test]
fn a_conflict_is_reworked_on_the_new_tip_and_reviewed_again() {
    let project = side_by_side("write shared.txt $item");
    project.crew.on("ba.W2", "grep -q '^<<<<<<<' shared.txt && test -f src/W1.txt && write shared.txt both && pass");
    project.launch(0);
    assert_eq!(project.crew.order("W2"), "murdock ba lynch amy ba lynch amy");
    assert_has(&project.crew.runs("ba.W2")[1].prompt, "shared.txt");
    assert_eq!(
        (project.landed("shared.txt").as_deref(), &project.card("W2")["rejections"]),
        (Some("both\n"), &json!(0))
    );
    assert_eq!(project.shell(&format!("git rev-list --count main..{}", project.branch())), "3");
}

#[test]
fn markers_that_are_never_resolved_never_land() {
    let project = side_by_side("write shared.txt $item");
    project.launch(3);
    assert_has(&project.inbox_text(), "shared.txt");
    assert_eq!(
        (project.landings(), project.landed("shared.txt").as_deref()),
        (vec!["W1".into(), "W3".into()], Some("W1\n"))
    );
    assert_has(&project.checkpoint("W2", "shared.txt"), "W2");
    assert_eq!(project.shell("find ~/.local/state .git -name MERGE_HEAD"), "");
    // Overruling the guard does not get them onto the branch either.
    if project.status()["inbox"][0]["actions"].as_array().unwrap().contains(&json!("accept")) {
        project.decide("blocked", &["accept"]);
        project.resume(3);
    }
    assert_eq!(project.landed("shared.txt").as_deref(), Some("W1\n"));
}

#[test]
fn a_file_that_one_item_deletes_and_another_edits_goes_to_ba() {
    let project = side_by_side("if [ $item = W1 ]; then rm old.txt; else echo more >> old.txt; fi");
    project.commit(&[("old.txt", "old\n")]);
    project.crew.on("ba.W2", "rm old.txt && pass");
    project.launch(0);
    assert_has(&project.crew.runs("ba.W2")[1].prompt, "old.txt: the mission branch deleted");
    assert_eq!(project.landed("old.txt"), None);
}

#[test]
fn a_conflict_in_tests_goes_to_murdock_first() {
    let project = side_by_side("true");
    for id in ["W1", "W2"] {
        project.crew.first(&format!("murdock.{id}"), &["honest; write tests/common.sh \"true $item\""]);
    }
    project.crew.on("murdock.W2", "write tests/common.sh 'true both'; pass");
    project.launch(0);
    assert_eq!(project.crew.order("W2"), "murdock ba lynch amy murdock ba lynch amy");
    assert_eq!(project.landed("tests/common.sh").as_deref(), Some("true both\n"));
}

#[test]
fn items_that_fail_only_together_never_make_the_branch_red() {
    let project = side_by_side("touch $item.flag");
    project.commit(&[("tests/base.sh", "! test -f W1.flag -a -f W2.flag\n")]);
    project.crew.on("ba.W2", "test -f W1.flag && rm W2.flag && pass");
    project.launch(0);
    assert_has(&project.crew.runs("ba.W2")[1].prompt, "FAILED tests/base.sh");
    assert_eq!(project.shell(&format!("git log --format=%s {} -- W2.flag", project.branch())), "");
}

#[test]
fn an_item_starts_from_a_commit_that_holds_what_it_waits_for() {
    let project = Project::new();
    project.crew.plans(&plan([with(item("W2"), json!({"after": ["W1"]})), item("W1")]));
    project.crew.on("murdock.W2", "git log -1 --format=%B | grep -q 'Rivals-Item: W1' && test -f src/W1.txt && honest");
    project.launch(0);
    assert_eq!(project.crew.order(""), "face sosa murdock ba lynch amy murdock ba lynch amy stockwell");
}

#[test]
fn a_landing_waits_while_the_user_is_on_the_branch_and_then_builds_on_their_commit() {
    let project = Project::new();
    project.crew.on("amy", "raise probing; await go; pass");
    let engine = project.launch_until("probing");
    project.git(&["switch", "-q", &project.branch()]);
    project.commit(&[("mine.txt", "mine\n")]);
    let (before, mine) = (project.checkout_state(), project.shell("git rev-parse HEAD"));
    project.release("go", engine, 3);
    assert_has(&project.inbox_text(), "checked out");
    assert_eq!(project.checkout_state(), before);

    project.git(&["switch", "-q", "main"]);
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
    assert_eq!(project.shell(&format!("git rev-parse {}^", project.branch())), mine);
    assert!(project.landed("mine.txt").is_some() && project.landed("src/W1.txt").is_some());
}

#[test]
fn a_branch_that_is_deleted_mid_mission_comes_back_with_what_had_landed() {
    let project = Project::new();
    project.crew.plans(&plan([item("W1"), with(item("W2"), json!({"after": ["W1"]}))]));
    project.crew.on("amy.W2", "raise probing; await go; pass");
    let engine = project.launch_until("probing");
    project.git(&["branch", "-qD", &project.branch()]);
    project.release("go", engine, 3);
    assert_has(&project.inbox_text(), "no longer exists");
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!(project.landings(), ["W1", "W2"]);
}
