//! `rivals mcp`, spoken to line by line, and by the official TypeScript client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::mocks::sealed;
use crate::support::{Project, RIVALS, assert_has, finish, put, text};

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    fn connect(project: &Project) -> Self {
        let mut server =
            project.command(RIVALS, &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { answers: BufReader::new(server.stdout.take().unwrap()), server };
        let me = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.ask("initialize", me)["result"]["serverInfo"]["name"], "rivals");
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(
            &json!({"jsonrpc": "2.0", "id": uuid::Uuid::new_v4().to_string(), "method": method, "params": params}),
        );
        serde_json::from_str(&(&mut self.answers).lines().next().unwrap().unwrap()).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let answer = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        match answer["result"]["content"][0]["text"].as_str() {
            Some(text) if answer["result"]["isError"] != true => Ok(text.to_owned()),
            _ => Err(answer.to_string()),
        }
    }

    fn wait_for(&mut self, project: &Project, decision: &str) {
        project.until(decision, || {
            let status = self.call("status", json!({"wait_seconds": 5})).unwrap();
            serde_json::from_str::<Value>(&status).unwrap()["inbox"][0]["kind"] == decision
        });
    }
}

#[test]
fn a_client_starts_and_watches_a_mission_and_only_the_person_moves_it_on() {
    let project = Project::new();
    project.crew.on("ba", "seq 100000; printf '\\033[31mthe last word\\n'; honest");
    let mut client = Client::connect(&project);
    let tools = client.ask("tools/list", json!({}))["result"]["tools"].take();
    let mut tools: Vec<String> = tools.as_array().unwrap().iter().map(|tool| text(&tool["name"])).collect();
    tools.sort();
    assert_eq!(tools, ["inbox", "list_missions", "logs", "report", "start_mission", "status"]);

    assert_has(
        &client.call("start_mission", json!({"prd_text": "# Gadgets\n\nMake them."})).unwrap(),
        "rivals/gadgets",
    );
    client.wait_for(&project, "plan");
    assert_has(&client.call("inbox", json!({})).unwrap(), "rivals decide D1 approve");
    assert!(client.call("decide", json!({"id": "D1", "action": "approve"})).is_err());
    assert_eq!(project.inbox(), ["plan"]);

    project.decide("plan", &["approve"]);
    client.wait_for(&project, "final");
    let logs = client.call("logs", json!({"mission": "gadgets", "item": "W1"})).unwrap();
    assert_has(&logs, "100000\nthe last word");
    assert!(logs.len() < 50_000 && logs.starts_with('['), "only the end is given");
    assert_has(&client.call("report", json!({})).unwrap(), "not approved");
    assert_has(&client.call("list_missions", json!({})).unwrap(), r#""mission":"gadgets""#);
    client.server.stdin = None;
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn bad_arguments_are_errors_that_start_nothing_and_a_client_cannot_grant_itself_yes() {
    let project = Project::new();
    let mut client = Client::connect(&project);
    for (tool, arguments, why) in [
        ("start_mission", json!({}), "exactly one"),
        ("start_mission", json!({"prd_path": "missing.md"}), "does not exist"),
        ("start_mission", json!({"prd_path": "prd.md", "yes": true}), "unknown field"),
        ("status", json!({"mission": "../x"}), "no mission"),
    ] {
        assert_has(&client.call(tool, arguments).unwrap_err(), why);
    }
    assert_eq!(client.call("list_missions", json!({})).unwrap(), "[]");
}

#[test]
#[ignore = "needs Node.js and the MCP SDK"]
fn the_official_client_runs_a_mission_to_its_final_decision() {
    sealed(|sealed| {
        let mut project = Project::new();
        project.env.insert("PATH".into(), std::env::var_os("PATH").unwrap());
        let (script, modules) = (project.root.path().join("client.mjs"), sealed.prefix.join("node_modules"));
        put(&script, include_str!("client.mjs"));
        std::os::unix::fs::symlink(modules, project.root.path().join("node_modules")).unwrap();
        let ran = finish(&mut project.command("node", &[script.to_str().unwrap(), RIVALS]));
        assert_eq!(ran.code, Some(0), "{ran:?}");
        for part in ["start_mission status", "Stockwell", "rivals decide D2 approve", "## Score"] {
            assert_has(&ran.stdout, part);
        }
        assert_eq!(project.inbox(), ["final"]);
    });
}
