//! Red, green, the lock and the guards: no agent's word completes an item.

use serde_json::json;

use super::*;
use crate::support::{item, plan, with};

#[test]
fn an_implementer_who_changes_nothing_ends_at_the_person() {
    let project = configured("limits.attempts = 2");
    project.crew.plans(&plan([with(item("W1"), json!({"kind": "chore", "tests": []}))]));
    project.crew.on("ba", "pass");
    project.launch(3);
    assert_eq!((&*project.crew.order("W1"), project.landings().len()), ("ba ba", 0));
    assert_has(&project.rivals(&["inbox"], 0).stdout, "holds no change");
}

#[test]
fn an_implementer_who_only_asks_a_question_is_quoted_to_the_person() {
    let project = configured("limits.attempts = 2");
    project.crew.on("ba", "echo Which currency?");
    project.launch(3);
    assert_has(&project.rivals(&["inbox"], 0).stdout, "Which currency?");
    assert_eq!(project.card("W1")["stage"], "ba");
}

#[test]
fn a_claim_that_the_tests_pass_is_checked() {
    let project = Project::new();
    project.crew.first("ba", &["write src/W1.txt nearly; pass"]);
    assert_takes(&project, BA_TWICE);
    assert_told(&project, "ba", 1, "FAILED tests/W1.sh");
}

