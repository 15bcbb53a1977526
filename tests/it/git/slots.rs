//! The pool, checkouts and snapshots.

use std::fs;

use rivals::git::{Error, Pool, Repo, Unsaved};
use rivals::process::Cancel;

use super::{Project, checkout, formats, sh};

#[test]
fn a_snapshot_takes_the_files_whatever_the_agent_did_with_git() {
    for format in formats() {
        let project = Project::made_with(format);
        project.sh("git tag -a v1 -m v1");
        let (slot, base) = (project.slot(), project.head());
        let refs = project.sh("git for-each-ref; git stash list");
        assert_eq!(
            sh(slot.worktree(), "git status --short; git remote; git describe; git rev-parse HEAD"),
            format!("v1\n{base}")
        );
        let work = "echo 1 > new; git add new; git stash -q; git stash pop -q; git switch -qc mine; git commit -qm Mine
            rm b.txt; echo 2 >> src/a.txt; git update-index --assume-unchanged src/a.txt; mkdir target; touch target/o
            echo hidden > .x; echo .x >> $(git rev-parse --git-dir)/info/exclude";
        sh(slot.worktree(), work);
        let tree = slot.snapshot().unwrap();
        assert_eq!(project.changes(&base, &tree), "Added .x, Deleted b.txt, Added new, Modified src/a.txt");
        assert_eq!(project.sh("git for-each-ref; git stash list; git status --short"), refs);
    }
}

#[test]
fn a_checkout_undoes_every_edit_and_keeps_ignored_output() {
    let project = Project::new();
    let (slot, base) = (project.slot(), project.head());
    sh(slot.worktree(), "mkdir target; echo warm > target/o");
    let edits = [
        "echo c > b.txt",
        "chmod +x b.txt",
        "rm -r src",
        "mkdir -p deep/er; touch deep/er/stray",
        "rm .gitignore",
        "echo hidden >> .gitignore; touch hidden",
        "echo hidden > src/.gitignore; touch src/hidden",
        "mv src elsewhere; ln -s elsewhere src",
        "git init -q inner; touch inner/f",
        "git rm -q --cached b.txt; git commit -qm Mine; touch $(git rev-parse --git-dir)/index.lock",
        "rm -r $(git rev-parse --git-dir)/objects",
    ];
    for edit in edits {
        sh(slot.worktree(), edit);
        checkout(&slot, &base);
        let found = sh(slot.worktree(), "git status --short; git rev-parse HEAD; find . -type f | sort; cat b.txt");
        assert_eq!(found, format!("{base}\n./.git\n./.gitignore\n./b.txt\n./src/a.txt\n./target/o\nb"), "after {edit}");
    }
}

#[test]
fn an_edit_of_the_same_size_at_once_after_a_checkout_is_seen() {
    let project = Project::new();
    let (slot, base) = (project.slot(), project.head());
    for _ in 0..10 {
        fs::write(slot.worktree().join("b.txt"), "c\n").unwrap();
        assert_eq!(project.changes(&base, &slot.snapshot().unwrap()), "Modified b.txt");
        checkout(&slot, &base);
        assert_eq!(fs::read_to_string(slot.worktree().join("b.txt")).unwrap(), "b\n");
    }
}

#[test]
fn output_that_the_next_commit_does_not_ignore_is_removed() {
    let project = Project::new();
    let slot = project.slot();
    sh(slot.worktree(), "mkdir target; touch target/o");
    slot.snapshot().unwrap();
    let next = project.commit("rm .gitignore");
    checkout(&slot, &next);
    assert_eq!(project.changes(&next, &slot.snapshot().unwrap()), "");
}

#[test]
fn an_agent_finds_its_stash_again_and_the_next_item_does_not() {
    let project = Project::new();
    sh(project.slot().worktree(), "echo c > b.txt; git stash -q");
    for (prefer, stashes) in [(Some(1), 1), (None, 0)] {
        let slot = project.pool("m").claim(prefer).unwrap();
        checkout(&slot, &project.head());
        assert_eq!(sh(slot.worktree(), "git stash list").lines().count(), stashes);
    }
}

