//! Credentials in the lines that a change adds.

use std::fs;

use super::job::{Alarm, Checked, Job};
use super::paths::text_of;
use crate::process::{secret_of, secrets_in};

const ADVICE: &str = "Take it out, and read it from the environment instead. In a test, use a value that is plainly \
                      made up, such as one with EXAMPLE in it.";

/// How a kind of token begins, the least that follows, and what to call it.
const TOKENS: &[(&[&str], usize, &str)] = &[
    (&["AKIA", "ASIA"], 16, "an AWS key"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 36, "a GitHub token"),
    (&["glpat-"], 20, "a GitLab token"),
    (&["sk-ant-", "sk-proj-", "sk-svcacct-"], 32, "an API key"),
    (&["sk_live_", "rk_live_"], 20, "a Stripe key"),
    (&["xoxb-", "xoxp-", "xoxa-"], 20, "a Slack token"),
    (&["AIza"], 35, "a Google key"),
    (&["npm_"], 36, "an npm token"),
    (&["pypi-AgE"], 50, "a PyPI token"),
];

/// A shorter value in a `.env` file or `worktree.env` is more likely a stand-in, such as `changeme`, than a secret.
const SHORTEST_SECRET: usize = 16;

impl Job<'_> {
    pub fn added_credentials(&self, from: &str, to: &str) -> Checked<Vec<Alarm>> {
        let lines = self.repo.added_lines(from, to)?;
        let given = self.worktree_secrets();
        let mut alarms: Vec<Alarm> = Vec::new();
        let mut removed = None;
        for (at, line) in lines.iter().enumerate() {
            let below = lines[at + 1..].iter().take(4).filter(|next| next.path == line.path).map(|next| &*next.text);
            let own =
                self.site.mask.text(&line.text) != line.text || given.iter().any(|secret| line.text.contains(secret));
            let kind = token(&line.text).or(private_key(&line.text, below)).or(own.then_some("one of your secrets"));
            let Some(what) = kind.map(|kind| format!("{} holds {kind}", text_of(&line.path))) else { continue };
            if removed.is_none() {
                removed = Some(self.repo.added_lines(to, from)?);
            }
            let was_moved = removed.iter().flatten().any(|old| old.text.trim() == line.text.trim());
            if !was_moved && alarms.last().is_none_or(|last| last.what != what) {
                alarms.push(Alarm { what, advice: format!("Line {}: {ADVICE}", line.number).into() });
            }
        }
        Ok(alarms)
    }

    fn worktree_secrets(&self) -> Vec<String> {
        let copied = self.settings.worktree.copy.iter().flat_map(|pattern| self.repo.expand(pattern.as_ref()));
        let files = copied.filter(|path| text_of(path).contains("env"));
        let texts: Vec<String> =
            files.filter_map(|path| fs::read_to_string(self.repo.root().join(path)).ok()).collect();
        let set = self.settings.worktree.env.iter().filter_map(|(name, value)| secret_of(name, value));
        let values = texts.iter().flat_map(|text| secrets_in(text)).chain(set);
        values.filter(|value| value.len() >= SHORTEST_SECRET && is_random(value)).map(str::to_owned).collect()
    }
}

/// Whether the line has a token of a well-known kind in it.
pub fn holds_credential(line: &str) -> bool {
    token(line).is_some()
}

fn token(line: &str) -> Option<&'static str> {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    words.filter(|word| word.len() >= 20).find_map(|word| {
        TOKENS.iter().find_map(|(prefixes, least, kind)| {
            let rest = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix))?;
            // These prefixes also begin ordinary names, and bits of encoded data.
            let fits = match prefixes[0] {
                "AKIA" => rest.len() == *least && rest.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit()),
                "AIza" => rest.len() == *least,
                "npm_" => rest.len() == *least && !rest.contains('_'),
                _ => rest.len() >= *least,
            };
            (fits && is_random(rest)).then_some(*kind)
        })
    })
}

/// Not a stand-in such as `xxxxxxxx` or the example from a manual.
fn is_random(text: &str) -> bool {
    let distinct: std::collections::BTreeSet<char> = text.chars().collect();
    distinct.len() > 4 && !text.to_ascii_uppercase().contains("EXAMPLE")
}

/// The header alone is no key: code that reads keys has it too.
fn private_key<'a>(line: &'a str, below: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    let (_, rest) = line.split_once("-----BEGIN ")?.1.split_once("PRIVATE KEY")?;
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let mut words = [rest].into_iter().chain(below).flat_map(|line| line.split(|c| !is_base64(c)));
    words.any(|word| word.len() >= 24 && is_random(word)).then_some("a private key")
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOISE: &str = "Q7Z2M4X9B1K8T3W6R5Y0N2P4L6J8H1G3F5D7";

    #[test]
    fn tokens_are_found_wherever_they_stand() {
        assert_eq!(token(&format!("key = \"AKIA{}\";", &NOISE[..16])), Some("an AWS key"));
        assert_eq!(token(&format!("url: https://ghp_{NOISE}@host")), Some("a GitHub token"));
        let header = ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ");
        assert_eq!(private_key(&header, [NOISE].into_iter()), Some("a private key"));
        assert_eq!(private_key(&format!("\"{header}\\n{NOISE}\""), [].into_iter()), Some("a private key"));
        assert_eq!(private_key(&header, ["return parse(text);"].into_iter()), None);
    }

    #[test]
    fn stand_ins_and_ordinary_names_are_no_credentials() {
        let stand_in = format!("ghp_{}", "x".repeat(36));
        for line in
            ["AKIAIOSFODNN7EXAMPLE", &stand_in, "npm_config_the_longest_setting_of_them_all", "ASIA_PACIFIC_REGION_1"]
        {
            assert_eq!(token(line), None, "{line}");
        }
    }
}
