use crate::mission::scenario::*;
use crate::mission::*;

const MURDOCK: Step = Step::Agent(Role::Murdock);

fn interrupt_everyone(scenario: &mut Scenario, why: &Interruption) {
    for task in scenario.mission.running.clone() {
        scenario.mission.handle(Input::Ended(task, Finish::Interrupted(why.clone()).into()), scenario.now).unwrap();
    }
    scenario.wait(0);
}

#[test]
fn an_outage_is_waited_out_in_growing_pauses_and_uses_no_attempt() {
    let mut scenario = Scenario::of(&["W1", "W2", "W3"]);
    scenario.reach(&item("W3"), MURDOCK);
    for pause in [2, 4, 8] {
        interrupt_everyone(&mut scenario, &Interruption::Unreachable { detail: "overloaded".into() });
        assert!(scenario.mission.running.is_empty());
        assert_eq!(scenario.mission.wake_at(scenario.now).unwrap().duration_since(scenario.now).as_secs(), pause);
        scenario.wait(pause);
    }
    assert!(scenario.mission.running.iter().map(|id| scenario.mission.task(*id).attempt).eq([1, 1, 1]));
}

#[test]
fn an_outage_that_never_ends_reaches_the_person() {
    let mut scenario = Scenario::of(&["W1"]);
    scenario.reach(&item("W1"), MURDOCK);
    for _ in 0..101 {
        interrupt_everyone(&mut scenario, &Interruption::Limited { until: None });
        scenario.wait(300);
    }
    assert_eq!((scenario.inbox(), scenario.mission.running.len()), (vec![Kind::Held], 0));
}

#[test]
fn the_fallback_plays_the_role_until_the_limit_lifts() {
    let mut rules = rules();
    rules.crew.values_mut().for_each(|seat| seat.fallback = Some("codex".into()));
    let mut scenario = Scenario::new(vec![spec("W1")], rules);
    let until = Some(scenario.now + jiff::SignedDuration::from_hours(1));
    scenario.answer(&item("W1"), Role::Murdock, Finish::Interrupted(Interruption::Limited { until }));
    scenario.wait(3600);
    scenario.reach(&item("W1"), Step::Agent(Role::Ba));
    let backends: Vec<&str> =
        scenario.mission.history(&item("W1")).filter_map(|task| task.backend.as_deref()).collect();
    assert_eq!(backends, ["claude", "codex", "claude"]);
}

#[test]
fn an_expired_sign_in_is_one_decision_however_many_items_it_stops() {
    let mut scenario = Scenario::of(&["W1", "W2", "W3"]);
    scenario.reach(&item("W3"), MURDOCK);
    interrupt_everyone(&mut scenario, &Interruption::SignedOut { detail: "401".into() });
    assert_eq!((scenario.inbox(), scenario.mission.running.len()), (vec![Kind::Held], 0));
    scenario.decide(Kind::Held, Action::Retry).unwrap();
    assert_eq!(scenario.mission.running.len(), 3);
}

#[test]
fn the_budget_is_ten_dollars_an_item_and_a_retry_grants_as_much_again() {
    let mut scenario = Scenario::of(&["W1", "W2", "W3"]);
    assert_eq!(scenario.mission.budget_usd(), 25.0);
    let usage = Usage { cost_usd: Some(30.0), ..Usage::default() };
    scenario.answer(&Lane::Planning, Role::Sosa, Outcome { usage, ..failure("it crashed").into() });
    scenario.settle();
    assert_eq!((scenario.inbox(), scenario.order(&Lane::Planning).as_str()), (vec![Kind::Held], "face sosa"));
    scenario.decide(Kind::Held, Action::Retry).unwrap();
    assert_eq!((scenario.mission.budget_usd(), scenario.mission.running.len()), (60.0, 1));
}
