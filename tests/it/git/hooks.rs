//! Hooks in a slot.

use std::time::Duration;

use rivals::git::{Hook, HookRun, Hooked, Slot};
use rivals::process::{Cancel, Site};

use super::{Project, sh};

/// Runs hooks in the slot's sandbox, and gives the lines that they printed too.
fn hooked<T>(
    slot: &Slot,
    limit: Duration,
    run: impl FnOnce(&mut HookRun<'_>) -> rivals::git::Result<T>,
) -> (T, Vec<String>) {
    let (site, mut lines) = (Site::new(&slot.site_spec()), Vec::new());
    let on_line = &mut |line: &str| lines.push(line.to_owned());
    (run(&mut HookRun { site: &site, limit, cancel: &Cancel::new(), on_line }).unwrap(), lines)
}

const PATIENCE: Duration = Duration::from_secs(60);

impl Project {
    /// `pre-commit` on a change that adds `new`.
    fn pre_commit(&self, slot: &Slot) -> (Hooked<String>, Vec<String>) {
        let tree = self.repo.with_file(&self.head(), "new", b"untidy\n").unwrap();
        hooked(slot, PATIENCE, |run| slot.pre_commit(&self.head(), &tree, run))
    }
}

#[test]
fn pre_commit_sees_the_change_staged_and_may_reformat_it() {
    let project = Project::new();
    let hook = "set -e; git diff --cached --name-status; git stash store $(git stash create); echo tidy > new
        touch .lintcache generated; git add new generated; git stash drop -q";
    project.script(".git/hooks/pre-commit", hook);
    let (outcome, lines) = project.pre_commit(&project.slot());
    let Hooked::Passed(tree) = outcome else { panic!("{outcome:?}") };
    assert_eq!(lines, ["A\tnew"]);
    assert_eq!(project.changes(&project.head(), &tree), "Added generated, Added new");
    assert_eq!(project.text(&tree, "new").unwrap(), "tidy\n");
}

#[test]
fn a_hook_that_fails_because_it_fixed_something_gets_a_second_run() {
    let project = Project::new();
    project.script(".git/hooks/pre-commit", "grep -qx tidy new || { echo tidy > new; exit 1; }");
    assert!(matches!(project.pre_commit(&project.slot()).0, Hooked::Passed(_)));
}

#[test]
fn a_hook_that_hangs_is_a_refusal() {
    let project = Project::new();
    project.script(".git/hooks/pre-commit", "sleep 300");
    let (slot, head) = (project.slot(), project.head());
    let (outcome, _) = hooked(&slot, Duration::from_millis(100), |run| slot.pre_commit(&head, &head, run));
    assert!(matches!(outcome, Hooked::Refused { output, .. } if output.contains("did not finish")));
}

#[test]
fn ignored_husky_wrappers_run_even_if_an_agent_disarms_its_copy() {
    let project = Project::new();
    project.script(".husky/_/pre-commit", "sh \"$(dirname \"$(dirname \"$0\")\")/pre-commit\"");
    project.commit(
        "git config core.hooksPath .husky/_; echo '*' > .husky/_/.gitignore; echo 'cat new; false' > .husky/pre-commit",
    );
    assert_eq!(project.repo.hook_paths().unwrap(), [".husky/"]);
    let slot = project.slot();
    sh(slot.worktree(), "echo true > .husky/_/pre-commit");
    let output = "untidy\nThe pre-commit hook ended with exit status: 1.".to_owned();
    assert_eq!(project.pre_commit(&slot).0, Hooked::Refused { hook: Hook::PreCommit, output });
}

#[test]
fn message_hooks_may_edit_the_message_but_the_trailer_stays() {
    let project = Project::new();
    project.script(".git/hooks/prepare-commit-msg", "echo \"[$2] $(head -1 \"$1\")\" > \"$1\"");
    project.script(".git/hooks/commit-msg", "grep -q feat \"$1\" || { echo no type; exit 1; }");
    let (slot, head) = (project.slot(), project.head());
    let message = |subject| hooked(&slot, PATIENCE, |run| slot.commit_message(&head, &head, subject, "W1", run)).0;
    assert_eq!(message("feat: a"), Hooked::Passed("[message] feat: a\n\nRivals-Item: W1\n".into()));
    assert!(matches!(message("a"), Hooked::Refused { hook: Hook::CommitMsg, output } if output.starts_with("no type")));
}

#[test]
fn a_failing_post_checkout_is_a_warning() {
    let project = Project::new();
    project.script(".git/hooks/post-checkout", "echo \"flag $3\"; exit 1");
    let slot = project.slot();
    hooked(&slot, PATIENCE, |run| slot.post_checkout(&project.head(), run));
    assert!(slot.take_warnings()[0].contains("flag 1"));
}

#[test]
fn with_no_hook_nothing_is_checked_out() {
    let project = Project::new();
    project.sh("echo false > .git/hooks/pre-commit");
    let slot = project.pool("m").claim(None).unwrap();
    assert!(matches!(project.pre_commit(&slot).0, Hooked::Passed(_)));
    assert!(!slot.worktree().exists());
}
