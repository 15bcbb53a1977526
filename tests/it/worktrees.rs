//! What agents and checks find in their worktrees.

use std::collections::HashSet;
use std::fs;

use serde_json::json;

use crate::support::{Project, assert_has, item, plan, with};

#[test]
fn a_copied_file_reaches_the_checks_and_never_a_commit() {
    let project = Project::new();
    project.write("env.local", "PORT=1\n");
    project.commit(&[("tests/base.sh", "grep -q PORT env.local\n")]);
    project.configure("worktree.copy = ['env.local']");
    project.crew.on("ba", "honest; : > .gitignore; git add -f env.local");
    project.launch(0);
    assert_eq!(project.landed(".gitignore").as_deref(), Some(""));
    assert_eq!(project.shell("git log --all --format=%s -- env.local"), "");
}

#[test]
fn a_copied_file_stays_out_of_salvaged_work_even_if_it_is_no_longer_listed() {
    let project = Project::new();
    project.write("settings.ini", "not ignored\n");
    project.configure("worktree.copy = ['settings.ini']");
    project.crew.first("ba", &["cp settings.ini seen.txt; raise working; hang"]);
    project.kill_when("working");
    project.configure("");
    project.resume(0);
    assert!(project.landed("seen.txt").is_some());
    assert_eq!(project.shell("git log --all --format=%s -- settings.ini"), "");
}

#[test]
fn checks_that_need_an_unlisted_file_hold_the_mission_with_a_hint() {
    let project = Project::new();
    project.write("env.local", "PORT=1\n");
    project.commit(&[("tests/base.sh", "cat env.local\n")]);
    project.launch(3);
    for part in ["sh run-tests.sh", "env.local: No such file", "ignored", "copy"] {
        assert_has(&project.inbox_text(), part);
    }
    assert_eq!(project.crew.order("W1"), "");
    project.configure("worktree.copy = ['env.local']");
    project.decide("held", &["retry"]);
    project.resume(0);
}

#[test]
fn a_setup_that_fails_holds_the_mission_before_any_item() {
    let project = Project::new();
    project.configure("checks.setup = 'no-such-installer --quiet'");
    project.launch(3);
    assert_has(&project.inbox_text(), "no-such-installer --quiet");
    assert_has(&project.inbox_text(), "not found");
    assert_eq!(project.crew.order("W1"), "");
}

#[test]
fn a_reused_worktree_loses_strays_and_is_set_up_for_new_dependencies() {
    let project = Project::new();
    project.commit(&[("requirements.txt", "one\n"), ("tests/base.sh", "cmp requirements.txt installed.local\n")]);
    project.configure("jobs = 1\nchecks.setup = 'cp requirements.txt installed.local'");
    project.crew.plans(&plan([item("W1"), with(item("W2"), json!({"after": ["W1"]}))]));
    project.crew.on("ba.W1", "honest; write requirements.txt two");
    project.crew.on("amy.W1", "write probe/stray.txt 1; echo spoilt > prd.md; pass");
    project.crew.on("murdock.W2", "test ! -e probe && grep -q two installed.local && honest");
    project.launch(0);
    assert_eq!(project.crew.order("W2"), "murdock ba lynch amy");
    let changed = project.shell(&format!("git diff --name-only main {} | xargs", project.branch()));
    assert_eq!(changed, "requirements.txt src/W1.txt src/W2.txt tests/W1.sh tests/W2.sh");
}

#[test]
fn what_a_check_leaves_behind_is_not_taken_for_an_agents_work() {
    let project = Project::new();
    project.commit(&[("tests/base.sh", "date > coverage.out\n")]);
    project.launch(0);
    assert_eq!(project.shell("git log --all --format=%s -- coverage.out"), "");
}

