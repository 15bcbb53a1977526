//! Python projects. Each worktree gets a virtual environment of its own, in `.venv`.

use super::{Detected, Folder};

/// The names under which projects list what their tests need, best first.
const TEST_GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];

/// The `.gitignore` keeps the environment out of commits in a project that does not ignore it.
const MAKE_VENV: &str = "python3 -m venv .venv && echo '*' > .venv/.gitignore";

pub(super) fn detect(folder: &Folder) -> Option<Detected> {
    let requirements = requirement_files(folder);
    let marks = ["pyproject.toml", "setup.py", "pytest.ini", "conftest.py", "tox.ini"];
    let is_test = |name: &String| name.ends_with(".py") && (name.starts_with("test") || name.ends_with("_test.py"));
    let test_folders = ["tests", "test"].map(|name| folder.files.list(&format!("{}{name}", folder.path)));
    let has_tests = test_folders.iter().flatten().chain(&folder.names).any(is_test);
    let declared = marks.iter().any(|name| folder.has(name)) || !requirements.is_empty();
    if !(declared || has_tests && folder.path.is_empty()) {
        return None;
    }
    let text = folder.read("pyproject.toml").unwrap_or_default();
    let others = ["setup.py", "setup.cfg", "tox.ini"].into_iter().chain(requirements.iter().map(String::as_str));
    let others: String = others.filter_map(|name| folder.files.read(&format!("{}{name}", folder.path))).collect();
    let mentions = |word: &str| text.contains(word) || others.contains(word);
    // With nothing but test files to go by, a Makefile knows better how they are run.
    let evident = mentions("pytest") || folder.has("pytest.ini") || folder.has("conftest.py");
    if !evident && (!has_tests || super::make(folder).is_some()) {
        return None;
    }

    let project: toml::Value = toml::Value::Table(text.parse().unwrap_or_default());
    let at = |keys: &[&str]| keys.iter().try_fold(&project, |table, key| table.get(key));
    let extra = TEST_GROUPS.into_iter().find(|name| at(&["project", "optional-dependencies", name]).is_some());
    let group = TEST_GROUPS.into_iter().find(|name| at(&["dependency-groups", name]).is_some());
    let ruff = at(&["tool", "ruff"]).is_some() || folder.has("ruff.toml") || folder.has(".ruff.toml");
    let (stack, setup, run) = if folder.has("uv.lock") {
        let extra = extra.map(|name| format!(" --extra {name}")).unwrap_or_default();
        let group = group.map(|name| format!(" --group {name}")).unwrap_or_default();
        let missing =
            [("pytest", true), ("ruff", ruff)].into_iter().filter(|(tool, used)| *used && !listed(&project, tool));
        // Unlike `uv sync`, `uv pip` would go for the environment that the user has activated.
        let tools: String = missing.map(|(tool, _)| format!(" && uv pip install --python .venv {tool}")).collect();
        ("uv", format!("uv sync{extra}{group}{tools}"), "uv run --no-sync ")
    } else {
        let mut wanted = vec!["pytest".to_owned()];
        wanted.extend(ruff.then(|| "ruff".to_owned()));
        wanted.extend(requirements.iter().map(|name| format!("-r {name}")));
        if folder.has("setup.py") || at(&["build-system"]).is_some() {
            let extra = extra.or_else(|| TEST_GROUPS.into_iter().find(|name| declares_extra(&others, name)));
            wanted.push(extra.map_or("-e .".to_owned(), |name| format!("-e '.[{name}]'")));
        } else {
            // Not a package, so it may not build: only what it depends on is installed.
            wanted.extend(quoted(at(&["project", "dependencies"])));
            wanted.extend(quoted(extra.and_then(|name| at(&["project", "optional-dependencies", name]))));
        }
        wanted.extend(quoted(group.and_then(|name| at(&["dependency-groups", name]))));
        ("pytest", format!("{MAKE_VENV} && .venv/bin/python -m pip install --quiet {}", wanted.join(" ")), ".venv/bin/")
    };
    let formats = ruff
        && (at(&["tool", "ruff", "format"]).is_some()
            || folder.automates("ruff format")
            || folder.automates("ruff-format"));
    Some(Detected {
        stacks: vec![stack.to_owned()],
        stands_alone: !folder.has("uv.lock"),
        setup: Some(setup),
        format: formats.then(|| format!("{run}ruff format .")),
        test: Some(format!("{run}python -m pytest --continue-on-collection-errors")),
        lint: ruff.then(|| format!("{run}ruff check .")),
        app: folder.has("manage.py").then(|| format!("{run}python manage.py runserver $RIVALS_PORT")),
    })
}

fn requirement_files(folder: &Folder) -> Vec<String> {
    let nested = folder.has("requirements/").then(|| folder.files.list(&format!("{}requirements", folder.path)));
    let for_tests = TEST_GROUPS.into_iter().find_map(|group| {
        let flat =
            ["requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt"].map(|name| name.replace("{}", group));
        let name = format!("{group}.txt");
        let inner = nested.iter().flatten().any(|known| *known == name).then(|| format!("requirements/{name}"));
        flat.into_iter().find(|name| folder.has(name)).or(inner)
    });
    folder.has("requirements.txt").then(|| "requirements.txt".to_owned()).into_iter().chain(for_tests).collect()
}

/// Whether `setup.py` or `setup.cfg` has an extra of this name. A wrong guess costs only a warning from pip.
fn declares_extra(text: &str, name: &str) -> bool {
    let forms = [format!("\"{name}\":"), format!("'{name}':"), format!("\n{name} =")];
    text.contains("extras_require") && forms.iter().any(|form| text.contains(form))
}

/// Whether any list of requirements in `pyproject.toml` names the package.
fn listed(value: &toml::Value, package: &str) -> bool {
    match value {
        toml::Value::Table(table) => table.values().any(|value| listed(value, package)),
        toml::Value::Array(list) => list.iter().filter_map(toml::Value::as_str).any(|entry| entry.starts_with(package)),
        _ => false,
    }
}

fn quoted(list: Option<&toml::Value>) -> impl Iterator<Item = String> {
    let entries = list.and_then(toml::Value::as_array).into_iter().flatten().filter_map(toml::Value::as_str);
    entries.filter_map(|entry| Some(shlex::try_quote(entry).ok()?.into_owned()))
}
