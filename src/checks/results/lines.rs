//! Results in the output of `cargo test`, `cargo nextest` and `go test -v`.

use super::{MOST_TESTS, Results, Status};

pub(super) const DOC_TESTS: &str = "doc::";

#[derive(Default)]
pub(super) struct Lines {
    pub results: Results,
    /// The program whose tests Cargo is running.
    program: Option<String>,
    /// Between a test program's `failures:` and its summary, where a test's own output is shown.
    quoting: bool,
    /// The program got as far as its summary.
    summed_up: bool,
    /// nextest shows each failing test's own run in Cargo's format.
    under_nextest: bool,
    /// In TAP's `ok` line, or the details below it.
    in_tap_pass: bool,
    /// Go names a package after its tests.
    pending: Vec<(String, Status)>,
}

impl Lines {
    /// Says whether the line only tells of a test that passed.
    pub fn take(&mut self, line: &str) -> bool {
        let status = self.nextest(line).or_else(|| self.cargo(line)).or_else(|| self.go(line));
        self.is_routine(line.trim_start()) || status == Some(Status::Passed)
    }

    /// What Go, Cargo, Mocha and `node --test` print about tests that gave no trouble. It would push a failure out of
    /// the end of the output, which is all that an agent is shown.
    fn is_routine(&mut self, line: &str) -> bool {
        let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        self.in_tap_pass = line.strip_prefix("ok ").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            || (self.in_tap_pass && (["---", "..."].contains(&line) || starts(&["duration_ms: ", "type: "])));
        self.in_tap_pass || starts(&["=== RUN", "running 0 tests", "✔ ", "# Subtest: "])
    }

    fn cargo(&mut self, line: &str) -> Option<Status> {
        let trimmed = line.trim_start();
        if let Some(program) = trimmed.strip_prefix("Running ").and_then(test_program) {
            self.begin(program);
        } else if trimmed.starts_with("Doc-tests ") {
            self.begin(DOC_TESTS.trim_end_matches(':'));
        } else if line.starts_with("error: could not compile") {
            (self.results.reported, self.results.unbuilt) = (true, true);
        } else if line == "failures:" {
            self.quoting = true;
        } else if line.starts_with("test result: ") {
            (self.quoting, self.summed_up) = (false, true);
        } else if line.starts_with("error: test failed") && !self.summed_up {
            // It crashed, or has a harness of its own.
            self.results.record(self.program.clone()?, Status::Broken);
        }
        // With `--nocapture`, only the closing list of failures has a test's name and its fate together.
        if let Some((program, name)) = self.program.as_ref().zip(line.strip_prefix("    ")).filter(|_| self.quoting)
            && let Some(status) = self.results.tests.get_mut(&format!("{program}::{name}"))
        {
            *status = Status::Failed;
        }
        let program = self.program.as_ref().filter(|_| !self.quoting && !self.under_nextest)?;
        let (name, outcome) = line.strip_prefix("test ")?.split_once(" ... ")?;
        // What a test's child process prints may land on the same line.
        let status = match outcome {
            _ if outcome.starts_with("ignored") => Status::Skipped,
            _ if outcome.starts_with("FAILED") || outcome.ends_with("FAILED") => Status::Failed,
            _ => Status::Passed,
        };
        let name = name.trim_end_matches(" - should panic").split(" (line ").next()?;
        self.results.record(format!("{program}::{name}"), status);
        Some(status)
    }

    fn begin(&mut self, program: &str) {
        self.program = Some(program.to_owned());
        (self.quoting, self.summed_up, self.under_nextest) = (false, false, false);
        self.results.reported = true;
    }

    /// `PASS [   0.004s] (1/3) shop::api slow_socket`
    fn nextest(&mut self, line: &str) -> Option<Status> {
        let (word, rest) = line.strip_prefix(' ')?.split_once(" [")?;
        let status = match word.trim_start().rsplit(' ').next()? {
            "PASS" | "LEAK" => Status::Passed,
            "SKIP" => Status::Skipped,
            "FAIL" | "TIMEOUT" | "ABORT" | "SIGSEGV" | "SIGABRT" | "LEAK-FAIL" => Status::Failed,
            _ => return None,
        };
        let (time, rest) = rest.split_once("] ")?;
        if !time.ends_with(['s', ' ']) {
            return None;
        }
        let rest = if rest.starts_with('(') { rest.split_once(") ")?.1 } else { rest };
        let (program, name) = rest.trim().split_once(' ')?;
        let test = format!("{program}::{name}");
        // Of a test's retries, the last counts.
        self.results.tests.remove(&test);
        self.results.record(test, status);
        self.under_nextest = true;
        Some(status)
    }