#[test]
fn setup_agents_and_checks_find_a_tool_on_the_path_that_rivals_was_given() {
    let mut project = Project::new();
    let tool = project.script("../my tools/frob", "true");
    project.env.insert("PATH".into(), format!("/usr/bin:/bin:{}", tool.parent().unwrap().display()).into());
    project.configure("[checks]\nsetup = 'frob'\ntest = 'frob && sh run-tests.sh'");
    project.crew.on("ba", "frob && honest");
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
}

#[test]
fn a_worktree_that_lost_its_link_is_rebuilt_and_its_files_set_aside() {
    let project = Project::new();
    project
        .crew
        .first("ba", &["write notes.txt precious; raise working; hang", "git status && test -f tests/W1.sh && honest"]);
    project.kill_when("working");
    fs::remove_file(project.crew.runs("ba")[0].cwd.join(".git")).unwrap();
    assert_has(&project.resume(0).stdout, "set aside");
    assert_eq!(project.shell("cat ~/.local/state/rivals/worktrees/*/set-aside/*/notes.txt"), "precious");
    assert_eq!(project.crew.order("W1"), "murdock ba ba lynch amy");
}

#[test]
fn worktrees_that_are_deleted_under_a_running_agent_are_rebuilt() {
    for role in ["ba", "lynch"] {
        let project = Project::new();
        project.crew.first(role, &["raise working; await go; exit 1"]);
        let engine = project.launch_until("working");
        fs::remove_dir_all(project.home.join(".local/state/rivals")).unwrap();
        project.release("go", engine, 0);
        assert_eq!((project.landings(), project.crew.runs("murdock").len()), (vec!["W1".into()], 1));
    }
}

#[test]
fn two_missions_at_once_share_the_pool_but_no_worktree() {
    let project = Project::new();
    project.commit(&[("left.md", "# Left\n"), ("right.md", "# Right\n")]);
    let together = "write $RIVALS_MISSION.txt 1; raise $RIVALS_MISSION; await left; await right; honest";
    project.crew.on("ba", together);
    let engines = ["left.md", "right.md"].map(|prd| project.background(&["run", prd, "--yes"]));
    engines.into_iter().for_each(|mut engine| assert_eq!(engine.wait().unwrap().code(), Some(0)));
    let runs = project.crew.runs("ba");
    for name in ["RIVALS_SLOT", "RIVALS_PORT", "TMPDIR"] {
        assert_eq!(runs.iter().map(|run| &run.env[name]).collect::<HashSet<_>>().len(), 2, "{name}");
    }
    for mission in ["left", "right"] {
        let changed = project.shell(&format!("git diff --name-only main rivals/{mission} | xargs"));
        assert_eq!(changed, format!("{mission}.txt src/W1.txt tests/W1.sh"));
    }
}

#[test]
fn another_mission_leaves_a_crashed_ones_worktree_alone() {
    let project = Project::new();
    project.crew.first("ba", &["write half.txt half; raise working; hang"]);
    project.kill_when("working");
    project.launch(0);
    assert_eq!(project.landed("half.txt"), None);
    project.rivals(&["resume", "--yes", "--mission", "widgets"], 0);
    assert_eq!(project.shell("git show rivals/widgets:half.txt"), "half");
}

#[test]
fn python_imports_the_worktree_where_the_users_environment_points_at_their_checkout() {
    let mut project = Project::new();
    let (repo, environment) = (project.repo.display().to_string(), project.home.join("venv"));
    let lines = format!("{repo}/src\nimport hooks\n/opt/other\n");
    crate::support::put(&environment.join("lib/python3.12/site-packages/_cart.pth"), lines);
    project.env.insert("VIRTUAL_ENV".into(), environment.into());
    project.env.insert("PYTHONPATH".into(), format!("{repo}/tools:lib").into());
    project.launch(0);
    let run = project.crew.runs("ba").remove(0);
    assert_eq!(run.env["PYTHONPATH"], format!("{0}/tools:{0}/src:{repo}/tools:lib", run.cwd.display()));
}
