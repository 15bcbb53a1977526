use crate::mission::scenario::*;
use crate::mission::*;

fn w1() -> Lane {
    item("W1")
}

fn rejections(scenario: &Scenario) -> u32 {
    scenario.mission.items["W1"].track.rejections
}

fn conflict(scenario: &Scenario, in_tests: bool) -> Finish {
    let (base, failure) = (scenario.mission.tip.clone(), Failure::new("it conflicts", ""));
    Finish::Diverged(Box::new(Divergence { base, conflicts: vec!["a".into()], in_tests, failure }))
}

#[test]
fn a_verdict_against_tests_and_code_goes_to_murdock_first() {
    let mut scenario = Scenario::of(&["W1"]);
    let both = vec![blocker(Area::Code, "Wrong."), blocker(Area::Tests, "Untested.")];
    scenario.answer(&w1(), Role::Amy, Finish::Judged(verdict(Judgement::Reject, both.clone())));
    scenario.reach(&w1(), Step::Agent(Role::Ba));
    assert_eq!(scenario.mission.items["W1"].track.findings, both);
    scenario.settle();
    assert_eq!(scenario.order(&w1()), "murdock ba lynch amy murdock ba lynch amy");
}

#[test]
fn a_finding_elsewhere_never_blocks() {
    let mut scenario = Scenario::of(&["W1"]);
    let aside = vec![blocker(Area::Elsewhere, "An old bug.")];
    scenario.answer(&w1(), Role::Lynch, Finish::Judged(verdict(Judgement::Reject, aside.clone())));
    scenario.answer(&w1(), Role::Lynch, Finish::Judged(verdict(Judgement::Pass, aside)));
    assert_eq!((scenario.order(&w1()).as_str(), rejections(&scenario)), ("murdock ba lynch lynch amy", 0));
}

#[test]
fn a_retry_resets_only_the_counter_that_blocked_the_item() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { attempts: 1, ..rules() });
    scenario.answer(&w1(), Role::Lynch, rejection(Area::Code));
    scenario.answer(&w1(), Role::Ba, failure("it crashed"));
    assert_eq!(scenario.mission.inbox().next().unwrap().actions, [Action::Retry, Action::Amend, Action::Drop]);
    scenario.decide(Kind::Blocked, Action::Retry).unwrap();
    assert_eq!((rejections(&scenario), scenario.mission.items["W1"].track.failures.len()), (1, 0));
}

#[test]
fn a_retry_cannot_skip_a_gate() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { item_rejections: 1, ..rules() });
    scenario.answer(&w1(), Role::Lynch, rejection(Area::Code));
    let at = |stage| Ruling { stage: Some(stage), ..Action::Retry.into() };
    assert!(scenario.decide(Kind::Blocked, at(Role::Amy)).unwrap_err().0.contains("--stage lynch, or `accept`"));
    scenario.decide(Kind::Blocked, at(Role::Lynch)).unwrap();
    scenario.settle();
    assert_eq!(scenario.order(&w1()), "murdock ba lynch lynch amy");
}

#[test]
fn accepting_a_false_alarm_runs_the_check_again_without_it() {
    let mut scenario = Scenario::of(&["W1"]);
    let green = scenario.reach(&w1(), Step::Green);
    scenario
        .end(green, Finish::Failed(Failure { waivable: vec!["a key in a.txt".into()], ..Failure::new("a key", "") }));
    scenario.answer(&w1(), Role::Ba, Finish::Judged(verdict(Judgement::Blocked, vec![])));
    scenario.decide(Kind::Blocked, Action::Accept).unwrap();
    assert!(scenario.running(&w1(), Step::Green).is_some());
    assert_eq!(scenario.mission.items["W1"].waived, ["a key in a.txt"]);
}

#[test]
fn three_identical_failures_are_a_rut_whatever_their_timings() {
    let mut scenario = Scenario::of(&["W1"]);
    for (evidence, rut) in [("other", false), ("took 1s", false), ("took 22s", false), ("took 3s", true)] {
        scenario.answer(&w1(), Role::Ba, Finish::Failed(Failure::new("tests fail", evidence)));
        assert_eq!(scenario.mission.in_a_rut(&w1()), rut, "after {evidence}");
    }
}

#[test]
fn merge_trouble_is_no_rejection_but_the_third_lap_blocks() {
    let mut scenario = Scenario::of(&["W1"]);
    for in_tests in [true, false, false] {
        let land = scenario.reach(&w1(), Step::Land);
        scenario.end(land, conflict(&scenario, in_tests));
    }
    assert_eq!(scenario.order(&w1()), "murdock ba lynch amy murdock ba lynch amy ba lynch amy");
    assert_eq!((scenario.inbox(), rejections(&scenario)), (vec![Kind::Blocked], 0));
}

#[test]
fn a_steered_agents_verdict_does_not_count_but_its_edits_do() {
    let mut scenario = Scenario::of(&["W1"]);
    let first = scenario.reach(&w1(), Step::Agent(Role::Ba));
    scenario.command(Command::Message(w1(), "Use cents.".into())).unwrap();
    scenario.end(first, scenario.honest(first));
    let second = scenario.mission.task(scenario.running(&w1(), Step::Agent(Role::Ba)).unwrap());
    assert_eq!(
        (second.attempt, Some(&second.from)),
        (1, scenario.mission.task(first).outcome.as_ref().unwrap().work.as_ref())
    );
}

#[test]
fn side_by_side_rivals_cost_one_rejection_a_round_and_both_must_pass() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { side_by_side: true, ..rules() });
    scenario.answer(&w1(), Role::Lynch, rejection(Area::Code));
    assert_eq!(rejections(&scenario), 0, "Amy is still out");
    scenario.answer(&w1(), Role::Amy, rejection(Area::Code));
    assert_eq!((rejections(&scenario), scenario.mission.items["W1"].track.findings.len()), (1, 2));
    scenario.answer(&w1(), Role::Amy, rejection(Area::Code));
    scenario.settle();
    assert_eq!(scenario.order(&w1()), "murdock ba lynch amy ba lynch amy ba lynch amy");
}

#[test]
fn the_juror_demotes_a_doubtful_blocker_but_never_a_security_one() {
    let doubt = |findings: Vec<Finding>, confidence| {
        let mut scenario = Scenario::new(vec![spec("W1")], Rules { juror: true, ..rules() });
        let rulings =
            (1..=findings.len()).map(|finding| Confidence { finding, reason: String::new(), confidence }).collect();
        scenario.answer(&w1(), Role::Lynch, Finish::Judged(verdict(Judgement::Reject, findings)));
        scenario.answer(&w1(), Role::Juror, Finish::Ruled(rulings));
        rejections(&scenario)
    };
    let plain = blocker(Area::Code, "Wrong.");
    assert_eq!((doubt(vec![plain.clone()], 7), doubt(vec![plain.clone()], 8)), (0, 1));
    assert_eq!(doubt(vec![plain.clone(), Finding { security: true, ..plain }], 0), 1);
}
