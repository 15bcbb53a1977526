//! What keys and clicks do.

use crossterm::event::{Event, MouseEventKind};

use super::Rig;
use super::checkout::{self, rig};
use crate::mission::scenario::{Scenario, item, rules, spec, verdict};
use crate::mission::*;
use crate::tui::cockpit::Engine;
use crate::tui::effect::Effect;

impl Rig {
    fn ruling(&self) -> &Ruling {
        match &self.sent[..] {
            [Command::Decide(_, ruling)] => ruling,
            other => panic!("expected one ruling, not {other:?}"),
        }
    }

    /// Leaves the editor that the screen asked for, with its text changed so.
    fn edit(&mut self, change: impl FnOnce(String) -> String) -> &mut Self {
        let Some(Effect::EditPlan(decision, text)) = self.effects.pop() else { panic!("no editor was asked for") };
        let effect = self.app.cockpit().unwrap().plan_edited(decision, change(text));
        self.app.take_on([effect]);
        self.carry_out();
        self
    }
}

/// One Murdock, whose log has this many numbered lines, with his pane zoomed.
fn streaming(lines: usize) -> (Rig, TaskId) {
    let mut scenario = Scenario::of(&["W1"]);
    let task = scenario.reach(&item("W1"), Step::Agent(Role::Murdock));
    let mut rig = Rig::new(scenario);
    rig.log(task, (0..lines).map(|number| Activity::Output(format!("line {number}.{:200}\n", "").into())));
    rig.size = (220, 20);
    rig.press("z");
    (rig, task)
}

#[test]
fn a_new_decision_rings_and_leaves_the_keyboard_alone() {
    let mut rig = Rig::new(checkout::planning());
    rig.press("m").type_in("Mind");
    rig.scenario.settle();
    rig.sync();
    rig.type_in(" the tax").shows("Mind the tax").shows("1 needs you");
    assert!(matches!(&rig.effects[..], [Effect::Alert(text)] if text.contains("plan is ready")));
}

#[test]
fn a_second_press_does_not_settle_the_next_decision() {
    let mut scenario = checkout::held();
    scenario.settle();
    let mut rig = Rig::new(scenario);
    rig.press("i i a a y");
    assert_eq!((rig.ruling().action, rig.scenario.inbox()), (Action::Approve, vec![Kind::Held]));
}

#[test]
fn a_decision_that_is_settled_elsewhere_leaves_the_screen() {
    let mut rig = Rig::new(checkout::planned());
    rig.press("i").scenario.decide(Kind::Plan, Action::Approve).unwrap();
    rig.sync();
    rig.shows("D1 was settled elsewhere").hides("a approve");
}

#[test]
fn overruling_and_dropping_ask_first() {
    for (key, action) in [("a", Action::Accept), ("x", Action::Drop)] {
        let mut rig = Rig::new(checkout::building());
        assert_eq!(rig.press("i").press(key).press("n").sent, []);
        assert_eq!(rig.press(key).press("y").ruling().action, action);
    }
    let mut rig = Rig::new(checkout::building());
    assert_eq!(rig.press("tab x esc X esc").sent, []);
    assert_eq!(rig.press("x y X y").sent, [Command::Drop("W2".into()), Command::Abandon]);
}

#[test]
fn a_note_keeps_its_draft_and_takes_a_stage() {
    let mut rig = Rig::new(checkout::building());
    rig.press("i r").type_in("quit?").press("ctrl+j").event(Event::Paste("a\rb".into())).press("esc esc i r tab");
    let ruling = rig.shows("→ Murdock").press("enter").ruling();
    assert_eq!((&*ruling.note, ruling.stage), ("quit?\na\nb", Some(Role::Murdock)));
}

#[test]
fn a_refused_note_is_not_lost() {
    let mut scenario = checkout::building();
    scenario.decide(Kind::Blocked, Action::Drop).unwrap();
    scenario.settle();
    let mut rig = Rig::new(scenario);
    rig.press("i s enter")
        .shows("Write a few words first")
        .type_in("Redo @W3")
        .press("enter")
        .shows("W3 has not merged");
    rig.press("i s").shows("Redo @W3");
}

#[test]
fn a_send_back_names_its_items_in_the_note() {
    let mut rig = Rig::new(checkout::reviewed());
    rig.press("i s").type_in("Redo @W2, mail me@W99").shows("→ W2 at Murdock");
    assert_eq!(rig.press("enter").ruling().items, ["W2".into()]);
}

