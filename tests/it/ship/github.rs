//! As much of GitHub's API as the real `gh` needs, on a socket of the test's own, with a bare repository as the remote.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Project, put, text};

/// `gh` speaks plain HTTP to this name, and it resolves to nothing but this machine.
pub const REPOSITORY: &str = "http://github.localhost/acme/shop";
pub const ISSUE: &str = "http://github.localhost/acme/shop/issues/12";
pub const PULL_REQUEST: &str = "http://github.localhost/acme/shop/pull/13";
pub const ISSUE_TITLE: &str = "Widgets $(touch pwned) `touch pwned`";
pub const ISSUE_BODY: &str = "\"; touch pwned; ' ${{ secrets.KEY }}\n--help\nEach widget says done.";

pub struct GitHub {
    pub remote: PathBuf,
    /// Each mutation's name and input.
    changes: Arc<Mutex<Vec<(String, Value)>>>,
}

/// Pushes go to a bare repository that has `main`.
pub fn add_remote(project: &Project) -> PathBuf {
    let remote = project.root.path().join("remote.git");
    project.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    project.git(&["remote", "add", "origin", &format!("{REPOSITORY}.git")]);
    project.git(&["config", "remote.origin.pushurl", remote.to_str().unwrap()]);
    project.git(&["push", "-q", "origin", "main"]);
    remote
}

impl GitHub {
    pub fn serve(project: &mut Project) -> Self {
        let socket = project.root.path().join("github.sock");
        put(
            &project.home.join(".config/gh/config.yml"),
            format!("version: 1\nhttp_unix_socket: {}\n", socket.display()),
        );
        let env = [("GH_HOST", "github.localhost"), ("GH_TOKEN", "dummy"), ("DO_NOT_TRACK", "1")];
        project.env.extend(env.map(|(name, value)| (name.into(), value.into())));
        project.env.insert("PATH".into(), std::env::var_os("PATH").unwrap());
        let (listener, changes) = (UnixListener::bind(socket).unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let seen = Arc::clone(&changes);
        std::thread::spawn(move || {
            listener.incoming().for_each(|client| answer(&client.unwrap(), &mut seen.lock().unwrap()))
        });
        Self { remote: add_remote(project), changes }
    }

    /// The inputs of the mutations with this name.
    pub fn got(&self, mutation: &str) -> Vec<Value> {
        self.changes
            .lock()
            .unwrap()
            .iter()
            .filter(|(name, _)| name == mutation)
            .map(|(_, input)| input.clone())
            .collect()
    }

    pub fn comments(&self) -> Vec<String> {
        self.got("CommentCreate").iter().map(|input| text(&input["body"])).collect()
    }
}

fn answer(mut client: &UnixStream, changes: &mut Vec<(String, Value)>) {
    let mut reader = BufReader::new(client);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(request) = head.first() else { return };
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")).map_or(0, |n| n.parse().unwrap());
    let body = match serde_json::from_reader(reader.take(length)) {
        Ok(query) => json!({"data": graphql(&query, changes)}),
        Err(_) => json!({"permission": if request.contains("/collaborators/maintainer/") { "write" } else { "read" }}),
    };
    write!(client, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n{body}").unwrap();
}

fn graphql(request: &Value, changes: &mut Vec<(String, Value)>) -> Value {
    let query = text(&request["query"]);
    let name = regex::Regex::new(r"(query|mutation) (\w+)").unwrap().captures(&query).unwrap();
    if &name[1] == "mutation" {
        changes.push((name[2].to_owned(), request["variables"]["input"].clone()));
    }
    let opened = changes.iter().filter(|(name, _)| name == "PullRequestCreate").map(|(_, input)| {
        json!({
            "id": "P13", "number": 13, "url": PULL_REQUEST, "state": "OPEN", "isDraft": input["draft"],
            "baseRefName": input["baseRefName"], "headRefName": input["headRefName"],
        })
    });
    let opened: Vec<Value> = opened.collect();
    match &name[2] {
        "RepositoryInfo" => json!({"repository": {
            "id": "R1", "name": "shop", "owner": {"login": "acme"}, "defaultBranchRef": {"name": "main"},
            "viewerPermission": "WRITE",
        }}),
        "IssueByNumber" if request["variables"]["number"] == 12 => {
            json!({"repository": {"hasIssuesEnabled": true, "issue": {
                "__typename": "Issue", "id": "I12", "url": ISSUE, "title": ISSUE_TITLE, "body": ISSUE_BODY,
            }}})
        }
        "PullRequestForBranch" => json!({"repository": {"pullRequests": {"nodes": opened}}}),
        "PullRequestByNumber" => json!({"repository": {"pullRequest": opened[0]}}),
        "PullRequestCreate" => json!({"createPullRequest": {"pullRequest": opened[0]}}),
        _ => json!({}),
    }
}
