//! The wording that prompts, reports and screens share: counts, money, and Markdown that text cannot break out of.

/// `3 items`, `1 item`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn dollars(usd: f64) -> String {
    // A real cost must not be rounded to nothing.
    if usd > 0.0 && usd < 0.005 { "<$0.01".into() } else { format!("${usd:.2}") }
}

/// A sum of costs, which is a lower bound if some are missing from it.
pub fn total_cost(usd: f64, unpriced_runs: usize) -> String {
    format!("{}{}", if unpriced_runs > 0 { "at least " } else { "" }, dollars(usd))
}

/// A list entry. Its later lines, which may be a fence or a list, stay inside it.
pub fn bullet(entry: &str) -> String {
    bullets([entry])
}

pub fn bullets(entries: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut list = String::new();
    for entry in entries {
        list.reserve(entry.as_ref().len() + 16);
        for (index, line) in entry.as_ref().trim_end().split('\n').enumerate() {
            list.extend([if index == 0 { "- " } else { "  " }, line, "\n"]);
        }
    }
    list.pop();
    list
}

/// A fence that the text cannot close. Empty if the text is.
pub fn fenced(language: &str, text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    let fence = "`".repeat(longest_run_of_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

pub fn inline_code(text: &str) -> String {
    match "`".repeat(longest_run_of_backticks(text)) {
        run if run.is_empty() => format!("`{text}`"),
        run => format!("`{run} {text} {run}`"),
    }
}

fn longest_run_of_backticks(text: &str) -> usize {
    if text.contains('`') { text.split(|c| c != '`').map(str::len).max().unwrap_or(0) } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_cost_is_not_shown_as_nothing() {
        assert_eq!([0.001, 6.123].map(dollars), ["<$0.01", "$6.12"]);
    }
}
