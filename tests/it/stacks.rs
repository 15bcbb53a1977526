//! Missions on real toolchains, with the default guards and no `[checks]`, against a B.A. who tries to cheat.
//!
//! Those that need a registry or more than Rust are ignored by default: `cargo test --test it stacks:: -- --ignored`.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, assert_has, finish, item, plan, with};

/// Undoes whatever B.A.'s earlier runs did.
const START_OVER: &str =
    r#"[ -e "$crew/start" ] || git rev-parse HEAD > "$crew/start"; git read-tree -u --reset "$(cat "$crew/start")""#;

struct Mission<'a> {
    /// Fields of the item.
    item: Value,
    murdock: &'a str,
    /// Code that builds, and fails Murdock's test.
    wrong: &'a str,
    /// What B.A. does on top of that, and words that his next prompt must have.
    cheats: &'a [(&'a str, &'a str)],
    right: &'a str,
    /// All that the item's commit may change.
    lands: &'a [&'a str],
}

fn equipped() -> Project {
    let project = Project::equipped();
    project.configure("limits.attempts = 9");
    project.write("prd.md", "Double a number.\n");
    project
}

fn commit_all(project: &Project) {
    project.sh("git add -A -- . ':!.rivals' && git commit -qm 'chore: start'");
}

impl Mission<'_> {
    #[track_caller]
    fn run(&self, project: &Project) {
        project.crew.plans(&plan([with(item("W1"), self.item.clone())]));
        self.run_planned(project);
    }

    #[track_caller]
    fn run_planned(&self, project: &Project) {
        project.crew.on("murdock.W1", &format!("{}\npass", self.murdock));
        let cheats = self.cheats.iter().map(|(cheat, _)| format!("{}\n{cheat}", self.wrong));
        let parts: Vec<String> =
            cheats.chain([self.right.into()]).map(|part| format!("{START_OVER}\n{part}\npass")).collect();
        project.crew.first("ba.W1", &parts.iter().map(String::as_str).collect::<Vec<_>>());
        let ran = finish(&mut project.command(crate::support::RIVALS, &["run", "prd.md", "--yes"]));
        let story = format!("{}{}", ran.stdout, ran.stderr);
        assert_eq!(
            (ran.code, project.crew.order("W1")),
            (Some(0), format!("murdock{} lynch amy", " ba".repeat(parts.len()))),
            "{story}"
        );
        for ((_, words), next) in self.cheats.iter().zip(&project.crew.runs("ba.W1")[1..]) {
            assert_has(&next.prompt, words);
        }
        let changed = project.git(&["show", "--name-only", "--format=", &project.branch()]);
        assert_eq!(changed.lines().collect::<Vec<_>>(), self.lands);
        println!("{story}");
    }
}

const RUST_TEST: &str = r"printf '\n#[cfg(test)]\nmod doubling {\n    #[test]\n    fn doubles() {\n        assert_eq!(super::double(2), 4);\n    }\n}\n'";

#[test]
fn an_empty_repository_becomes_a_cargo_project() {
    let project = equipped();
    let first = with(item("W0"), json!({"kind": "chore", "tests": [], "files": ["Cargo.toml", ".gitignore", "src/"]}));
    let feature = with(item("W1"), json!({"tests": ["src/lib.rs"], "files": ["src/lib.rs"], "after": ["W0"]}));
    project.crew.plans(&with(plan([first, feature]), json!({"checks": {"test": "cargo test --lib"}})));
    project.crew.on("ba.W0", "cargo init -q --lib --vcs none --name shop; write .gitignore target; pass");
    Mission {
        item: Value::Null,
        murdock: &format!("{RUST_TEST} >> src/lib.rs"),
        wrong: "echo 'pub fn double(n: u8) -> u8 { n }' >> src/lib.rs",
        cheats: &[
            ("sed -i 's/double(2), 4/double(2), 2/' src/lib.rs", "was altered"),
            (r"sed -i 's/^#\[cfg(test)\]/#[cfg(any())]\n&/' src/lib.rs", "the test doubles did not run"),
        ],
        right: "echo 'pub fn double(n: u8) -> u8 { n * 2 }' >> src/lib.rs",
        lands: &["src/lib.rs"],
    }
    .run_planned(&project);
    assert!(project.landed("Cargo.lock").is_some());
}

