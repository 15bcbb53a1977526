//! `rivals ship --pr`, with a stand-in for `gh` and with the real one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::github::{GitHub, ISSUE, ISSUE_BODY, ISSUE_TITLE, PULL_REQUEST, add_remote};
use super::{add_to_branch, approved, tip};
use crate::mocks::sealed;
use crate::support::{Project, assert_has, put, text};

/// Notes its arguments and its input. It fails while `~/offline` exists.
fn stand_in_for_gh(project: &mut Project) {
    let gh = project.home.join("bin/gh");
    let script = r#"#!/bin/sh
        [ ! -e ~/offline ] || { echo 'no connection' >&2; exit 1; }
        [ "$1" != repo ] || exec echo acme
        echo "$*" >>~/gh.calls; cat >~/gh.body; echo http://github.localhost/acme/shop/pull/13"#;
    put(&gh, script);
    fs::set_permissions(&gh, fs::Permissions::from_mode(0o755)).unwrap();
    project.env.insert("PATH".into(), format!("{}/bin:/usr/bin:/bin", project.home.display()).into());
}

fn noted(project: &Project, what: &str) -> String {
    fs::read_to_string(project.home.join(what)).unwrap_or_default()
}

/// The mission branch's commit on the remote, or nothing.
pub fn pushed(project: &Project, remote: &Path) -> String {
    let listed = project.git(&["ls-remote", remote.to_str().unwrap(), &project.branch()]);
    listed.split('\t').next().unwrap().to_owned()
}

#[test]
fn a_draft_needs_no_approval_gives_none_and_deploys_nothing() {
    let mut project = Project::new();
    stand_in_for_gh(&mut project);
    project.configure("ship.deploy = 'touch ~/deployed'");
    project.rivals(&["run", "prd.md"], 3);
    assert_has(&project.rivals(&["ship", "--pr", "--draft"], 2).stderr, "has not passed its final review");
    project.resume(0);
    assert_has(&project.rivals(&["ship", "--pr", "--draft"], 2).stderr, "has no remote");
    let remote = add_remote(&project);
    project.rivals(&["ship", "--pr"], 2);
    assert_eq!(pushed(&project, &remote), "");

    for _ in 0..2 {
        assert_has(&project.rivals(&["ship", "--pr", "--draft"], 0).stdout, PULL_REQUEST);
    }
    let call = "pr create --head rivals/widgets --title Widgets --body-file - --base main --draft\n";
    assert_eq!(
        (noted(&project, "gh.calls"), pushed(&project, &remote)),
        (call.into(), tip(&project, "rivals/widgets"))
    );
    assert_has(&noted(&project, "gh.body"), "not approved");
    assert_eq!(project.inbox(), ["final"]);
    assert!(!project.home.join("deployed").exists());
}

#[test]
fn a_pull_request_that_failed_is_opened_by_shipping_again_and_then_deployed() {
    let mut project = approved();
    stand_in_for_gh(&mut project);
    project.configure("ship.deploy = 'echo $RIVALS_SHIP >~/deployed'");
    let (remote, reviewed) = (add_remote(&project), tip(&project, &project.branch()));
    add_to_branch(&project);
    put(&project.home.join("offline"), "");
    assert_has(&project.rivals(&["ship", "--pr"], 3).stderr, "no connection");
    assert_eq!(noted(&project, "deployed"), "");
    fs::remove_file(project.home.join("offline")).unwrap();
    project.rivals(&["ship", "--pr"], 0);
    assert_eq!((pushed(&project, &remote), noted(&project, "deployed")), (reviewed, "pr\n".into()));
}

#[test]
fn a_branch_of_the_same_name_on_the_remote_is_never_overwritten() {
    let mut project = approved();
    stand_in_for_gh(&mut project);
    let remote = add_remote(&project);
    project.commit(&[("theirs.txt", "")]);
    project.git(&["push", "-q", "origin", "main:rivals/widgets"]);
    assert_has(&project.rivals(&["ship", "--pr"], 3).stderr, "rejected");
    assert_eq!((pushed(&project, &remote), noted(&project, "gh.calls")), (tip(&project, "main"), String::new()));
}

#[test]
fn a_branch_that_is_pushed_to_a_fork_is_named_with_its_owner() {
    let mut project = approved();
    stand_in_for_gh(&mut project);
    let remote = add_remote(&project);
    project.git(&["remote", "add", "fork", "git@github.localhost:mine/shop.git"]);
    project.git(&["config", "remote.fork.pushurl", remote.to_str().unwrap()]);
    project.rivals(&["ship", "--pr", "--remote", "fork"], 0);
    assert_has(&noted(&project, "gh.calls"), "--head mine:rivals/widgets ");
}

#[test]
#[ignore = "needs gh"]
fn the_real_gh_takes_an_issue_through_comments_and_a_draft_to_a_pull_request_that_closes_it() {
    sealed(|_| {
        let mut project = Project::new();
        let github = GitHub::serve(&mut project);
        project.rivals(&["run", "--issue", "99"], 2);
        project.rivals(&["run", "--issue", "acme/shop#12", "--post", "--yes"], 0);
        assert_has(&project.crew.runs("face")[0].prompt, &format!("# {ISSUE_TITLE}\n\n{ISSUE_BODY}"));
        let [plan, result] = &github.comments()[..] else { panic!("{:?}", github.comments()) };
        assert_has(plan, "# Plan: Widgets");
        assert_has(result, "## Score");

        project.rivals(&["ship", "--pr", "--draft"], 0);
        project.decide("final", &["approve"]);
        assert_has(&project.rivals(&["ship", "--pr"], 0).stdout, &format!("Pull request: {PULL_REQUEST}"));
        let [opened] = &github.got("PullRequestCreate")[..] else { panic!("one pull request is opened") };
        assert_eq!((&opened["draft"], text(&opened["headRefName"])), (&true.into(), project.branch()));
        assert!(text(&opened["body"]).starts_with(&format!("Closes {ISSUE}\n")));
        assert_has(&text(&github.got("PullRequestUpdate")[0]["body"]), "complete, approved");
        assert_eq!((github.got("PullRequestReadyForReview").len(), github.comments().len()), (1, 2));
        assert_eq!(pushed(&project, &github.remote), tip(&project, &project.branch()));
        assert_eq!(project.git(&["status", "--short"]), "");
    });
}
