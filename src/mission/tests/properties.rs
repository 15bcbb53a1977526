//! What holds for any sequence of outcomes and decisions.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::mission::building::MOST_LAPS;
use crate::mission::scenario::{Dice, Scenario, failure, rejection};
use crate::mission::*;

fn ends_or_waits_on_a_person(scenario: &Scenario) -> bool {
    let mission = &scenario.mission;
    mission.is_over() || mission.paused || !mission.open.is_empty()
}

fn assert_sound(scenario: &Scenario) {
    let mission = &scenario.mission;
    let moving = !mission.running.is_empty() || mission.wake_at(scenario.now).is_some();
    assert!(moving || ends_or_waits_on_a_person(scenario), "nothing runs, and nobody is asked");

    let seated = mission.seated();
    assert!(seated.len() <= mission.rules.jobs);
    for (index, item) in seated.iter().enumerate() {
        assert!(seated[..index].iter().all(|other| item.spec.overlap(&other.spec).is_none()));
    }
    assert!(mission.running.iter().filter(|id| mission.task(**id).step == Step::Land).count() <= 1);
    for lane in mission.items.values().map(Item::lane).chain(Mission::mission_lanes()) {
        let track = mission.track(&lane).unwrap();
        assert!(track.rejections <= mission.cap(&lane), "{lane:?} passed its cap");
        assert!(track.failures.len() as u32 <= mission.rules.attempts && track.laps <= MOST_LAPS);
        let at_work = track.running.iter().any(|id| !mission.task(*id).superseded);
        assert!(!(at_work && (track.decision.is_some() || track.rejections == mission.cap(&lane))));
    }
}

/// Judges by the tasks and decisions themselves, not by the rules' own record of what has been proved.
fn assert_landings_were_proved(mission: &Mission) {
    for landing in mission.tasks.iter().filter(|task| task.step == Step::Land) {
        let earlier = || mission.tasks.iter().filter(|task| task.lane == landing.lane && task.id < landing.id);
        let unchanged =
            !earlier().any(|task| task.outcome.as_ref().is_some_and(|o| o.work.as_ref() == Some(&landing.from)));
        let reopened = earlier().any(|task| matches!(task.finish(), Some(Finish::Landed(_))));
        if reopened && unchanged {
            continue;
        }
        let on_this_work = |step| earlier().filter(move |task| task.step == step && task.from == landing.from);
        assert!(on_this_work(Step::Green).any(|task| task.report().is_some() && !task.superseded), "not green");
        for rival in [Role::Lynch, Role::Amy] {
            let verdicts = || on_this_work(Step::Agent(rival)).filter_map(Task::verdict);
            let passed = verdicts().any(|verdict| verdict.judgement(rival) == Judgement::Pass);
            let demoted = verdicts().next().is_some()
                && on_this_work(Step::Agent(Role::Juror)).any(|task| matches!(task.finish(), Some(Finish::Ruled(_))));
            let overruled = mission.decisions.iter().any(|decision| {
                let Cause::Blocked { overrule: Some(Overrule::Rivals(rivals)), .. } = &decision.cause else {
                    return false;
                };
                let accepted = matches!(decision.settlement, Some(Settlement::Ruled { overrides: true, .. }));
                accepted && rivals.contains(&rival) && decision.lane.as_ref() == Some(&landing.lane)
            });
            assert!(passed || demoted || overruled, "{rival} never passed {:?}", landing.lane);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_cap_is_passed_and_nothing_unproved_lands(seed: u64) {
        let (mut scenario, mut dice) = (Scenario::random(seed, 0), Dice(!seed));
        for _ in 0..250 {
            scenario.random_move(&mut dice);
            assert_sound(&scenario);
        }
        assert_landings_were_proved(&scenario.mission);
        let approved = |decision: &Decision| matches!(&decision.settlement,
            Some(Settlement::Ruled { ruling, .. }) if ruling.action == Action::Approve && decision.lane == Some(Lane::Review));
        prop_assert!(scenario.mission.completed.is_none() || scenario.mission.decisions.iter().any(approved));
    }

    #[test]
    fn left_alone_a_mission_ends_or_waits_on_a_person(seed: u64, moves in 0..120usize) {
        let (mut scenario, mut dice) = (Scenario::random(seed, moves), Dice(!seed));
        for _ in 0..5000 {
            match scenario.mission.running.first() {
                Some(&task) => {
                    let hostile = dice.pick(&[rejection(Area::Code), rejection(Area::Tests), failure("no")]);
                    let finish = if dice.roll(4) == 0 { hostile } else { scenario.honest(task) };
                    scenario.end(task, finish);
                }
                None if scenario.mission.wake_at(scenario.now).is_some() => scenario.wait(300),
                None => break,
            }
        }
        prop_assert!(scenario.mission.running.is_empty() && ends_or_waits_on_a_person(&scenario));
    }

    #[test]
    fn the_journal_replays_to_the_same_mission(seed: u64) {
        let scenario = Scenario::random(seed, 200);
        let mut replayed = Mission::new(scenario.mission.origin.clone());
        for record in &scenario.journal {
            replayed.apply(serde_json::from_str(&serde_json::to_string(record).unwrap()).unwrap()).unwrap();
        }
        prop_assert!(replayed == scenario.mission);
    }
}
