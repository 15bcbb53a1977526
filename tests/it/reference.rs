//! `docs/commands.md` says what the binary's own help says. `UPDATE_DOCS=1` rewrites it.

use std::fs;
use std::path::Path;

use clap::CommandFactory;
use rivals::cli::Cli;

use crate::support::{Project, assert_has};

const MARK: &str = "<!-- The rest is generated from the help text. -->\n";

fn describe(command: &clap::Command) -> String {
    let sentence = |text: Option<&clap::builder::StyledStr>| text.map(ToString::to_string).unwrap_or_default();
    let mut text = format!("\n### `rivals {}`\n\n{}.\n", command.get_name(), sentence(command.get_about()));
    let arguments = command.get_arguments().filter(|argument| !argument.is_global_set() && argument.get_id() != "help");
    for (index, argument) in arguments.enumerate() {
        let values: Vec<String> =
            argument.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        let meaning = [sentence(argument.get_help()), values.join(", ")];
        let meaning: Vec<String> = meaning.into_iter().filter(|part| !part.is_empty()).collect();
        text += if index == 0 { "\n| Argument | Meaning |\n| --- | --- |\n" } else { "" };
        text += &format!("| `{argument}` | {} |\n", meaning.join(": ").replace('|', "\\|"));
    }
    text
}

#[test]
fn the_command_reference_is_true() {
    let mut cli = Cli::command();
    cli.build();
    let commands = cli.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help");
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/commands.md");
    let page = fs::read_to_string(&path).unwrap();
    let wanted = format!("{}{MARK}{}", page.split(MARK).next().unwrap(), commands.map(describe).collect::<String>());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, wanted).unwrap();
    }
    assert!(page == wanted, "docs/commands.md is out of date: run this test with UPDATE_DOCS=1");
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    let project = Project::empty();
    assert_has(&project.rivals(&["completions", "zsh"], 0).stdout, "send-back");
    assert_has(&project.rivals(&["man"], 0).stdout, "Settle a decision");
}
