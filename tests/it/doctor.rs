//! `rivals doctor`, and `rivals prompt`.

use crate::support::{Project, assert_has, put};

/// A stand-in that knows its version, is signed out, and notes what it was asked.
fn with_claude(version: &str) -> Project {
    let project = Project::new();
    let script = project.home.join("claude.sh");
    put(&script, format!("echo \"$*\" >> ~/asked; [ \"$1\" = --version ] && echo '{version} (Claude Code)'"));
    project.configure(&format!("backend = 'claude'\nbackends.claude.command = ['sh', {script:?}]"));
    project
}

#[test]
fn a_sound_project_can_start_and_is_left_as_it_was() {
    let project = Project::new();
    let report = project.rivals(&["doctor"], 0).stdout;
    for line in ["✓ git", "✓ sandbox", "✓ scripted", "✓ checks    test: sh run-tests.sh", "A mission can start."]
    {
        assert_has(&report, line);
    }
    assert_eq!((project.git(&["status", "--porcelain"]), project.crew.order("")), Default::default());
}

#[test]
fn each_failure_comes_with_its_fix() {
    let project = Project::new();
    put(&project.home.join(".gitconfig"), "[user]\nuseConfigOnly = true\n");
    project.configure(
        "backends.codex.command = ['/no/codex']\nroles.lynch.backend = 'codex'\nchecks.lint = 'CI=1 no-linter .'",
    );
    let report = project.rivals(&["doctor"], 2).stdout;
    for fix in ["git config --global user.name", "npm install -g @openai/codex", "`no-linter` is not on PATH"] {
        assert_has(&report, fix);
    }
    project.configure("jbos = 3");
    assert_has(&project.rivals(&["doctor"], 2).stdout, "jbos");
}

#[test]
fn a_clis_version_and_sign_in_are_checked_with_no_prompt() {
    let mut project = with_claude("2.1.9");
    let report = project.rivals(&["doctor"], 2).stdout;
    assert_has(&report, "! claude    Claude Code 2.1.9 is older than 2.1.358");
    assert_has(&report, "✗ claude    is not signed in. Run `claude auth login`");
    assert_eq!(std::fs::read_to_string(project.home.join("asked")).unwrap(), "--version\nauth status\n");

    project.env.insert("ANTHROPIC_API_KEY".into(), "made-up-key".into());
    let report = project.rivals(&["doctor", "--json"], 0).stdout;
    assert_has(&report, r#"{"subject":"claude","health":"sound","text":"signs in with ANTHROPIC_API_KEY"}"#);
}

#[test]
fn overrides_are_compared_with_the_built_in_prompts() {
    let project = Project::new();
    let built_in = |role| project.rivals(&["prompt", role], 0).stdout;
    project.write(".rivals/agents/amy.md", built_in("amy"));
    project.write(".rivals/agents/ba.md", built_in("ba") + "Money is in cents.\n");
    project.write(".rivals/agents/lynch.md", built_in("lynch").replace("the reviewer", "a critic"));
    project.write(".rivals/agents/linch.md", "Review.");
    let report = project.rivals(&["doctor"], 0).stdout;
    let findings = ["amy.md is a copy", "ba.md is the built-in prompt, with lines added: 1", "linch.md is never used"];
    findings.iter().for_each(|finding| assert_has(&report, finding));
    assert_has(&report, "lynch.md has drifted from the built-in prompt, and lacks 1 of its lines");
}
