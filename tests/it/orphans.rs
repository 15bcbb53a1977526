//! Nothing that rivals started outlives it or its stage, and it signals nothing else.

use rustix::process::Signal;

use crate::support::processes::{DAEMON, alive, kill_9, signal};
use crate::support::{Project, item, plan};

const RUN: &[&str] = &["run", "prd.md", "--yes"];

#[test]
fn a_child_that_holds_the_output_open_ends_with_its_stage() {
    let project = Project::new();
    project.configure("[checks]\ntest = 'sleep 600 & sh run-tests.sh'");
    project.crew.on("ba", &format!("{DAEMON}; honest"));
    project.crew.on("lynch", "raise lynch; await go; pass");
    let mut engine = project.background(RUN);
    project.until("Lynch reviews", || project.crew.raised("lynch"));
    assert!(!alive(project.daemon()));
    project.crew.raise("go");
    assert_eq!(engine.wait().unwrap().code(), Some(0));
    project.assert_tidy();
}

#[test]
fn a_stop_or_sigterm_kills_agents_that_ignore_signals_and_starts_nothing_new() {
    for by_signal in [false, true] {
        let project = Project::new();
        project.crew.first("ba", &[&format!("trap '' INT TERM HUP; honest; {DAEMON}; hang")]);
        let mut engine = project.background(RUN);
        project.daemon();
        if by_signal {
            signal(engine.id(), Signal::TERM);
        } else {
            project.rivals(&["stop"], 0);
            assert!(!alive(project.daemon()));
        }
        assert_eq!(engine.wait().unwrap().code(), Some(130));
        project.assert_tidy();
        assert_eq!(project.crew.order("W1"), "murdock ba");
        project.resume(0);
    }
}

#[test]
fn a_killed_engine_leaves_no_orphans_even_without_a_resume() {
    let project = Project::new();
    project.crew.on("ba", &format!("{DAEMON}; hang"));
    let engine = project.background(RUN);
    let (daemon, agent) = (project.daemon(), project.crew.runs("ba")[0].pid);
    kill_9(engine);
    project.until("they are gone", || !alive(daemon) && !alive(agent));
}

#[test]
#[cfg(target_os = "linux")]
fn while_one_agent_works_only_its_keeper_stays_and_the_mission_goes_on() {
    let project = Project::new();
    project.crew.on("lynch", "raise lynch; await go; pass");
    let mut engine = project.background(RUN);
    project.until("Lynch reviews", || project.crew.raised("lynch"));
    project.until("the spare keepers are gone", || project.keepers(&engine).len() == 1);
    project.crew.raise("go");
    assert_eq!(engine.wait().unwrap().code(), Some(0));
    project.assert_tidy();
}

#[test]
#[cfg(target_os = "linux")]
fn resume_stops_a_writer_that_outlived_the_keepers_before_using_its_worktree() {
    let project = Project::new();
    let writer = "(trap '' TERM; while [ -d $crew ]; do echo x >>src/litter.txt; raise writing; sleep 0.01; done) >/dev/null 2>&1 &";
    let quiet = "before=$(cat src/litter.txt); sleep 0.2; [ \"$before\" = \"$(cat src/litter.txt)\" ] && honest";
    project.crew.first("ba", &[&format!("mkdir -p src; {writer} hang"), quiet]);
    let engine = project.background(RUN);
    project.until("it writes", || project.crew.raised("writing"));
    project.kill_with_keepers(engine);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), "murdock ba ba lynch amy");
    project.assert_tidy();
}

#[test]
#[cfg(target_os = "linux")]
fn leftovers_end_even_in_a_worktree_that_is_not_used_again() {
    for command in [&["stop"][..], &["abandon"], &["clean"], &["resume", "--yes"]] {
        let project = Project::new();
        project.crew.plans(&plan([item("W1"), item("W2"), item("W3")]));
        project
            .crew
            .on("lynch", &format!("[ $run = 1 ] || {{ pass; exit; }}; [ $RIVALS_SLOT = 3 ] && {{ {DAEMON}; }}; hang"));
        project.crew.on("murdock", "raise $item; await W1; await W2; await W3; honest");
        let engine = project.background(RUN);
        let daemon = project.daemon();
        project.kill_with_keepers(engine);
        assert!(alive(daemon));
        project.rivals(
            &["drop", &project.crew.runs("lynch").iter().find(|run| run.env["RIVALS_SLOT"] == "3").unwrap().item],
            0,
        );
        project.crew.on("lynch", "pass");
        project.rivals(command, 0);
        assert!(!alive(daemon), "{command:?}");
    }
}

#[test]
fn the_same_agent_started_by_someone_else_is_left_alone() {
    let project = Project::new();
    project.crew.on("bystander", "raise bystander; hang");
    project.crew.first("ba", &["raise ba; hang", "raise again; hang"]);
    let engine = project.background(RUN);
    project.until("B.A. works", || project.crew.raised("ba"));
    let mut bystander = project.command("sh", &[project.crew.folder.join("agent.sh").to_str().unwrap()]);
    bystander.env("RIVALS_ROLE", "bystander").current_dir(&project.crew.runs("ba")[0].cwd);
    let mut bystander = bystander.spawn().unwrap();
    project.until("the bystander runs", || project.crew.raised("bystander"));

    project.kill_with_keepers(engine);
    let mut engine = project.background(&["resume", "--yes"]);
    project.until("B.A. works again", || project.crew.raised("again"));
    project.rivals(&["stop"], 0);
    engine.wait().unwrap();
    project.resume(0);
    project.rivals(&["clean"], 0);
    assert_eq!(bystander.try_wait().unwrap(), None);
    kill_9(bystander);
}
