//! Any text as Markdown code that it cannot break out of. Prompts and reports both quote this way.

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