#[test]
fn copies_arrive_and_are_never_committed() {
    let project = Project::new();
    let base = project.commit("mkdir -p apps/web; touch apps/web/main");
    project.sh("echo KEY=1 > .env; echo web > 'apps/web/é [1].local'; mkdir certs; echo pem > certs/a");
    let pool = Pool::new(&project.repo, &project.state(), "m", &[".env", "apps/*/*.local", "certs/", "b.txt"]).unwrap();
    let slot = pool.claim(None).unwrap();
    checkout(&slot, &base);
    assert_eq!(sh(slot.worktree(), "git status --short; cat .env apps/web/*.local certs/a"), "KEY=1\nweb\npem");
    sh(slot.worktree(), "echo c > b.txt; touch certs/b");
    assert_eq!(project.changes(&base, &slot.snapshot().unwrap()), "Modified b.txt");
    sh(slot.worktree(), "rm .gitignore; git add -f .env; rm .env; ln -s ../outside .env");
    assert_eq!(project.changes(&base, &slot.snapshot().unwrap()), "Deleted .gitignore, Modified b.txt");
    checkout(&slot, &base);
    assert_eq!(sh(slot.worktree(), "test ! -e ../outside; cat .env"), "KEY=1");
}

#[test]
fn personal_settings_leave_a_slot_whole_and_the_checkout_untouched() {
    let project = Project::new();
    project.script("../monitor", "touch \"$0.ran\"");
    project.sh("git sparse-checkout set --sparse-index nothing; git update-index --split-index 2>/dev/null || true
        echo '*.swp' > ../ignore; git config core.excludesFile \"$PWD/../ignore\"
        for pair in core.autocrlf=true core.safecrlf=true core.splitIndex=true feature.manyFiles=true core.ignoreStat=true \
            submodule.recurse=true status.showUntrackedFiles=no clean.requireForce=true \"core.fsmonitor=$PWD/../monitor\"
        do git config \"${pair%%=*}\" \"${pair#*=}\"; done");
    let look = || project.sh("ls .git | grep -v rivals; cksum .git/index; ls");
    let (before, slot, base) = (look(), project.slot(), project.head());
    assert_eq!(fs::read_to_string(slot.worktree().join("src/a.txt")).unwrap(), "a\r\n");
    assert_eq!(sh(slot.worktree(), "git status --short; printf 'c\\r\\n' > src/a.txt; echo lf > new; touch x.swp"), "");
    let tree = slot.snapshot().unwrap();
    assert_eq!(project.changes(&base, &tree), "Added new, Modified src/a.txt");
    assert_eq!(project.text(&tree, "src/a.txt").unwrap(), "c\n");
    assert_eq!(look(), before);
    assert!(!project.root.join("../monitor.ran").exists());
}

#[test]
fn a_filter_gives_agents_content_and_commits_pointers() {
    let project = Project::new();
    project.sh("git config filter.vault.clean 'sed s/content/pointer/'; git config filter.vault.smudge 'sed s/pointer/content/'");
    project.commit("echo '*.bin filter=vault' > .gitattributes; echo content 1 > a.bin");
    let slot = project.slot();
    assert_eq!(sh(slot.worktree(), "touch a.bin; git status --short; cat a.bin; echo content 2 > b.bin"), "content 1");
    assert_eq!(project.text(&slot.snapshot().unwrap(), "b.bin").unwrap(), "pointer 2\n");
}

#[test]
fn a_filter_kept_in_the_repository_runs_as_the_user_has_it() {
    let project = Project::new();
    project.script("tools/clean", "sed s/content/pointer/");
    project.commit("git config filter.vault.clean tools/clean; echo '*.bin filter=vault' > .gitattributes");
    let slot = project.slot();
    sh(slot.worktree(), "echo 'echo from the agent' >> tools/clean; echo content > a.bin");
    assert_eq!(project.text(&slot.snapshot().unwrap(), "a.bin").unwrap(), "pointer\n");
}

#[test]
fn a_worktree_of_a_bare_repository_works() {
    let project = Project::new();
    project.sh("git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../linked main");
    let repo = Repo::discover(&project.root.join("../linked")).unwrap();
    assert!(!repo.has_uncommitted_changes(&[]).unwrap());
    let slot = Pool::new(&repo, &project.state(), "m", &[".env"]).unwrap().claim(None).unwrap();
    checkout(&slot, &project.head());
    sh(slot.worktree(), "echo 1 > new");
    let saved = repo.checkpoint("refs/rivals/m/W1", &project.head(), &slot.snapshot().unwrap(), "Save").unwrap();
    repo.create_branch("rivals/m", &project.head()).unwrap();
    repo.advance("rivals/m", &project.head(), &saved).unwrap();
    assert_eq!(project.sh("git -C ../linked show rivals/m:new"), "1");
}

