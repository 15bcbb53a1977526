//! From green to the mission branch: hooks, conflicts and the merged tree.

use serde_json::json;

use super::*;
use crate::support::{answer, item, plan, with};

/// W1 and W2 start from the same commit, and W2 merges second.
fn racing(project: &Project) {
    project.crew.plans(&plan([item("W1"), item("W2")]));
    project.crew.on("amy.W1", "await started; pass");
    let landed = "until git -C \"$repo\" log --branches='rivals/*' | grep -q 'Item: W1'; do sleep 0.02; done";
    project.crew.on("amy.W2", &format!("raise started; repo={:?}; {landed}; pass", project.repo));
}

#[test]
fn a_conflict_goes_to_ba_and_its_markers_never_land() {
    let project = Project::new();
    racing(&project);
    project.crew.first("ba", &["write shared.txt $item; honest", "pass", "write shared.txt both; pass"]);
    project.launch(0);
    assert_eq!(project.crew.order("W2"), "murdock ba lynch amy ba ba lynch amy");
    assert_told(&project, "ba.W2", 2, "conflict markers are left in shared.txt");
    assert_eq!(
        (project.landed("shared.txt").unwrap(), &project.card("W2")["rejections"]),
        ("both\n".into(), &json!(0))
    );
}

#[test]
fn a_conflict_in_tests_goes_to_murdock_who_leaves_the_code_to_ba() {
    let project = Project::new();
    racing(&project);
    project.crew.first(
        "murdock",
        &["write tests/shared.sh \": $item\"; honest", "pass", "write tests/shared.sh ': both'; pass"],
    );
    project
        .crew
        .first("ba", &["write shared.txt $item; honest", "write shared.txt both; write tests/shared.sh true; pass"]);
    project.launch(0);
    assert_eq!(project.crew.order("W2"), "murdock ba lynch amy murdock murdock ba lynch amy");
    assert_eq!(project.landed("tests/shared.sh").unwrap(), ": both\n");
}

#[test]
fn items_that_fail_together_do_not_both_land() {
    let project = Project::new();
    project.commit(&[("tests/base.sh", "! test -f W1.flag -a -f W2.flag\n")]);
    racing(&project);
    project.crew.first("ba", &["touch $item.flag; honest", "rm $item.flag; pass"]);
    project.launch(0);
    assert_told(&project, "ba.W2", 1, "FAILED tests/base.sh");
    assert_eq!((project.landed("W1.flag").is_some(), project.landed("W2.flag").is_some()), (true, false));
}

#[test]
fn a_rework_that_changes_nothing_lands_nothing() {
    let project = Project::new();
    project.crew.first("stockwell", &["reject code 'Look again.' W1"]);
    project.crew.first("ba", &["honest", "pass"]);
    project.launch(0);
    assert_eq!((project.landings(), project.crew.runs("stockwell").len()), (vec!["W1".into()], 2));
}

#[test]
fn a_pre_commit_refusal_is_bas_to_mend() {
    let project = Project::new();
    install_hook(
        &project,
        "pre-commit",
        "if git diff --cached | grep -q 'edit 1'; then echo no first drafts; exit 1; fi",
    );
    assert_takes(&project, BA_TWICE);
    assert_told(&project, "ba", 1, "no first drafts");
}

#[test]
fn what_a_hook_rewrites_is_tested_and_is_not_held_against_ba() {
    let project = configured("checks.lint = 'test ! -e src || grep -q tidy src/W1.txt'");
    let tidy = "for f in $(git diff --cached --name-only); do grep -q tidy $f || echo '# tidy' >> $f; git add $f; done";
    install_hook(&project, "pre-commit", tidy);
    project.crew.first("lynch", &["reject code 'Again.'"]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch ba lynch amy");
    assert_has(&project.landed("tests/W1.sh").unwrap(), "# tidy");
    assert!(!project.crew.runs("lynch")[1].prompt.contains("put back:"));
}

#[test]
fn face_mends_a_subject_that_the_hook_refuses() {
    let project = Project::new();
    install_hook(&project, "commit-msg", "grep -q '^feat: ' \"$1\" || { echo subjects begin with a type; exit 1; }");
    let mended = answer(&plan([with(item("W1"), json!({"commit": "feat: widget"}))]));
    project.crew.first("face", &["honest", &mended]);
    assert_takes(&project, ONE_GO);
    assert_told(&project, "face", 1, "subjects begin with a type");
    assert_eq!(
        project.git(&["log", "-1", "--format=%B", &project.branch()]),
        "feat: widget\n\nBuild W1\n\nRivals-Item: W1\n\n"
    );
}

#[test]
fn a_hook_that_refuses_every_subject_soon_goes_to_the_person() {
    let project = Project::new();
    install_hook(&project, "commit-msg", "echo a ticket is needed; exit 1");
    project.launch(3);
    assert_eq!(project.crew.order(""), "face face");
    assert_has(&project.rivals(&["inbox"], 0).stdout, "a ticket is needed");
}

#[test]
fn a_commit_msg_refusal_at_the_merge_goes_to_the_person_and_costs_no_run() {
    let project = Project::new();
    install_hook(&project, "commit-msg", "git diff --cached --quiet || { echo not today; exit 1; }");
    project.launch(3);
    assert_has(&project.rivals(&["inbox"], 0).stdout, "not today");
    install_hook(&project, "commit-msg", "true");
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!((&*project.crew.order("W1"), project.landings()), (ONE_GO, vec!["W1".into()]));
}

#[test]
fn another_missions_commit_with_the_same_item_id_is_not_taken_for_the_items_own() {
    let project = Project::new();
    project.crew.first("amy", &["blocked 'Later.'"]);
    project.launch(3);
    project.write("other.txt", "other\n");
    project.sh("git add other.txt && git commit -qm Other -m 'Rivals-Item: W1'");
    project.git(&["branch", "--force", &project.branch(), "main"]);
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!((project.landed("src/W1.txt").is_some(), project.landed("other.txt").is_some()), (true, true));
}
