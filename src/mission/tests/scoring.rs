use crate::mission::scenario::*;
use crate::mission::*;

fn scored(scenario: &mut Scenario) -> Score {
    scenario.settle();
    scenario.mission.score().expect("the final review awaits the person")
}

fn losses(score: &Score) -> Vec<String> {
    score.parts.iter().flat_map(|part| &part.losses).map(|loss| format!("{} {}", loss.points, loss.reason)).collect()
}

/// Approves, and says whether that was recorded as an override.
fn approve(scenario: &mut Scenario, kind: Kind) -> bool {
    let before = scenario.mission.score();
    scenario.decide(kind, Action::Approve).unwrap();
    assert_eq!(scenario.mission.score(), before, "the approval changed the score");
    matches!(scenario.mission.decisions.last().unwrap().settlement, Some(Settlement::Ruled { overrides: true, .. }))
}

#[test]
fn a_clean_mission_with_no_known_cost_is_ship_with_full_marks() {
    let mut scenario = Scenario::of(&["W1", "W2"]);
    assert_eq!(scenario.mission.score(), None);
    let score = scored(&mut scenario);
    assert_eq!((score.to_string(), scenario.mission.cost_usd), ("SHIP 100/100".into(), None));
    assert_eq!(score.parts.map(|part| part.of), [30, 40, 30]);
    assert!(!approve(&mut scenario, Kind::Final));
}

#[test]
fn an_argument_that_was_settled_costs_points_and_still_ships() {
    let mut scenario = Scenario::of(&["W1"]);
    scenario.answer(&Lane::Planning, Role::Sosa, rejection(Area::Plan));
    scenario.answer(&item("W1"), Role::Ba, failure("it crashed"));
    scenario.answer(&item("W1"), Role::Lynch, rejection(Area::Code));
    let score = scored(&mut scenario);
    let expected = ["4 Sosa rejected the plan 1 time", "5 1 rejection over 1 item", "2 1 failed attempt over 1 item"];
    assert_eq!((score.to_string(), losses(&score)), ("SHIP 89/100".into(), expected.map(String::from).into()));
}

#[test]
fn the_same_trouble_per_item_costs_the_same_at_any_size() {
    let total = |count: usize| {
        let ids: Vec<String> = (1..=count).map(|number| format!("W{number}")).collect();
        let mut scenario = Scenario::new(ids.iter().map(|id| spec(id)).collect(), Rules { jobs: 1, ..rules() });
        ids.iter().for_each(|id| scenario.answer(&item(id), Role::Amy, rejection(Area::Code)));
        scored(&mut scenario).total
    };
    assert_eq!([total(1), total(12)], [95, 95]);
}

#[test]
fn an_overruled_rival_makes_it_fix_and_its_approval_an_override() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { item_rejections: 1, ..rules() });
    scenario.answer(&item("W1"), Role::Lynch, rejection(Area::Code));
    scenario.decide(Kind::Blocked, Action::Accept).unwrap();
    let score = scored(&mut scenario);
    assert_eq!((score.gate, score.reasons), (Readiness::Fix, vec!["W1 merged over Lynch's objection".into()]));
    assert!(approve(&mut scenario, Kind::Final));
}

#[test]
fn a_pass_on_earlier_code_does_not_stand_in_for_a_missing_verdict() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { attempts: 1, ..rules() });
    scenario.answer(&item("W1"), Role::Amy, rejection(Area::Code));
    scenario.answer(&item("W1"), Role::Lynch, failure("it crashed"));
    scenario.decide(Kind::Blocked, Action::Accept).unwrap();
    assert_eq!(scored(&mut scenario).reasons, ["W1 merged with no verdict from Lynch"]);
}

#[test]
fn a_requirement_passed_with_no_evidence_is_not_ship() {
    let mut scenario = Scenario::of(&["W1"]);
    let coverage = vec![Coverage { id: "R1".into(), met: true, evidence: " ".into() }];
    let bare = Verdict { coverage, ..verdict(Judgement::Pass, Vec::new()) };
    scenario.answer(&Lane::Review, Role::Stockwell, Finish::Judged(bare));
    assert_eq!(scored(&mut scenario).reasons, ["There is no evidence for R1"]);
}

#[test]
fn an_escalation_is_reject() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { final_rejections: 1, ..rules() });
    scenario.answer(&Lane::Review, Role::Stockwell, rejection(Area::Code));
    assert_eq!(scored(&mut scenario).gate, Readiness::Reject);
    assert!(approve(&mut scenario, Kind::Escalation));
}

#[test]
fn half_the_request_waived_is_fix() {
    let second = ItemSpec { requirements: vec!["R2".into()], ..spec_after("W2", &["W1"]) };
    let mut scenario = Scenario::new(vec![spec("W1"), second], rules());
    scenario.plan.requirements.push(Requirement { id: "R2".into(), text: "Widgets shine".into() });
    scenario.reach(&item("W1"), Step::Red);
    scenario.command(Command::Drop("W2".into())).unwrap();
    let score = scored(&mut scenario);
    assert_eq!((score.gate, losses(&score)), (Readiness::Fix, vec!["6 1 requirement of 2 waived or not met".into()]));
}

#[test]
fn a_blocker_that_the_juror_dismissed_is_only_a_minor_finding() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { juror: true, side_by_side: true, ..rules() });
    scenario.answer(&item("W1"), Role::Lynch, rejection(Area::Code));
    scenario.answer(&item("W1"), Role::Amy, rejection(Area::Tests));
    let doubt = |finding| Confidence { finding, reason: format!("No to {finding}."), confidence: 2 };
    scenario.answer(&item("W1"), Role::Juror, Finish::Ruled(vec![doubt(2), doubt(1)]));
    let score = scored(&mut scenario);
    assert_eq!((score.gate, losses(&score)), (Readiness::Ship, vec!["2 2 minor findings left open".into()]));
    let mission = &scenario.mission;
    let amy = mission.last_word(&mission.items["W1"], Step::Agent(Role::Amy)).unwrap();
    assert_eq!(mission.weighed(amy)[0].ruling.unwrap().reason, "No to 2.");
}

#[test]
fn a_bug_from_the_sweep_that_face_plans_nothing_for_is_not_ship() {
    let mut scenario = Scenario::of(&["W1"]);
    scenario.settle();
    scenario.command(Command::Sweep).unwrap();
    assert_eq!(scenario.mission.score().unwrap().reasons, ["The sweep has not ended"]);
    scenario.answer(&Lane::Sweep, Role::Sweep, rejection(Area::Code));
    assert_eq!(scored(&mut scenario).reasons, ["The sweep found 1 bug, and nothing has merged since"]);
}

#[test]
fn in_any_mission_every_lost_point_is_explained_and_ship_means_proved() {
    let mut gates = Vec::new();
    for seed in 0..300 {
        let mission = Scenario::random(seed, 250).mission;
        let Some(score) = mission.score() else { continue };
        let lost: u32 = score.parts.iter().flat_map(|part| &part.losses).map(|loss| loss.points).sum();
        assert_eq!((score.total + lost, score.gate == Readiness::Ship), (100, score.reasons.is_empty()), "{seed}");
        if score.gate == Readiness::Ship {
            let stockwell = mission.history(&Lane::Review).rfind(|task| task.verdict().is_some()).unwrap();
            assert!(
                Some(&stockwell.from) == mission.reviewed.as_ref() && mission.upheld(stockwell).is_empty(),
                "{seed}"
            );
        }
        gates.push(score.gate);
    }
    assert!([Readiness::Ship, Readiness::Fix, Readiness::Reject].iter().all(|gate| gates.contains(gate)));
}
