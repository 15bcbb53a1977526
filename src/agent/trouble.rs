//! Tells from a CLI's own error report whose doing a failure is. An agent's prose never comes here.

use jiff::civil::{DateTime, Time};
use jiff::{Timestamp, ZonedDateTime};

use super::pane::head;
use super::turn::Halt;
use crate::mission::Interruption;

const SIGNED_OUT: &[&str] = &[
    "/login",
    "api key",
    "api_key",
    "api-key",
    "authenticat",
    "check your plan and billing",
    "credentials",
    "credit balance",
    "insufficient_quota",
    "invalid_grant",
    "log in again",
    "missing environment variable",
    "not logged in",
    "refresh token",
    "sign in again",
    "unauthorized",
];
const LIMITED: &[&str] =
    &["hit your", "limit reached", "quota", "rate limit", "rate_limit", "resource_exhausted", "too many requests"];
const UNREACHABLE: &[&str] = &[
    "at capacity",
    "bad gateway",
    "cannot connect",
    "connection",
    "eai_again",
    "econn",
    "enotfound",
    "error sending request",
    "fetch failed",
    "high demand",
    "internal error encountered",
    "internal server error",
    "network",
    "overloaded",
    "service unavailable",
    "stream disconnected",
    "timed out",
    "unable to connect",
];

/// `status` is the HTTP status, where the CLI gives it apart from the message.
pub fn classify(status: Option<i64>, message: &str) -> Halt {
    let detail = one_line(message);
    let lower = message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let stated = || lower.split_once("status")?.1.trim_start_matches([':', ' ', '"']).get(..3)?.parse().ok();
    Halt::Interrupted(match status.or_else(stated) {
        Some(401..=403) => Interruption::SignedOut { detail },
        Some(429) => Interruption::Limited { until: reset_time(message, &ZonedDateTime::now()) },
        Some(408 | 500..=599) => Interruption::Unreachable { detail },
        _ if says(SIGNED_OUT) => Interruption::SignedOut { detail },
        Some(400..=499) => return Halt::Refused(detail),
        _ if says(LIMITED) => Interruption::Limited { until: reset_time(message, &ZonedDateTime::now()) },
        _ if says(UNREACHABLE) => Interruption::Unreachable { detail },
        _ => return Halt::Refused(detail),
    })
}

pub fn one_line(message: &str) -> String {
    head(message, 500).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Codex gives the end of a usage limit only in words, in local time, with a date unless it is today.
fn reset_time(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let when = message.rsplit_once("gain at ")?.1.trim().trim_end_matches('.');
    let when = ["st,", "nd,", "rd,", "th,"].iter().fold(when.to_owned(), |when, ending| when.replace(ending, ","));
    let today = || Time::strptime("%I:%M %p", &when).map(|time| now.date().to_datetime(time));
    let local = DateTime::strptime("%b %d, %Y %I:%M %p", &when).or_else(|_| today()).ok()?;
    // The seconds are not given, so the limit may last to the end of that minute.
    let lifted =
        local.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp() + std::time::Duration::from_secs(60);
    (lifted > now.timestamp()).then_some(lifted)
}
