//! Small pieces of a prompt's Markdown. Each is empty when it has nothing to show.

use crate::mission::{Coverage, Finding, ItemSpec};
pub use crate::mission::{bullets, fenced, inline_code};

pub fn under(lead: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("{lead}\n\n{body}") }
}

pub fn paragraphs(texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub fn labelled(label: &str, text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!("{label}: {text}") }
}

pub fn paths<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    paths.into_iter().map(|path| inline_code(path)).collect::<Vec<_>>().join(", ")
}

pub fn commands<'a>(named: impl Iterator<Item = (&'static str, &'a str)>) -> String {
    bullets(named.map(|(name, command)| format!("{name}: {}", inline_code(command))))
}

pub fn finding(finding: &Finding) -> String {
    let security = if finding.security { ", security" } else { "" };
    let item = finding.item.as_ref().map(|item| format!(", {item}")).unwrap_or_default();
    let evidence = match finding.evidence.contains('\n') {
        true => format!("Evidence:\n{}", fenced("text", &finding.evidence)),
        false => labelled("Evidence", &finding.evidence),
    };
    format!("[{}{security}{item}] {finding}\n{evidence}", finding.area.name()).trim_end().to_owned()
}

pub fn coverage(entries: &[Coverage]) -> String {
    let shown = entries.iter().filter(|entry| !entry.evidence.is_empty());
    bullets(shown.map(|entry| format!("{}: {}", entry.id, entry.evidence)))
}

/// All that an item's builders are told of it.
pub fn spec(spec: &ItemSpec) -> String {
    let criteria = spec.criteria.iter().map(|each| format!("{} ({}): {}", each.id, each.kind.name(), each.text));
    let scope = [labelled("Murdock's paths", &paths(&spec.tests)), labelled("B.A.'s paths", &paths(&spec.files))];
    paragraphs([
        format!("Kind: {}", spec.kind.name()),
        labelled("Objective", &spec.objective),
        labelled("Context", &spec.context),
        under("Criteria:", bullets(criteria)),
        scope.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"),
    ])
}
