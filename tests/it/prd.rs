//! A PRD is free-form text of any size, saved in any way, and a plan is checked before it is used.

use std::fs;

use serde_json::json;

use crate::support::{Project, answer, assert_has, item, plan, with};

/// What Face is given for a PRD saved as these bytes.
fn prompt_for(bytes: &[u8]) -> String {
    let project = Project::new();
    project.write("prd.md", bytes);
    project.rivals(&["run", "prd.md"], 3);
    project.crew.runs("face").remove(0).prompt
}

#[test]
fn the_planner_gets_the_text_as_written() {
    for prd in [
        "Add a cart.",
        "- [ ] cart\n- [x] tax\n",
        r#"{"feature": "cart", "must": ["total <b> & tax"]}"#,
        "장바구니에 합계를 보여 주세요.\n",
        "---\ntitle: Cart\n---\nGreet {{user}} with {% raw %} and {# this #}.\n",
    ] {
        assert_has(&prompt_for(prd.as_bytes()), prd.trim_end());
    }
}

#[test]
fn a_bom_crlf_or_utf16_changes_nothing() {
    let saved = "\u{feff}# 장바구니\r\n\r\nSecond line.\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| saved.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [saved.as_bytes(), &utf16(u16::to_le_bytes), &utf16(u16::to_be_bytes)] {
        assert_has(&prompt_for(bytes), "\n# 장바구니\n\nSecond line.");
    }
}

#[test]
fn what_is_no_prd_is_refused_by_name_and_nothing_is_created() {
    let project = Project::new();
    project.write("empty.md", " \r\n\n");
    project.write("folder.md/file", "text");
    project.write("binary.md", b"\x89PNG\r\n\x1a\n\0\0");
    project.write("huge.md", "word ".repeat(2 << 20));
    for name in ["missing.md", "empty.md", "folder.md", "binary.md", "huge.md"] {
        assert_has(&project.rivals(&["run", name, "--yes"], 2).stderr, name);
    }
    assert_eq!((project.crew.order(""), project.git(&["branch"])), ("".into(), "* main\n".into()));
    assert!(!project.repo.join(".git/rivals").exists() && !project.home.join(".local/state/rivals/worktrees").exists());
}

#[test]
fn the_planner_is_told_each_fault_of_his_plan_and_then_a_person_is() {
    let after = |id, earlier| with(item(id), json!({"after": [earlier]}));
    let faults = [
        ("answer '{\"title\": \"Wid'".to_owned(), "not valid JSON"),
        (answer(&plan([item("Twin"), item("Twin")])), "Twin"),
        (answer(&plan([after("W1", "Ghost")])), "Ghost"),
        (answer(&plan([after("Hen", "Egg"), after("Egg", "Hen")])), "cycle"),
        (answer(&plan([])), "no items"),
    ];
    let project = Project::new();
    project.crew.first("face", &faults.each_ref().map(|(part, _)| part.as_str()));
    project.launch(3);
    assert_eq!((project.inbox(), &project.status()["state"]), (vec!["held".into()], &json!("planning")));
    let mut told: Vec<String> = project.crew.runs("").into_iter().skip(1).map(|run| run.prompt).collect();
    told.push(project.rivals(&["inbox"], 0).stdout);
    assert_eq!(told.len(), faults.len());
    told.iter().zip(faults).for_each(|(told, (_, fault))| assert_has(told, fault));

    project.decide("held", &["retry"]);
    project.resume(0);
}

#[test]
fn a_prd_that_is_edited_or_deleted_later_changes_nothing_and_resume_says_so() {
    for edited in [true, false] {
        let project = Project::new();
        project.rivals(&["run", "prd.md"], 3);
        match edited {
            true => project.write("prd.md", "Something else."),
            false => fs::remove_file(project.repo.join("prd.md")).unwrap(),
        }
        project.decide("plan", &["approve"]);
        assert_has(&project.resume(0).stdout, "differs");
        assert_has(&project.crew.runs("stockwell")[0].prompt, "Each widget file says done.");
    }
}

#[test]
fn a_2_mb_prd_full_of_shell_arrives_whole_and_is_never_run() {
    let project = Project::new();
    let trap = project.crew.folder.join("flags/ran");
    let line = format!("--help \"it's\" `touch {0}` $(touch {0}) \\\n", trap.display());
    let prd = line.repeat(2_000_000 / line.len()) + "The end.";
    project.write("prd.md", &prd);
    project.launch(0);
    for role in ["face", "sosa", "stockwell"] {
        let run = project.crew.runs(role).remove(0);
        assert!(run.prompt.contains(&prd), "{role}");
        assert!(run.env.values().all(|value| !value.contains("touch /")), "{role}");
    }
    assert!(!trap.exists());
}

#[test]
fn an_agent_may_print_much_before_it_reads_a_large_prompt_or_never_read_it() {
    let project = Project::new();
    project.write("prd.md", "Build it. ".repeat(200_000));
    let script = "c=$(dirname $0); mkdir $c/flags/first && exit 0; yes | head -c 500000; exec sh $0";
    let agent = project.crew.folder.join("agent.sh");
    project.configure(&format!("backends.scripted.command = ['sh', '-c', '{script}', {agent:?}]"));
    project.rivals(&["run", "prd.md"], 3);
    assert_eq!(project.inbox(), ["plan"]);
    assert_has(&project.crew.runs("face")[0].prompt, "without giving its answer");
}

/// The text of the files that a prompt names, as its agent can read them.
const READ_NAMED_FILES: &str = r#"grep -o '/[^ `]*' "$record/prompt" | while read -r path; do
    [ -f "${path%.}" ] && cat "${path%.}"; done >"$crew/flags/$role"; honest"#;

#[test]
fn a_huge_diff_or_check_log_is_cut_in_the_prompt_which_names_the_whole() {
    let project = Project::new();
    let noisy = "test -f src/W1.txt && exit; echo first-line-of-the-log; seq 300000; echo last-line-of-the-log; false";
    project.crew.on("murdock", &format!("write tests/W1.sh '{noisy}'; pass"));
    project.crew.on("ba", &format!("{READ_NAMED_FILES}; seq 300000 | sed s/^/row-/ >src/W1.txt"));
    project.crew.on("lynch", READ_NAMED_FILES);
    project.launch(0);
    for (role, far_in) in [("ba", "first-line-of-the-log"), ("lynch", "row-150000")] {
        let prompt = project.crew.runs(role).remove(0).prompt;
        assert!(prompt.len() < 200_000 && !prompt.contains(far_in), "{role}: {}", prompt.len());
        assert!(fs::read_to_string(project.crew.folder.join("flags").join(role)).unwrap().contains(far_in), "{role}");
    }
    assert_has(&project.crew.runs("ba")[0].prompt, "last-line-of-the-log");
}
