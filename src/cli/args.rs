//! The commands and their flags. The doc comments are the help text, the man page and `docs/commands.md`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use crate::config::{self, Overrides};
use crate::engine::{DETACHED_COMMAND, Options};
use crate::mission::{Action, DecisionId, Gate, Role};

const AFTER_HELP: &str = "\
With no command, rivals opens the unfinished mission, or else the home screen.
New here? `rivals demo` needs no account, and takes about two minutes.

Exit status: 0 done, 1 rivals failed, 2 bad input (nothing was changed), 3 a person is needed, 130 stopped.";

/// Takes a PRD to a proved branch with a team of rival coding agents.
#[derive(Debug, Parser)]
#[command(name = "rivals", version, after_help = AFTER_HELP, max_term_width = 110)]
pub struct Cli {
    /// The mission to act on, in place of the latest
    #[arg(long, global = true, value_name = "ID")]
    pub mission: Option<String>,

    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Have an agent read the repository and write a PRD from an idea, for you to edit
    Draft(DraftArgs),
    /// Start a mission
    Run {
        /// A text file that says what to build
        #[arg(required_unless_present = "issue")]
        prd: Option<PathBuf>,
        /// Take the PRD from a GitHub issue, or from the tracker that is configured
        #[arg(long, value_name = "REF", conflicts_with = "prd")]
        issue: Option<String>,
        /// Post the plan and the result on the issue
        #[arg(long, conflicts_with = "prd")]
        post: bool,
        /// The agent CLI for every role that does not name its own
        #[arg(long, value_name = "NAME")]
        backend: Option<String>,
        /// The commit to start from, in place of HEAD
        #[arg(long, value_name = "REV")]
        base: Option<String>,
        #[command(flatten)]
        engine: EngineArgs,
    },
    /// Carry on with a mission, or watch one that is running
    Resume(EngineArgs),
    /// Watch a scripted crew in a scratch repository, with no account
    Demo(OutputArgs),
    /// Show the board
    Status(JsonArg),
    /// Show the open decisions, and the commands that settle them
    Inbox(JsonArg),
    /// Settle a decision
    Decide(DecideArgs),
    /// Stop the engine and its agents, keeping their work
    Stop,
    /// Start nothing new; what is running finishes
    Pause {
        /// Carry on after a pause
        #[arg(long)]
        off: bool,
    },
    /// Steer an item's agent: it is interrupted and resumed with your note
    Message {
        /// An item's id, or face, sosa or stockwell
        item: String,
        /// What the agent should know or do
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Drop an item and those that depend on it, keeping their checkpoints
    Drop {
        /// An item's id, such as W1
        item: String,
    },
    /// Give the mission up, keeping its branch and checkpoints
    Abandon,
    /// Work on a blocked item yourself: prints the worktree that is kept for it
    TakeOver {
        /// The item's `blocked` decision
        id: DecisionId,
        /// Hand it back: your edits are checkpointed and go to the green check
        #[arg(long)]
        done: bool,
    },
    /// Print what agents and checks have printed
    Logs {
        /// An item's id, or face, sosa or stockwell
        item: Option<String>,
        /// Keep printing while the mission runs
        #[arg(long, short)]
        follow: bool,
    },
    /// Print the mission's report in Markdown: its score, evidence, arguments, time and cost
    Report(JsonArg),
    /// Show success, first-pass, time and cost figures across this repository's missions
    Stats(JsonArg),
    /// Have a fresh agent look for bugs in a finished mission; those it finds become items
    Sweep(EngineArgs),
    /// Write a commented .rivals/config.toml from what is detected
    Init,
    /// Check git, the sandbox, the agent CLIs, the checks and your prompts, and say how to fix what is wrong
    Doctor(JsonArg),
    /// Print a role's built-in prompt, to start a file in .rivals/agents/ from
    Prompt {
        #[arg(value_parser = one_of(Role::ALL.to_vec(), Role::key))]
        role: Role,
    },
    /// Merge an approved mission or open a pull request for it, then deploy it
    Ship(super::ship::ShipArgs),
    /// Serve MCP on stdio, so that another program can start and watch missions
    Mcp(super::mcp::McpArgs),
    /// Take steps in a headless Chromium, as Amy and Stockwell do
    #[command(after_help = crate::browser::guide())]
    Browser {
        /// Such as: open http://localhost:3000 click text=Save screenshot saved
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "STEP")]
        steps: Vec<String>,
    },
    /// Try a prompt, model or backend on changes with and without a planted defect
    Eval(super::eval::EvalArgs),
    /// Propose lessons from past missions, as a branch for you to review
    Retro(SoloArgs),
    /// Free disk space, never at the cost of unmerged work
    Clean,
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,

    #[command(name = DETACHED_COMMAND, hide = true)]
    Engine { options: String },
    #[command(name = crate::demo::CREW_COMMAND, hide = true, disable_help_flag = true)]
    DemoCrew {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, Args)]
pub struct JsonArg {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, Debug, Args)]
pub struct OutputArgs {
    /// Run in the foreground and print progress; the default without a terminal
    #[arg(long)]
    pub headless: bool,
    /// Run headless, printing one JSON event a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct EngineArgs {
    #[command(flatten)]
    pub output: OutputArgs,
    /// Take Sosa's recommended answers, and approve a plan that she passed
    #[arg(long, short)]
    pub yes: bool,
    /// How many items are built at once
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<usize>,
    /// The most to spend before asking you
    #[arg(long, value_name = "USD", allow_negative_numbers = true)]
    pub budget: Option<f64>,
}

#[derive(Debug, Args)]
pub struct SoloArgs {
    /// The agent CLI, unless the role names its own
    #[arg(long, value_name = "NAME")]
    pub backend: Option<String>,
    /// The most to spend
    #[arg(long, value_name = "USD", allow_negative_numbers = true)]
    pub budget: Option<f64>,
}

#[derive(Debug, Args)]
pub struct DraftArgs {
    /// What you want built, in a sentence or two
    #[arg(required = true)]
    pub idea: Vec<String>,
    /// A new file for the PRD, in place of prd/TITLE.md
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Ask nothing: take the recommended answers, and list them as assumptions
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub solo: SoloArgs,
}

#[derive(Debug, Args)]
pub struct DecideArgs {
    /// As `rivals inbox` shows it, such as D3
    pub id: DecisionId,
    #[arg(value_parser = one_of(Action::ALL.to_vec(), Action::name))]
    pub action: Action,
    /// Words for the next agent; for `answer`, the answer
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub note: Option<String>,
    /// An item to send back; may be repeated
    #[arg(long, value_name = "ID")]
    pub item: Vec<String>,
    /// Where the item goes
    #[arg(long, value_parser = one_of(Gate::ALL.map(Gate::role).to_vec(), Role::key))]
    pub stage: Option<Role>,
}

impl EngineArgs {
    /// A bad figure is refused here, before the command has changed anything.
    pub fn options(&self) -> Result<Options, config::Error> {
        let overrides = Overrides { jobs: self.jobs, budget_usd: self.budget, backend: None };
        overrides.check().map(|()| Options { yes: self.yes, overrides, base: None })
    }
}

pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: Vec<T>,
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|value| name(*value)))
        .map(move |text| *all.iter().find(|value| name(**value) == text).expect("clap has checked it"))
}