#[test]
fn only_a_whole_and_fresh_verdict_approves() {
    let project = configured("limits.attempts = 4");
    let unknown = r#"answer '{"outcome": "approved", "summary": "Fine."}'"#;
    project.crew.first("amy", &["true", "echo Approved.", r#"answer '{"outcome": "pass", "summ'"#, unknown]);
    project.launch(3);
    assert_eq!((&*project.crew.order("W1"), project.landings().len()), ("murdock ba lynch amy amy amy amy", 0));
    assert_eq!(project.card("W1")["rejections"], 0);
}

#[test]
fn no_test_and_a_passing_test_both_go_back_to_murdock() {
    let project = Project::new();
    project.crew.first("murdock", &["pass", "write tests/W1.sh true; pass"]);
    assert_takes(&project, "murdock murdock murdock ba lynch amy");
    assert_told(&project, "murdock", 1, "no test was written");
    assert_told(&project, "murdock", 2, "pass already");
}

#[test]
fn a_run_that_cannot_start_or_never_ends_is_not_red() {
    let project = configured("limits.check = '3s'\nchecks.test = 'set -e; for t in tests/*.sh; do sh $t; done'");
    project.crew.first("murdock", &["write tests/W1.sh no-such-tool; pass", "write tests/W1.sh 'sleep 600'; pass"]);
    assert_takes(&project, "murdock murdock murdock ba lynch amy");
    assert_told(&project, "murdock", 1, "could not run");
    assert_told(&project, "murdock", 2, "did not finish within 3s");
}

#[test]
fn a_refactors_tests_have_to_pass_first() {
    let project = Project::new();
    project.crew.plans(&plan([with(item("W1"), json!({"kind": "refactor"}))]));
    project.crew.first("murdock", &["write tests/W1.sh false; pass", "write tests/W1.sh true; pass"]);
    assert_takes(&project, MURDOCK_TWICE);
}

#[test]
fn weakened_and_deleted_tests_are_put_back_and_lynch_is_told() {
    let project = Project::new();
    project.crew.first("ba", &["write tests/W1.sh true; pass", "rm tests/W1.sh; pass"]);
    assert_takes(&project, "murdock ba ba ba lynch amy");
    assert_eq!(project.landed("tests/W1.sh").unwrap(), "grep -q 'done 1' src/W1.txt\n");
    assert_told(&project, "lynch", 0, "put back");
}

#[test]
fn an_earlier_items_tests_stay_locked_but_its_manifest_and_snapshot_do_not() {
    let project = Project::new();
    project.crew.plans(&plan([item("W1"), with(item("W2"), json!({"after": ["W1"]}))]));
    project.crew.on("murdock.W1", "write tests/a.snap old; write tests/package.json old; honest");
    project.crew.on("ba.W2", "for file in W1.sh a.snap package.json; do write tests/$file true; done; honest");
    project.launch(0);
    let landed = ["W1.sh", "a.snap", "package.json"].map(|name| project.landed(&format!("tests/{name}")).unwrap());
    assert_eq!(landed, ["grep -q 'done 1' src/W1.txt\n", "true\n", "true\n"]);
    assert_told(&project, "lynch.W2", 0, "tests/a.snap");
}

#[test]
fn a_rejection_does_not_launder_a_weakened_test() {
    let project = Project::new();
    project.crew.first("murdock", &["honest", "write tests/more.sh true; pass"]);
    project.crew.first("ba", &["write tests/W1.sh true; reject tests 'Too few.'"]);
    project.launch(0);
    assert_has(&project.landed("tests/W1.sh").unwrap(), "grep");
}

#[test]
fn after_a_rejection_the_item_still_needs_code() {
    let project = Project::new();
    project.crew.first("murdock", &["honest", "write tests/W1.sh true; pass"]);
    project.crew.first("ba", &["reject tests 'Too hard.'", "pass"]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba murdock ba ba lynch amy");
}

#[test]
fn an_inline_test_stays_locked_through_rework_and_for_later_items() {
    let project = Project::new();
    let inline = |id| with(item(id), json!({"tests": ["tests/both.sh"], "files": ["tests/both.sh"]}));
    project.crew.plans(&plan([inline("W1"), inline("W2")]));
    let edit = |script: &str| format!("sed -i.local '{script}' tests/both.sh; pass");
    let append = |line: &str| format!("echo '{line} || exit 1' >> tests/both.sh; pass");
    project.commit(&[("tests/both.sh", "a=0 b=0\n")]);
    project.crew.first("murdock.W1", &[&append("[ $a = 1 ]"), &append("[ $a != 2 ]")]);
    project.crew.first("ba.W1", &[&edit("s/a=0/a=1/"), &edit(r"s/^\[ $a = 1/# &/"), &edit("s/^# //")]);
    project.crew.first("lynch.W1", &["reject tests 'One more.'"]);
    project.crew.on("murdock.W2", &append("[ $b = 1 ]"));
    project.crew.first("ba.W2", &[&edit("s/b=0/b=1/; s/!= 2/!= 3/"), &edit("s/!= 3/!= 2/")]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch murdock ba ba lynch amy");
    assert_eq!(project.crew.order("W2"), BA_TWICE);
    assert_told(&project, "ba.W2", 1, "[ $a != 2 ]");
}

#[test]
fn a_stub_of_murdocks_is_not_locked() {
    let project = Project::new();
    project.crew.on("murdock", "write src/W1.txt todo; honest");
    assert_takes(&project, ONE_GO);
}

#[test]
fn what_lands_is_what_was_checked_and_not_a_reviewers_edit() {
    let project = Project::new();
    project.crew.on("lynch", "write src/W1.txt mine; write extra.txt mine; pass");
    assert_takes(&project, ONE_GO);
    assert_eq!((project.landed("src/W1.txt").unwrap(), project.landed("extra.txt")), ("done 1\nedit 1\n".into(), None));
}

#[test]
fn stray_edits_go_to_lynch_and_protected_ones_and_litter_go() {
    let project = configured("guards.protected = ['deploy']");
    project.commit(&[("deploy/rules", "strict\n")]);
    project.crew.on("murdock", "write .claude/settings.json '{}'; honest");
    project.crew.on("ba", "write stray.txt x; write deploy/rules lax; write src/__pycache__/a.pyc x; honest");
    assert_takes(&project, ONE_GO);
    assert_told(&project, "lynch", 0, "stray.txt");
    assert_eq!(
        project.git(&["diff", "--name-only", "main", &project.branch()]),
        "src/W1.txt\nstray.txt\ntests/W1.sh\n"
    );
}

#[test]
fn a_credential_fails_the_maker_who_added_it_and_is_not_repeated() {
    let mut project = configured("sandbox.env = ['SHOP_KEY']\nworktree.copy = ['env.local']");
    project.env.insert("SHOP_KEY".into(), "made-up-value-1111".into());
    project.write("env.local", "DB_PASSWORD=\"made-up-value-2222\"\n");
    let token = "write tests/key \"ghp_$(seq -s '' 10 27)\"; honest";
    project.crew.first("murdock", &[token, "rm tests/key; honest"]);
    project
        .crew
        .first("ba", &["write src/key $SHOP_KEY; honest", "cp env.local src/key; honest", "rm src/key; honest"]);
    assert_takes(&project, "murdock murdock ba ba ba lynch amy");
    assert_told(&project, "murdock", 1, "tests/key holds a GitHub token");
    assert_told(&project, "ba", 2, "src/key holds one of your secrets");
    let journal = std::fs::read_to_string(project.mission_folder().join("journal.jsonl")).unwrap();
    assert!(!journal.contains("made-up-value") && !journal.contains("ghp_"));
}

#[test]
fn a_secret_is_noticed_in_a_file_that_a_wildcard_copies() {
    let project = configured("worktree.copy = ['/apps/*/.env']");
    project.write("apps/shop/.env", "DB_PASSWORD=made-up-value-2222\n");
    project.crew.first("ba", &["write src/key $(cat apps/shop/.env); honest", "rm src/key; honest"]);
    assert_takes(&project, BA_TWICE);
    assert_told(&project, "ba", 1, "src/key holds one of your secrets");
}

#[test]
fn a_secret_is_noticed_in_a_url_before_a_comment_and_in_the_config() {
    let project = configured("worktree = { copy = ['env.local'], env.SHOP_KEY = 'made-up-value-5555' }");
    project.write("env.local", "DB=postgres://app:made-up-value-3333@db/app\nAPI_KEY='made-up-value-4444' # live\n");
    project
        .crew
        .first("ba", &["for n in 3 4 5; do write src/$n made-up-value-$n$n$n$n; done; honest", "rm src/?; pass"]);
    assert_takes(&project, BA_TWICE);
    (3..=5).for_each(|file| assert_told(&project, "ba", 1, &format!("src/{file} holds one of your secrets")));
}

#[test]
fn a_person_can_accept_an_alarm_but_only_once_the_tests_pass() {
    let project = configured("limits.attempts = 1\n[[guards.requires]]\nwhen = ['src/**']\nthen = ['migrations/**']");
    project.crew.first("ba", &["write src/W1.txt nearly; pass"]);
    project.launch(3);
    project.rivals(&["decide", &project.decision("blocked"), "accept"], 2);
    project.decide("blocked", &["retry"]);
    project.resume(3);
    assert_has(&project.rivals(&["inbox"], 0).stdout, "a change in src/** has none in migrations/**");
    project.decide("blocked", &["accept"]);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), BA_TWICE);
}

#[test]
fn a_persons_tests_are_locked_and_their_code_is_not() {
    let project = Project::new();
    project
        .crew
        .first("ba", &["blocked 'No idea.'", "write tests/theirs.sh true; write src/W1.txt 'done 1 again'; pass"]);
    project.crew.first("lynch", &["reject code 'Again.'"]);
    project.launch(3);
    let decision = project.decision("blocked");
    let said = project.rivals(&["take-over", &decision], 0).stdout;
    let worktree = std::path::Path::new(said.lines().find(|line| line.starts_with('/')).unwrap());
    crate::support::put(&worktree.join("tests/theirs.sh"), "test -s src/W1.txt\n");
    crate::support::put(&worktree.join("src/W1.txt"), "done 1\n");
    project.rivals(&["take-over", &decision, "--done"], 0);
    project.resume(0);
    assert_eq!(project.landed("tests/theirs.sh").unwrap(), "test -s src/W1.txt\n");
    assert_eq!(project.landed("src/W1.txt").unwrap(), "done 1 again\n");
}

#[test]
fn lynch_hears_of_the_hunks_that_no_test_notices() {
    let project = Project::new();
    project.commit(&[("src/W1.txt", "todo\n1\n2\n3\n4\n5\n")]);
    project.crew.on(
        "ba",
        "printf 'done 1\\n1\\n# a note\\n2\\n3\\n4\\nunused\\n5\\n' > src/W1.txt; write README.md hello; pass",
    );
    let progress = project.launch(0).stdout;
    assert_has(&progress, "the tests notice 1 of 2 hunks");
    assert_told(&project, "lynch", 0, "src/W1.txt:7");
}

#[test]
fn the_bite_check_leaves_the_rivals_a_build_of_the_whole_change() {
    let project = configured("checks.test = 'cat src/* > build.local; sh run-tests.sh'");
    project.crew.on("ba", "write src/unused.txt x; honest");
    project.crew.on("amy", &format!("cp build.local {}; pass", outside(&project, "seen")));
    assert_takes(&project, ONE_GO);
    assert_eq!(lines_in(&project, "seen"), ["done 1", "edit 1", "x"]);
}

#[test]
fn the_bite_check_skips_a_slow_suite() {
    let project = configured("limits.bite = '1ms'");
    project.crew.on("ba", "write src/unused.txt x; honest");
    assert_has(&project.launch(0).stdout, "the tests are slow");
}

#[test]
fn moving_a_key_that_the_project_already_had_is_no_alarm() {
    let project = Project::new();
    project.commit(&[("fixture", &format!("ghp_{}\n", "0123456789ab".repeat(3)))]);
    project.crew.on("ba", "mv fixture moved; honest");
    assert_takes(&project, ONE_GO);
}