#[test]
fn shallow_and_partial_clones_work() {
    let project = Project::new();
    project.commit("git config uploadpack.allowFilter true; echo c > b.txt");
    for (name, options) in [("shallow", "--depth 1"), ("partial", "--filter=blob:none --sparse")] {
        project.sh(&format!("git clone -q {options} \"file://$PWD\" ../{name}"));
        let repo = Repo::discover(&project.root.join("..").join(name)).unwrap();
        let slot = Pool::new(&repo, &project.state(), "m", &[".env"]).unwrap().claim(None).unwrap();
        checkout(&slot, &project.head());
        assert_eq!(sh(slot.worktree(), "git log >/dev/null; cat src/a.txt; echo d > src/a.txt"), "a");
        let saved = repo.checkpoint("refs/rivals/m/W1", &project.head(), &slot.snapshot().unwrap(), "Save").unwrap();
        assert!(repo.diff_text(&project.head(), &saved).unwrap().contains("-a\n+d\n"));
        assert_eq!(repo.recent_subjects(&saved, 2).unwrap(), ["Save", "Change"]);
        assert!(repo.recent_subjects(&saved, 9).unwrap().len() < 4);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_survives_a_snapshot_and_a_revert() {
    let project = Project::new();
    let (slot, base) = (project.slot(), project.head());
    sh(slot.worktree(), "mkdir \"$(printf 'd\\377')\"; echo 1 > \"$(printf 'd\\377/a\\nb')\"");
    let tree = slot.snapshot().unwrap();
    let path = project.repo.changes(&base, &tree).unwrap().remove(0).path;
    assert_eq!(path.as_os_str().as_encoded_bytes(), b"d\xff/a\nb");
    assert!(project.repo.diff_text(&base, &tree).unwrap().contains("+1\n"));
    assert_eq!(project.repo.take_paths(&tree, &base, &[path]).unwrap(), project.repo.tree_of(&base).unwrap());
}

#[test]
fn a_broken_worktree_is_rebuilt_and_its_files_set_aside() {
    let project = Project::new();
    let slot = project.slot();
    slot.set_stamp("setup", "done").unwrap();
    sh(slot.worktree(), "echo precious > notes; rm .git");
    checkout(&slot, &project.head());
    assert_eq!((sh(slot.worktree(), "git status --short; ls"), slot.stamp("setup")), ("b.txt\nsrc".into(), None));
    let warning = slot.take_warnings().remove(0);
    assert_eq!(sh(warning.split_once("; see ").unwrap().1.as_ref(), "cat notes"), "precious");

    fs::remove_dir_all(project.state()).unwrap();
    assert_eq!(project.changes(&project.head(), &slot.snapshot().unwrap()), "");
    checkout(&slot, &project.head());
    assert_eq!(sh(slot.worktree(), "git status --short; ls"), "b.txt\nsrc");
    assert!(slot.tmp().is_dir() && slot.scratch().is_dir());
}

#[test]
fn an_agent_that_replaces_the_git_folder_keeps_its_work() {
    let project = Project::new();
    let slot = project.slot();
    sh(slot.worktree(), "rm .git; git init -q; git config core.fsmonitor 'touch ran'; echo 1 > new");
    assert_eq!(project.changes(&project.head(), &slot.snapshot().unwrap()), "Added new");
    assert_eq!(sh(slot.worktree(), "git status --short"), "?? new");
}

#[test]
fn a_damaged_private_index_loses_nothing() {
    let project = Project::new();
    project.commit("mkdir target; touch target/tracked; git add -f target");
    let slot = project.slot();
    sh(slot.worktree(), "echo 1 > new; echo torn > ../.private/index; touch ../.private/index.lock");
    drop(slot);
    let slot = project.pool("m").claim(Some(1)).unwrap();
    assert_eq!(project.changes(&project.head(), &slot.snapshot().unwrap()), "Added new");
}

#[test]
fn missions_share_slots_but_not_unsaved_work() {
    let project = Project::new();
    let (slot, other) = (project.slot(), project.pool("other"));
    assert_eq!([slot.number(), other.claim(Some(1)).unwrap().number()], [1, 2]);
    slot.mark_unsaved("W1").unwrap();
    sh(slot.worktree(), "echo half > done");
    assert!(matches!(slot.checkout(&project.head(), &Cancel::new()), Err(Error::Unsaved(_))));
    drop(slot);
    assert_eq!([other.claim(Some(1)), project.pool("m").claim(None)].map(|slot| slot.unwrap().number()), [2, 3]);
    assert!(other.unsaved().unwrap().is_empty());

    let slot = project.pool("m").unsaved().unwrap().remove(0);
    assert_eq!(slot.unsaved(), Some(Unsaved { mission: "m".into(), item: "W1".into(), parent: project.head() }));
    assert_eq!(project.changes(&project.head(), &slot.snapshot().unwrap()), "Added done");
    slot.mark_saved().unwrap();
    drop(slot);
    assert_eq!(other.claim(None).unwrap().number(), 1);
}

#[test]
fn a_fresh_slot_has_no_ignored_files_and_leaves_nothing() {
    let project = Project::new();
    sh(project.slot().worktree(), "mkdir target; touch target/o");
    let fresh = project.pool("m").fresh().unwrap();
    checkout(&fresh, &project.head());
    assert_eq!(sh(fresh.worktree(), "ls"), "b.txt\nsrc");
    let folders = [fresh.worktree().to_owned(), fresh.tmp().to_owned()];
    drop(fresh);
    assert!(!folders.iter().any(|folder| folder.exists()));
}

#[test]
fn a_persons_edits_wait_in_their_worktree() {
    let project = Project::new();
    let pool = project.pool("m");
    assert!(pool.taken_over("W1", &project.head()).unwrap().is_none());
    let worktree = pool.take_over("W1", &project.head()).unwrap();
    sh(&worktree, "echo mine > b.txt");
    assert_eq!(pool.take_over("W1", &project.head()).unwrap(), worktree);
    let slot = project.pool("m").taken_over("W1", &project.head()).unwrap().unwrap();
    assert_eq!(project.changes(&project.head(), &slot.snapshot().unwrap()), "Modified b.txt");
    slot.discard();
    assert!(!worktree.exists());
}

#[test]
fn cleaning_spares_slots_in_use_and_unsaved_work() {
    let project = Project::new();
    let [busy, marked, idle] = [(); 3].map(|()| project.slot());
    marked.mark_unsaved("W1").unwrap();
    let kept = project.pool("m").take_over("W2", &project.head()).unwrap();
    let worktrees = [busy.worktree(), marked.worktree(), &kept, idle.worktree()].map(|path| path.to_owned());
    drop((marked, idle));
    let cleaned = Pool::clean(&project.repo, &project.state(), |_| false).unwrap();
    assert_eq!(worktrees.map(|path| path.exists()), [true, true, true, false]);
    assert_eq!((cleaned.removed, cleaned.kept.len(), cleaned.bytes > 0), (1, 3, true));
}

#[test]
fn an_edit_is_seen_among_many_folders_and_beside_much_build_output() {
    let project = Project::new();
    let base = project.commit("mkdir $(seq 100); for n in $(seq 100); do echo 1 > $n/f; done");
    let slot = project.slot();
    for output in ["true", "mkdir target; cd target; touch $(seq 1000)"] {
        sh(slot.worktree(), output);
        checkout(&slot, &base);
        sh(slot.worktree(), "echo 2 > 77/f");
        assert_eq!(project.changes(&base, &slot.snapshot().unwrap()), "Modified 77/f");
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs_gives_agents_content_and_commits_pointers() {
    let project = Project::new();
    project.commit("git lfs install --local; git lfs track '*.bin'; echo content 1 > a.bin");
    project.repo.preflight(None).unwrap();
    let (slot, other) = (project.slot(), project.slot());
    let work = "echo spoilt > a.bin; git checkout -q a.bin; git status --short; cat a.bin; echo content 2 > b.bin";
    assert_eq!(sh(slot.worktree(), work), "content 1");
    let tree = slot.snapshot().unwrap();
    assert_eq!(project.changes(&project.head(), &tree), "Added b.bin");
    assert!(project.text(&tree, "b.bin").unwrap().starts_with("version https://git-lfs"));
    drop(slot);
    other.stage(&project.head(), &tree, &Cancel::new()).unwrap();
    assert_eq!(sh(other.worktree(), "git status --short; cat b.bin"), "A  b.bin\ncontent 2");
    assert_eq!(project.sh("git status --short --ignored"), "");
}
