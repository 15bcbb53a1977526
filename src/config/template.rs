//! The config that `rivals init` writes.

use super::Detected;

/// What was detected is written out, and everything else is a comment that shows its default.
pub fn template(detected: &Detected, env_files: &[String]) -> String {
    let line = |key: &str, value: &Option<String>, example: &str| match value {
        Some(value) => format!("{key} = {}", toml::Value::from(value.as_str())),
        None => format!("# {key} = \"{example}\""),
    };
    let copy = match env_files {
        [] => r#"# copy = [".env"]"#.to_owned(),
        files => format!("copy = {}", toml::Value::from(files.to_vec())),
    };
    format!(
        include_str!("template.toml"),
        setup = line("setup", &detected.setup, "npm ci"),
        format = line("format", &detected.format, "npx prettier --write ."),
        test = line("test", &detected.test, "npm test"),
        lint = line("lint", &detected.lint, "npm run lint"),
        start = line("start", &detected.app, "npm run dev -- --port $RIVALS_PORT"),
        copy = copy,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Settings;

    #[test]
    fn it_loads_as_what_was_detected() {
        let detected = Detected { test: Some(r#"sh -c "echo 'a\b'""#.into()), ..Detected::default() };
        let settings = Settings::parse(&template(&detected, &[".env".into()])).unwrap();
        assert_eq!((&settings.checks.test, &settings.checks.lint), (&detected.test, &None));
        assert_eq!(settings.worktree.copy, [".env"]);
    }

    #[test]
    fn every_example_works_once_it_is_uncommented() {
        let text = template(&Detected::default(), &[]);
        let lines: Vec<&str> = text.lines().map(|line| line.strip_prefix("# ").unwrap_or(line)).collect();
        let settings = Settings::parse(&lines.join("\n")).unwrap();
        assert_eq!(settings.limits.silence, Settings::default().limits.silence);
        assert_eq!(settings.guards.requires.len(), 1);
    }
}
