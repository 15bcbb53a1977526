use super::*;
use crate::config::changes;
use crate::mission::{PathSet, Size};

fn file(text: &str) -> Option<ConfigFile> {
    Some(ConfigFile::new("config.toml", text))
}

fn stored(settings: &Settings) -> Settings {
    serde_json::from_value(serde_json::to_value(settings).unwrap()).unwrap()
}

#[test]
fn later_layers_win_key_by_key() {
    let user = file("jobs = 2\ntheme = 'paper'\n[limits]\nattempts = 9\n[checks]\nlint = ''");
    let repository = file("jobs = 5\n[limits]\nsilence = '90s'\n[checks]\ntest = 'make check'");
    let detected = Detected {
        setup: Some("npm ci".into()),
        test: Some("npm test".into()),
        lint: Some("npm run lint".into()),
        ..Detected::default()
    };
    let flags = Overrides { jobs: Some(7), ..Overrides::default() };
    let settings =
        Settings::default().stack(user.as_ref(), repository.as_ref(), flags).unwrap().with_detected(&detected);
    assert_eq!((settings.jobs, &*settings.theme), (7, "paper"));
    assert_eq!((settings.limits.attempts, settings.limits.silence.as_secs()), (9, 90));
    let checks = [&settings.checks.setup, &settings.checks.test, &settings.checks.lint].map(Option::as_deref);
    assert_eq!(checks, [Some("npm ci"), Some("make check"), None]);
}

#[test]
fn faces_commands_count_only_where_there_is_no_test_command() {
    let proposed = ProposedChecks { test: Some("his".into()), lint: Some("his".into()), ..ProposedChecks::default() };
    let with = |text| Settings::parse(text).unwrap().with_proposal(Some(&proposed)).checks.clone();
    assert_eq!(with("checks.test = 'ours'").lint, None);
    assert_eq!(with("checks.lint = 'ours'").lint.as_deref(), Some("ours"));
    assert_eq!(with("").test.as_deref(), Some("his"));
}

#[test]
fn a_missing_file_and_an_unrepeated_flag_change_nothing() {
    let flags = Overrides { budget_usd: Some(5.0), ..Overrides::default() };
    let first =
        Settings::default().stack(file("jobs = 2").as_ref(), file("limits.attempts = 2").as_ref(), flags).unwrap();
    let again = stored(&first).stack(None, file("limits.attempts = 3").as_ref(), Overrides::default()).unwrap();
    assert_eq!(changes(&first, &again), ["limits.attempts is now 3 (was 2)"]);
}

#[test]
fn secrets_reach_neither_the_journal_nor_the_list_of_changes() {
    let text = "[worktree.env]\nAPI_KEY = 'hush'\nDB = 'pg://app:hush@db'\nREGION = 'eu'\n[backends.claude.env]\nTOKEN = 'hush'";
    let settings = Settings::parse(text).unwrap();
    assert_eq!(settings.worktree.env["API_KEY"], "hush");
    assert!(!serde_json::to_string(&settings).unwrap().contains("hush"));
    assert_eq!(stored(&settings), settings);
    let moved = Settings::parse(&text.replace("'eu'", "'us'")).unwrap();
    assert_eq!(changes(&stored(&settings), &moved), ["worktree.env.REGION has a new value"]);
}

#[test]
fn a_role_takes_its_model_by_size_and_leaves_it_behind_on_a_fallback() {
    let text = "backends.codex.model = 'own'\n[roles.ba]\nmodel = { small = 's', large = 'l' }\nescalate = 'x'";
    let settings = Settings::parse(text).unwrap();
    let model = |backend, size, escalated| settings.model(Role::Ba, backend, Some(size), escalated);
    assert_eq!(model("claude", Size::Small, false), Some("s"));
    assert_eq!(model("claude", Size::Medium, false), Some("l"));
    assert_eq!(model("claude", Size::Small, true), Some("x"));
    assert_eq!(model("codex", Size::Small, true), Some("own"));
}

