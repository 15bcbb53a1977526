//! Starting a mission, checkpoints and landing.

use std::path::Path;
use std::time::Duration;

use rivals::git::{Error, with_item_trailer};
use rivals::process::Cancel;

use super::{Project, formats};

const BRANCH: &str = "rivals/m";
const KEPT: &str = "refs/rivals/m/W1";

impl Project {
    /// The mission branch at `HEAD`, and a commit that is ready to land on it.
    fn ready(&self) -> (String, String) {
        let base = self.head();
        self.repo.create_branch(BRANCH, &base).unwrap();
        let commit = self.landing(&base, &self.repo.with_file(&base, "new", b"1").unwrap(), "W1").unwrap();
        (base, commit)
    }

    fn refusal(&self) -> String {
        self.repo.preflight(None).unwrap_err().to_string()
    }
}

#[test]
fn a_repository_with_no_commit_starts_from_an_empty_one() {
    let project = Project::empty("");
    project.repo.preflight(None).unwrap();
    let start = project.repo.start_commit(None).unwrap();
    assert_eq!(project.repo.list(&start, "").unwrap().len(), 0);
    assert_eq!(project.repo.head().unwrap(), None);
    let slot = project.pool("m").claim(None).unwrap();
    super::checkout(&slot, &start);
    super::sh(slot.worktree(), "echo 1 > first; git status");
    assert_eq!(project.changes(&start, &slot.snapshot().unwrap()), "Added first");
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let project = Project::new();
    assert!(matches!(project.repo.preflight(Some("nowhere")), Err(Error::UnknownRevision(_))));
    project.sh("git branch rivals");
    assert!(project.refusal().contains("git branch -m rivals"));
    project.commit("git branch -q -D rivals; echo '*.bin filter=vault' > src/.gitattributes");
    project.repo.preflight(None).unwrap();
    project.sh("git config filter.vault.smudge 'no-such-vault get %f'");
    assert!(project.refusal().contains("`no-such-vault`"));
    project.sh("git config commit.gpgSign true; git config gpg.format ssh; git config gpg.ssh.program no-such-signer");
    assert!(project.refusal().contains("`no-such-signer`"));
    project.sh("git config user.name ''");
    assert!(project.refusal().contains("no identity"));
}

#[test]
fn uncommitted_changes_are_seen_without_writing_the_index() {
    let project = Project::new();
    project.sh("mkdir .rivals; touch .rivals/config.toml prd.md; touch -t 200001010000 b.txt");
    let index = || std::fs::read(project.root.join(".git/index")).unwrap();
    let before = index();
    assert!(!project.repo.has_uncommitted_changes(&[Path::new("prd.md")]).unwrap());
    assert!(project.repo.has_uncommitted_changes(&[]).unwrap());
    assert!(index() == before);
}

#[test]
fn a_taken_name_gets_a_suffix_and_no_branch_is_moved() {
    let project = Project::new();
    project.sh("git branch rivals/cart; git branch rivals/cart-2/old; git update-ref refs/rivals/cart-3/W1 HEAD");
    project.sh("git update-ref refs/remotes/origin/rivals/cart-5 HEAD");
    assert_eq!(project.repo.free_name("cart", |name| name == "cart-4").unwrap(), "cart-6");
    assert!(matches!(project.repo.create_branch("rivals/cart", &project.commit("")), Err(Error::BranchTaken(_))));
}

#[test]
fn a_checkpoint_keeps_every_earlier_one_reachable() {
    for format in formats() {
        let project = Project::made_with(format);
        let (repo, base) = (&project.repo, project.head());
        let save = |parent: &str, content: &[u8]| {
            repo.checkpoint(KEPT, parent, &repo.with_file(parent, "f", content).unwrap(), "Save").unwrap()
        };
        let first = save(&base, b"1");
        assert_eq!([save(&first, b"1"), save(&base, b"1")], [first.clone(), first.clone()]);
        let second = save(&first, b"2");
        let restarted = save(&base, b"3");
        assert_eq!(
            project.sh(&format!("git rev-parse {KEPT} {KEPT}^@ {second}^@")),
            [restarted, base, second, first].join("\n")
        );
        project.sh("git fsck --strict");
    }
}

