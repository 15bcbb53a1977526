//! The way in from an issue, screenshots as evidence, and the way out from the summary.

use std::fs;

use super::Rig;
use super::checkout::{self, rig};
use super::screens::snapshot;
use crate::engine::Session;
use crate::mission::scenario::item;
use crate::mission::{Action, Activity, Command, Kind, Lane, Receipt, Role, Route, Sink, Step};
use crate::ship::Request;
use crate::store::LogWriter;
use crate::tui::effect::Effect;
use crate::tui::shipping::Offer;

fn approved() -> Rig {
    let mut scenario = checkout::reviewed();
    scenario.decide(Kind::Final, Action::Approve).unwrap();
    rig(scenario)
}

fn routes_asked_for(rig: &Rig) -> Vec<Route> {
    rig.effects.iter().filter_map(|effect| if let Effect::Ship(route) = effect { Some(*route) } else { None }).collect()
}

#[test]
fn the_summary_offers_only_the_ways_out_that_the_mission_has_earned() {
    assert_eq!(routes_asked_for(rig(checkout::building()).press("S M P")), []);
    assert_eq!(routes_asked_for(rig(checkout::reviewed()).press("S M P")), [Route::Draft]);
    assert_eq!(routes_asked_for(approved().press("M P")), [Route::Merge, Route::PullRequest]);
}

#[test]
fn a_ship_starts_only_after_a_yes_and_its_receipts_reach_the_summary() {
    let mut rig = approved();
    let started = |rig: &Rig| rig.effects.iter().any(|effect| matches!(effect, Effect::Agent(_)));
    let words = "Merge rivals/widgets at af9fb1be into main.\nThen deploy: ./deploy\nThen smoke: make smoke";
    let session = Session { repo: rig.repo.clone(), dir: rig.dir.clone() };
    rig.app.take_on([Offer(Request::from(Route::Merge), words.into()).ask(session)]);
    snapshot("ship_question", &mut rig);
    assert!(!started(&rig));

    let mut log = LogWriter::create(&rig.dir.ship_log()).unwrap();
    log.record(Activity::Notice("Merged into main, which is now at af9fb1be.".into()));
    log.record(Activity::Call { id: "1".into(), tool: "deploy".into(), detail: "./deploy".into() });
    log.record(Activity::Output("uploading 14 files\n".into()));
    log.flush();
    snapshot("shipping", rig.press("y"));
    assert!(started(&rig));

    let merged = Receipt::Merged { branch: "main".into(), commit: rig.scenario.mission.tip.clone() };
    for receipt in [merged, Receipt::NotShipped("`smoke` failed (exit status: 1)".into())] {
        rig.scenario.command(Command::Record(receipt)).unwrap();
    }
    rig.sync();
    snapshot("summary_after_shipping", rig.press("esc"));
    rig.press("L").shows("uploading 14 files");
}

#[test]
fn the_plan_warns_of_work_on_a_user_interface_that_nobody_could_see() {
    let mut scenario = checkout::planning();
    scenario.plan.items[2].files = vec!["web/card.html".into()];
    scenario.settle();
    Rig::new(scenario).press("i").shows("work on a user interface (W3)").shows("No browser was found");
}

#[test]
fn screenshots_are_listed_with_their_item_and_at_the_final_review() {
    let mut rig = rig(checkout::reviewed());
    for (lane, role, name) in [(item("W1"), Role::Amy, "cart.png"), (Lane::Review, Role::Stockwell, "paid.png")] {
        let task = rig.scenario.mission.history(&lane).rfind(|task| task.step == Step::Agent(role)).unwrap().id;
        fs::create_dir_all(rig.dir.evidence(task)).unwrap();
        fs::write(rig.dir.evidence(task).join(name), "").unwrap();
    }
    rig.press("i").shows("paid.png").shows("Amy W1 .git/").shows("cart.png");
    rig.size = (80, 24);
    snapshot("final_with_screenshots", rig.press("G"));
}

#[test]
fn an_issue_is_shown_as_the_crew_will_get_it_and_posts_only_on_request() {
    let mut rig = rig(checkout::building());
    let fetch =
        r"[ $1 = SHOP-7 ] || { echo not found >&2; exit 1; }; printf '# Gift cards\n\nSell one. <!-- and more -->'";
    let config =
        "backend = 'mine'\nbackends.mine.command = ['true']\nchecks.test = 'cargo test'\nsandbox.enabled = false";
    rig.write(".rivals/config.toml", &format!("{config}\ntracker.fetch = {fetch:?}"));
    let mut config = git2::Repository::open(rig.repo.root()).unwrap().config().unwrap();
    config.set_str("user.name", "Test").and(config.set_str("user.email", "test@example.com")).unwrap();
    rig.go_home();
    snapshot("issue_reference", rig.press("#"));
    rig.type_in("SHOP-").press("enter").shows("not found").type_in("7").press("enter");
    snapshot("issue", rig.shows("<!-- and more -->"));
    rig.press("enter y tab enter y");
    let launches = rig.effects.iter().filter_map(|effect| match effect {
        Effect::LaunchIssue { prd, post } => Some((prd.source.as_str(), *post)),
        _ => None,
    });
    assert_eq!(launches.collect::<Vec<_>>(), [("SHOP-7", false), ("SHOP-7", true)]);
}
