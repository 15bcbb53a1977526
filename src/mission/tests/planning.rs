use crate::mission::scenario::*;
use crate::mission::*;

const FACE: Step = Step::Agent(Role::Face);

fn complaint_about(plan: Plan, rules: Rules) -> String {
    let mut scenario = Scenario::new(Vec::new(), rules);
    scenario.answer(&Lane::Planning, Role::Face, Finish::Planned(Box::new(plan)));
    assert_eq!(scenario.order(&Lane::Planning), "face face");
    scenario.mission.failures(&Lane::Planning).next().unwrap().1.evidence.clone()
}

#[test]
fn the_validator_tells_face_exactly_what_is_wrong() {
    let in_files = |path: &str| ItemSpec { files: vec![path.into()], ..spec("W1") };
    let cases = [
        (vec![], "no items"),
        ((0..501).map(|n| spec(&format!("W{n}"))).collect(), "the limit is 500"),
        (vec![spec("W1"), spec("w1")], "w1 is repeated"),
        (vec![spec("W/1")], "letters, digits"),
        (vec![spec_after("W1", &["W9"])], "W9, which is an unknown item"),
        (vec![spec_after("W1", &["W2"]), spec_after("W2", &["W1"]), spec("W3")], "never start: W1, W2"),
        (vec![spec_after("W1", &["W1"])], "cycle"),
        (vec![ItemSpec { requirements: vec![], ..spec("W1") }], "no item serves requirement R1"),
        (vec![ItemSpec { tests: vec![], ..spec("W1") }], "needs a `tests` path"),
        (vec![ItemSpec { criteria: spec("W1").criteria[..1].into(), ..spec("W1") }], "positive criterion and"),
        (vec![in_files("src/../../x")], "leaves the repository"),
        (vec![in_files("/etc/x")], "leaves the repository"),
        (vec![in_files("./deploy/rules")], "is protected"),
        (vec![in_files(".git/config")], "is protected"),
        (vec![in_files("src/billing/tax.rs")], "needs a safety criterion"),
        (vec![in_files("src/")], "needs a safety criterion"),
    ];
    let guarded = Rules { protected: vec!["deploy/**".into()], danger: vec!["src/billing/**".into()], ..rules() };
    for (items, expected) in cases {
        let complaint = complaint_about(plan(items), guarded.clone());
        assert!(complaint.contains(expected), "{expected:?} is not in {complaint:?}");
    }
    assert!(
        complaint_about(plan(vec![spec("W1")]), Rules { has_test_command: false, ..rules() }).contains("checks.test")
    );
}

#[test]
fn yes_takes_sosas_recommendation_to_faces_second_pass() {
    let mut scenario = Scenario::of(&["W1"]);
    let question = Question { text: "Which store?".into(), options: vec![], recommended: Some("files".into()) };
    let asks = Verdict { questions: vec![question], ..verdict(Judgement::Pass, vec![]) };
    scenario.answer(&Lane::Planning, Role::Sosa, Finish::Judged(asks));
    scenario.settle();
    assert_eq!(scenario.order(&Lane::Planning), "face sosa face");
    assert_eq!(scenario.mission.notes_for(&Lane::Planning).collect::<Vec<_>>(), ["Which store? → files"]);
}

#[test]
fn approving_a_plan_that_sosa_rejected_twice_is_an_override() {
    let mut scenario = Scenario::of(&["W1"]);
    (0..2).for_each(|_| scenario.answer(&Lane::Planning, Role::Sosa, rejection(Area::Plan)));
    assert_eq!(scenario.inbox(), [Kind::Plan]);
    scenario.decide(Kind::Plan, Action::Approve).unwrap();
    assert!(matches!(scenario.mission.decisions[0].settlement, Some(Settlement::Ruled { overrides: true, .. })));
}

#[test]
fn face_cannot_change_or_leave_out_an_item_that_has_started() {
    let mut scenario = Scenario::of(&["W1", "W2"]);
    scenario.answer(&Lane::Review, Role::Stockwell, rejection(Area::Plan));
    scenario.plan = plan(vec![ItemSpec { title: "Rewritten".into(), ..spec("W2") }, spec_after("W3", &["W1"])]);
    scenario.settle();
    let titles: Vec<&str> = scenario.mission.items.values().map(|item| item.spec.title.as_str()).collect();
    assert_eq!(titles, ["Widget W1", "Widget W2", "Widget W3"]);
    assert_eq!(scenario.order(&item("W2")), "murdock ba lynch amy");
    assert_eq!(scenario.inbox(), [Kind::Final]);
}

#[test]
fn amend_lets_face_split_a_blocked_item_while_the_others_carry_on() {
    let mut scenario = Scenario::new(vec![spec("W1"), spec("W2"), spec_after("W3", &["W1"])], rules());
    scenario.answer(&item("W1"), Role::Lynch, rejection(Area::Plan));
    assert!(scenario.decide(Kind::Blocked, Action::Amend).is_err(), "an amendment needs a note");
    scenario.decide(Kind::Blocked, Ruling { note: "Split it.".into(), ..Action::Amend.into() }).unwrap();
    assert!(
        scenario.running(&Lane::Planning, FACE).is_some() && !scenario.mission.items["W2"].track.running.is_empty()
    );
    assert_eq!(scenario.mission.stage(&scenario.mission.items["W1"]), Stage::Face);

    scenario.plan = plan(vec![spec("W1a"), spec("W1b"), spec("W2"), spec_after("W3", &["W1b"])]);
    scenario.settle();
    let stages: Vec<Stage> = scenario.mission.items.values().map(|item| scenario.mission.stage(item)).collect();
    assert_eq!(stages, [Stage::Stockwell, Stage::Stockwell, Stage::Stockwell, Stage::Stockwell, Stage::Dropped]);
}

#[test]
fn an_edited_plan_is_validated_like_faces() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { yes: false, ..rules() });
    scenario.settle();
    let edit = |items| Command::EditPlan(DecisionId(1), Box::new(plan(items)));
    assert!(scenario.command(edit(vec![spec_after("W2", &["W1"])])).unwrap_err().0.contains("unknown item"));
    scenario.command(edit(vec![spec("W2")])).unwrap();
    scenario.decide(Kind::Plan, Action::Approve).unwrap();
    assert_eq!((scenario.order(&item("W1")), scenario.order(&item("W2"))), (String::new(), "murdock".into()));
}
