use std::collections::BTreeSet;

use super::*;

struct Listed<'a>(&'a [(&'a str, &'a str)]);

impl Files for Listed<'_> {
    fn list(&self, folder: &str) -> Vec<String> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let inside = self.0.iter().filter_map(|(path, _)| path.strip_prefix(&prefix));
        let names: BTreeSet<&str> = inside.filter_map(|rest| rest.split_inclusive('/').next()).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    fn read(&self, path: &str) -> Option<String> {
        self.0.iter().find(|(known, _)| *known == path).map(|(_, text)| (*text).to_owned())
    }
}

/// Setup, format, test and lint.
fn commands(files: &[(&str, &str)]) -> [String; 4] {
    let Detected { setup, format, test, lint, .. } = detect(&Listed(files));
    [setup, format, test, lint].map(Option::unwrap_or_default)
}

#[test]
fn an_empty_project_has_no_commands() {
    assert_eq!(detect(&Listed(&[("README.md", "")])), Detected::default());
}

#[test]
fn cargo_is_linted_and_formatted_only_where_the_project_does_so() {
    let workspace = [("Cargo.toml", "[workspace]"), ("core/Cargo.toml", "[package]")];
    assert_eq!(commands(&workspace), ["", "", "cargo test --workspace --no-fail-fast", ""]);
    let ci = (".github/workflows/ci.yml", "run: cargo fmt --check && cargo clippy -- -D warnings");
    let expected = ["", "cargo fmt --all", "cargo test --no-fail-fast", "cargo clippy -- -D warnings"];
    assert_eq!(commands(&[("Cargo.toml", "[package]"), ci]), expected);
}

#[test]
fn the_lock_file_names_the_package_manager() {
    let package =
        ("package.json", r#"{"scripts": {"test": "vitest", "lint": "eslint", "format": "prettier --check ."}}"#);
    let expected = ["pnpm install --no-frozen-lockfile", "", "pnpm test", "pnpm run lint"];
    assert_eq!(commands(&[package, ("pnpm-lock.yaml", "")]), expected);
    assert_eq!(commands(&[package, ("bun.lock", "")])[2], "bun run test");
    assert_eq!(commands(&[package, ("yarn.lock", ""), (".yarnrc.yml", "")])[0], "yarn install --no-immutable");
    assert!(commands(&[package])[0].ends_with("--no-package-lock"));
}

#[test]
fn npms_placeholder_is_no_test_command() {
    let package = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "dev": "vite"}}"#;
    let detected = detect(&Listed(&[("package.json", package)]));
    assert_eq!((detected.test, detected.app.as_deref()), (None, Some("npm run dev -- --port $RIVALS_PORT")));
}

#[test]
fn a_plain_node_server_and_static_pages_are_apps_and_a_command_line_tool_is_not() {
    let app = |files: &[(&str, &str)]| detect(&Listed(files)).app.unwrap_or_default();
    let package = ("package.json", r#"{"scripts": {"start": "node ./src/main.js"}}"#);
    assert_eq!(app(&[package, ("src/main.js", "server.listen(process.env.PORT)")]), "PORT=$RIVALS_PORT npm run start");
    assert_eq!(app(&[package, ("src/main.js", "console.log(1)")]), "");
    assert!(app(&[("public/index.html", "")]).ends_with("--directory ./public"));
}

#[test]
fn python_gets_its_test_dependencies_in_an_environment_of_its_own() {
    let project = ("pyproject.toml", "[build-system]\n[project.optional-dependencies]\ntest = ['pytest>=8']");
    let [setup, _, test, lint] = commands(&[project, ("requirements-dev.txt", "")]);
    assert!(setup.ends_with("pip install --quiet pytest -r requirements-dev.txt -e '.[test]'"), "{setup}");
    assert!(test.starts_with(".venv/bin/python -m pytest") && lint.is_empty());
    assert_eq!(commands(&[project, ("uv.lock", "")])[0], "uv sync --extra test");
}

#[test]
fn a_makefile_counts_only_with_a_test_target() {
    assert_eq!(commands(&[("Makefile", "test := 1\nall:\n\techo test: done")])[2], "");
    assert_eq!(
        commands(&[("Makefile", "lint test: all\n"), ("tests/test_a.py", "")]),
        ["", "", "make test", "make lint"]
    );
}

#[test]
fn a_monorepo_tests_each_project_whatever_the_others_do() {
    let web = ("my web/package.json", r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}"#);
    let [setup, _, test, _] = commands(&[("services/api/go.mod", ""), web, ("examples/x/Cargo.toml", "")]);
    assert_eq!(setup, "(cd './my web' && npm install --no-audit --no-fund --no-package-lock)");
    let each = "(cd './my web' && npm test) || failed=$?; (cd ./services/api && go test ./...) || failed=$?";
    assert_eq!(test, format!("failed=0; {each}; exit $failed"));
}