#[test]
fn an_item_lists_files_as_its_maker_edits_them() {
    let mut rig = rig(checkout::building());
    rig.press("tab esc enter").shows("~ src/tax.rs").hides("src/rates.rs");
    let call = Activity::Call { id: "9".into(), tool: "Write".into(), detail: "src/rates.rs".into() };
    let result = Activity::Result { id: "9".into(), failed: false, output: "".into(), diff: Some("+a\n+b\n".into()) };
    rig.log(rig.scenario.mission.items["W2"].track.running[0], [call, result]);
    rig.shows("~ src/rates.rs");
}

#[test]
fn questions_take_an_option_or_the_persons_words() {
    let mut rig = Rig::new(checkout::asking());
    rig.press("i enter esc k enter j enter").type_in("To even").press("enter");
    assert_eq!(rig.ruling().note, "Does a coupon apply before tax? After\nHow is half a cent rounded? To even");
}

#[test]
fn taking_the_recommendations_keeps_the_answers_that_were_given() {
    let mut rig = Rig::new(checkout::asking());
    rig.press("i j enter").type_in("Neither").press("enter esc j enter").shows("Neither").press("enter a");
    assert_eq!(
        rig.ruling().note,
        "Does a coupon apply before tax? Neither\nFor the other questions, take the recommendations."
    );
    assert_eq!(rig.app.cockpit().unwrap().unsent().count(), 0);
    assert_eq!(Rig::new(checkout::asking()).press("i a").ruling().action, Action::Accept);
}

#[test]
fn leaving_with_unsent_comments_or_a_refused_plan_asks_first() {
    let mut rig = rig(checkout::reviewed());
    rig.press("i d j c").type_in("Name it").press("enter");
    for keys in ["q", "H", "E q"] {
        assert!(rig.press(keys).shows("not sent 1 comment").press("n").effects.is_empty());
    }
    assert!(matches!(rig.press("q y").effects[..], [Effect::Quit(_)]));

    let mut rig = Rig::new(checkout::planned());
    rig.press("i e").edit(|text| text + "[[oops").press("q").shows("Your edit of the plan");
    assert_eq!(rig.press("n a").shows("Approve without your edit?").sent, []);
}

#[test]
fn a_refused_edit_of_the_plan_comes_back_to_the_editor() {
    let mut rig = Rig::new(checkout::planned());
    rig.press("i e").edit(|text| text).shows("unchanged");
    rig.press("e").edit(|text| text.replace("Cart total", "Basket") + "[[oops").shows("Your edit is kept");
    rig.press("e").edit(|text| text.replace("[[oops", "").replace("[\"W2\"]", "[\"W9\"]")).shows("W9");
    rig.press("e").edit(|text| text.replace("W9", "W1")).shows("W1 Basket");
    assert_eq!(rig.scenario.mission.items["W5"].spec.after, ["W1".into()]);
}

#[test]
fn a_comment_goes_to_the_item_that_owns_its_line() {
    let mut rig = rig(checkout::reviewed());
    rig.press("i d /").type_in("src/coupon.rs").press("enter j j c").shows("→ W4").type_in("Name it").press("enter");
    rig.press("a").shows("without your comments").press("n s enter");
    let comment = Comment { item: Some("W4".into()), file: "src/coupon.rs".into(), line: 2, text: "Name it".into() };
    assert_eq!(rig.ruling().comments, [comment]);
    assert_eq!(rig.scenario.mission.items["W4"].progress, Progress::Open);
}

#[test]
fn the_diff_narrows_to_what_changed_since_the_last_review() {
    let mut rig = rig(checkout::building());
    rig.press("d")
        .shows("tests/W3.rs")
        .press("w")
        .shows("Since the last review")
        .shows("src/card.rs")
        .hides("tests/W3.rs");
}

#[test]
fn a_pane_follows_until_it_is_scrolled_and_then_stays_put() {
    let (mut rig, task) = streaming(100);
    rig.shows("line 99.").log(task, [Activity::Output("fresh\n".into())]);
    rig.shows("fresh").press("k k").log(task, [Activity::Output("later\n".repeat(99).into())]);
    rig.shows("line 98.").hides("later").press("G").shows("later");
}

