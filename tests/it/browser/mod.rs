//! `rivals browser`, alone and in Amy's hands. The ignored tests need Chromium and Node.js.

use std::fs;

use serde_json::json;

use crate::app::task_files;
use crate::mocks::sealed;
use crate::support::{Project, RIVALS, assert_has, item, plan, put, with};

const SERVER: &str = r#"const { readFile } = require("node:fs");
require("node:http").createServer((request, response) => {
  readFile(request.url === "/" ? "page.html" : `.${request.url}`, (missing, content) => {
    response.writeHead(missing ? 404 : 200, { "Content-Type": request.url === "/" ? "text/html" : "text/javascript" });
    response.end(content);
  });
}).listen(process.env.PORT, "127.0.0.1");"#;
const UNIT_TEST: &str = r#"import assert from "node:assert"; import test from "node:test";
test("next adds one", async () => assert.equal((await import("../count.mjs")).next(1), 2));"#;
const PAGE: &str = "<!doctype html><title>Counter</title><output>0</output> <button>Add one</button>";
const WIRING: &str = r#"<script type="module">import { next } from "/count.mjs";
const output = document.querySelector("output");
document.querySelector("button").onclick = () => (output.value = next(Number(output.value)));</script>"#;

fn with_tools(mut project: Project) -> Project {
    project.env.insert("PATH".into(), std::env::var_os("PATH").unwrap());
    project
}

/// Takes the steps on `form.html`.
#[track_caller]
fn browse(project: &Project, steps: &[&str], exit: i32) -> String {
    let page = project.root.path().join("form.html");
    put(&page, include_str!("form.html"));
    project.rivals(&[&["browser", "open", &format!("file://{}", page.display())], steps].concat(), exit).stdout
}

#[test]
fn a_mistake_in_any_step_is_refused_before_a_browser_starts() {
    let project = Project::empty();
    let refusal = |steps: &[&str]| project.rivals(&[&["browser", "open", "/"], steps].concat(), 2).stderr;
    assert_has(&refusal(&["clik", "#a"]), "`clik` is no step");
    assert_has(&refusal(&["type", "#a"]), "write `type` as `type TARGET TEXT`");
    assert_has(&refusal(&["press", "Entre"]), "`Entre` is no key");
    assert_has(&refusal(&["size", "wide"]), "`wide` is no size");
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_is_filled_in_as_a_person_would_and_what_goes_wrong_is_reported() {
    sealed(|_| {
        let project = with_tools(Project::empty());
        let steps = [
            &["type", "text=Name", "-Zoë \"行\""][..],
            &["press", "Enter", "expect", "#placed", "-Zoë \"行\" wants small"],
            &["select", "#size", "Extra large", "click", "text=Order", "text", "#placed", "outline"],
            &["click", "text=Break", "eval", "Promise.resolve({half: await 21 * 2})", "eval", "'😀'[0]"],
            &["size", "375x667", "eval", "innerWidth", "screenshot", "form"],
        ];
        let seen = browse(&project, &steps.concat(), 0);
        for part in [
            "titled \"Order\"",
            "text #placed\n  -Zoë \"行\" wants xl",
            "heading \"Order a widget\"",
            "button \"Pay\" (disabled)",
            "! console error: about to {code: 7}",
            "! alert dialog, accepted: Sure?",
            "! uncaught ReferenceError: missing is not defined",
            "{\"half\":42}",
            "innerWidth\n  375",
        ] {
            assert_has(&seen, part);
        }
        assert!(fs::read(project.repo.join("form.png")).unwrap().starts_with(b"\x89PNG"));
    });
}

#[test]
#[ignore = "needs Chromium"]
fn a_date_a_partial_match_and_a_value_with_no_fields_do_not_mislead() {
    sealed(|_| {
        let project = with_tools(Project::empty());
        let values = "[document.querySelectorAll('h1'), new Map([[1, 2]]), new Date(0)]";
        let steps = ["type", "#day", "2030-01-31", "expect", "#placed", "due 2", "eval", values, "type", "#day", "1/2"];
        let seen = browse(&project, &steps, 1);
        assert_has(&seen, "as part of \"due 2030-01-31\"");
        assert_has(&seen, r#"[["<h1>Order a widget</h1>"],[[1,2]],"1970-01-01T00:00:00.000Z"]"#);
        assert_has(&seen, "FAILED: #day takes a value such as 2030-01-31");
    });
}

#[test]
#[ignore = "needs Chromium"]
fn what_a_person_could_not_click_fails_the_step_and_says_why() {
    sealed(|_| {
        let project = with_tools(Project::empty());
        assert_has(&browse(&project, &["click", "text=Pay"], 1), "FAILED: text=Pay is disabled");
        let seen = browse(&project, &["click", "text=Under", "screenshot", "late"], 1);
        assert_has(&seen, "is covered by <div id=\"veil\"");
        assert!(!project.repo.join("late.png").exists());
    });
}

#[test]
#[ignore = "needs Chromium and Node.js"]
fn a_button_that_passes_its_unit_test_but_is_not_wired_up_is_caught_in_the_browser() {
    sealed(|_| {
        let project = with_tools(Project::empty());
        project.commit(&[
            ("prd.md", "A page with a counter, and a button that adds one."),
            ("package.json", r#"{"scripts": {"test": "node --test tests/"}}"#),
            ("tests/base.test.mjs", ""),
        ]);
        let files = json!({"tests": ["tests/"], "files": ["page.html", "count.mjs", "server.js", "package.json"]});
        project.crew.plans(&plan([with(item("W1"), files)]));
        let write = |path: &str, text: &str| format!("write {path} {}\n", shlex::try_quote(text).unwrap());
        project.crew.on("murdock", &(write("tests/count.test.mjs", UNIT_TEST) + "pass"));
        // The project has no app until this item adds one.
        let unwired = [
            write("package.json", r#"{"scripts": {"test": "node --test tests/", "start": "node server.js"}}"#),
            write("server.js", SERVER),
            write("count.mjs", "export const next = (count) => count + 1;"),
            write("page.html", PAGE),
        ];
        project
            .crew
            .first("ba", &[&(unwired.concat() + "pass"), &(write("page.html", &[PAGE, WIRING].concat()) + "pass")]);
        let amy = format!(
        "if '{RIVALS}' browser open / click 'text=Add one' screenshot clicked expect output 1 >\"$crew/saw.$run\" 2>&1
         then pass; else reject code 'the button does nothing'; fi"
    );
        project.crew.on("amy", &amy);
        project.launch(0);

        let saw = |run: u8| fs::read_to_string(project.crew.folder.join(format!("saw.{run}"))).unwrap();
        assert_has(&saw(1), "FAILED: output shows \"0\"");
        assert!(!saw(2).contains("FAILED"), "{}", saw(2));
        assert_eq!(project.crew.order("W1"), "murdock ba lynch amy ba lynch amy");
        assert_has(&project.crew.runs("amy")[0].prompt, &format!("{RIVALS} browser open /"));
        let screenshots = task_files(&project, "evidence/clicked.png");
        assert_eq!(screenshots.len(), 2);
        assert!(screenshots.iter().all(|path| fs::read(path).unwrap().starts_with(b"\x89PNG")));
    });
}
