use crate::mission::scenario::*;
use crate::mission::*;

fn against(item: &str) -> Finding {
    Finding { item: Some(item.into()), ..blocker(Area::Code, "Wrong.") }
}

fn unmet(mut verdict: Verdict, id: &str) -> Finish {
    verdict.coverage.retain(|entry| entry.id != id);
    verdict.coverage.push(Coverage { id: id.into(), met: false, evidence: "missing".into() });
    Finish::Judged(verdict)
}

#[test]
fn an_unmet_requirement_goes_to_face_only_if_no_reopened_item_serves_it() {
    for (findings, planning) in [(vec![against("W1")], "face sosa"), (vec![], "face sosa face")] {
        let mut scenario = Scenario::of(&["W1"]);
        scenario.answer(&Lane::Review, Role::Stockwell, unmet(verdict(Judgement::Reject, findings), "R1"));
        assert_eq!(scenario.order(&Lane::Planning), planning);
    }
}

#[test]
fn a_requirement_waived_by_a_drop_cannot_fail_the_review() {
    let mut scenario =
        Scenario::new(vec![spec("W1"), ItemSpec { requirements: vec!["R2".into()], ..spec("W2") }], rules());
    scenario.plan.requirements.push(Requirement { id: "R2".into(), text: "Export".into() });
    scenario.reach(&item("W2"), Step::Agent(Role::Ba));
    scenario.command(Command::Drop("W2".into())).unwrap();
    scenario.answer(&Lane::Review, Role::Stockwell, unmet(verdict(Judgement::Pass, vec![]), "R2"));
    assert_eq!(scenario.inbox(), [Kind::Final]);
}

#[test]
fn dropping_a_reopened_item_drops_only_the_rework() {
    let mut scenario = Scenario::new(vec![spec("W1"), spec_after("W2", &["W1"])], rules());
    scenario.answer(&Lane::Review, Role::Stockwell, Finish::Judged(verdict(Judgement::Reject, vec![against("W1")])));
    scenario.command(Command::Drop("W1".into())).unwrap();
    assert!(scenario.mission.items.values().all(|item| item.progress == Progress::Merged));
}

#[test]
fn a_comment_on_a_line_reaches_its_item_and_one_that_nobody_owns_reaches_face() {
    let mut scenario = Scenario::of(&["W1", "W2"]);
    scenario.settle();
    let comment = |item: Option<&str>, text: &str| Comment {
        item: item.map(Into::into),
        file: "a".into(),
        line: 3,
        text: text.into(),
    };
    let comments = vec![comment(Some("W2"), "Off by one."), comment(None, "Why is this here?")];
    scenario.decide(Kind::Final, Ruling { comments, ..Action::SendBack.into() }).unwrap();
    let mission = &scenario.mission;
    assert_eq!(mission.items["W2"].track.findings[0].to_string(), "a:3 Off by one.");
    assert_eq!(mission.planning.track.findings[0].to_string(), "a:3 Why is this here?");
    assert_eq!(mission.items["W1"].progress, Progress::Merged);
}

#[test]
fn with_every_item_dropped_there_is_nothing_to_approve() {
    let mut scenario = Scenario::of(&["W1"]);
    scenario.reach(&item("W1"), Step::Red);
    scenario.command(Command::Drop("W1".into())).unwrap();
    scenario.settle();
    assert_eq!(scenario.mission.inbox().next().unwrap().actions, [Action::SendBack]);
}