#[test]
fn hooks_and_agent_settings_are_protected_without_asking() {
    let protected = PathSet::new(&Settings::default().protected()).unwrap();
    assert!([".rivals/x", ".husky/pre-commit", ".claude/settings.json"].iter().all(|path| protected.contains(path)));
    assert!(!protected.contains("CLAUDE.md"));
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_way_out() {
    let mistakes = [
        (
            "\n[limits]\nitem_rejctions = 3",
            "line 3: unknown key `limits.item_rejctions`; did you mean `item_rejections`?",
        ),
        ("[limit]", "line 1: unknown key `limit`; did you mean `limits`?"),
        ("jobs = 0", "line 1: `jobs`: give a number from 1 to 256"),
        ("jobs = -1", "line 1: `jobs`: give a whole number"),
        ("[limits]\nbudget_usd = nan", "line 2: `limits.budget_usd`: give an amount"),
        ("[limits]\nrun = 60", "line 2: `limits.run`: give a time with its unit"),
        ("backend = 'claud'", "line 1: `backend`: there is no backend `claud`"),
        ("\n[backends.mine]", "line 2: `backends.mine`: give its `command`"),
        ("[backends.mine]\ncommand = 'agent'", "line 2: `backends.mine.command`: give a list"),
        ("[roles.lynh]", "line 1: `roles.lynh`: `lynh` is unknown; did you mean `lynch`?"),
        ("[roles.ba]\nmodel = { tiny = 'x' }", "line 2: `roles.ba.model`: give a model's name"),
        ("[roles.amy]\nmcp = ['db']", "line 2: `roles.amy.mcp`: there is no `[mcp.db]` table"),
        ("[guards]\ndanger = ['src/[']", "line 2: `guards.danger`: `src/[` is not a glob"),
        ("[worktree]\ncopy = ['../x']", "line 2: `worktree.copy`: `../x` is not a path in the repository"),
        ("[[checks.extra]]\npaths = ['a']\nrun = 'x'\n[[checks.extra]]", "line 4: `checks.extra[1]`: give `paths`"),
        ("[checks.extra]\nrun = 'x'", "line 1: `checks.extra`: give a list; a table in one is headed by `[[...]]`"),
        ("worktree.copy = ['**/.env']", "line 1: `worktree.copy`: `**/.env` would search every folder"),
        ("sandbox.env = ['KEY=hush']", "line 1: `sandbox.env`: give only names"),
        ("[role.ba]", "did you mean `roles`?"),
        ("jobs = 1\njobs = 2", "line 2: this is not valid TOML"),
    ];
    for (text, expected) in mistakes {
        let message = Settings::parse(text).unwrap_err().to_string();
        assert!(message.starts_with(CONFIG_PATH) && message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn a_virtual_environment_is_made_only_for_a_test_command_that_uses_it() {
    let detected = Detected { setup: Some("venv".into()), stands_alone: true, ..Detected::default() };
    let sets_up = |text| Settings::parse(text).unwrap().with_detected(&detected).checks.setup.is_some();
    assert_eq!(["", "checks.test = '.venv/bin/pytest -x'", "checks.test = 'tox'"].map(sets_up), [true, true, false]);
}

#[test]
fn a_test_command_of_ones_own_keeps_what_was_detected_and_needs_no_setup() {
    let [setup, format, lint, app] = ["venv", ".venv/bin/ruff", "go vet", "serve"].map(|command| Some(command.into()));
    let detected = Detected { setup, format, lint, app, stands_alone: true, ..Detected::default() };
    let settings = Settings::parse("checks.test = 'make test'").unwrap().with_detected(&detected);
    assert_eq!(settings.checks.commands().collect::<Vec<_>>(), [("test", "make test"), ("lint", "go vet")]);
    assert_eq!(settings.app.start.as_deref(), Some("serve"));
}