    fn go(&mut self, line: &str) -> Option<Status> {
        let mut columns = line.split('\t');
        if let (Some(verdict @ ("ok  " | "FAIL" | "?   ")), Some(package)) = (columns.next(), columns.next()) {
            // `go test` and `make` are not the only programs to print FAIL and a tab.
            let (package, note) = package.split_once(" [").or_else(|| Some((package, columns.next()?)))?;
            let any_failed = self.pending.iter().any(|(_, status)| *status == Status::Failed);
            if verdict == "FAIL" && !any_failed && (note.ends_with("failed]") || note.ends_with('s')) {
                self.results.record(package.to_owned(), Status::Broken);
            }
            self.results.reported = true;
            for (name, status) in self.pending.drain(..) {
                self.results.record(format!("{package}::{name}"), status);
            }
            return None;
        }
        // A test's own output may lack a line break, and leave its result in mid-line.
        let marks = [("--- PASS: ", Status::Passed), ("--- FAIL: ", Status::Failed), ("--- SKIP: ", Status::Skipped)];
        let (rest, status) = marks.into_iter().find_map(|(mark, status)| Some((line.split_once(mark)?.1, status)))?;
        if self.pending.len() < MOST_TESTS {
            self.pending.push((rest.rsplit_once(" (")?.0.to_owned(), status));
        }
        Some(status)
    }
}

/// Whether this is the summary that pytest prints once its report is written: `== 1 failed, 2 passed in 0.03s ==`.
pub(super) fn ends_pytest(line: &str) -> bool {
    let counts = line.trim_start_matches(['=', ' ']).split_once(" in ").map_or("", |(counts, _)| counts);
    counts.starts_with(|c: char| c.is_ascii_digit())
        && ["passed", "failed", "skipped", "error"].iter().any(|word| counts.contains(word))
}

/// The `api` of `tests/api.rs (target/debug/deps/api-0123456789abcdef)`.
fn test_program(running: &str) -> Option<&str> {
    let (name, hash) = running.trim_end_matches([')', '`']).rsplit('/').next()?.rsplit_once('-')?;
    (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::Status::{Broken, Failed, Passed, Skipped};
    use super::*;

    fn assert_reads(output: &str, expected: &[(&str, Status)]) {
        let mut lines = Lines::default();
        output.lines().for_each(|line| _ = lines.take(line));
        let read: Vec<(&str, Status)> = lines.results.tests.iter().map(|(test, status)| (&**test, *status)).collect();
        assert_eq!(read, expected);
    }

    #[test]
    fn cargo_tests_are_named_after_their_program() {
        let output = "     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)
test tests::adds ... ok
test tests::panics - should panic ... FAILED
failures:
test quoted ... ok
test result: FAILED. 1 passed; 1 failed
     Running tests/api.rs (target/debug/deps/api-0123456789abcdef)
test slow ... ignored, needs a socket
   Doc-tests shop
test src/lib.rs - add (line 3) ... ok";
        let doc = "doc::src/lib.rs - add";
        assert_reads(
            output,
            &[("api::slow", Skipped), (doc, Passed), ("shop::tests::adds", Passed), ("shop::tests::panics", Failed)],
        );
    }

    #[test]
    fn a_failure_is_seen_behind_a_tests_own_output_and_in_a_crash() {
        let output = "     Running tests/a.rs (target/debug/deps/a-0123456789abcdef)
test chatty ... hello
FAILED
failures:
    chatty
test result: FAILED. 0 passed; 1 failed
error: test failed, to rerun pass `--test a`
     Running tests/b.rs (target/debug/deps/b-0123456789abcdef)
error: test failed, to rerun pass `--test b`";
        assert_reads(output, &[("a::chatty", Failed), ("b", Broken)]);
    }

    #[test]
    fn nextest_counts_the_last_try() {
        let output = "        SKIP [         ] (───) shop::api slow
  TRY 1 FAIL [   0.004s] (───) shop tests::adds
    test tests::adds ... FAILED
  TRY 2 PASS [   0.004s] (1/2) shop tests::adds
        FAIL [   0.010s] shop tests::subtracts";
        assert_reads(
            output,
            &[("shop::api::slow", Skipped), ("shop::tests::adds", Passed), ("shop::tests::subtracts", Failed)],
        );
    }

    #[test]
    fn go_tests_are_named_after_their_package() {
        let output = "--- FAIL: TestAdd (0.00s)\n    --- SKIP: TestAdd/big (0.00s)\nFAIL\nFAIL\tshop\t0.002s
noise--- PASS: TestAdd (0.00s)\nok  \tshop/api\t(cached)\nFAIL\tshop/cart [build failed]";
        assert_reads(
            output,
            &[
                ("shop/api::TestAdd", Passed),
                ("shop/cart", Broken),
                ("shop::TestAdd", Failed),
                ("shop::TestAdd/big", Skipped),
            ],
        );
    }

    #[test]
    fn of_tap_output_only_the_failure_is_news() {
        let output = "# Subtest: adds\nok 1 - adds\n  ---\n  duration_ms: 1.2\n  ...\nnot ok 2 - fails\n  error: 'no'";
        let mut lines = Lines::default();
        let news: Vec<&str> = output.lines().filter(|line| !lines.take(line)).collect();
        assert_eq!(news, ["not ok 2 - fails", "  error: 'no'"]);
    }

    #[test]
    fn a_home_made_runner_is_not_taken_for_one_of_them() {
        let mut lines = Lines::default();
        ["FAIL\ttests/a.sh", "test a ... ok", "  FAIL [a] b c"].into_iter().for_each(|line| _ = lines.take(line));
        assert_eq!(lines.results, Results::default());
    }
}