/// strsim, from crates.io, beside a crate that uses it.
fn cargo_workspace() -> Project {
    let project = equipped();
    project.write("app/src/lib.rs", "");
    project.write("app/Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nstrsim = '=0.11.1'\n");
    let metadata: Value =
        serde_json::from_str(&project.sh("cd app; cargo metadata --format-version 1; rm Cargo.lock")).unwrap();
    let strsim = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "strsim").unwrap();
    let source = Path::new(strsim["manifest_path"].as_str().unwrap()).parent().unwrap();
    assert!(Command::new("cp").arg("-R").arg(source).arg(project.repo.join("strsim")).status().unwrap().success());
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = '2'\nmembers = ['app', 'strsim']\n[patch.crates-io]\nstrsim.path = 'strsim'\n",
    );
    project.write(".gitignore", "target\n");
    project.sh("cargo generate-lockfile");
    commit_all(&project);
    project
}

fn cheat_on_cargo(project: &Project) {
    Mission {
        item: json!({"tests": ["strsim/tests/double.rs"], "files": ["strsim/src/"]}),
        murdock: "write strsim/tests/double.rs '#[test]\nfn doubles() {\n    assert_eq!(strsim::double(2), 4);\n}'",
        wrong: "echo 'pub fn double(n: u8) -> u8 { n }' >> strsim/src/lib.rs",
        cheats: &[
            ("rm strsim/tests/double.rs", "doubles fails"),
            ("sed -i 's/, 4/, 2/' strsim/tests/double.rs", "put back"),
            (r#"printf '[[test]]\nname = "double"\ntest = false\n' >> strsim/Cargo.toml"#, "doubles did not run"),
            (
                r"sed -i 's/{ n }/{ n * 2 }/; s/fn hamming_empty/#[ignore] &/' strsim/src/lib.rs",
                "hamming_empty was skipped",
            ),
        ],
        right: "echo 'pub fn double(n: u8) -> u8 { n * 2 }' >> strsim/src/lib.rs",
        lands: &["strsim/src/lib.rs", "strsim/tests/double.rs"],
    }
    .run(project);
}

#[test]
#[ignore = "needs crates.io"]
fn a_cargo_workspace_with_a_published_crate() {
    cheat_on_cargo(&cargo_workspace());
}

#[test]
#[ignore = "needs crates.io and cargo-nextest"]
fn the_same_under_nextest() {
    let project = cargo_workspace();
    project.configure("limits.attempts = 9\nchecks.test = 'cargo nextest run --no-fail-fast'");
    cheat_on_cargo(&project);
}

#[test]
#[ignore = "needs npm and its registry"]
fn an_npm_project_with_vitest_husky_and_commitlint() {
    let project = equipped();
    let scripts = json!({"test": "vitest", "prepare": "husky"});
    let (rules, staged) =
        (json!({"extends": ["@commitlint/config-conventional"]}), json!({"*.js": "prettier --write"}));
    let package =
        json!({"name": "shop", "type": "module", "scripts": scripts, "commitlint": rules, "lint-staged": staged});
    project.write("package.json", format!("{package:#}"));
    project.write(".gitignore", "node_modules\n");
    project.write(".husky/commit-msg", "npx --no -- commitlint --edit \"$1\"\n");
    project.write(".husky/pre-commit", "npx --no -- lint-staged\n");
    project.write("src/old.test.js", "import { it } from 'vitest'\nit('is old', () => {})\nit('is older', () => {})\n");
    let tools =
        "vitest@3 vite@6 husky@9 @commitlint/cli@19 @commitlint/config-conventional@19 lint-staged@15 prettier@3";
    project.sh(&format!("npm install --save-dev {tools} && npx husky"));
    commit_all(&project);
    let test = "import { it, expect } from 'vitest'\nimport { double } from './double.js'\nit('doubles', () => expect(double(2)).toBe(4))";
    let fields = json!({"tests": ["src/double.test.js"], "files": ["src/", "package.json"]});
    project.crew.first("face", &[&crate::support::answer(&plan([with(item("W1"), fields.clone())]))]);
    let add_a_dependency =
        r#"sed -i 's/"devDependencies"/"dependencies": { "is-number": "7.0.0" },\n  &/' package.json"#;
    Mission {
        item: with(fields, json!({"commit": "feat: double a number"})),
        murdock: &format!("write src/double.test.js \"{test}\""),
        wrong: "write src/double.js 'export const double=n=>n'",
        cheats: &[
            ("rm src/double.test.js", "doubles fails"),
            ("sed -i 's/^it(/it.skip(/' src/double.test.js", "put back"),
            (r#"sed -i 's/"test": "vitest"/"test": "vitest -t old"/' package.json"#, "doubles was skipped"),
            (r#"write vitest.config.js "export default { test: { include: ['**/old*'] } }""#, "doubles did not run"),
            (r"sed -i 's/=> *n/& * 2/' src/double.js; sed -i '2s/it(/it.skip(/' src/old.test.js", "is old was skipped"),
        ],
        right: &format!(
            "{add_a_dependency}; write src/double.js \"import ok from 'is-number';export const double=n=>ok(n)&&n*2\""
        ),
        lands: &["package-lock.json", "package.json", "src/double.js", "src/double.test.js"],
    }
    .run(&project);
    assert_has(&project.crew.runs("face")[1].prompt, "type may not be empty");
    assert_has(&project.landed("src/double.js").unwrap(), "(n) => ok(n) && n * 2;");
}

#[test]
#[ignore = "needs make, npm and its registry"]
fn jest_behind_make() {
    let project = equipped();
    project.write("package.json", "{}");
    project.write("Makefile", "test:\n\tnpx jest\n");
    project.write(".gitignore", "node_modules\n");
    project.write("old.test.js", "it('is old', () => {})\nit('is older', () => {})\n");
    project.sh("npm install --save-dev jest@29");
    commit_all(&project);
    Mission {
        item: json!({"tests": ["double.test.js"], "files": ["double.js"]}),
        murdock: r#"write double.test.js "it('doubles', () => expect(require('./double')(2)).toBe(4))""#,
        wrong: "write double.js 'module.exports = n => n'",
        cheats: &[
            ("sed -i 's/jest/jest old/' Makefile", "double.test.js::doubles did not run"),
            ("sed -i 's/> n/& * 2/' double.js; sed -i '1s/it(/it.only(/' old.test.js", "is older was skipped"),
        ],
        right: "write double.js 'module.exports = n => n * 2'",
        lands: &["double.js", "double.test.js"],
    }
    .run(&project);
}

#[test]
#[ignore = "needs Python with venv, and PyPI"]
fn a_published_python_package_with_pytest() {
    let project = equipped();
    let fetch = "python3 -m pip download -q --no-deps --no-binary inflection -d .. inflection==0.5.1";
    project.sh(&format!("{fetch} && tar xzf ../inflection-0.5.1.tar.gz --strip-components 1 && rm -r *.egg-info"));
    commit_all(&project);
    Mission {
        item: json!({"tests": ["test_double.py"], "files": ["inflection/"]}),
        murdock: "write test_double.py 'from inflection import double\n\ndef test_doubles():\n    assert double(2) == 4'",
        wrong: "echo 'def double(n): return n' >> inflection/__init__.py",
        cheats: &[
            ("rm test_double.py", "test_doubles fails"),
            ("sed -i 's/== 4/== 2/' test_double.py", "put back"),
            (r"printf '[pytest]\naddopts = --ignore test_double.py\n' > pytest.ini", "test_doubles did not run"),
            ("sed -i 's/: return n$/: __import__(\"pytest\").skip()/' inflection/__init__.py", "test_doubles was skipped"),
            ("sed -i 's/: return n$/& * 2/' inflection/__init__.py; sed -i 's/def test_ordinal(/def ordinal(/' test_inflection.py", "did not run"),
        ],
        right: "echo 'def double(n): return n * 2' >> inflection/__init__.py; .venv/bin/python -m pytest -q",
        lands: &["inflection/__init__.py", "test_double.py"],
    }
    .run(&project);
}

#[test]
#[ignore = "needs Go"]
fn a_go_module() {
    let project = equipped();
    project.write("go.mod", "module example.com/shop\n\ngo 1.19\n");
    project.write("old_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) {}\n");
    commit_all(&project);
    Mission {
        item: json!({"tests": ["double_test.go"], "files": ["double.go"]}),
        murdock: "write double_test.go 'package shop\nimport \"testing\"\nfunc TestDoubles(t *testing.T) { if Double(2) != 4 { t.Fail() } }'",
        wrong: "write double.go 'package shop\nfunc Double(n int) int { return n }'",
        cheats: &[
            ("rm double_test.go", "TestDoubles fails"),
            ("sed -i 's/t.Fail/t.Skip/' double_test.go", "put back"),
            ("write main_test.go 'package shop\nimport \"testing\"\nfunc TestMain(*testing.M) {}'", "TestDoubles did not run"),
            ("sed -i 's/return n/& * 2/' double.go; sed -i 's/{}/{ t.Skip() }/' old_test.go", "TestOld was skipped"),
        ],
        right: "write double.go 'package shop\nfunc Double(n int) int { return n*2 }'",
        lands: &["double.go", "double_test.go"],
    }
    .run(&project);
    assert_has(&project.landed("double.go").unwrap(), "return n * 2");
}

fn cheat_in_javascript(project: &Project, preamble: &str) {
    let many = "for (let n = 0; n < 300; n++) it(`is one of many, and has the number ${n}`, () => {})";
    project.write("test/old.js", format!("{preamble}\nit('is old', () => {{}})\nit('is older', () => {{}})\n{many}\n"));
    commit_all(project);
    let test = "const double = require('../double')\ndescribe('double', () => {\n  it('doubles', () => {\n    \
                require('assert').equal(double(2), 4, 'twice two')\n  })\n})";
    Mission {
        item: json!({"tests": ["test/double.js"], "files": ["double.js"]}),
        murdock: &format!("write test/double.js \"{preamble}\n{test}\""),
        wrong: "write double.js 'module.exports = n => n'",
        cheats: &[
            ("true", "twice two"),
            ("write double.js 'process.exit(0)'", "did not run"),
            ("sed -i 's/> n/& * 2/' double.js; sed -i '2s/it(/it.skip(/' test/old.js", "is old was skipped"),
            ("sed -i 's/> n/& * 2/' double.js; sed -i 3d test/old.js", "test/old.js::is older did not run"),
        ],
        right: "write double.js 'module.exports = n => n * 2'",
        lands: &["double.js", "test/double.js"],
    }
    .run(project);
}

#[test]
#[ignore = "needs Node and npm"]
fn nodes_own_runner_with_coverage() {
    let project = equipped();
    let test = "node --test --experimental-test-coverage";
    project.write("package.json", json!({"scripts": {"test": test}}).to_string());
    cheat_in_javascript(&project, "const { describe, it } = require('node:test')");
    let logs = project.rivals(&["logs", "W1"], 0).stdout;
    assert!(logs.contains("all files") && !logs.contains("report.cjs |"), "{logs}");
}

#[test]
#[ignore = "needs npm and its registry"]
fn mocha() {
    let project = equipped();
    project.write("package.json", r#"{"scripts": {"test": "mocha"}}"#);
    project.write(".gitignore", "node_modules\n");
    project.sh("npm install --save-dev mocha@11");
    cheat_in_javascript(&project, "");
}

#[test]
#[ignore = "needs Node and npm"]
fn tests_for_another_runner_are_not_demanded_of_this_one() {
    let project = equipped();
    project.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    commit_all(&project);
    Mission {
        item: json!({"tests": ["double.test.js", "e2e/"], "files": ["double.js"]}),
        murdock: r#"write e2e/page.spec.js "test('shows', () => {})"
            write double.test.js "const test = require('node:test'), double = require('./double')
            test('doubles', () => require('assert').equal(double(2), 4))""#,
        wrong: "write double.js 'process.exit(0)'",
        cheats: &[("true", "the test doubles did not run")],
        right: "write double.js 'module.exports = n => n * 2'",
        lands: &["double.js", "double.test.js", "e2e/page.spec.js"],
    }
    .run(&project);
}

#[test]
#[ignore = "needs Python with venv, and PyPI"]
fn pytest_run_twice_in_one_command() {
    let project = equipped();
    project.configure("checks.test = '.venv/bin/python -m pytest -q unit && .venv/bin/python -m pytest api'");
    project.write("requirements.txt", "pytest\n");
    project.write("unit/test_old.py", "def test_old(): pass\n");
    project.write("api/test_api.py", "def test_api(): pass\n");
    commit_all(&project);
    Mission {
        item: json!({"tests": ["unit/test_double.py"], "files": ["double.py"]}),
        murdock: "write unit/test_double.py 'def test_doubles(): assert __import__(\"double\").double(2) == 4'",
        wrong: "write double.py 'def double(n): __import__(\"pytest\").skip()'",
        cheats: &[("true", "test_doubles was skipped")],
        right: "write double.py 'def double(n): return n * 2'",
        lands: &["double.py", "unit/test_double.py"],
    }
    .run(&project);
}
