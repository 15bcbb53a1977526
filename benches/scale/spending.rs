//! What an item costs its user in check runs, cold builds and prompt bytes, on real toolchains.

use std::collections::BTreeMap;
use std::fs;

use rivals::mission::{Activity, Role, Step};
use rivals::store::{Archive, LogReader};
use serde_json::json;

use crate::Table;
use crate::agent::Part;
use crate::support::{Project, item, plan, with};

const ITEMS: usize = 6;

pub fn cargo(table: &mut Table) {
    let project = Project::equipped();
    project.write("src/lib.rs", "");
    project.sh("cargo init -q --lib --name shop && cargo add -q semver && cargo generate-lockfile -q");
    let test = "#[path = \"../src/{id}.rs\"]\nmod code;\n\n#[test]\nfn parses() {\n    assert_eq!(code::major(\"2.1.0\"), 2);\n}\n";
    let code = "pub fn major(text: &str) -> u64 {\n    semver::Version::parse(text).unwrap().major\n}\n";
    let files = [("tests/{id}.rs", test), ("src/{id}.rs", code)];
    measure(table, &project, files, |output| output.contains("Compiling semver"));
}

pub fn npm(table: &mut Table) {
    let project = Project::equipped();
    project.write("package.json", json!({"type": "module", "scripts": {"test": "vitest"}}).to_string());
    project.write(".gitignore", "node_modules\n");
    project.write("old.test.js", "import { it } from 'vitest'\nit('is old', () => {})\n");
    project.sh("npm install --silent --save-dev vitest@3 vite@6");
    let test = "import { it, expect } from 'vitest'\nimport { double } from '../src/{id}.js'\nit('doubles', () => expect(double(2)).toBe(4))\n";
    let files = [("tests/{id}.test.js", test), ("src/{id}.js", "export const double = (n) => n * 2\n")];
    measure(table, &project, files, |output| output.contains("added ") && output.contains(" packages"));
}

/// Two missions in turn, each of six items on three jobs with one rejection. The second finds the slots warm.
fn measure(table: &mut Table, project: &Project, files: [(&str, &str); 2], is_cold: fn(&str) -> bool) {
    project.write("prd.md", "Six small functions.\n");
    project.sh("git add -A && git commit -qm start");
    let [test, code] = files.map(|(path, text)| (path.to_owned(), text.to_owned()));
    let spec = |id: String| {
        with(item(&id), json!({"tests": [test.0.replace("{id}", &id)], "files": [code.0.replace("{id}", &id)]}))
    };
    project.crew.plans(&plan((1..=ITEMS).map(|number| spec(format!("W{number}")))));
    Part { test, code, rejected: Some("W2".into()), ..Part::default() }.cast(project, "");
    project.launch(0);

    let (runs, cold) = count_checks(project, is_cold);
    let per_item = |name| format!("{:.1}", runs.get(name).copied().unwrap_or(0) as f64 / ITEMS as f64);
    table.add("Test runs an item, baseline and final checks included", per_item("test"));
    table.add("Bite check runs an item", per_item("bite"));
    table.add("Cold builds or installs, first mission", cold.to_string());

    let dir = Archive::of(&project.repo.join(".git")).latest().unwrap();
    let mission = dir.load().unwrap();
    let kilobytes = |tasks: Vec<&rivals::mission::Task>| {
        tasks.iter().filter_map(|task| fs::metadata(dir.prompt(task.id)).ok()).map(|file| file.len()).sum::<u64>()
            as f64
            / 1000.0
    };
    let history = |id: &str| mission.history(&mission.items[id].lane()).collect::<Vec<_>>();
    table.add("Prompt for an item's four agents", format!("{:.1} kB", kilobytes(history("W1"))));
    let by_ba: Vec<_> = history("W2").into_iter().filter(|task| task.step.role() == Some(Role::Ba)).collect();
    table.add(
        "B.A.'s prompt: first, then on rework",
        format!("{:.1} kB, {:.1} kB", kilobytes(vec![by_ba[0]]), kilobytes(vec![by_ba[1]])),
    );

    project.launch(0);
    table.add("Cold builds or installs, next mission", count_checks(project, is_cold).1.to_string());
}

/// How often each kind of check ran in the latest mission, and in how many tasks one started from nothing.
fn count_checks(project: &Project, is_cold: fn(&str) -> bool) -> (BTreeMap<String, usize>, usize) {
    let dir = Archive::of(&project.repo.join(".git")).latest().unwrap();
    let (mut runs, mut cold) = (BTreeMap::new(), 0);
    for task in &dir.load().unwrap().tasks {
        let mut printed = String::new();
        for (_, activity) in LogReader::open(&dir.log(task.id)).unwrap().forward(0, u64::MAX).unwrap().activities() {
            match activity {
                Activity::Call { .. } if task.step == Step::Bite => *runs.entry("bite".into()).or_default() += 1,
                Activity::Call { tool, .. } => *runs.entry(tool.into_owned()).or_default() += 1,
                Activity::Output(text) => printed += &text,
                _ => {}
            }
        }
        cold += usize::from(is_cold(&printed));
    }
    (runs, cold)
}
