//! Starts Chromium, and speaks the DevTools protocol to one tab over a pair of pipes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::watch::Watch;

pub const ANSWER_LIMIT: Duration = Duration::from_secs(60);
const FLAGS: [&str; 13] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-breakpad",
    "--disable-features=AutofillServerCommunication,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,Translate",
    "--password-store=basic",
    "--use-mock-keychain",
];
/// Chromium reads commands from descriptor 3, and answers on 4.
const ON_ITS_DESCRIPTORS: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;

pub struct Chromium {
    child: Child,
    messages: Receiver<Value>,
    sent: u64,
    session: Option<Value>,
    pub watch: Watch,
    profile: TempDir,
}

impl Chromium {
    /// Chromium's own sandbox refuses root, and cannot be set up inside another sandbox. Only then is it left off.
    pub fn start(program: &Path) -> Result<Self> {
        let guarded = (!rustix::process::geteuid().is_root()).then(|| Self::start_with(program, None).ok()).flatten();
        guarded.map_or_else(|| Self::start_with(program, Some("--no-sandbox")), Ok)
    }

    fn start_with(program: &Path, flag: Option<&str>) -> Result<Self> {
        let profile = tempfile::Builder::new().prefix("browser").tempdir().context("cannot make a browser profile")?;
        let errors = profile.path().join("stderr");
        let mut child = Command::new("/bin/sh")
            .args(["-c", ON_ITS_DESCRIPTORS])
            .arg(program)
            .args(FLAGS.into_iter().chain(flag))
            .args([&format!("--user-data-dir={}", profile.path().display()), "about:blank"])
            .envs([("XDG_CONFIG_HOME", profile.path()), ("XDG_CACHE_HOME", profile.path())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&errors)?)
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped")).split(0).map_while(Result::ok);
        let (sender, messages) = mpsc::sync_channel(1024);
        thread::spawn(move || answers.map(|bytes| parse(&bytes)).try_for_each(|message| sender.send(message)));
        let mut chromium = Self { child, messages, sent: 0, session: None, watch: Watch::default(), profile };
        chromium.attach().map_err(|error| {
            let errors = fs::read_to_string(errors).unwrap_or_default();
            let lines: Vec<&str> = errors.lines().take(20).collect();
            anyhow!("{} did not start: {error}\n{}", program.display(), lines.join("\n"))
        })?;
        Ok(chromium)
    }

    fn attach(&mut self) -> Result<()> {
        let tab = self.call("Target.createTarget", json!({"url": "about:blank"}))?["targetId"].take();
        let mut attached = self.call("Target.attachToTarget", json!({"targetId": tab, "flatten": true}))?;
        (self.session, self.watch.frame) = (Some(attached["sessionId"].take()), tab);
        ["Page.enable", "Runtime.enable", "Network.enable", "Log.enable"]
            .into_iter()
            .try_for_each(|method| self.call(method, json!({})).map(drop))
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let (id, deadline) = (self.send(method, params)?, Instant::now() + ANSWER_LIMIT);
        loop {
            let Some(mut message) = self.receive(deadline)? else {
                bail!("the page did not answer within {} seconds", ANSWER_LIMIT.as_secs())
            };
            match (message["id"] == id, message["error"]["message"].as_str()) {
                (true, Some(error)) => bail!("{error}"),
                (true, None) => return Ok(message["result"].take()),
                (false, _) => {}
            }
        }
    }

    /// Takes in what the page reports until then.
    pub fn listen(&mut self, time: Duration) -> Result<()> {
        let deadline = Instant::now() + time;
        while self.receive(deadline)?.is_some() {}
        Ok(())
    }

    fn send(&mut self, method: &str, params: Value) -> Result<u64> {
        self.sent += 1;
        let mut message = json!({"id": self.sent, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        let mut input = self.child.stdin.as_ref().expect("it is piped");
        input.write_all(format!("{message}\0").as_bytes()).map_err(|_| anyhow!("the browser has ended"))?;
        Ok(self.sent)
    }

    fn receive(&mut self, deadline: Instant) -> Result<Option<Value>> {
        let Some(time) = deadline.checked_duration_since(Instant::now()) else { return Ok(None) };
        let message = match self.messages.recv_timeout(time) {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => bail!("the browser has ended"),
        };
        let method = message["method"].as_str().unwrap_or_default();
        self.watch.hear(method, &message["params"]);
        match method {
            "Inspector.targetCrashed" => bail!("the page crashed"),
            // A dialog stops the page until it is answered.
            "Page.javascriptDialogOpening" => _ = self.send("Page.handleJavaScriptDialog", json!({"accept": true}))?,
            _ => {}
        }
        Ok(Some(message))
    }
}

impl Drop for Chromium {
    /// It shuts down by itself when its input closes, and then writes no more to the profile that is to be removed.
    fn drop(&mut self) {
        self.child.stdin = None;
        let deadline = Instant::now() + Duration::from_secs(5);
        while deadline
            .checked_duration_since(Instant::now())
            .is_some_and(|left| self.messages.recv_timeout(left).is_ok())
        {}
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = fs::remove_dir_all(self.profile.path());
    }
}

/// A page's text may hold half of a surrogate pair, which is no JSON that Rust can read.
fn parse(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_else(|_| {
        let halves = regex::Regex::new(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}").expect("it is a valid pattern");
        serde_json::from_str(&halves.replace_all(&String::from_utf8_lossy(bytes), r"\ufffd")).unwrap_or_default()
    })
}
