//! Submodules, and repositories that agents make inside their worktree.

use rivals::git::Error;
use rivals::process::Cancel;

use super::{Project, checkout, sh};

/// A project that allows local submodules, and a library for it.
fn with_library() -> (Project, Project) {
    let project = Project::new();
    project.sh("git config protocol.file.allow always");
    (project, Project::new())
}

fn add(library: &Project) -> String {
    format!("git -c protocol.file.allow=always submodule add -q '{}' vendor/lib", library.root.display())
}

#[test]
fn a_nested_repository_becomes_ordinary_files() {
    let project = Project::new();
    let slot = project.slot();
    let work = "git init -q empty; echo 1 > empty/f; git init -q made; cd made; echo 2 > f; git add f
        git -c user.name=A -c user.email=a@example.com commit -qm One; git init -q deeper; echo 3 > deeper/f";
    sh(slot.worktree(), work);
    let tree = slot.snapshot().unwrap();
    assert_eq!(project.changes(&project.head(), &tree), "Added empty/f, Added made/deeper/f, Added made/f");
    assert!(slot.take_warnings()[0].contains("nested repository"));
}

#[test]
fn a_submodule_that_an_agent_adds_is_filled_in_elsewhere_at_its_commit() {
    let (project, library) = with_library();
    let (slot, other) = (project.slot(), project.slot());
    sh(slot.worktree(), &add(&library));
    let saved =
        project.repo.checkpoint("refs/rivals/m/W1", &project.head(), &slot.snapshot().unwrap(), "Save").unwrap();
    assert_eq!(project.changes(&project.head(), &saved), "Added .gitmodules, Added vendor/lib");
    let recorded = library.head();
    library.commit("echo later > b.txt");
    for slot in [&slot, &other] {
        checkout(slot, &saved);
        let found = sh(slot.worktree(), "git status --short; cat vendor/lib/b.txt; git -C vendor/lib rev-parse HEAD");
        assert_eq!(found, format!("b\n{recorded}"));
        checkout(slot, &project.head());
        assert_eq!(sh(slot.worktree(), "ls"), "b.txt\nsrc");
    }
    assert!(!project.root.join(".git/modules").exists());
}

#[test]
fn submodules_of_submodules_come_from_the_users_clones() {
    let (project, library) = with_library();
    let inner = Project::new();
    library.commit(&add(&inner));
    project.commit(&format!(
        "{}; git -c protocol.file.allow=always submodule update -q --init --recursive",
        add(&library)
    ));
    drop((library, inner));
    assert_eq!(sh(project.slot().worktree(), "git status --short; cat vendor/lib/vendor/lib/b.txt"), "b");
}

#[test]
fn a_submodule_can_be_moved_on_or_removed() {
    let (project, library) = with_library();
    let base = project.commit(&add(&library));
    let slot = project.slot();
    let later = library.commit("echo later > b.txt");
    sh(slot.worktree(), &format!("cd vendor/lib; git fetch -q '{}'; git checkout -q {later}", library.root.display()));
    let moved = slot.snapshot().unwrap();
    assert_eq!(project.sh(&format!("git rev-parse {moved}:vendor/lib")), later);
    checkout(&slot, &base);
    sh(slot.worktree(), "rm -r vendor .gitmodules");
    assert_eq!(project.changes(&base, &slot.snapshot().unwrap()), "Deleted .gitmodules, Deleted vendor/lib");
}

#[test]
fn work_inside_a_submodule_is_set_aside_and_its_config_is_never_obeyed() {
    let (project, library) = with_library();
    let base = project.commit(&add(&library));
    let slot = project.slot();
    let work = "cd vendor/lib; echo edited > b.txt; git -c user.name=A -c user.email=a@example.com commit -qam Local
        echo '* filter=x' > .gitattributes; git config filter.x.clean \"touch '$PWD/../../ran'; cat\"; echo A > src/a.txt";
    sh(slot.worktree(), work);
    assert_eq!(project.changes(&base, &slot.snapshot().unwrap()), "");
    let warning = slot.take_warnings().remove(0);
    assert_eq!(sh(warning.split_once("; see ").unwrap().1.as_ref(), "cat vendor/lib/b.txt"), "edited");
    checkout(&slot, &base);
    assert_eq!(sh(slot.worktree(), "test ! -e ran; git status --short; cat vendor/lib/b.txt"), "b");
}

#[test]
fn a_submodule_that_cannot_be_fetched_is_named() {
    let (project, library) = with_library();
    let base = project.commit(&add(&library));
    project.sh("rm -rf .git/modules vendor/lib");
    drop(library);
    let error = project.pool("m").claim(None).unwrap().checkout(&base, &Cancel::new()).unwrap_err();
    assert!(matches!(&error, Error::Submodule { path, .. } if path.ends_with("vendor/lib")), "{error}");
}

#[test]
fn a_relative_url_is_taken_from_origin() {
    let (project, library) = with_library();
    project.commit(&format!("{}; git config -f .gitmodules submodule.vendor/lib.url '../my project'", add(&library)));
    project.sh(&format!("git remote add origin '{}/app.git'", library.scratch.path().display()));
    project.sh("git config --remove-section submodule.vendor/lib; rm -rf .git/modules vendor/lib");
    assert_eq!(sh(project.slot().worktree(), "cat vendor/lib/b.txt"), "b");
}
