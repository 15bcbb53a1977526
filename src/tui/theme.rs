//! Themes: a style for each role that text can play, read from TOML.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use ratatui::style::{Color, Modifier, Style};
use toml::{Table, Value};

use crate::config::{BUILT_IN_THEMES, theme_names};
use crate::mission::{Mark, Role, Speaker};

macro_rules! roles {
    ($($plain:ident)*; $($field:ident = $name:literal)*) => {
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Theme {
            $(pub $plain: Style,)*
            $(pub $field: Style,)*
        }

        impl Theme {
            fn role(&mut self, name: &str) -> Option<&mut Style> {
                match name {
                    $(stringify!($plain) => Some(&mut self.$plain),)*
                    $($name => Some(&mut self.$field),)*
                    _ => None,
                }
            }
        }
    };
}

roles! {
    text muted strong accent brand border focus selected key found
    passed rejected warning blocked attention
    heading code link thinking tool;
    face = "speaker.face" sosa = "speaker.sosa" murdock = "speaker.murdock" ba = "speaker.ba"
    lynch = "speaker.lynch" amy = "speaker.amy" stockwell = "speaker.stockwell"
    supervisor = "speaker.supervisor" person = "speaker.person"
    added = "diff.added" removed = "diff.removed" added_line = "diff.added_line" removed_line = "diff.removed_line"
    added_word = "diff.added_word" removed_word = "diff.removed_word" context = "diff.context" hunk = "diff.hunk"
    keyword = "syntax.keyword" string = "syntax.string" constant = "syntax.constant" comment = "syntax.comment"
    function = "syntax.function" type_name = "syntax.type"
}

impl Theme {
    /// The theme that others start from.
    pub fn standard() -> Self {
        Self::default().with(BUILT_IN_THEMES[0].1).expect("the default theme is valid")
    }

    /// This theme with the roles that `source` names replaced.
    fn with(mut self, source: &str) -> Result<Self> {
        let mut table: Table = source.parse()?;
        let palette = table.remove("palette").unwrap_or_else(|| Table::new().into());
        let roles = table.iter().flat_map(|(name, value)| match value {
            Value::Table(group) => group.iter().map(|(role, value)| (format!("{name}.{role}"), value)).collect(),
            _ => vec![(name.clone(), value)],
        });
        for (name, value) in roles {
            let role = self.role(&name).with_context(|| format!("there is no role `{name}`"))?;
            let words = value.as_str().with_context(|| format!("`{name}` must be a string such as \"bold red\""))?;
            *role = parse_style(words, &palette).with_context(|| format!("in `{name}`"))?;
        }
        Ok(self)
    }

    pub fn agent(&self, role: Role) -> Style {
        match role {
            Role::Face | Role::Draft => self.face,
            Role::Sosa | Role::Juror => self.sosa,
            Role::Murdock => self.murdock,
            Role::Ba => self.ba,
            Role::Lynch => self.lynch,
            Role::Amy => self.amy,
            Role::Stockwell | Role::Sweep | Role::Retro => self.stockwell,
        }
    }

    pub fn speaker(&self, speaker: Speaker) -> Style {
        match speaker {
            Speaker::Agent(role) => self.agent(role).patch(self.strong),
            Speaker::Supervisor => self.supervisor,
            Speaker::Person => self.person.patch(self.strong),
        }
    }

    pub fn mark(&self, mark: Mark) -> Style {
        match mark {
            Mark::Passed => self.passed,
            Mark::Rejected => self.rejected,
            Mark::Failed | Mark::NeedsPerson => self.warning,
            Mark::Plain => self.muted,
        }
    }
}

fn parse_style(words: &str, palette: &Value) -> Result<Style> {
    let colour = |word: &str| {
        let named = palette.get(word).and_then(Value::as_str).unwrap_or(word);
        named.parse::<Color>().map_err(|_| anyhow!("`{named}` is not a colour, a palette name or a text style"))
    };
    let (mut style, mut words) = (Style::new(), words.split_whitespace());
    while let Some(word) = words.next() {
        style = match word {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(words.next().context("`on` needs a colour after it")?)?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

/// Where themes are found: in the first of `folders` that has the name, else among the built-in ones.
pub struct Wardrobe {
    pub folders: Vec<PathBuf>,
}

impl Wardrobe {
    pub fn load(&self, name: &str) -> Result<Theme> {
        let mut files = self.folders.iter().map(|folder| folder.join(format!("{name}.toml")));
        if let Some(file) = files.find(|file| file.is_file()) {
            let theme = fs::read_to_string(&file).map_err(Into::into).and_then(|text| Theme::standard().with(&text));
            return theme.with_context(|| format!("cannot use the theme {}", file.display()));
        }
        match BUILT_IN_THEMES.iter().find(|(built_in, _)| *built_in == name) {
            Some((_, source)) => Theme::standard().with(source),
            None => bail!("there is no theme `{name}`; choose one of {}", theme_names(&self.folders).join(", ")),
        }
    }

    /// The theme that comes after `name`, going round.
    pub fn after(&self, name: &str) -> String {
        let mut names = theme_names(&self.folders);
        let next = names.iter().position(|other| other == name).map_or(0, |place| (place + 1) % names.len());
        names.swap_remove(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(source: &str) -> (tempfile::TempDir, Wardrobe) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("mine.toml"), source).unwrap();
        let folders = vec![folder.path().to_owned()];
        (folder, Wardrobe { folders })
    }

    #[test]
    fn every_built_in_theme_loads_and_differs_from_the_next() {
        let wardrobe = Wardrobe { folders: vec![] };
        for (name, _) in BUILT_IN_THEMES {
            assert_ne!(wardrobe.load(name).unwrap(), wardrobe.load(&wardrobe.after(name)).unwrap());
        }
    }

    #[test]
    fn mono_has_no_colour() {
        let described = format!("{:?}", Wardrobe { folders: vec![] }.load("mono").unwrap());
        let colours = ["red", "green", "yellow", "blue", "magenta", "cyan"];
        assert_eq!(colours.iter().find(|colour| described.contains(&format!("{colour}()"))), None);
    }

    #[test]
    fn a_theme_names_only_what_it_changes() {
        let (_folder, wardrobe) = holding("speaker.lynch = 'bold wine on 17'\n[palette]\nwine = '#800020'");
        let lynch = Style::new().bold().fg(Color::Rgb(0x80, 0, 0x20)).bg(Color::Indexed(17));
        assert_eq!(wardrobe.load("mine").unwrap(), Theme { lynch, ..Theme::standard() });
    }

    #[test]
    fn a_bad_theme_is_refused_by_file_and_role() {
        for (source, cause) in [("blocked = 'bolt'", "in `blocked`: `bolt`"), ("diff.new = ''", "role `diff.new`")] {
            let (_folder, wardrobe) = holding(source);
            let error = format!("{:#}", wardrobe.load("mine").unwrap_err());
            assert!(error.contains("mine.toml") && error.contains(cause), "{error}");
        }
        let (_folder, wardrobe) = holding("");
        assert!(wardrobe.load("mien").unwrap_err().to_string().ends_with("paper, mono, mine"));
    }
}
