//! Per-test results, with no configuration.
//!
//! The test command is often a wrapper (`npm test`, `make test`), so flags cannot be added to it. Cargo's and Go's
//! results are read from the output; pytest and the JavaScript runners are made to write reports, through the
//! environment.

mod lines;
mod reports;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::lines::Lines;
use super::Ledger;
use crate::git::Slot;
use crate::process::{Mask, Site};

/// Further tests go unrecorded, which bounds the memory that a flood of output can take.
const MOST_TESTS: usize = 200_000;

/// Where build tools put JUnit XML unasked.
const USUAL_JUNIT: [&str; 3] = ["junit.xml", "target/surefire-reports/*.xml", "build/test-results/*/*.xml"];

/// When two tests share a name, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Status {
    Skipped,
    Passed,
    Failed,
    /// Not a test, but a file or package of them that could not be loaded.
    Broken,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Results {
    /// A known runner ran, even if it found no tests.
    pub reported: bool,
    /// A compiler error or a crash kept unknown tests from running.
    pub unbuilt: bool,
    /// By `suite::name`, where the suite is a file, package or program.
    pub tests: BTreeMap<String, Status>,
}

impl Results {
    pub fn passed(&self, test: &str) -> bool {
        self.tests.get(test) == Some(&Status::Passed)
    }

    pub fn failed(&self) -> impl Iterator<Item = &str> {
        self.tests.iter().filter(|(_, status)| **status >= Status::Failed).map(|(test, _)| test.as_str())
    }

    /// Whether the runner named this file as one that it could not load.
    pub fn could_not_load(&self, file: &str) -> bool {
        self.tests.iter().any(|(test, status)| *status == Status::Broken && answers_to(test, file))
    }

    /// Some tests did not build or load, so their names are unknown.
    pub fn is_partial(&self) -> bool {
        self.unbuilt || self.tests.values().any(|status| *status == Status::Broken)
    }

    /// Such as `12 passed, 1 skipped`.
    pub fn tally(&self) -> String {
        let count = |wanted| self.tests.values().filter(|status| **status == wanted).count();
        let counts =
            [(count(Status::Passed), "passed"), (self.failed().count(), "failed"), (count(Status::Skipped), "skipped")];
        let parts: Vec<String> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
        parts.join(", ")
    }

    fn record(&mut self, test: String, status: Status) {
        self.reported = true;
        // A failure is never dropped, or the rest could be taken for all there was.
        self.unbuilt |= self.tests.len() >= MOST_TESTS && status >= Status::Failed;
        if self.tests.len() < MOST_TESTS {
            self.tests.entry(test).and_modify(|known| *known = status.max(*known)).or_insert(status);
        }
    }
}

/// Whether `name` stands for this test: its own name, or that of a module, class or file that holds it, as a person or
/// any runner would spell it.
pub(super) fn answers_to(test: &str, name: &str) -> bool {
    fn parts(text: &str) -> Vec<&str> {
        let parts = text.split([':', '/', '.', '>', '›', '[', ']']).map(str::trim);
        parts.filter(|part| !part.is_empty() && *part != "py").collect()
    }
    let name = parts(name);
    !name.is_empty() && test.contains(name[0]) && parts(test).windows(name.len()).any(|window| window == name)
}

/// The name that a test has in its source, without its suite, parameters or subtest.
pub(super) fn short_name(test: &str) -> &str {
    let name = test.split('[').next().unwrap_or(test).rsplit("::").next().unwrap_or(test);
    if name.starts_with("Test") { name.split('/').next().unwrap_or(name) } else { name }
}

/// These are named after what they document, so they come and go with B.A.'s code.
pub(super) fn is_doc_test(test: &str) -> bool {
    test.starts_with(lines::DOC_TESTS)
}

/// Gathers the results of one run of a test command.
pub(super) struct Reader {
    lines: Lines,
    /// What the reports that have been read so far hold.
    written: Results,
    mask: Mask,
    worktree: PathBuf,
    /// Where runners were asked to write.
    folder: PathBuf,
    junit: Option<String>,
}

impl Reader {
    /// Readies `site` for the run.
    pub fn new(site: &mut Site, slot: &Slot, junit: Option<&str>, ledger: &Ledger) -> Self {
        let (worktree, folder) = (slot.worktree().to_owned(), slot.tmp().join("test-results"));
        let (lines, written) = Default::default();
        let reader =
            Self { lines, written, mask: site.mask.clone(), worktree, folder, junit: junit.map(str::to_owned) };
        // An earlier run's reports, or an agent's, must not be taken for this one's.
        let _ = fs::remove_dir_all(&reader.folder);
        reader.junit_files().iter().for_each(|path| drop(fs::remove_file(path)));
        if junit.is_none() {
            // pytest fills in `$PWD`, which keeps apart the reports of a monorepo's projects.
            let report = format!("--junitxml={}/$PWD/pytest.xml", reader.folder.display());
            append(site, "PYTEST_ADDOPTS", &shlex::try_quote(&report).unwrap_or_default());
            append(site, "GOFLAGS", "-test.v=true");
            if let Some(reporter) = ledger.node_reporter() {
                append(
                    site,
                    "NODE_OPTIONS",
                    &format!("--require {}", serde_json::Value::from(reporter.to_string_lossy())),
                );
            }
            site.set("RIVALS_RESULTS", &reader.folder).set("NEXTEST_STATUS_LEVEL", "skip");
        }
        reader
    }

    /// Takes a line of output, and says whether it only tells of a test that passed.
    pub fn is_good_news(&mut self, line: &str) -> bool {
        if lines::ends_pytest(line) {
            // In `pytest unit && pytest api`, the second would write over the first's report.
            self.take_reports(reports::find(&self.folder, "**/pytest.xml"));
        }
        self.lines.take(line)
    }

    pub fn finish(mut self) -> Results {
        self.take_reports(reports::find(&self.folder, "**"));
        if self.junit.is_some() || !(self.folder.exists() || self.lines.results.reported) {
            for path in self.junit_files() {
                reports::read(&path, &self.worktree, &self.mask, &mut self.written);
            }
        }
        if self.junit.is_some() && self.written.reported {
            return self.written;
        }
        let mut results = self.lines.results;
        results.reported |= self.written.reported;
        results.unbuilt |= self.written.unbuilt;
        self.written.tests.into_iter().for_each(|(test, status)| results.record(test, status));
        results
    }

    /// Reads reports that were asked for, each only once. One that is half written is left for later.
    fn take_reports(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            if reports::read(&path, &self.worktree, &self.mask, &mut self.written) {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn junit_files(&self) -> Vec<PathBuf> {
        match &self.junit {
            Some(glob) => reports::find(&self.worktree, glob),
            None => USUAL_JUNIT.iter().flat_map(|glob| reports::find(&self.worktree, glob)).collect(),
        }
    }
}

fn append(site: &mut Site, name: &str, option: &str) {
    let mut value = site.var(name).map(OsString::from).unwrap_or_default();
    value.extend([if value.is_empty() { "" } else { " " }, option].map(OsString::from));
    site.set(name, value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_answers_to_its_name_as_its_runner_spells_it() {
        assert!(answers_to("shop::api::slow_socket", "api::slow_socket"));
        assert!(answers_to("tests.test_api.TestSocket::test_slow[ipv6]", "tests/test_api.py::TestSocket::test_slow"));
        assert!(answers_to("src/api.test.ts::socket::is slow", "src/api.test.ts > socket > is slow"));
        assert!(answers_to("example.com/shop::TestSocket/slow", "TestSocket"));
        assert!(!answers_to("api::slow_socket_closes", "api::slow_socket"));
    }
}
