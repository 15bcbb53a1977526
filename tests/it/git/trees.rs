//! Reading, comparing, editing and merging commits.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rivals::git::{ConflictKind, Error, LineKind, Repo};

use super::{Project, formats};

#[test]
fn a_repository_is_found_from_a_subfolder_and_from_a_linked_worktree() {
    let project = Project::new();
    assert_eq!(Repo::discover(&project.root.join("src")).unwrap().root(), project.root);
    project.sh("git worktree add -q ../linked -b side; cd ../linked; git commit -q --allow-empty -m Side");
    let linked = Repo::discover(&project.root.join("../linked/src")).unwrap();
    assert_eq!(linked.common_dir(), project.root.join(".git"));
    assert_eq!(linked.head().unwrap().unwrap(), project.sh("git rev-parse side"));
    assert_eq!(linked.current_branch().unwrap().as_deref(), Some("side"));
    assert!(matches!(Repo::discover(project.scratch.path()), Err(Error::NotARepository(_))));
}

#[test]
fn changes_agree_with_git_when_files_and_folders_swap_places() {
    let project = Project::new();
    let base = project.head();
    let next = project.commit("rm -r src b.txt; echo file > src; mkdir b.txt; echo in > b.txt/c; chmod +x .gitignore");
    let expected = "Modified .gitignore, Deleted b.txt, Added b.txt/c, Added src, Deleted src/a.txt";
    assert_eq!(project.changes(&base, &next), expected);
    let paths: Vec<PathBuf> = project.repo.changes(&base, &next).unwrap().into_iter().map(|c| c.path).collect();
    assert_eq!(project.repo.take_paths(&next, &base, &paths).unwrap(), project.repo.tree_of(&base).unwrap());
    assert_eq!(project.repo.take_paths(&base, &next, &paths).unwrap(), project.repo.tree_of(&next).unwrap());
}

#[test]
fn a_diff_is_plain_whatever_the_settings_and_attributes() {
    let project = Project::new();
    let base = project.commit("seq 50 > long.txt; echo '* -diff' > .gitattributes");
    let next = project.commit("git mv long.txt moved.txt; echo B > b.txt; printf 'a\\0b' > image");
    project.sh("git config diff.noprefix true; git config diff.renames false; git update-index --split-index");
    let diff = project.repo.diff_text(&base, &next).unwrap();
    assert!(diff.contains("--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-b\n+B\n"), "{diff}");
    assert!(diff.contains("rename to moved.txt") && diff.contains("Binary files"), "{diff}");
    let changes = project.repo.changes(&base, &next).unwrap();
    let edit = project.repo.file_diff(&changes[0], 3).unwrap();
    assert_eq!(edit.lines(LineKind::Added).map(|line| (line.new, &*line.text)).collect::<Vec<_>>(), [(Some(1), "B")]);
    assert!(project.repo.file_diff(&changes[1], 3).unwrap().binary);
}

#[test]
fn reverting_hunks_from_the_last_to_the_first_gives_the_old_file() {
    let project = Project::new();
    let (repo, head) = (&project.repo, project.head());
    let config =
        ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    proptest!(config, |(old in "([abc]\r?\n){0,20}d?", new in "([abc]\r?\n){0,20}d?", context in 0..3u32)| {
        let before = repo.with_file(&head, "f", old.as_bytes()).unwrap();
        let mut tree = repo.with_file(&head, "f", new.as_bytes()).unwrap();
        let first = repo.changes(&before, &tree).unwrap().pop();
        for hunk in first.iter().flat_map(|change| repo.file_diff(change, context).unwrap().hunks).rev() {
            let change = repo.changes(&before, &tree).unwrap().remove(0);
            tree = repo.revert_hunk(&tree, &change, &hunk).unwrap();
        }
        prop_assert_eq!(tree, before);
    });
}

