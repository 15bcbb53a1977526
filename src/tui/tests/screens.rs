//! Every screen, on a small terminal and a large one.

use super::Rig;
use super::checkout::{self, rig};
use crate::mission::{Action, Kind};

pub fn snapshot(name: &str, rig: &mut Rig) {
    for (width, height) in [(80, 24), (160, 45)] {
        rig.size = (width, height);
        let mut settings = insta::Settings::clone_current();
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(format!("{name}-{width}x{height}"), rig.screen()));
    }
}

macro_rules! screens {
    ($($name:ident: $moment:ident, $keys:literal;)*) => {$(
        #[test]
        fn $name() {
            snapshot(stringify!($name), rig(checkout::$moment()).press($keys));
        }
    )*};
}

screens! {
    board_while_planning: planning, "";
    board: building, "";
    pane_zoomed_and_expanded: building, "tab z o";
    help: building, "?";
    quitting: building, "q";
    message: building, "tab m";
    item_overview: building, "tab esc enter";
    item_argument: building, "tab esc enter tab";
    item_diff: building, "tab esc d";
    item_runs: building, "tab enter";
    item_prompt: building, "tab enter v";
    inbox_questions: asking, "i";
    inbox_plan: planned, "i";
    inbox_blocked: building, "i";
    inbox_retry_note: building, "i r";
    inbox_overrule: building, "i a";
    inbox_held: held, "i";
    inbox_final: reviewed, "i";
    inbox_escalation: escalated, "i";
}

#[test]
fn final_diff_with_a_comment() {
    let mut rig = rig(checkout::reviewed());
    snapshot("final_diff_with_a_comment", rig.press("i d j j j c").type_in("Why add this?").press("enter j"));
}

#[test]
fn summary() {
    let mut scenario = checkout::reviewed();
    scenario.decide(Kind::Final, Action::Approve).unwrap();
    snapshot("summary", &mut rig(scenario));
}

#[test]
fn home() {
    let mut rig = rig(checkout::building());
    rig.write("README.md", "# Shop");
    rig.write("docs/gift-cards.prd.md", "# Gift cards\n\nA card holds a **balance**.\n\n- Sell one\n- Spend one\n");
    rig.write(
        ".rivals/config.toml",
        "backend = 'mine'\nbackends.mine.command = ['true']\nchecks = { test = 'cargo test', setup = '', format = '', lint = '' }\nsandbox.enabled = false",
    );
    let mut config = git2::Repository::open(rig.repo.root()).unwrap().config().unwrap();
    config.set_str("user.name", "Test").and(config.set_str("user.email", "test@example.com")).unwrap();
    rig.go_home();
    snapshot("home", &mut rig);
    snapshot("home_on_a_mission", rig.press("tab"));
}

#[test]
fn a_terminal_that_is_too_small_is_told_what_is_needed() {
    let mut rig = rig(checkout::building());
    rig.size = (59, 15);
    rig.shows("needs 60×15, and this is 59×15");
    rig.size = (60, 15);
    rig.shows("Stockwell").shows("Murdock");
}
