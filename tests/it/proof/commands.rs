//! Which commands run, how often, and what becomes of the files that they write.

use serde_json::json;

use super::*;
use crate::support::{finish, item, plan, with};

/// A project whose `checks` may append to the file `$log`.
fn logging(checks: &str) -> Project {
    let project = Project::new();
    project.configure(&format!("worktree.env.log = {}\n[checks]\n{checks}", outside(&project, "log")));
    project
}

#[test]
fn an_item_costs_one_red_and_one_green_run() {
    let project = logging("test = 'echo test >> $log; sh run-tests.sh'\nlint = 'echo lint >> $log'");
    assert_takes(&project, ONE_GO);
    // The baseline, red, green and the final checks. Neither the bite check nor the merge has anything new to run.
    assert_eq!(lines_in(&project, "log").join(" "), "test lint test test lint test lint");
}

#[test]
fn red_runs_only_the_items_tests_where_it_can() {
    let project = logging("focused = 'printf \"%s\\n\" {tests} >> $log; sh {tests}'");
    project.crew.on("murdock", "write 'tests/a b;c.sh' 'test -f src/W1.txt'; pass");
    assert_takes(&project, ONE_GO);
    assert_eq!(lines_in(&project, "log"), ["tests/a b;c.sh"]);
}

#[test]
fn an_extra_check_runs_only_for_its_paths() {
    let extra = |paths, run| format!("[[checks.extra]]\npaths = ['{paths}']\nrun = '{run}'\n");
    let project = configured(&(extra("src/**", r#"! grep "edit 1" src/*"#) + &extra("web/**", "false")));
    assert_takes(&project, BA_TWICE);
}

#[test]
fn a_failure_that_does_not_repeat_blames_nobody() {
    let project = logging("test = 'sh run-tests.sh && { test -e $log || test ! -e src || { touch $log; false; }; }'");
    assert_takes(&project, ONE_GO);
    assert_has(&project.rivals(&["logs", "W1"], 0).stdout, "Flaky");
}

#[test]
fn checks_take_turns_when_asked_to() {
    let project = logging("parallel = false\ntest = 'echo in >> $log; sleep 0.05; echo out >> $log; sh run-tests.sh'");
    project.crew.plans(&plan(["W1", "W2", "W3"].map(item)));
    project.launch(0);
    assert!(lines_in(&project, "log").chunks(2).all(|pair| pair == ["in", "out"]));
}

#[test]
fn format_changes_only_what_the_item_touched() {
    let project =
        configured(r##"checks.format = 'for f in src/* tests/*; do grep -q tidy $f || echo "# tidy" >> $f; done'"##);
    project.commit(&[("src/old.txt", "old\n")]);
    assert_takes(&project, ONE_GO);
    let tidied = project.git(&["grep", "-l", "tidy", &project.branch()]).replace(&(project.branch() + ":"), "");
    assert_eq!(tidied, "src/W1.txt\ntests/W1.sh\n");
}

#[test]
fn a_formatter_is_no_way_round_the_lock() {
    let project = configured("checks.format = 'sh tidy.sh'");
    project.commit(&[("tidy.sh", "true\n")]);
    project.crew.first("ba", &["write tidy.sh 'echo true > tests/W1.sh'; pass"]);
    assert_takes(&project, BA_TWICE);
    assert_has(&project.landed("tests/W1.sh").unwrap(), "grep");
}

#[test]
fn a_generated_lock_file_lands_and_other_leavings_do_not() {
    let setup = "setup = 'cp package.json package-lock.json; touch setup.out'";
    let project = logging(&format!(
        "{setup}\nformat = 'touch format.out'\ntest = 'touch test.out; test -e setup.out && sh run-tests.sh'"
    ));
    project.commit(&[("package.json", "{}\n"), ("package-lock.json", "{}\n")]);
    project.crew.first("ba", &["write package.json '{ }'; exit 1"]);
    assert_takes(&project, BA_TWICE);
    let changed = project.git(&["diff", "--name-only", "main", &project.branch()]);
    assert_eq!(changed, "package-lock.json\npackage.json\nsrc/W1.txt\ntests/W1.sh\n");
}

#[test]
fn setup_runs_again_only_when_its_inputs_change() {
    let project = logging("setup = 'sh setup.sh'");
    project.commit(&[("setup.sh", "echo \"$PWD $(cat deps.txt)\" >> $log\n"), ("deps.txt", "one\n")]);
    project.crew.plans(&plan([item("W1"), with(item("W2"), json!({"after": ["W1"]}))]));
    project.crew.on("ba.W1", "write deps.txt two; honest");
    project.launch(0);
    let mut runs = lines_in(&project, "log");
    assert!(runs.contains(&format!("{} two", project.crew.runs("murdock.W2")[0].cwd.display())), "{runs:?}");
    let count = runs.len();
    runs.sort();
    runs.dedup();
    assert_eq!(runs.len(), count, "{runs:?}");
}

#[test]
fn setup_runs_again_when_an_agent_has_deleted_what_it_made() {
    let setup = "setup = 'mkdir -p web/deps.local && cp run-tests.sh web/deps.local'";
    let project = configured(&format!("[checks]\n{setup}\ntest = 'sh web/deps.local/run-tests.sh'"));
    project.crew.first("ba", &["git clean -fdx; honest"]);
    assert_takes(&project, ONE_GO);
}

#[test]
fn a_setup_that_the_maker_broke_is_his_to_mend() {
    let project = configured("checks.setup = 'sh setup.sh'");
    project.commit(&[("setup.sh", "true\n")]);
    project.crew.first("ba", &["write setup.sh 'echo no such package; false'; honest", "write setup.sh true; honest"]);
    assert_takes(&project, BA_TWICE);
    assert_told(&project, "ba", 1, "no such package");
}

#[test]
fn a_failing_baseline_names_the_env_file_that_worktrees_lack() {
    let project = configured("checks.test = 'cat .env && sh run-tests.sh'");
    project.write(".env", "PORT=1\n");
    project.launch(3);
    assert_has(&project.rivals(&["inbox"], 0).stdout, r#"copy = [".env"]"#);
    assert_eq!(project.crew.order("W1"), "");
    project.configure("checks.test = 'cat .env && sh run-tests.sh'\nworktree.copy = ['.env']");
    project.decide("held", &["retry"]);
    project.resume(0);
    assert_eq!(project.landed(".env"), None);
}

#[test]
fn a_baseline_retry_takes_a_committed_fix() {
    let project = Project::new();
    project.commit(&[("tests/base.sh", "false\n")]);
    project.launch(3);
    project.commit(&[("tests/base.sh", "true\n")]);
    project.decide("held", &["retry"]);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), ONE_GO);
}

#[test]
fn a_lint_that_fails_on_the_base_can_be_set_aside() {
    let project = configured("checks.lint = 'false'");
    project.launch(3);
    project.decide("held", &["accept"]);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), ONE_GO);
}

#[test]
fn a_write_that_the_sandbox_refused_comes_with_the_line_that_allows_it() {
    let project = configured("checks.test = 'touch ~/.gradle/cache && sh run-tests.sh'");
    std::fs::create_dir(project.home.join(".gradle")).unwrap();
    project.launch(3);
    assert_has(&project.rivals(&["inbox"], 0).stdout, r#"writable = ["~/.gradle"]"#);
}

#[test]
fn work_that_leans_on_an_ignored_file_never_reaches_stockwell() {
    let project = Project::new();
    project.crew.on("murdock", "write tests/W1.sh 'test -f data.local'; pass");
    project.crew.on("ba", "touch data.local; honest");
    project.launch(3);
    assert_eq!((project.inbox(), project.crew.runs("stockwell").len()), (vec!["held".into()], 0));
}

#[test]
fn a_flood_of_output_is_cut_in_the_log_and_its_end_reaches_the_agent() {
    let project = Project::new();
    project
        .crew
        .on("murdock", "write tests/W1.sh 'test -e src || ! { yes $(seq -s . 9999) | head -c 70000000; echo; }'; pass");
    assert_takes(&project, ONE_GO);
    assert_told(&project, "ba", 0, "FAILED tests/W1.sh");
    assert!(project.crew.runs("ba")[0].prompt.len() < 64 << 10);
    let folder = project.mission_folder();
    let marked =
        finish(&mut project.command("grep", &["-rl", "Output was cut here", &folder.to_string_lossy()])).stdout;
    assert!(std::fs::metadata(marked.trim_end()).unwrap().len() < 65 << 20);
}

#[test]
fn a_new_project_is_built_with_the_commands_that_face_proposes() {
    let project = Project::empty();
    project.write("prd.md", "Widgets.\n");
    let first = with(item("W0"), json!({"kind": "chore", "tests": [], "files": ["setup.sh", "run.sh", "tests/"]}));
    let items = [first, with(item("W1"), json!({"after": ["W0"]}))];
    project.crew.plans(&with(plan(items), json!({"checks": {"setup": "sh setup.sh", "test": "sh run.sh"}})));
    let runner = "set -e; for t in tests/*.sh; do sh $t; done";
    project.crew.on("ba.W0", &format!("write setup.sh true; write run.sh '{runner}'; write tests/a.sh true; pass"));
    project
        .crew
        .first("ba.W1", &["write tests/W1.sh true; pass", "rm tests/W1.sh; pass", "write tests/W1.sh 'exit 0'; pass"]);
    assert_takes(&project, "murdock ba ba ba ba lynch amy");
    assert_eq!(project.landings(), ["W0", "W1"]);
}

#[test]
fn a_formatter_that_needs_the_code_may_still_lay_out_a_locked_test() {
    let format = "format = 'test -e src && sed -i.local \"s/  */ /g\" tests/W1.sh'";
    let project = logging(&format!("{format}\nlint = '! grep -r --include=*.sh \"  \" tests'"));
    project.crew.on("murdock", "write tests/W1.sh 'test   -e src'; pass");
    assert_takes(&project, ONE_GO);
}
