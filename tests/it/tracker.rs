//! `rivals run --issue` with a tracker's own commands. The real `gh` is in `ship/pull_request.rs`.

use std::fs;

use crate::support::{Project, Tty, assert_has, put};

const FETCH: &str = r#"fetch = '''printf '# Widgets\r\n\r\nAbout %s\r\n' "$RIVALS_ISSUE"'''"#;
const COMMENT: &str = r#"comment = '''test ! -e ~/offline && { echo "=== $RIVALS_ISSUE"; cat; echo; } >>~/comments'''"#;

fn with_tracker() -> Project {
    let project = Project::new();
    project.configure(&format!("[tracker]\n{FETCH}\n{COMMENT}"));
    project
}

/// The first line of each comment on SHOP-7.
fn comments(project: &Project) -> Vec<String> {
    let comments = fs::read_to_string(project.home.join("comments")).unwrap_or_default();
    comments.split("=== SHOP-7\n").filter_map(|comment| comment.lines().next()).map(str::to_owned).collect()
}

#[test]
fn a_reference_stays_text_and_nothing_is_posted_unasked() {
    let project = with_tracker();
    let reference = "$(touch pwned); `touch pwned` 'x' \"y\"";
    project.rivals(&["run", "--issue", reference, "--yes"], 0);
    assert_has(&project.crew.runs("face")[0].prompt, &format!("# Widgets\n\nAbout {reference}\n"));
    assert_eq!(project.branch(), "rivals/widgets");
    assert!(!project.repo.join("pwned").exists() && !project.home.join("comments").exists());
}

#[test]
fn the_plan_is_posted_once_it_is_approved_and_the_result_once_however_often_the_mission_resumes() {
    let project = with_tracker();
    project.rivals(&["run", "--issue", "SHOP-7", "--post"], 3);
    assert_eq!(comments(&project), [""; 0]);
    project.decide("plan", &["approve"]);
    project.resume(0);
    project.decide("final", &["send-back", "--item", "W1", "--note", "Once more"]);
    project.resume(0);
    project.decide("final", &["approve"]);
    project.resume(0);
    assert_eq!(comments(&project), ["# Plan: Widgets", "# Widgets"]);
}

#[test]
fn a_comment_that_fails_holds_nothing_up_and_goes_out_on_resume() {
    let project = with_tracker();
    put(&project.home.join("offline"), "");
    assert_has(&project.rivals(&["run", "--issue", "SHOP-7", "--post", "--yes"], 0).stdout, "The plan was not posted");
    assert_has(&project.decide("final", &["approve"]).stdout, "`rivals resume` posts the result");
    fs::remove_file(project.home.join("offline")).unwrap();
    project.resume(0);
    assert_eq!(comments(&project), ["# Plan: Widgets", "# Widgets"]);
}

#[test]
fn an_issue_that_cannot_be_read_starts_nothing() {
    let project = Project::new();
    for (config, arguments, why) in [
        ("tracker.fetch = 'echo no such issue >&2; exit 1'", &["--issue", "7"][..], "no such issue"),
        ("tracker.fetch = 'echo'", &["--issue", "7"], "has no text"),
        ("tracker.fetch = 'echo text'", &["--issue=--web"], "that is no issue"),
        ("tracker.fetch = 'echo text'", &["--issue", "7", "--post"], "set `[tracker] comment`"),
        ("", &["prd.md", "--post"], "--post"),
        ("", &["prd.md", "--issue", "7"], "--issue"),
    ] {
        project.configure(config);
        assert_has(&project.rivals(&[&["run"], arguments].concat(), 2).stderr, why);
    }
    assert!(!project.repo.join(".git/rivals/missions").exists());
}

#[test]
fn the_home_screen_starts_a_mission_from_an_issue() {
    let project = with_tracker();
    let mut tty = Tty::open(&project, &[]);
    tty.see("# issue").press("#").see("Start from an issue").paste("SHOP-7").press("\r").see("About SHOP-7");
    tty.press("\t").see("will be posted").press("\r").see("Start the mission?").press("y").see("needs you");
    project.decide("plan", &["approve"]);
    project.until("both comments", || comments(&project).len() == 2);
}