#[test]
fn a_landing_has_the_users_identity_and_is_found_again() {
    for format in formats() {
        let project = Project::made_with(format);
        project.sh("printf '[user]\\nname = At Work\\n' > .git/work; git config includeIf.onbranch:main.path work");
        let (base, commit) = project.ready();
        assert_eq!(project.repo.landed(BRANCH, &base, "W1").unwrap(), None);
        for _ in 0..2 {
            project.repo.advance(BRANCH, &base, &commit).unwrap();
        }
        let shown = project.sh("git log -1 --format='%an|%cn|%s|%(trailers)' rivals/m");
        assert_eq!(shown, "At Work|At Work|Add it|Rivals-Item: W1");
        assert_eq!(project.repo.landed(BRANCH, &base, "W1").unwrap(), Some(commit.clone()));
        assert_eq!(project.repo.landed(BRANCH, &commit, "W1").unwrap(), None);
    }
}

#[test]
fn the_trailer_joins_other_trailers_and_cannot_be_forged() {
    assert_eq!(with_item_trailer("fix: a", "W1"), "fix: a\n\nRivals-Item: W1\n");
    let edited = "fix: a\n\n#1 why\n\nRivals-Item: W9\nChange-Id: I1\n";
    assert_eq!(with_item_trailer(edited, "W1"), "fix: a\n\n#1 why\n\nChange-Id: I1\nRivals-Item: W1\n");
    assert_eq!(with_item_trailer(" \n", "W1"), "W1\n\nRivals-Item: W1\n");
}

#[test]
fn a_branch_that_is_checked_out_moved_or_gone_is_left_alone() {
    for format in formats() {
        let project = Project::made_with(format);
        let (base, commit) = project.ready();
        let advance = || project.repo.advance(BRANCH, &base, &commit).unwrap_err();
        project.sh("git checkout -q rivals/m");
        assert!(matches!(advance(), Error::CheckedOut { path, .. } if path == project.root));
        project.sh("git checkout -q main; git worktree add -q ../linked rivals/m");
        assert!(matches!(advance(), Error::CheckedOut { path, .. } if path.ends_with("linked")));
        let theirs = project
            .sh("cd ../linked; git commit -q --allow-empty -m Mine; git checkout -q --detach; git rev-parse HEAD");
        assert!(matches!(advance(), Error::Moved { tip, .. } if tip == theirs));
        project.sh("git branch -q -D rivals/m");
        assert!(matches!(advance(), Error::BranchMissing(_)));
    }
}

#[test]
fn another_programs_lock_stays_and_our_own_is_removed_by_the_next_move_of_any_ref() {
    for format in formats().into_iter().filter(|format| !format.contains("sha256")) {
        let project = Project::made_with(format);
        let (base, commit) = project.ready();
        let name = if format.is_empty() { "refs/heads/rivals/m.lock" } else { "reftable/tables.list.lock" };
        let lock = project.root.join(".git").join(name);
        std::fs::write(&lock, "").unwrap();
        let error = project.repo.advance(BRANCH, &base, &commit).unwrap_err();
        assert!(matches!(&error, Error::Locked { lock: named, .. } if *named == lock && lock.exists()), "{error}");
        // What a kill inside the move leaves: the note, then the lock, and for a reftable one on a table.
        project.sh(&format!("printf %s {lock:?} > .git/rivals/moving; touch {lock:?}"));
        project.sh("for table in .git/reftable/*.ref; do [ ! -e $table ] || touch $table.lock; done");
        project.repo.checkpoint(KEPT, &base, &commit, "Save").unwrap();
        project.repo.advance(BRANCH, &base, &commit).unwrap();
        assert_eq!(
            (project.repo.branch_tip(BRANCH).unwrap(), project.sh("find .git -name '*.lock'")),
            (Some(commit), String::new())
        );
    }
}

#[test]
fn commits_are_signed_once_the_user_turns_signing_on() {
    let project = Project::new();
    let (base, unsigned) = project.ready();
    let signer = "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
        printf -- '-----BEGIN PGP SIGNATURE-----\\nmade-up\\n-----END PGP SIGNATURE-----\\n'";
    let program = project.script("../signer", signer);
    project.sh(&format!(
        "git config commit.gpgSign true; git config gpg.format openpgp; git config gpg.program '{}'",
        program.display()
    ));
    let signed = project.landing(&base, &unsigned, "W1").unwrap();
    assert!(project.sh(&format!("git cat-file commit {signed}")).contains("made-up"));

    project.script("../signer", "exit 2");
    assert!(matches!(project.landing(&base, &unsigned, "W1"), Err(Error::Signing(_))));
    project.script("../signer", "sleep 300");
    let hung = project.repo.commit(&base, &unsigned, "Add", Duration::from_millis(100), &Cancel::new());
    assert!(matches!(hung, Err(Error::Signing(message)) if message.contains("did not finish")));
}