#[test]
fn a_line_belongs_to_the_item_that_wrote_it_wherever_it_has_moved() {
    let project = Project::new();
    let base = project.commit("printf 'old\\ngone\\n' > f");
    let mut tip = base.clone();
    for (item, content) in
        [("W1", "old\ngone\none\n"), ("W2", "two\ntwo\nold\ngone\none\n"), ("W3", "two\ntwo\nold\none\n")]
    {
        tip = project.landing(&tip, &project.repo.with_file(&tip, "f", content.as_bytes()).unwrap(), item).unwrap();
    }
    let owners = [2, 3, 4].map(|line| project.repo.line_owner(&base, &tip, "f", Some(line)).unwrap().unwrap());
    assert_eq!(owners, ["W2", "W3", "W1"]);
    assert_eq!(project.repo.line_owner(&base, &tip, "b.txt", Some(1)).unwrap(), None);
}

#[test]
fn a_clean_merge_follows_a_rename() {
    for format in formats() {
        let project = Project::made_with(format);
        let base = project.commit("seq 50 > f");
        let ours = project.commit_on(&base, "git mv f g; echo ours > o");
        let theirs = project.commit_on(&base, "echo 51 >> f; rm b.txt");
        let merge = project.repo.merge(&base, &ours, &theirs).unwrap();
        assert_eq!(merge.conflicts, []);
        assert_eq!(project.changes(&ours, &merge.tree), "Deleted b.txt, Modified g");
    }
}

#[test]
fn every_kind_of_conflict_is_named_and_keeps_the_content() {
    let project = Project::new();
    let base = project.commit("echo 0 > lines; echo 1 > kept; echo 2 > lost; printf '\\0' > image; seq 50 > moved");
    let ours = "echo us > lines; echo us > both; echo us >> kept; rm lost; printf '\\0us' > image; git mv moved left
        echo file > swap; ln -s us link";
    let theirs = "echo them > lines; echo them > both; rm kept; echo them >> lost; printf '\\0them' > image
        git mv moved right; mkdir swap; echo inner > swap/inner; ln -s them link";
    let (ours, theirs) = (project.commit_on(&base, ours), project.commit_on(&base, theirs));
    let merge = project.repo.merge(&base, &ours, &theirs).unwrap();
    let kinds: Vec<_> = merge.conflicts.iter().map(|c| (c.path.to_str().unwrap(), c.kind)).collect();
    use ConflictKind::*;
    let expected = [
        ("both", Lines),
        ("image", Whole),
        ("kept", OnlyOurs),
        ("left", OnlyOurs),
        ("lines", Lines),
        ("link", Whole),
        ("lost", OnlyTheirs),
        ("moved", Moved),
        ("right", OnlyTheirs),
        ("swap", FileAndFolder),
    ];
    assert_eq!(kinds, expected);
    let text = |path| project.text(&merge.tree, path).unwrap();
    assert_eq!(text("lines"), "<<<<<<< the mission branch\nus\n=======\nthem\n>>>>>>> this item\n");
    assert_eq!(["kept", "lost", "swap~file", "swap/inner"].map(text), ["1\nus\n", "2\nthem\n", "file\n", "inner\n"]);
    assert_eq!(project.repo.unresolved(&ours, &merge.tree).unwrap(), ["both", "lines"].map(PathBuf::from));
}

#[test]
fn a_union_merge_attribute_is_honoured() {
    let project = Project::new();
    let base = project.commit("mkdir docs; echo 'NEWS merge=union' > docs/.gitattributes; echo old > docs/NEWS");
    let [ours, theirs] = ["us", "them"].map(|line| project.commit_on(&base, &format!("echo {line} >> docs/NEWS")));
    let merge = project.repo.merge(&base, &ours, &theirs).unwrap();
    assert_eq!(
        (project.text(&merge.tree, "docs/NEWS").unwrap().as_str(), merge.conflicts),
        ("old\nus\nthem\n", vec![])
    );
}
