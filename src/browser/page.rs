//! Takes steps on a page as a person would: with the mouse and the keyboard, on what can be seen.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::chromium::{ANSWER_LIMIT, Chromium};
use super::keys::Key;
use super::step::{Action, Step};
use super::watch::{exception, shortened, shown, text};

const INSPECT: &str = include_str!("inspect.js");
/// Left to Chromium, an element, a date, a map or a list of nodes would come back as `{}`.
const AS_DATA: &str = "async function () {
    const listed = (value) => (typeof value === 'object' && value?.[Symbol.iterator] ? [...value] : value);
    const json = JSON.stringify(await this, (_, value) => value?.outerHTML ?? listed(value));
    return json && JSON.parse(json);
}";
/// How long a target may take to show, and requests to end.
const PATIENCE: Duration = Duration::from_secs(5);
const GLANCE: Duration = Duration::from_millis(100);
const LONGEST_OUTPUT: usize = 20 << 10;
const TALLEST_SCREENSHOT: f64 = 8000.0;

pub struct Page {
    chromium: Chromium,
    app: Option<String>,
    screenshots: PathBuf,
    address: String,
}

impl Page {
    pub fn open(program: &Path, app: Option<String>, screenshots: PathBuf) -> Result<Self> {
        let mut page = Self { chromium: Chromium::start(program)?, app, screenshots, address: "about:blank".into() };
        page.resize(1280, 800)?;
        page.chromium.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}))?;
        Ok(page)
    }

    /// Gives what there is to tell of it.
    pub fn take(&mut self, step: &Step) -> Result<String> {
        let seen = match &step.action {
            Action::Open(url) => self.load(url).and_then(|()| self.settle()),
            Action::Reload => self.chromium.call("Page.reload", json!({})).and_then(|_| self.settle()),
            Action::Click(target) => {
                self.mouse(target, &["mouseMoved", "mousePressed", "mouseReleased"]).and_then(|()| self.settle())
            }
            Action::Hover(target) => self.mouse(target, &["mouseMoved"]).and_then(|()| self.settle()),
            Action::Type { target, text } => self.fill(target, text).and_then(|()| self.settle()),
            Action::Select { target, option } => self.inspect("select", target, option).and_then(|_| self.settle()),
            Action::Press(key) => self.press(key).and_then(|()| self.settle()),
            Action::Size { width, height } => self.resize(*width, *height).and_then(|()| self.settle()),
            Action::Wait(target) => self.inspect("expect", target, "").map(|_| String::new()),
            Action::Expect { target, text } => self.expect(target, text),
            Action::Text(target) => self.inspect("text", target, "").map(|seen| text(&seen).to_owned()),
            Action::Outline => self.outline(),
            Action::Eval(script) => self.evaluate(script).map(|value| shown(&value)),
            Action::Screenshot(name) => self.screenshot(name),
        };
        seen.map(|seen| shortened(seen, LONGEST_OUTPUT))
    }

    pub fn reports(&mut self) -> Vec<String> {
        self.chromium.watch.reports()
    }

    fn load(&mut self, url: &str) -> Result<()> {
        let url = match (url.starts_with('/'), &self.app) {
            (true, Some(app)) => format!("{app}{url}"),
            (true, None) => bail!("no app is running, so give a whole URL"),
            (false, _) => url.to_owned(),
        };
        self.address.clear();
        match self.chromium.call("Page.navigate", json!({"url": url}))?["errorText"].as_str() {
            // An error status with an empty body is still the app's answer.
            None | Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE") => Ok(()),
            Some(error) => bail!("{url} cannot be opened: {error}"),
        }
    }

    /// Waits for what an action set off, and says where it led if that is another page.
    fn settle(&mut self) -> Result<String> {
        let (started, mut quiet_glances) = (Instant::now(), 0);
        while quiet_glances < 2 {
            self.chromium.listen(GLANCE)?;
            let watch = &self.chromium.watch;
            if watch.loading && started.elapsed() > ANSWER_LIMIT {
                bail!("the page is still loading after {} seconds", ANSWER_LIMIT.as_secs());
            }
            let busy = watch.loading || (!watch.requests.is_empty() && started.elapsed() < PATIENCE);
            quiet_glances = if busy { 0 } else { quiet_glances + 1 };
        }
        let page = self.evaluate("[location.href, document.title]")?["value"].take();
        if std::mem::replace(&mut self.address, text(&page[0]).to_owned()) == self.address {
            return Ok(String::new());
        }
        let status = self.chromium.watch.status.map(|status| format!(", status {status}")).unwrap_or_default();
        Ok(format!("at {}{status}, titled {}", self.address, page[1]))
    }

    fn evaluate(&mut self, script: &str) -> Result<Value> {
        // `replMode` allows `await` at the top, but does not wait for a promise that the script ends with.
        let mut answer = self.chromium.call("Runtime.evaluate", json!({"expression": script, "replMode": true}))?;
        if let (Some(object), None) = (answer["result"].get("objectId"), answer.get("exceptionDetails")) {
            let call = json!({
                "objectId": object, "functionDeclaration": AS_DATA, "awaitPromise": true, "returnByValue": true,
            });
            answer = self.chromium.call("Runtime.callFunctionOn", call)?;
        }
        match answer.get("exceptionDetails") {
            Some(details) => bail!("{}", exception(details)),
            None => Ok(answer["result"].take()),
        }
    }

    /// Asks `inspect.js` until the target is ready.
    fn inspect(&mut self, purpose: &str, target: &str, words: &str) -> Result<Value> {
        let script = format!("(() => {{ {INSPECT}\nreturn inspect(...{}) }})()", json!([purpose, target, words]));
        let deadline = Instant::now() + PATIENCE;
        loop {
            let mut answer = self.evaluate(&script)?["value"].take();
            match answer["problem"].as_str() {
                None => return Ok(answer["found"].take()),
                Some(problem) if Instant::now() > deadline => return Err(anyhow!("{problem}")),
                Some(_) => self.chromium.listen(GLANCE)?,
            }
        }
    }

    /// Words that are only part of a line, as `1` is of `11`, pass, so the line is given for the agent to judge.
    fn expect(&mut self, target: &str, words: &str) -> Result<String> {
        let seen = self.inspect("expect", target, words)?;
        let lines = text(&seen).lines().map(str::trim).filter(|line| line.contains(words));
        let closest = lines.min_by_key(|line| line.len()).filter(|line| *line != words);
        Ok(closest.map(|line| format!("as part of {line:?}")).unwrap_or_default())
    }

    fn mouse(&mut self, target: &str, events: &[&str]) -> Result<()> {
        let point = self.inspect(if events.len() > 1 { "click" } else { "hover" }, target, "")?;
        events.iter().try_for_each(|kind| {
            let (button, clicks) = if *kind == "mouseMoved" { ("none", 0) } else { ("left", 1) };
            let event = json!({"type": kind, "x": point[0], "y": point[1], "button": button, "clickCount": clicks});
            self.chromium.call("Input.dispatchMouseEvent", event).map(drop)
        })
    }

    fn fill(&mut self, target: &str, words: &str) -> Result<()> {
        /// Past this, text is pasted: a round trip for each key would take minutes.
        const MOST_KEYS: usize = 200;
        if self.inspect("type", target, words)? == "set" {
            return Ok(());
        }
        match words.len() {
            0 => self.press(&"Delete".parse().map_err(anyhow::Error::msg)?),
            1..=MOST_KEYS => words.chars().try_for_each(|character| self.press(&Key::typing(character))),
            _ => self.chromium.call("Input.insertText", json!({"text": words})).map(drop),
        }
    }

    fn press(&mut self, key: &Key) -> Result<()> {
        key.events().into_iter().try_for_each(|event| self.chromium.call("Input.dispatchKeyEvent", event).map(drop))
    }

    fn resize(&mut self, width: u16, height: u16) -> Result<()> {
        let size = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.chromium.call("Emulation.setDeviceMetricsOverride", size).map(drop)
    }

    fn screenshot(&mut self, name: &str) -> Result<String> {
        let size = self.chromium.call("Page.getLayoutMetrics", json!({}))?["cssContentSize"].take();
        let side = |name: &str| size[name].as_f64().unwrap_or(1.0).min(TALLEST_SCREENSHOT);
        let clip = json!({"x": 0, "y": 0, "width": side("width"), "height": side("height"), "scale": 1});
        let shot =
            self.chromium.call("Page.captureScreenshot", json!({"clip": clip, "captureBeyondViewport": true}))?;
        let path = self.screenshots.join(name);
        let picture = BASE64_STANDARD.decode(text(&shot["data"]))?;
        fs::write(&path, picture).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(format!("saved {}", path.display()))
    }

    fn outline(&mut self) -> Result<String> {
        let tree = self.chromium.call("Accessibility.getFullAXTree", json!({}))?;
        let nodes = tree["nodes"].as_array().map_or(&[][..], Vec::as_slice);
        let by_id: HashMap<&str, &Value> = nodes.iter().map(|node| (text(&node["nodeId"]), node)).collect();
        let mut lines = Vec::new();
        let mut pending: Vec<(&Value, usize, &str)> = nodes.first().map(|root| (root, 0, "")).into_iter().collect();
        while let Some((node, mut depth, mut above)) = pending.pop() {
            if let Some(line) = outline_line(node, above) {
                lines.push(format!("{}{line}", " ".repeat(depth)));
                (depth, above) = (depth + 1, text(&node["name"]["value"]));
            }
            let children = node["childIds"].as_array().into_iter().flatten().rev();
            pending.extend(children.filter_map(|id| Some((*by_id.get(text(id))?, depth, above))));
        }
        Ok(lines.join("\n"))
    }
}

/// `None` for a node that says nothing, or only repeats the name above it.
fn outline_line(node: &Value, name_above: &str) -> Option<String> {
    const STATES: [&str; 6] = ["checked", "disabled", "expanded", "focused", "invalid", "selected"];
    let (role, name) = (text(&node["role"]["value"]), text(&node["name"]["value"]));
    let role = match role {
        _ if node["ignored"] == true => return None,
        "InlineTextBox" | "LineBreak" | "ListMarker" => return None,
        "none" | "generic" | "paragraph" | "LabelText" if name.is_empty() => return None,
        "StaticText" if name.trim().is_empty() || name == name_above => return None,
        "StaticText" => "text",
        "RootWebArea" => "page",
        role => role,
    };
    let mut line = if name.is_empty() { role.to_owned() } else { format!("{role} {name:?}") };
    line.extend(node["value"].get("value").map(|value| format!(" = {value}")));
    let properties = node["properties"].as_array().into_iter().flatten();
    let holding = properties.filter(|property| matches!(shown(&property["value"]).as_str(), "true"));
    let states = holding.map(|property| text(&property["name"])).filter(|state| STATES.contains(state));
    line.extend(states.map(|state| format!(" ({state})")));
    Some(line)
}
