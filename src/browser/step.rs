//! The steps that a browser can take, and how they are written.

use std::fmt;

use super::keys::Key;

#[derive(Clone, Debug)]
pub struct Step {
    pub(super) action: Action,
    words: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Open(String),
    Reload,
    Click(String),
    Hover(String),
    Type { target: String, text: String },
    Select { target: String, option: String },
    Press(Key),
    Wait(String),
    Expect { target: String, text: String },
    Text(String),
    Outline,
    Eval(String),
    Size { width: u16, height: u16 },
    Screenshot(String),
}

type Build = fn(&[String]) -> Result<Action, String>;

/// How each is written, what it does, and how it is made from its arguments.
const STEPS: [(&str, &str, Build); 14] = [
    ("open URL", "load a page; a path such as / is on the app", |words| Ok(Action::Open(words[0].clone()))),
    ("reload", "load the page again", |_| Ok(Action::Reload)),
    ("click TARGET", "click it with the mouse", |words| Ok(Action::Click(words[0].clone()))),
    ("hover TARGET", "move the mouse over it", |words| Ok(Action::Hover(words[0].clone()))),
    ("type TARGET TEXT", "replace a field's text, key by key", |words| {
        Ok(Action::Type { target: words[0].clone(), text: words[1].clone() })
    }),
    ("select TARGET OPTION", "choose from a <select>, by label or value", |words| {
        Ok(Action::Select { target: words[0].clone(), option: words[1].clone() })
    }),
    ("press KEY", "Enter, Tab, Escape, ArrowDown, Shift+Tab, ...", |words| words[0].parse().map(Action::Press)),
    ("wait TARGET", "wait until it shows", |words| Ok(Action::Wait(words[0].clone()))),
    ("expect TARGET TEXT", "wait until it shows this text, else fail", |words| {
        Ok(Action::Expect { target: words[0].clone(), text: words[1].clone() })
    }),
    ("text TARGET", "print its text, or a field's value; `body` is the page", |words| {
        Ok(Action::Text(words[0].clone()))
    }),
    ("outline", "print the page's roles and names, as a screen reader has them", |_| Ok(Action::Outline)),
    ("eval SCRIPT", "print the value of JavaScript, which may await", |words| Ok(Action::Eval(words[0].clone()))),
    ("size WIDTHxHEIGHT", "resize the window, which starts at 1280x800", |words| size(&words[0])),
    ("screenshot NAME", "save the whole page as NAME.png, and print where", |words| screenshot(&words[0])),
];

/// For `--help` and for prompts.
pub fn guide() -> String {
    let steps: String = STEPS.iter().map(|(usage, what, _)| format!("  {usage:<22}{what}\n")).collect();
    format!(
        "Steps:\n{steps}\nA TARGET is a CSS selector, or text=WORDS for what shows or is labelled with those words.\n\
         Each call starts a new browser with no cookies, so put a whole scenario in one call.\n\
         Console errors, exceptions, failed requests and dialogs follow the step that caused them, marked `!`.\n\
         The first step that fails ends the call, with exit status 1."
    )
}

impl Step {
    /// Every step is checked before any is taken.
    pub fn parse_all(mut words: &[String]) -> Result<Vec<Self>, String> {
        let mut steps = Vec::new();
        while let Some(name) = words.first() {
            let known = STEPS.iter().find(|(usage, ..)| usage.split(' ').next() == Some(name));
            let (usage, _, build) = known
                .ok_or_else(|| format!("`{name}` is no step; quote an argument that has spaces\n\n{}", guide()))?;
            let (own, rest) = words
                .split_at_checked(usage.split(' ').count())
                .ok_or_else(|| format!("write `{name}` as `{usage}`"))?;
            steps.push(Self { action: build(&own[1..])?, words: own.to_vec() });
            words = rest;
        }
        Ok(steps)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.join(" "))
    }
}

fn size(text: &str) -> Result<Action, String> {
    let side = |text: &str| text.parse().ok().filter(|pixels| (1..=8000).contains(pixels));
    let size = text.split_once('x').and_then(|(width, height)| Some((side(width)?, side(height)?)));
    let (width, height) =
        size.ok_or_else(|| format!("`{text}` is no size; write it as 375x667, up to 8000 each way"))?;
    Ok(Action::Size { width, height })
}

fn screenshot(name: &str) -> Result<Action, String> {
    match name.is_empty() {
        true => Err("a screenshot needs a name".into()),
        false => Ok(Action::Screenshot(format!("{}.png", name.trim_end_matches(".png")))),
    }
}
