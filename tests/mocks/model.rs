//! A scripted model on loopback.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::apis::Api;

/// One reply of the model. Each API's own tools stand in for the actions.
#[derive(Clone, Debug)]
pub enum Turn {
    Say(String),
    Shell(String),
    Read(&'static str),
    Write(&'static str, &'static str),
    /// The tool whose name ends like this.
    Call(&'static str),
    Answer(Value),
    Error(u16),
    /// Begins a reply, and never goes on.
    Stall,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: String,
}

#[derive(Clone)]
pub struct Model {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    scripts: Vec<(String, VecDeque<Turn>)>,
    requests: Vec<Request>,
    refusing: Option<u16>,
}

impl Turn {
    pub fn shell(command: &str) -> Self {
        Self::Shell(command.into())
    }
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let server = model.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                // A client that is stopped hangs up, which is no error.
                std::thread::spawn(move || server.serve(stream).ok());
            }
        });
        model
    }

    /// Adds turns for the conversations that hold `cue`.
    pub fn script(&self, cue: &str, turns: impl IntoIterator<Item = Turn>) {
        self.state.lock().unwrap().scripts.push((cue.to_owned(), turns.into_iter().collect()));
    }

    /// Meets every request with this HTTP status, until it is `None` again.
    pub fn refuse(&self, status: Option<u16>) {
        self.state.lock().unwrap().refusing = status;
    }

    /// The requests for a turn that held `cue`, oldest first.
    pub fn requests(&self, cue: &str) -> Vec<Request> {
        self.state.lock().unwrap().requests.iter().filter(|request| request.body.contains(cue)).cloned().collect()
    }

    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let request = read_request(&stream)?;
        let Some(api) = Api::at(&request.path) else { return refuse(&mut stream, 404) };
        let (turn, serial) = self.next_turn(&request);
        if let Turn::Error(status) = turn {
            return refuse(&mut stream, status);
        }
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
        if let Turn::Stall = turn {
            return stream.read(&mut [0]).map(drop);
        }
        for event in api.events(&turn, serial, &request.body) {
            let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
            write!(stream, "{name}data: {}\n\n", event.as_str().map_or_else(|| event.to_string(), str::to_owned))?;
        }
        Ok(())
    }

    fn next_turn(&self, request: &Request) -> (Turn, usize) {
        // OpenCode asks for a title on the side, with no tools.
        if !request.body.contains("tools\"") {
            return (Turn::Say("A title".into()), 0);
        }
        let State { scripts, requests, refusing } = &mut *self.state.lock().unwrap();
        requests.push(request.clone());
        let mut scripts = scripts.iter_mut().filter(|(cue, _)| request.body.contains(cue));
        let turn = refusing.map(Turn::Error).or_else(|| scripts.find_map(|(_, turns)| turns.pop_front()));
        (turn.unwrap_or(Turn::Error(400)), requests.len())
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = head.next().unwrap_or_default().split(' ').nth(1).unwrap_or_default().to_owned();
    let headers =
        head.filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into())));
    let headers: HashMap<String, String> = headers.collect();
    let mut body = String::new();
    reader.take(headers.get("content-length").map_or(0, |length| length.parse().unwrap())).read_to_string(&mut body)?;
    Ok(Request { path, headers, body })
}

fn refuse(stream: &mut TcpStream, status: u16) -> io::Result<()> {
    let (kind, message) = match status {
        401 => ("authentication_error", "Incorrect API key provided."),
        429 => ("rate_limit_error", "Rate limit reached."),
        _ => ("invalid_request_error", "The script has no turn for this."),
    };
    let body = json!({"type": "error", "error": {"type": kind, "code": status, "message": message}}).to_string();
    let headers = format!("content-type: application/json\r\ncontent-length: {}\r\nretry-after-ms: 10", body.len());
    write!(stream, "HTTP/1.1 {status} Refused\r\n{headers}\r\nconnection: close\r\n\r\n{body}")
}
