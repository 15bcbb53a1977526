//! The gate, the report, the stats, and the ways to a draft, a retro and a sweep.

use super::Rig;
use super::checkout::{self, rig};
use super::screens::snapshot;
use crate::engine::Options;
use crate::mission::scenario::{Scenario, item, rejection, rules, spec};
use crate::mission::{Action, Area, Command, Kind, Question, Role, Rules};
use crate::tui::app::Open;
use crate::tui::effect::Effect;
use crate::tui::home::Home;
use crate::tui::reader::Reader;
use crate::tui::solo::SoloScreen;

fn complete() -> Rig {
    let mut scenario = checkout::reviewed();
    scenario.decide(Kind::Final, Action::Approve).unwrap();
    rig(scenario)
}

fn at_home() -> Rig {
    let mut rig = complete();
    rig.app.open = Open::Home(Home::new(rig.repo.clone(), Options::default()).into());
    rig
}

fn agents_started(rig: &Rig) -> usize {
    rig.effects.iter().filter(|effect| matches!(effect, Effect::Agent(_))).count()
}

#[test]
fn approving_against_the_gate_is_called_an_override_and_does_not_ask() {
    let mut scenario = Scenario::new(vec![spec("W1")], Rules { item_rejections: 1, ..rules() });
    scenario.answer(&item("W1"), Role::Amy, rejection(Area::Code));
    scenario.decide(Kind::Blocked, Action::Accept).unwrap();
    scenario.settle();
    let mut rig = Rig::new(scenario);
    rig.press("i").shows(" FIX  83/100").shows("! W1 merged over Amy's objection").shows("1 block over 1 item  −8");
    rig.shows("Approving is recorded as an override").press("a").shows("Overrides");
}

#[test]
fn the_report_opens_over_a_mission_and_goes_back_to_it() {
    let mut rig = rig(checkout::reviewed());
    rig.press("i E").shows("Score: ").press("/").type_in("time and cost").press("enter").shows("Plan and review");
    rig.press("esc esc").shows("Final review").hides("Plan and review");
}

#[test]
fn report_and_stats() {
    snapshot("report", complete().press("E"));
    snapshot("stats", at_home().press("s"));
}

#[test]
fn a_sweep_is_offered_only_after_the_review_and_wakes_the_engine() {
    rig(checkout::building()).press("W").hides("Sweep the mission?");
    let mut rig = complete();
    rig.press("W").shows("Sweep the mission?").press("y");
    assert_eq!(rig.sent, [Command::Sweep]);
    assert!(rig.effects.iter().any(|effect| matches!(effect, Effect::Resume)));
}

#[test]
fn no_agent_starts_without_an_idea_or_a_yes() {
    let mut rig = at_home();
    rig.press("R n n enter").shows("Write a few words first.");
    snapshot("draft_idea", rig.type_in("Sell gift cards, quickly"));
    assert_eq!(agents_started(&rig), 0);
    rig.press("enter q").shows("The draft is not finished");
    assert_eq!(agents_started(&rig), 1);
}

#[test]
fn a_drafts_questions_and_its_result() {
    let mut rig = at_home();
    let question = |text: &str, options: [&str; 2]| Question {
        text: text.into(),
        options: options.map(String::from).into(),
        recommended: Some(options[0].into()),
    };
    let questions = vec![
        question("Do cards expire?", ["Never", "After a year"]),
        question("Who issues them?", ["Staff", "Anyone"]),
    ];
    let solo = SoloScreen::asking(&rig.repo, questions);
    rig.app.take_on([Effect::Front(Some(Box::new(solo)))]);
    snapshot("draft_questions", rig.press("j enter j j enter").type_in("Only managers"));
    rig.press("esc").hides("Only managers").press("enter").shows("Only managers");
    rig.press("esc esc").hides("✓ After a year");

    rig.write("prd/gift-cards.md", "# Gift cards\n\n### R1. A card pays\n\n- (positive) $20 off a $50 order\n");
    rig.app.take_on([Reader::prd("prd/gift-cards.md", rig.repo.root().join("prd/gift-cards.md")).show()]);
    snapshot("draft_result", &mut rig);
}
