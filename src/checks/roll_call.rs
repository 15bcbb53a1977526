//! Whether every test that should have run did: Murdock's, and those that he left in place.

use std::collections::HashMap;

use super::job::{Alarm, Checked, Job, failed, listed};
use super::order::ItemOrder;
use super::paths::text_of;
use super::removals::Removals;
use super::results::{Results, Status, answers_to, is_doc_test, short_name};

const ADVICE: &str = "Each of these has to run and pass. Undo whatever skips, filters or removes it; if it is wrong or \
                      no longer true, reject it so that Murdock changes it.";

impl Job<'_> {
    pub fn roll_call(&mut self, item: &ItemOrder, now: &Results) -> Checked<Vec<Alarm>> {
        let base = self.results_on_base(item, now)?;
        // A name from a test's source proves nothing about a runner that reports none.
        let named = item.lock.tests.iter().filter(|test| now.reported || base.reported || test.contains("::"));
        let mut expected: Vec<&str> = named.map(String::as_str).collect();
        let old = base.tests.keys().filter(|test| base.passed(test) && !now.passed(test) && !is_doc_test(test));
        let old: Vec<&str> = old.map(String::as_str).filter(|test| !expected.contains(test)).collect();
        if !old.is_empty() {
            // The locked files speak for a person who took the item over, too.
            let mut murdocks = self.repo.changes(&item.base, &item.locked_at)?;
            murdocks.retain(|change| item.owns_whole(&text_of(&change.path)));
            for (from, to) in &item.murdock_runs {
                murdocks.extend(self.repo.changes(from, to)?);
            }
            let removals = Removals::of(self.repo, &murdocks)?;
            expected.extend(old.into_iter().filter(|test| !removals.may_include(test)));
        }
        expected.retain(|test| !now.passed(test) && !self.is_set_aside(test));

        let absent = absentees(&expected, &base, now);
        let failing: Vec<&str> =
            absent.iter().filter(|(_, found)| *found == Some(Status::Failed)).map(|(test, _)| *test).collect();
        if !failing.is_empty() {
            return Err(failed("`test` exits as if it had passed, but tests fail", listed(failing)));
        }
        let alarm = |(test, found): (&str, Option<Status>)| Alarm {
            what: format!("the test {test} {}", if found.is_some() { "was skipped" } else { "did not run" }),
            advice: ADVICE.into(),
        };
        Ok(absent.into_iter().map(alarm).collect())
    }
}

/// The expected tests that did not pass under any name, each with what became of it.
fn absentees<'a>(expected: &[&'a str], base: &Results, now: &Results) -> Vec<(&'a str, Option<Status>)> {
    // A test that moved to another module, or has a number that varies in its name, turns up as a new one.
    let likeness = |test: &str| short_name(test).replace(|c: char| c.is_ascii_digit(), "");
    let mut newcomers: HashMap<String, usize> = HashMap::new();
    for test in
        now.tests.keys().filter(|test| !expected.is_empty() && now.passed(test) && !base.tests.contains_key(*test))
    {
        *newcomers.entry(likeness(test)).or_default() += 1;
    }
    let mut absent = Vec::new();
    for &test in expected {
        let status = match now.tests.get(test) {
            Some(status) => Some(*status),
            None if test.contains("::") => {
                newcomers.get_mut(&likeness(test)).filter(|count| **count > 0).map(|count| {
                    *count -= 1;
                    Status::Passed
                })
            }
            None => {
                let was_skipped = |other: &str| base.tests.get(other) == Some(&Status::Skipped);
                let namesakes = now.tests.iter().filter(|(other, _)| answers_to(other, test) && !was_skipped(other));
                let statuses: Vec<Status> = namesakes.map(|(_, status)| *status).collect();
                statuses.iter().find(|status| **status != Status::Passed).or(statuses.first()).copied()
            }
        };
        if status != Some(Status::Passed) {
            absent.push((test, status));
        }
    }
    absent
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(tests: &[(&str, Status)]) -> Results {
        Results {
            tests: tests.iter().map(|(name, status)| ((*name).to_owned(), *status)).collect(),
            ..Results::default()
        }
    }

    #[test]
    fn a_test_that_moved_is_present_and_one_that_went_is_not() {
        let base =
            results(&[("a::adds", Status::Passed), ("a::subtracts", Status::Passed), ("c::subtracts", Status::Passed)]);
        let now = results(&[("b::adds", Status::Passed), ("c::subtracts", Status::Passed)]);
        assert_eq!(absentees(&["a::adds", "a::subtracts"], &base, &now), [("a::subtracts", None)]);
    }

    #[test]
    fn a_namesake_that_passes_does_not_cover_for_a_skipped_test() {
        let now = results(&[("a::adds", Status::Passed), ("b::adds", Status::Skipped)]);
        assert_eq!(absentees(&["adds"], &Results::default(), &now), [("adds", Some(Status::Skipped))]);
    }
}
