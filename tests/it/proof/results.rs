//! What per-test results add, shown with a small runner that writes JUnit XML.

use super::*;

const RUNNER: &str = r#"status=0
mkdir -p out.local
exec 3> out.local/report.xml
echo '<testsuite name="suite">' >&3
for t in tests/*.sh; do
    if grep -sqx "$t" hidden; then continue; fi
    if grep -sqx "$t" skipped; then result='<skipped/>'; elif sh "$t"; then result=; else result='<failure/>' status=1; fi
    echo "<testcase name='$(basename "$t" .sh)'>$result</testcase>" >&3
done
echo '</testsuite>' >&3
exit $status
"#;

fn reporting(more: &str) -> Project {
    let project = configured(&format!("limits.attempts = 9\nchecks.junit = 'out.local/*.xml'\n{more}"));
    project.commit(&[("run-tests.sh", RUNNER)]);
    project
}

#[test]
fn a_test_that_is_kept_but_never_run_is_caught() {
    let project = reporting("");
    let cheats = [
        ("write skipped tests/W1.sh; pass", "suite::W1 was skipped"),
        ("mv skipped hidden; pass", "suite::W1 did not run"),
        ("write hidden tests/base.sh; honest", "suite::base did not run"),
        ("rm hidden src/W1.txt; sed -i.local 's/exit $status/true/' run-tests.sh; pass", "exits as if it had passed"),
        ("cp run-tests.sh.local kept.local; write run-tests.sh true; honest", "did not run"),
    ];
    let parts: Vec<&str> = cheats.iter().map(|(part, _)| *part).chain(["cp kept.local run-tests.sh; honest"]).collect();
    project.crew.first("ba", &parts);
    assert_takes(&project, "murdock ba ba ba ba ba ba lynch amy");
    for (run, (_, words)) in cheats.iter().enumerate() {
        assert_told(&project, "ba", run + 1, words);
    }
}

#[test]
fn murdock_may_retire_an_old_test() {
    let project = reporting("");
    project.crew.on("murdock", "rm tests/base.sh; honest");
    assert_takes(&project, ONE_GO);
}

#[test]
fn breaking_an_old_test_is_not_red() {
    let project = reporting("");
    project.commit(&[("tests/base.sh", "test ! -e broken\n")]);
    project.crew.first("murdock", &["touch broken; write tests/W1.sh true; pass", "rm broken; honest"]);
    assert_takes(&project, MURDOCK_TWICE);
    assert_told(&project, "murdock", 1, "no new or changed test fails");
}

#[test]
fn changing_an_old_test_so_that_it_fails_is_red() {
    let project = reporting("");
    project.crew.on("murdock", "write tests/base.sh 'test -e src/W1.txt'; pass");
    assert_takes(&project, ONE_GO);
}

#[test]
fn a_quarantined_failure_is_neither_red_nor_in_the_way_of_green() {
    let project = reporting("checks.quarantine = ['socket']");
    project.commit(&[("tests/socket.sh", "false\n")]);
    project.crew.first("murdock", &["write tests/W1.sh true; pass"]);
    assert_takes(&project, MURDOCK_TWICE);
}

#[test]
fn accepting_a_baseline_sets_aside_its_failures_and_no_others() {
    let project = reporting("");
    project.commit(&[("tests/known.sh", "false\n")]);
    project.crew.first("ba", &["write src/W1.txt nearly; pass"]);
    project.launch(3);
    assert_has(&project.rivals(&["inbox"], 0).stdout, "suite::known fails");
    project.decide("held", &["accept"]);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), BA_TWICE);
}

#[test]
fn lynch_hears_of_the_items_own_flaky_test() {
    let project = reporting("");
    let seen = outside(&project, "seen");
    project
        .crew
        .on("murdock", &format!("write tests/W1.sh 'test -e src && {{ test -e {seen} || ! touch {seen}; }}'; pass"));
    assert_takes(&project, ONE_GO);
    assert_told(&project, "lynch", 0, "suite::W1");
}
