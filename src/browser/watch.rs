//! Follows a page's events: whether it is busy, and what went wrong on it.

use std::collections::HashMap;

use serde_json::Value;

const MOST_REPORTS: usize = 30;
const LONGEST_REPORT: usize = 1000;

#[derive(Default)]
pub struct Watch {
    /// The id of the page's own frame.
    pub frame: Value,
    pub loading: bool,
    /// The HTTP status of the page.
    pub status: Option<u64>,
    /// The requests under way, as their method and URL.
    pub requests: HashMap<String, String>,
    reports: Vec<String>,
    left_out: usize,
}

impl Watch {
    pub fn hear(&mut self, event: &str, params: &Value) {
        let (own_frame, request) = (params["frameId"] == self.frame, text(&params["requestId"]));
        match event {
            "Page.frameStartedLoading" if own_frame => self.loading = true,
            "Page.frameStoppedLoading" if own_frame => self.loading = false,
            "Page.frameNavigated" if params["frame"]["id"] == self.frame => self.requests.clear(),
            "Page.javascriptDialogOpening" => {
                self.report(format!("{} dialog, accepted: {}", text(&params["type"]), text(&params["message"])));
            }
            "Page.windowOpen" => {
                self.report(format!("a new tab opened, and is not followed: {}", text(&params["url"])))
            }
            "Network.requestWillBeSent" => {
                let url = text(&params["request"]["url"]);
                // The one never ends, and the browser asks for the other by itself.
                if params["type"] != "EventSource" && !url.ends_with("/favicon.ico") {
                    self.requests.insert(request.into(), format!("{} {url}", text(&params["request"]["method"])));
                }
            }
            "Network.responseReceived" => {
                let status = params["response"]["status"].as_u64();
                if own_frame && params["type"] == "Document" {
                    self.status = status;
                }
                if let (Some(status @ 400..), Some(request)) = (status, self.requests.get(request)) {
                    self.report(format!("status {status}: {request}"));
                }
            }
            "Network.loadingFinished" => _ = self.requests.remove(request),
            "Network.loadingFailed" => {
                if let Some(request) = self.requests.remove(request).filter(|_| params["canceled"] != true) {
                    self.report(format!("request failed: {request} ({})", text(&params["errorText"])));
                }
            }
            "Runtime.exceptionThrown" => self.report(format!("uncaught {}", exception(&params["exceptionDetails"]))),
            "Runtime.consoleAPICalled" if matches!(text(&params["type"]), "error" | "warning" | "assert") => {
                let words: Vec<String> = params["args"].as_array().into_iter().flatten().map(shown).collect();
                self.report(format!("console {}: {}", text(&params["type"]), words.join(" ")));
            }
            "Log.entryAdded" if params["entry"]["level"] == "error" && params["entry"]["source"] != "network" => {
                self.report(format!("console error: {}", text(&params["entry"]["text"])));
            }
            _ => {}
        }
    }

    /// What has been reported since the last call.
    pub fn reports(&mut self) -> Vec<String> {
        let mut reports = std::mem::take(&mut self.reports);
        reports.extend((self.left_out > 0).then(|| format!("and {} more", std::mem::take(&mut self.left_out))));
        reports
    }

    fn report(&mut self, report: String) {
        match self.reports.len() < MOST_REPORTS {
            true => self.reports.push(shortened(report, LONGEST_REPORT)),
            false => self.left_out += 1,
        }
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn shortened(text: String, limit: usize) -> String {
    let kept = text.floor_char_boundary(limit);
    if kept == text.len() { text } else { format!("{} [cut: {} more bytes]", &text[..kept], text.len() - kept) }
}

/// A value of the page's, as its console would show it.
pub fn shown(object: &Value) -> String {
    match (object.get("value"), object["description"].as_str()) {
        (Some(Value::String(text)), _) => text.clone(),
        (Some(value), _) => value.to_string(),
        (None, Some("Object")) => {
            let fields = object["preview"]["properties"].as_array().into_iter().flatten();
            let fields: Vec<_> =
                fields.map(|each| format!("{}: {}", text(&each["name"]), text(&each["value"]))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        (None, Some(description)) => description.to_owned(),
        (None, None) => text(&object["type"]).to_owned(),
    }
}

pub fn exception(details: &Value) -> String {
    details.get("exception").map_or_else(|| text(&details["text"]).to_owned(), shown)
}
