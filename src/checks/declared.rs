//! The names of tests, read from their source. Tests that do not build yet have no results to take names from.

/// Marks by which their author keeps tests from running everywhere.
const CONDITIONS: &[&str] = &[
    "#[ignore",
    "#[cfg(",
    "#![cfg(",
    "#[cfg_attr(",
    "//go:build",
    "skip",
    "Skip",
    "xfail",
    "xdescribe",
    ".todo",
    ".only",
];

pub(super) fn is_condition(line: &str) -> bool {
    !line.contains("#[cfg(test)]") && CONDITIONS.iter().any(|mark| line.contains(mark))
}

/// The tests that `source` declares. If any of them may be meant not to run, there is no telling which: none is given.
pub(super) fn declared_tests(path: &str, source: &str) -> Vec<String> {
    let lines: Vec<&str> = source.lines().map(str::trim).collect();
    let marks_a_test = |line: &&str| {
        let marked = line.starts_with(['#', '@']) || line.starts_with("//go:") || line.starts_with("pytestmark");
        let called = ["it.", "test.", "describe.", "xdescribe", "t.Skip", "pytest.skip", "self.skip"];
        let within =
            ["importorskip", "this.skip()", "t.skip()", "t.skip('", "t.skip(\"", "{ skip", "{skip", "{ todo: true"];
        (is_condition(line) && (marked || called.iter().any(|call| line.starts_with(call))))
            || within.iter().any(|mark| line.contains(mark))
    };
    if lines.iter().any(marks_a_test) {
        return Vec::new();
    }
    let names = (0..lines.len()).filter_map(|at| match path.rsplit('.').next()? {
        "rs" => rust(&lines[at..]),
        "py" => python(&lines[..at], lines[at]),
        "go" => go(lines[at]),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => javascript(lines[at]),
        _ => None,
    });
    names.map(str::to_owned).collect()
}

fn identifier(text: &str) -> Option<&str> {
    Some(text.split_once('(')?.0).filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn rust<'a>(lines: &[&'a str]) -> Option<&'a str> {
    let (attribute, rest) = lines[0].strip_prefix("#[")?.split_once(']')?;
    if attribute.split('(').next()?.rsplit("::").next()? != "test" {
        return None;
    }
    let mut following = [rest].into_iter().chain(lines[1..].iter().copied());
    identifier(following.find(|line| !line.is_empty() && !line.starts_with(['#', '/']))?.split_once("fn ")?.1)
}

fn python<'a>(above: &[&str], line: &'a str) -> Option<&'a str> {
    let name = identifier(line.trim_start_matches("async ").strip_prefix("def ")?)?;
    let mut decorators = above.iter().rev().take_while(|line| line.starts_with('@'));
    (name.starts_with("test_") && !decorators.any(|line| line.contains("fixture"))).then_some(name)
}

fn go(line: &str) -> Option<&str> {
    identifier(line.strip_prefix("func ")?).filter(|name| name.starts_with("Test") && line.contains("*testing.T)"))
}

fn javascript(line: &str) -> Option<&str> {
    let call = line.strip_prefix("it(").or_else(|| line.strip_prefix("test("))?;
    let quote = call.chars().next().filter(|c| "'\"`".contains(*c))?;
    let (title, rest) = call[1..].split_once(quote)?;
    (rest.starts_with(',') && !title.contains(['\\', '$']) && !title.is_empty()).then_some(title)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_found_in_each_language() {
        let rust = "#[cfg(test)]\nfn helper() {}\n#[test]\n#[should_panic]\nfn a() {}\n#[tokio::test] async fn b() {}";
        assert_eq!(declared_tests("x.rs", rust), ["a", "b"]);
        let python = "@pytest.fixture\ndef test_cart():\n  pass\n\nasync def test_skips_blanks(test_cart):";
        assert_eq!(declared_tests("test_x.py", python), ["test_skips_blanks"]);
        assert_eq!(declared_tests("x_test.go", "func TestA(t *testing.T) {\nfunc TestMain(m *testing.M) {"), ["TestA"]);
        assert_eq!(
            declared_tests("x.test.ts", "it('adds 1.5', () => {\ntest(`n ${n}`, f)\nit('a' + b, f)"),
            ["adds 1.5"]
        );
    }

    #[test]
    fn tests_that_their_author_made_conditional_are_not_demanded() {
        assert!(declared_tests("x.rs", "#[test]\n#[cfg(windows)]\nfn a() {}").is_empty());
        for source in [
            "describe.skip('later', () => {\nit('a', f)",
            "test('a', { skip: !process.env.DB }, f)",
            "test('a', (t) => {\nif (offline) return t.skip('offline')",
            "it('a', function () {\nif (offline) this.skip()",
        ] {
            assert!(declared_tests("x.test.js", source).is_empty(), "{source}");
        }
    }
}
