//! Tells from a CLI's own error report whose doing a failure is. An agent's prose never comes here.

use jiff::civil::{DateTime, Time};
use jiff::{Timestamp, ZonedDateTime};

use super::turn::Halt;
use crate::mission::Interruption;
use crate::process::head;

const SIGNED_OUT: &[&str] = &[
    "/login",
    "api key",
    "api_key",
    "api-key",
    "authenticat",
    "credentials",
    "invalid_grant",
    "log in again",
    "missing environment variable",
    "not logged in",
    "refresh token",
    "sign in again",
    "unauthorized",
];
/// These come with status 400 or with none, like a refusal of one request, but every run would meet them.
const NO_CREDIT: &[&str] = &[
    "api usage limits",
    "check your plan and billing",
    "credit balance",
    "insufficient balance",
    "insufficient credit",
    "insufficient_quota",
    "payment required",
    "requires more credits",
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
    "internal error has occurred",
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
    let detail = excerpt(message);
    let lower = message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let stated = || lower.split_once("status")?.1.trim_start_matches([':', ' ', '"']).get(..3)?.parse().ok();
    let limited = || Interruption::Limited { until: reset_time(message, &ZonedDateTime::now()) };
    Halt::Interrupted(match status.or_else(stated) {
        Some(401..=403) => Interruption::SignedOut { detail },
        Some(429) => limited(),
        Some(408 | 500..=599) => Interruption::Unreachable { detail },
        None if says(&["rate limit"]) => limited(),
        _ if says(SIGNED_OUT) || says(NO_CREDIT) => Interruption::SignedOut { detail },
        Some(400..=499) => return Halt::Refused(detail),
        _ if says(LIMITED) => limited(),
        _ if says(UNREACHABLE) => Interruption::Unreachable { detail },
        _ => return Halt::Refused(detail),
    })
}

pub fn excerpt(message: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_told_apart_by_their_status_and_then_their_words() {
        let kind = |status, message| match classify(status, message) {
            Halt::Interrupted(Interruption::SignedOut { .. }) => "signed out",
            Halt::Interrupted(Interruption::Limited { .. }) => "limited",
            Halt::Interrupted(Interruption::Unreachable { .. }) => "unreachable",
            _ => "refused",
        };
        let cases = [
            (None, "Missing environment variable: `NAME`.", "signed out"),
            (None, "Quota exceeded. Check your plan and billing details.", "signed out"),
            (Some(400), "API Error: 400 You have reached your specified workspace API usage limits.", "signed out"),
            (None, "Internal error: Insufficient Balance", "signed out"),
            (None, "Internal error: Insufficient credits. Add more", "signed out"),
            (None, "Internal error: This request requires more credits, or fewer max_tokens.", "signed out"),
            (None, "Not logged in · Please run /login", "signed out"),
            (Some(429), "Too many requests for this API key", "limited"),
            (None, "Internal error: Rate limit reached for this API key", "limited"),
            (None, "unexpected status 503 Service Unavailable, url: http://localhost:40129", "unreachable"),
            (None, "API Error: Unable to connect to API (ECONNREFUSED)", "unreachable"),
            (Some(400), "The prompt is over the quota of the context window", "refused"),
            (None, "The request is not valid, url: http://localhost:40129", "refused"),
        ];
        for (status, message, expected) in cases {
            assert_eq!(kind(status, message), expected, "{message}");
        }
    }

    #[test]
    fn a_reset_time_in_words_is_local_and_never_past() {
        let zone = jiff::tz::TimeZone::fixed(jiff::tz::offset(2));
        let now = jiff::civil::date(2027, 1, 4).at(15, 0, 0, 0).to_zoned_datetime(zone).unwrap();
        let reset = |words| reset_time(words, &now).map(|time| time.to_string());
        assert_eq!(reset("Upgrade or try again at 8:10 PM.").unwrap(), "2027-01-04T18:11:00Z");
        assert_eq!(reset("Try again at Jan 22nd, 2027 9:05 AM.").unwrap(), "2027-01-22T07:06:00Z");
        assert_eq!((reset("Try again at 8:10 AM."), reset("Try again later.")), (None, None));
    }
}