#[test]
fn paging_passes_every_line_of_a_long_log_both_ways() {
    let (mut rig, _) = streaming(4600);
    rig.size = (220, 100);
    let numbers = |rig: &mut Rig| -> Vec<usize> {
        rig.screen().split("line ").filter_map(|rest| rest.split('.').next()?.parse().ok()).collect()
    };
    for (key, last) in [("pgup", 0), ("pgdn", 4599)] {
        let mut seen = numbers(&mut rig);
        while !seen.contains(&last) {
            let now = numbers(rig.press(key));
            assert!(now != seen && now.iter().any(|number| seen.contains(number)), "{seen:?} then {now:?}");
            seen = now;
        }
    }
}

#[test]
fn a_search_reaches_the_far_end_of_the_log() {
    let (mut rig, _) = streaming(3000);
    rig.press("/").type_in("LINE 7.").press("enter").shows("line 8.").press("N").shows("no more");
    rig.press("/").type_in("line 2900").press("enter").shows("no match").press("n").shows("line 2901.");
    rig.press("g").shows("line 0.");
}

#[test]
fn copying_takes_the_text_in_view() {
    let (mut rig, _) = streaming(2);
    assert!(
        matches!(&rig.press("y").effects[..], [Effect::Copy(text)] if text.contains("line 0.") && text.ends_with("line 1."))
    );
}

#[test]
fn the_mouse_expands_a_call_scrolls_and_opens_a_card() {
    let mut rig = rig(checkout::building());
    rig.hides("second line").click("Read src").shows("second line");
    rig.mouse(MouseEventKind::ScrollUp, "is at the cap").shows("G follows");
    rig.click("Cart total").hides("Criteria").click("Cart total").shows("Criteria").click("Argument").shows("Round 1");
    rig.click("needs you").shows("Blocked");
}

#[test]
fn five_hundred_cards_can_be_walked_and_filtered() {
    let mut scenario = Scenario::new((1..=500).map(|number| spec(&format!("W{number}"))).collect(), rules());
    scenario.reach(&item("W1"), Step::Agent(Role::Murdock));
    let mut rig = Rig::new(scenario);
    rig.shows("no free slot").hides("W500").press("h G").shows("Widget W500");
    rig.press("/").type_in("w321").press("enter").hides("W500").press("enter").shows("Build widget W321");
}

#[test]
fn unknown_cost_is_never_zero_and_a_partial_one_is_a_bound() {
    Rig::new(checkout::planned()).shows("cost unknown").hides("$0");
    Rig::new(checkout::building()).shows("≥ $1.55 of $60");
}

#[test]
fn a_rate_limit_shows_until_when() {
    let mut scenario = Scenario::of(&["W1"]);
    let until = Some(scenario.now + jiff::SignedDuration::from_mins(65));
    scenario.answer(&item("W1"), Role::Murdock, Finish::Interrupted(Interruption::Limited { until }));
    Rig::new(scenario).shows("claude: rate limit until 09:05").press("q").shows("Quit?");
}

#[test]
fn without_an_engine_nothing_pretends_to_run() {
    let mut rig = Rig::new(checkout::building());
    rig.app.cockpit().unwrap().engine = Engine::Stopped;
    rig.shows("■ stopped").hides("◐").press("tab enter").shows("■ B.A.").hides("◐").press("R q");
    assert!(matches!(rig.effects[..], [Effect::Resume, Effect::Quit(_)]));
}

#[test]
fn pausing_is_one_key_each_way() {
    let mut rig = Rig::new(checkout::planning());
    rig.press("p").shows("Paused: nothing new starts.  p carries on").press("p");
    assert_eq!(rig.sent, [Command::Pause(true), Command::Pause(false)]);
}

#[test]
fn a_criterion_that_a_rival_calls_both_met_and_unmet_shows_as_unmet() {
    let mut scenario = Scenario::of(&["W1"]);
    let says = |met| Coverage { id: "C1".into(), met, evidence: "ran it".into() };
    let verdict = Verdict { coverage: vec![says(true), says(false)], ..verdict(Judgement::Reject, vec![]) };
    scenario.answer(&item("W1"), Role::Lynch, Finish::Judged(verdict));
    Rig::new(scenario).press("enter").shows("✗ C1").hides("✓ C1");
}
