//! Starting a mission in repositories as people have them.

use std::fs;

use crate::support::{Project, RIVALS, assert_has, finish};

#[test]
fn outside_a_repository_rivals_says_how_to_make_one() {
    let project = Project::new();
    fs::remove_dir_all(project.repo.join(".git")).unwrap();
    assert_has(&project.launch(2).stderr, "git init");
    assert!(!project.repo.join(".git").exists());
}

#[test]
fn a_missing_agent_program_is_named_before_anything_is_made() {
    let project = Project::new();
    project.configure("backends.scripted.command = ['no-such-agent']");
    assert_has(&project.launch(2).stderr, "no-such-agent");
    assert_eq!(project.shell("git branch --list 'rivals/*'; ls .git/rivals/missions 2>/dev/null || true"), "");
}

#[test]
fn a_git_that_is_missing_or_too_old_is_named() {
    let mut project = Project::new();
    let git = project.script("../bin/git", "echo git version 2.30.1");
    project.env.insert("PATH".into(), git.parent().unwrap().into());
    assert_has(&project.launch(2).stderr, "2.30.1 is too old");
    fs::remove_file(git).unwrap();
    assert_has(&project.launch(2).stderr, "install git");
}

#[test]
fn a_taken_branch_name_gets_a_suffix_and_the_branch_stays() {
    let project = Project::new();
    project.git(&["branch", "rivals/widgets"]);
    project.launch(0);
    assert_eq!(project.branch(), "rivals/widgets-2");
    assert_eq!(project.shell("git rev-parse rivals/widgets"), project.shell("git rev-parse main"));
}

#[test]
fn a_branch_named_rivals_is_refused_with_the_way_out() {
    let project = Project::new();
    project.git(&["branch", "rivals"]);
    assert_has(&project.launch(2).stderr, "git branch -m rivals");
}

#[test]
fn a_start_from_a_subfolder_with_spaces_and_a_callers_variables_works() {
    let mut project = Project::new();
    let moved = project.repo.with_file_name("my répo (old)");
    fs::rename(&project.repo, &moved).unwrap();
    project.repo = moved;
    project.env.insert("XDG_STATE_HOME".into(), project.home.join("my state").into());
    project.shell("git init -q ../other");
    let (before, other) = (project.checkout_state(), project.repo.with_file_name("other").join(".git"));
    project.crew.on("ba", "git status && honest");
    let mut run = project.command(RIVALS, &["run", "../prd.md", "--yes"]);
    run.current_dir(project.repo.join("tests")).env("GIT_DIR", &other).env("GIT_INDEX_FILE", other.join("index"));
    let ran = finish(run.env("GIT_WORK_TREE", "/").env("CLAUDECODE", "1"));
    assert_eq!((ran.code, project.landings()), (Some(0), vec!["W1".into()]), "{ran:?}");
    for run in project.crew.runs("") {
        assert!(!run.cwd.starts_with(&project.repo));
        assert!(
            ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "CLAUDECODE"]
                .iter()
                .all(|name| !run.env.contains_key(*name))
        );
    }
    assert_eq!((project.checkout_state(), other.join("index").exists()), (before, false));
}

#[test]
fn a_mission_started_in_a_linked_worktree_outlives_it() {
    let project = Project::new();
    project.shell("git worktree add -q ../linked; cd ../linked; touch side.txt; git add .; git commit -qm Side");
    let ran = finish(project.command(RIVALS, &["run", "prd.md"]).current_dir(project.repo.with_file_name("linked")));
    assert_eq!(ran.code, Some(3), "{ran:?}");
    project.git(&["worktree", "remove", "../linked"]);
    project.decide("plan", &["approve"]);
    project.resume(0);
    assert!(project.landed("side.txt").is_some() && project.landed("src/W1.txt").is_some());
}

#[test]
fn a_repository_with_no_commit_gets_a_mission_branch_and_no_other() {
    let project = Project::empty();
    project.write("prd.md", "# Widgets\n");
    project.configure("checks.test = 'for t in tests/*.sh; do [ ! -e $t ] || sh $t || exit 1; done'");
    project.launch(0);
    assert_eq!(
        project.shell("git branch --format='%(refname:short)'; git symbolic-ref HEAD"),
        "rivals/widgets\nrefs/heads/main"
    );
    assert_eq!(project.landings(), ["W1"]);
}

#[test]
fn shallow_and_sha256_repositories_complete_a_mission() {
    let remakes = [
        "git commit -q --allow-empty -m More; git clone -q --depth 1 file://$PWD ../made; rm -rf .git; mv ../made/.git .",
        "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm Prepare",
    ];
    for remake in remakes {
        let project = Project::new();
        project.shell(remake);
        project.crew.on("ba", "git log && git diff && honest");
        project.launch(0);
        project.decide("final", &["approve"]);
        assert_eq!(project.landings(), ["W1"]);
        project.git(&["fsck", "--strict"]);
    }
}

#[test]
fn a_personal_git_config_changes_only_who_commits() {
    let project = Project::new();
    project.script("../home/template/hooks/pre-commit", "exit 1");
    project.shell(
        "printf '[user]\\nname = At Work\\nemail = work@example.com\\n' > ~/work; echo '*.swp' > ~/ignore
        git config --global includeIf.hasconfig:remote.*.url:https://example.com/**.path '~/work'
        git remote add origin https://example.com/shop.git; git sparse-checkout set nothing
        for pair in core.excludesFile='~/ignore' init.templateDir='~/template' core.autocrlf=input core.splitIndex=true \
            feature.manyFiles=true diff.noprefix=true diff.external=false diff.renames=copies color.ui=always \
            merge.conflictStyle=zdiff3 commit.cleanup=strip status.short=true safe.bareRepository=explicit log.showSignature=true
        do git config --global \"${pair%%=*}\" \"${pair#*=}\"; done",
    );
    let before = project.checkout_state();
    project.crew.on("ba", "test -f tests/base.sh && git status && touch notes.swp && honest");
    project.launch(0);
    let shown =
        project.shell(&format!("git show --no-color --format='%an %ce' --name-only {} | xargs", project.branch()));
    assert_eq!(shown, "At Work work@example.com src/W1.txt tests/W1.sh");
    assert_eq!(project.checkout_state(), before);
}

#[test]
fn run_with_a_mission_starts_no_second_one() {
    let project = Project::new();
    assert_has(&project.rivals(&["run", "prd.md", "--mission", "widgets"], 2).stderr, "rivals resume --mission");
    assert_eq!(project.crew.order(""), "");
}

#[test]
fn a_baseline_that_names_no_test_says_that_accept_sets_none_aside() {
    let project = Project::new();
    project.configure("checks.test = 'false'");
    assert_has(&project.launch(3).stdout, "`accept` can set none aside");
}
