//! The live app that Amy and Stockwell are given, and the screenshots that they leave.

use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Project, assert_has, item, plan, with};

/// Answers every request with the status in `$status` and the widget's text. Perl comes with git.
const SERVER: &str = r#"perl -MIO::Socket::INET -e '$| = 1;
    $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ENV{RIVALS_PORT}", Listen => 8, ReuseAddr => 1) or die;
    print "listening\n";
    while ($client = $server->accept) { while (<$client>) { last if /^\r$/ }
        print $client "HTTP/1.0 ", $ENV{status} || 200, " OK\r\n\r\n", `cat src/W1.txt`; close $client }'"#;
const FETCH: &str = r#"perl -MIO::Socket::INET -e '$app = IO::Socket::INET->new("127.0.0.1:$ENV{RIVALS_PORT}") or die;
    print $app "GET / HTTP/1.0\r\n\r\n"; print <$app>'"#;

fn with_app(start: &str, more: &str) -> Project {
    let project = Project::new();
    project.configure(&format!("[app]\nstart = {start:?}\n{more}"));
    project
}

/// The files of this name in the folders of the mission's tasks.
pub fn task_files(project: &Project, name: &str) -> Vec<PathBuf> {
    let tasks = fs::read_dir(project.mission_folder().join("tasks")).unwrap();
    tasks.map(|task| task.unwrap().path().join(name)).filter(|path| path.exists()).collect()
}

#[test]
fn the_app_serves_the_work_under_review_to_amy_and_stockwell_and_is_stopped_afterwards() {
    let project = with_app(SERVER, "");
    for role in ["amy", "stockwell"] {
        project.crew.on(role, &format!("{FETCH} >\"$crew/$role.saw\" && pass"));
    }
    project.launch(0);
    for role in ["amy", "stockwell"] {
        let run = project.crew.runs(role).remove(0);
        let port = &run.env["RIVALS_PORT"];
        assert_has(&fs::read_to_string(project.crew.folder.join(format!("{role}.saw"))).unwrap(), "done 1");
        assert_has(&run.prompt, &format!("is running at http://localhost:{port}"));
        assert!(TcpStream::connect(format!("127.0.0.1:{port}")).is_err(), "the app outlived {role}");
    }
    let logs: Vec<String> =
        task_files(&project, "app.log").iter().map(|log| fs::read_to_string(log).unwrap()).collect();
    assert_eq!(logs, ["listening\n", "listening\n"]);
    assert!(!project.crew.runs("lynch")[0].prompt.contains("The live app"));
}

#[test]
fn an_app_that_fails_to_start_is_reported_with_its_output_and_cannot_leave_the_sandbox() {
    let project = Project::new();
    let outside = project.repo.join("escaped");
    project.configure(&format!("[app]\nstart = 'touch {}; echo boom-$((6 * 7)); exit 3'", outside.display()));
    project.launch(0);
    let prompt = &project.crew.runs("amy")[0].prompt;
    assert_has(prompt, "could not start the app: it ended (exit status: 3)");
    assert_has(prompt, "boom-42");
    assert!(!outside.exists());
}

#[test]
fn an_app_that_never_gets_well_is_given_up_on() {
    let project = with_app(&format!("status=503 {SERVER}"), "wait = '300ms'\nready = '/health'");
    project.launch(0);
    let prompt = &project.crew.runs("amy")[0].prompt;
    assert_has(prompt, "could not start the app");
    assert_has(prompt, "/health");
}

#[test]
fn a_stop_does_not_wait_for_an_app_that_is_still_starting() {
    let project = Project::new();
    let flag = project.crew.folder.join("flags/starting");
    project.configure(&format!("[app]\nstart = 'touch {}; sleep 9999'\nwait = '9h'", flag.display()));
    let mut engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("the app starts", || project.crew.raised("starting"));
    project.rivals(&["stop"], 0);
    assert_eq!(engine.wait().unwrap().code(), Some(130));
    assert!(project.crew.runs("amy").is_empty());
}

#[test]
fn only_a_bounded_number_of_plain_pictures_are_kept_as_evidence() {
    let project = with_app(SERVER, "");
    let amy = r#"cd "$RIVALS_EVIDENCE" && echo picture >a.png && ln -s "$HOME/.gitconfig" b.png && mkfifo c.png &&
        echo text >d.txt && head -c 9000000 /dev/zero >e.png && for n in $(seq 50); do echo >"f$n.png"; done; pass"#;
    project.crew.on("amy", amy);
    project.launch(0);
    let [folder] = &task_files(&project, "evidence")[..] else { panic!("only Amy took screenshots") };
    let names: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(fs::read_to_string(folder.join("a.png")).unwrap(), "picture\n");
    assert_eq!((names.len(), names.iter().filter(|name| name.as_encoded_bytes()[0] == b'f').count()), (40, 39));
    assert_has(&project.rivals(&["logs", "W1"], 0).stdout, "no pictures: 15");
}

#[test]
fn the_plan_decision_says_what_work_on_a_user_interface_will_lack() {
    let evidence = |config: &str, file: &str| {
        let project = Project::new();
        project.configure(config);
        project.crew.plans(&plan([with(item("W1"), json!({"files": [file]}))]));
        project.rivals(&["run", "prd.md"], 3);
        let inbox = project.rivals(&["inbox"], 0).stdout;
        (inbox.contains("set `[app] start`"), inbox.contains("No browser was found"))
    };
    assert_eq!(evidence("app.browser = 'no-such-browser'", "src/Cart.tsx"), (true, true));
    assert_eq!(evidence("app.browser = 'no-such-browser'\napp.start = 'true'", "web/"), (false, true));
    assert_eq!(evidence("app.browser = 'sh'\napp.start = 'true'", "index.html"), (false, false));
    assert_eq!(evidence("app.browser = 'no-such-browser'", "src/cart.rs"), (false, false));
}
