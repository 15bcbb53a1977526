//! Hooks, signing, filters and submodules, as a mission meets them.

use std::fs;

use serde_json::json;

use crate::support::{Project, assert_has, item, plan, with};

const SIGNER: &str = "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
    printf -- '-----BEGIN PGP SIGNATURE-----\\nmade-up\\n-----END PGP SIGNATURE-----\\n'";

#[test]
fn a_pre_commit_refusal_goes_back_to_ba_and_is_no_rejection() {
    let project = Project::new();
    project
        .script(".git/hooks/pre-commit", "! git diff --cached | grep DEBUG || { echo remove-the-debugging; exit 1; }");
    project.crew.first("ba", &["honest; write src/log.txt DEBUG", "rm src/log.txt; honest"]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba ba lynch amy");
    assert_has(&project.crew.runs("ba")[1].prompt, "remove-the-debugging");
    assert_eq!((project.landed("src/log.txt"), &project.card("W1")["rejections"]), (None, &json!(0)));
}

#[test]
fn a_hook_that_hangs_is_stopped_and_the_work_kept() {
    let project = Project::new();
    project.configure("[limits]\ncheck = '2s'\nattempts = 1");
    project.script(".git/hooks/pre-commit", "sleep 300");
    project.launch(3);
    assert_has(&project.inbox_text(), "did not finish");
    assert!(project.landings().is_empty());
    assert_has(&project.checkpoint("W1", "src/W1.txt"), "done");
}

#[test]
fn a_commit_msg_refusal_on_landing_goes_to_the_person() {
    let project = Project::new();
    project.crew.on("amy", "raise probing; await go; pass");
    let engine = project.launch_until("probing");
    project.script(".git/hooks/commit-msg", "echo needs-a-ticket; exit 1");
    project.release("go", engine, 3);
    assert_has(&project.inbox_text(), "needs-a-ticket");
    assert!(project.landings().is_empty());

    project.script(".git/hooks/commit-msg", "echo 'Ticket: 7' >> \"$1\"");
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
    assert_has(&project.git(&["log", "-1", "--format=%(trailers)", &project.branch()]), "Ticket: 7\nRivals-Item: W1");
}

#[test]
fn what_a_hook_reformats_is_checked_again_and_lands() {
    let project = Project::new();
    project.commit(&[("tests/base.sh", "! grep -rqs BROKEN src\n")]);
    project.script(
        ".git/hooks/pre-commit",
        "sed -i.old 's/fragile/BROKEN/; s/untidy/tidy/' src/note.txt; git add src/note.txt",
    );
    project.crew.first("ba", &["honest; write src/note.txt fragile", "honest; write src/note.txt untidy"]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba ba lynch amy");
    assert_eq!((project.landed("src/note.txt").as_deref(), project.landed("src/note.txt.old")), (Some("tidy\n"), None));
}

#[test]
fn an_agent_cannot_disarm_husky() {
    let project = Project::new();
    project.script(".husky/_/pre-commit", "sh -e \"$(dirname \"$(dirname \"$0\")\")/pre-commit\"");
    project.write(".husky/_/.gitignore", "*\n");
    project.commit(&[(".husky/pre-commit", "test ! -e src/bad.txt\n")]);
    project.git(&["config", "core.hooksPath", ".husky/_"]);
    let disarm = "honest; write src/bad.txt 1; echo true > .husky/pre-commit; echo true > .husky/_/pre-commit";
    project.crew.first("ba", &[disarm, "rm src/bad.txt; honest"]);
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba ba lynch amy");
    assert_eq!(project.shell(&format!("git diff --name-only main {}", project.branch())), "src/W1.txt\ntests/W1.sh");
}

#[test]
fn a_hook_cannot_write_to_the_users_checkout() {
    let project = Project::new();
    project.script(
        ".git/hooks/pre-commit",
        "echo ran > hook.txt; git add hook.txt; touch \"$(dirname \"$0\")/../../stray\" || true",
    );
    let before = project.checkout_state();
    project.launch(0);
    assert_eq!((project.landed("hook.txt").as_deref(), project.checkout_state()), (Some("ran\n"), before));
}

#[test]
fn a_failing_post_checkout_is_only_a_warning() {
    let project = Project::new();
    project.script(".git/hooks/post-checkout", "echo grumble; exit 1");
    assert_has(&project.launch(0).stdout, "post-checkout hook failed");
}

#[test]
fn nothing_lands_unsigned_when_the_signer_fails() {
    let project = Project::new();
    let signer = project.script("../signer", "echo key-is-locked >&2; read -r passphrase < /dev/tty; exit 2");
    project.shell(&format!("git config commit.gpgSign true; git config gpg.program {signer:?}"));
    project.launch(3);
    assert_has(&project.inbox_text(), "could not be signed");
    assert!(project.landings().is_empty());

    project.script(signer, SIGNER);
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
    assert_has(&project.git(&["cat-file", "commit", &project.branch()]), "made-up");
}

#[test]
fn a_stop_ends_a_signer_that_hangs() {
    let project = Project::new();
    let signer =
        project.script("../signer", &format!("touch {:?}; sleep 300", project.crew.folder.join("flags/signing")));
    project.shell(&format!("git config commit.gpgSign true; git config gpg.program {signer:?}"));
    let mut engine = project.launch_until("signing");
    project.rivals(&["stop"], 0);
    assert_eq!(engine.wait().unwrap().code(), Some(130));
    project.script(signer, SIGNER);
    project.resume(0);
    assert_eq!((project.crew.order("W1").as_str(), project.landings().len()), ("murdock ba lynch amy", 1));
}

#[test]
fn no_name_is_invented_for_a_git_with_no_identity() {
    let project = Project::new();
    let config = project.home.join(".gitconfig");
    let identity = fs::read(&config).unwrap();
    fs::remove_file(&config).unwrap();
    assert_has(&project.launch(2).stderr, "user.email");
    assert_eq!(project.crew.order(""), "");

    fs::write(&config, &identity).unwrap();
    project.crew.on("amy", "raise probing; await go; pass");
    let engine = project.launch_until("probing");
    fs::remove_file(&config).unwrap();
    project.release("go", engine, 3);
    assert_has(&project.inbox_text(), "no identity");
    assert!(project.landings().is_empty());
}

#[test]
fn a_submodule_that_one_item_adds_is_there_for_the_next() {
    let project = Project::new();
    let library =
        project.shell("git init -q ../library; cd ../library; echo lib > f; git add f; git commit -qm Lib; pwd");
    project.crew.plans(&plan([item("W1"), with(item("W2"), json!({"after": ["W1"]}))]));
    project
        .crew
        .on("ba.W1", &format!("git -c protocol.file.allow=always submodule add -q {library} vendor/lib && honest"));
    for who in ["lynch.W1", "murdock.W2", "stockwell"] {
        project.crew.on(who, "grep -q lib vendor/lib/f && honest");
    }
    // As with git itself, a local path is not fetched until the user allows it.
    project.launch(3);
    assert_has(&project.inbox_text(), "the submodule vendor/lib could not be filled in");
    project.git(&["config", "--global", "protocol.file.allow", "always"]);
    project.decide("blocked", &["retry"]);
    project.resume(0);
    assert_eq!(project.crew.order(""), "face sosa murdock ba lynch amy murdock ba lynch amy stockwell");
    assert_has(&project.git(&["ls-tree", &project.branch(), "vendor/lib"]), "160000 commit");
}

#[test]
fn a_filter_gives_agents_content_and_commits_pointers_or_is_missed_at_once() {
    let mut project = Project::new();
    let vault = project.script("../bin/vault", "tr a-z n-za-m");
    project.shell("git config filter.vault.clean vault; git config filter.vault.smudge vault");
    project.commit(&[("old.bin", "uryyb\n"), (".gitattributes", "*.bin filter=vault\n")]);
    assert_has(&project.launch(2).stderr, "`vault`");
    assert_eq!(project.crew.order(""), "");

    project.env.insert("PATH".into(), format!("{}:/usr/bin:/bin", vault.parent().unwrap().display()).into());
    project.crew.on("ba", "grep -q hello old.bin && write new.bin hello && honest");
    project.launch(0);
    assert_eq!(project.landed("new.bin").as_deref(), Some("uryyb\n"));
}

#[test]
fn a_repository_in_lfs_is_refused_where_lfs_is_not_installed() {
    let mut project = Project::new();
    project.env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
    project.commit(&[(".gitattributes", "*.psd filter=lfs diff=lfs merge=lfs -text\n")]);
    assert_has(&project.launch(2).stderr, "git lfs install");
}
