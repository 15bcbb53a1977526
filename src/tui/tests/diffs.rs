//! The final diff: its rows, and where a comment lands.

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Signature};

use super::{Rig, checkout};

/// The final review's diff of one file, from the first of these versions to the second.
fn reviewing(versions: [(&str, FileMode); 2]) -> Rig {
    let mut rig = Rig::with_commits(checkout::reviewed(), |repo, scenario| {
        let commit = |(text, mode): (&str, FileMode)| {
            let empty = repo.find_tree(repo.treebuilder(None).unwrap().write().unwrap()).unwrap();
            let mut tree = TreeUpdateBuilder::new();
            tree.upsert("till", repo.blob(text.as_bytes()).unwrap(), mode).unwrap();
            let tree = repo.find_tree(tree.create_updated(repo, &empty).unwrap()).unwrap();
            let who = Signature::now("Test", "test@example.com").unwrap();
            repo.commit(None, &who, &who, "Version", &tree, &[]).unwrap().to_string()
        };
        let made_up = [&scenario.mission.origin.base, &scenario.mission.tip].map(ToString::to_string);
        made_up.into_iter().zip(versions.map(commit)).collect()
    });
    rig.size = (80, 24);
    rig.press("i d");
    rig
}

fn edited(old: &str, new: &str) -> Rig {
    reviewing([(old, FileMode::Blob), (new, FileMode::Blob)])
}

fn numbered(lines: usize) -> String {
    (1..=lines).map(|number| format!("line {number}.\n")).collect()
}

#[test]
fn a_comment_on_a_heading_goes_to_the_first_line_below_it() {
    let old = numbered(90);
    let mut rig = edited(&old, &old.replace("line 20.", "twenty").replace("line 70.", "seventy"));
    rig.press("c").shows("Comment on till:17").type_in("Split this file").press("enter").shows("┃ Split this file");
    rig.press("/").type_in("@@ -67").press("enter c").shows("Comment on till:67");
}

#[test]
fn the_line_that_is_being_commented_on_stays_in_view_and_chosen() {
    let mut rig = edited("", &numbered(60));
    rig.press("G c").shows("Comment on till:60").shows("▌  60 + line 60.");
    rig.type_in("Last").press("enter").shows("▌  60 + line 60.").shows("┃ Last");
}

#[test]
fn a_file_that_becomes_a_program_says_so() {
    reviewing([("true\n", FileMode::Blob), ("true\n", FileMode::BlobExecutable)]).shows("mode 100644 → 100755");
}

#[test]
fn a_changed_word_is_marked_on_both_of_its_lines() {
    let mut rig = edited("one é is old\ntwo is gone\nkept\n", "one é is new\nkept\n");
    let buffer = rig.buffer();
    let marked = buffer.content.iter().filter(|cell| cell.modifier.contains(ratatui::style::Modifier::UNDERLINED));
    assert_eq!(marked.map(|cell| cell.symbol()).collect::<String>(), "oldnew");
}

#[test]
fn a_search_reaches_the_end_of_a_long_diff() {
    edited("", &numbered(50_000)).press("/").type_in("line 49999.").press("enter").shows("▌49999 + line 49999.");
}
