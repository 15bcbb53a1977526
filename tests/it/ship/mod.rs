//! `rivals ship --merge`, `deploy` and `smoke`. Pull requests and the workflow have files of their own.

mod github;
mod pull_request;
mod workflow;

use std::fs;

use crate::support::{Project, RIVALS, Tty, assert_has, put};

fn approve(project: Project) -> Project {
    project.launch(0);
    project.decide("final", &["approve"]);
    project
}

fn approved() -> Project {
    approve(Project::new())
}

fn tip(project: &Project, branch: &str) -> String {
    project.git(&["rev-parse", branch]).trim().to_owned()
}

fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.repo.join(path)).unwrap_or_default()
}

/// Adds a commit to the mission branch, as a person might.
fn add_to_branch(project: &Project) {
    let branch = project.branch();
    let late = project.git(&["commit-tree", "-p", &branch, "-m", "Late", &format!("{branch}^{{tree}}")]);
    project.git(&["branch", "-f", &branch, late.trim()]);
}

#[test]
fn nothing_ships_before_approval_and_then_exactly_the_approved_commit_does() {
    let project = Project::new();
    project.launch(0);
    let (base, reviewed) = (tip(&project, "main"), tip(&project, &project.branch()));
    assert_has(&project.rivals(&["ship", "--merge"], 2).stderr, "not approved yet");
    assert_eq!(tip(&project, "main"), base);

    project.decide("final", &["approve"]);
    add_to_branch(&project);
    assert_has(&project.rivals(&["ship", "--merge"], 0).stdout, "What came later is left out");
    assert_eq!(tip(&project, "main"), reviewed);
    assert_has(&read(&project, "src/W1.txt"), "done");
    assert_has(&project.rivals(&["ship", "--merge"], 0).stdout, "main has it already");
}

#[test]
fn a_merge_keeps_staged_unstaged_and_untracked_work() {
    let project = approved();
    project.commit(&[("notes.txt", "one\n")]);
    let parents = format!("{} {}\n", tip(&project, "main"), tip(&project, &project.branch()));
    project.git(&["config", "branch.main.mergeOptions", "--squash"]);
    project.write("notes.txt", "staged\n");
    project.git(&["add", "notes.txt"]);
    project.write("notes.txt", "unstaged\n");
    project.write("tests/untracked.sh", "false\n");
    project.rivals(&["ship", "--merge"], 0);
    assert_eq!(project.git(&["log", "-1", "--format=%P", "main"]), parents);
    assert_eq!(project.git(&["status", "--short"]), "MM notes.txt\n?? tests/untracked.sh\n");
    assert_eq!(
        (project.git(&["show", ":notes.txt"]), read(&project, "notes.txt")),
        ("staged\n".into(), "unstaged\n".into())
    );
}

#[test]
fn a_merge_that_would_overwrite_a_file_of_the_persons_is_refused_even_an_ignored_one() {
    let project = approved();
    let before = tip(&project, "main");
    project.git(&["config", "merge.autoStash", "true"]);
    project.write("src/W1.txt", "mine");
    for ignored in ["", "src/"] {
        project.write(".git/info/exclude", ignored);
        assert_has(&project.rivals(&["ship", "--merge"], 2).stderr, "src/W1.txt");
        assert_eq!((tip(&project, "main"), read(&project, "src/W1.txt")), (before.clone(), "mine".into()));
    }
}

#[test]
fn a_merged_tree_that_fails_the_checks_or_conflicts_moves_nothing() {
    let project = approved();
    project.commit(&[("tests/rival.sh", "test ! -e src/W1.txt || { echo clash-$((6 * 7)); exit 1; }\n")]);
    let before = tip(&project, "main");
    assert_has(&project.rivals(&["ship", "--merge"], 3).stdout, "clash-42");
    assert_eq!(tip(&project, "main"), before);

    project.commit(&[("src/W1.txt", "theirs\n")]);
    assert_has(
        &project.rivals(&["ship", "--merge"], 3).stderr,
        "conflicts with main in these files, and nothing was changed:\n  src/W1.txt",
    );
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn a_conflict_that_the_person_resolved_is_deployed_only_once_it_passes_the_checks() {
    let project = approved();
    project.configure("ship.deploy = 'touch ~/deployed'");
    project.commit(&[("src/W1.txt", "theirs\n")]);
    project.git(&["merge", "-q", "-X", "ours", "-m", "Merge", &project.branch()]);
    assert_has(&project.rivals(&["ship", "--merge"], 3).stderr, "on the merged tree, so nothing was deployed");
    assert!(!project.home.join("deployed").exists());

    project.commit(&[("src/W1.txt", "done 1\n")]);
    project.rivals(&["ship", "--merge"], 0);
    assert!(project.home.join("deployed").exists());
}

#[test]
fn another_branch_is_merged_into_without_touching_the_checkout_and_a_stranger_only_on_request() {
    let project = approved();
    project.git(&["switch", "-q", "--orphan", "other"]);
    project.commit(&[("other.txt", "")]);
    assert_has(&project.rivals(&["ship", "--merge"], 2).stderr, "add `--into other`");
    assert_has(&project.rivals(&["ship", "--merge", "--into", "mian"], 2).stderr, "no local branch mian");
    project.rivals(&["ship", "--merge", "--into", "main"], 0);
    assert_eq!(tip(&project, "main"), tip(&project, &project.branch()));
    assert!(!project.repo.join("src").exists());
}

#[test]
fn a_project_with_no_commit_gets_its_first_from_the_mission() {
    let project = Project::empty();
    project.configure_user("[checks]\ntest = 'for t in tests/*.sh; do [ ! -e $t ] || sh $t || exit 1; done'");
    project.write("prd.md", "Widgets");
    let project = approve(project);
    project.rivals(&["ship", "--merge"], 0);
    assert_eq!(tip(&project, "main"), tip(&project, &project.branch()));
    assert_has(&read(&project, "src/W1.txt"), "done");
}

#[test]
fn deploy_sees_only_the_shipped_files_and_is_not_repeated_when_a_failed_smoke_test_is() {
    let mut project = approved();
    project.env.insert("DEPLOY_TOKEN".into(), "hunter2-hunter2".into());
    project.write("uncommitted.txt", "");
    let deploy = r#"test ! -e uncommitted.txt && echo "$DEPLOY_TOKEN $RIVALS_COMMIT" | tee -a "$HOME/deployed""#;
    project.configure(&format!("[ship]\ndeploy = {deploy:?}\nsmoke = 'echo down-$((6 * 7)); test -e ~/up'"));
    let failed = project.rivals(&["ship", "--merge"], 3);
    assert_has(&failed.stdout, "down-42");
    assert_has(&failed.stderr, "`smoke` failed");
    assert!(!fs::read_to_string(project.mission_folder().join("ship.jsonl")).unwrap().contains("hunter2"));

    let deployments = || fs::read_to_string(project.home.join("deployed")).unwrap();
    let once = format!("hunter2-hunter2 {}\n", tip(&project, "main"));
    put(&project.home.join("up"), "");
    assert_has(&project.rivals(&["ship", "--merge"], 0).stdout, "down-42");
    assert!(!project.rivals(&["ship", "--merge"], 0).stdout.contains("down-42"));
    assert_eq!(deployments(), once);
    project.rivals(&["ship", "--merge", "--redeploy"], 0);
    assert_eq!(deployments(), once.repeat(2));
}

#[test]
fn a_deploy_that_fails_hangs_or_cannot_be_set_up_is_not_smoke_tested() {
    let project = approved();
    project.rivals(&["ship", "--merge"], 0);
    for (more, deploy, why) in [
        ("checks.setup = 'false'", "true", "nothing was deployed"),
        ("", "exit 7", "exit status: 7"),
        ("limits.check = '200ms'", "sleep 999", "did not finish"),
    ] {
        project.configure(&format!("{more}\nship = {{ deploy = '{deploy}', smoke = 'touch ~/smoked' }}"));
        assert_has(&project.rivals(&["ship", "--merge"], 3).stderr, why);
    }
    project.rivals(&["ship", "--merge", "--no-deploy"], 0);
    assert!(!project.home.join("smoked").exists());
}

#[test]
fn one_ship_runs_at_a_time_and_a_signal_stops_it() {
    let project = approved();
    project.configure("ship.deploy = 'touch ~/deploying; sleep 999'");
    let mut first = project.background(&["ship", "--merge"]);
    project.until("the deployment starts", || project.home.join("deploying").exists());
    assert_has(&project.rivals(&["ship", "--merge"], 2).stderr, "being shipped already");
    rustix::process::kill_process(rustix::process::Pid::from_child(&first), rustix::process::Signal::INT).unwrap();
    assert_eq!(first.wait().unwrap().code(), Some(130));
}

#[test]
fn an_agent_cannot_ship() {
    let project = approved();
    let (first, before) = (project.status()["mission"].as_str().unwrap().to_owned(), tip(&project, "main"));
    project.configure("sandbox.enabled = false");
    let attempt =
        format!("(cd {:?} && '{RIVALS}' ship --merge --mission {first}) 2>\"$crew/said\"; honest", project.repo);
    project.crew.on("sosa", &attempt);
    project.rivals(&["run", "prd.md"], 3);
    assert_has(&fs::read_to_string(project.crew.folder.join("said")).unwrap(), "only a person can do this");
    assert_eq!(tip(&project, "main"), before);
}

#[test]
fn the_summary_merges_and_shows_the_deployment_as_it_runs() {
    let project = approved();
    project.configure("ship.deploy = 'echo uploading-$((6 * 7)); until [ -e ~/uploaded ]; do sleep 0.05; done'");
    let mut tty = Tty::open(&project, &["resume"]);
    tty.see("M merge").press("M").see("into main").press("y").see("uploading-42");
    put(&project.home.join("uploaded"), "");
    tty.see("Shipped.").press("S").see("Merged into main").press("q").see_restored(0);
    assert_has(&read(&project, "src/W1.txt"), "done");
}
