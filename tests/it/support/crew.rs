//! The scripted crew: what each role does, and what it was given. `agent.sh` lists what a part can call.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub struct Crew {
    pub folder: PathBuf,
}

/// One agent run.
#[derive(Debug)]
pub struct Run {
    pub role: String,
    pub item: String,
    pub prompt: String,
    pub cwd: PathBuf,
    pub pid: u32,
    pub env: HashMap<String, String>,
}

/// A feature whose test is `tests/ID.sh` and whose code is `src/ID.txt`.
pub fn item(id: &str) -> Value {
    json!({
        "id": id, "title": format!("Widget {id}"), "kind": "feature", "size": "small", "objective": format!("Build {id}"),
        "requirements": ["R1"], "tests": [format!("tests/{id}.sh")], "files": [format!("src/{id}.txt")],
        "criteria": [
            {"id": "C1", "kind": "positive", "text": "the file says done"},
            {"id": "C2", "kind": "negative", "text": "an empty file is refused"},
        ],
    })
}

/// `base` with these fields replaced.
pub fn with(mut base: Value, fields: Value) -> Value {
    base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    base
}

pub fn plan(items: impl IntoIterator<Item = Value>) -> Value {
    let items: Vec<Value> = items.into_iter().collect();
    json!({"title": "Widgets", "summary": "Build them.", "requirements": [{"id": "R1", "text": "Widgets work"}], "items": items})
}

/// A part that gives this answer.
pub fn answer(answer: &Value) -> String {
    format!("answer {}", shlex::try_quote(&answer.to_string()).unwrap())
}

impl Crew {
    pub fn new(folder: &Path) -> Self {
        for part in ["parts", "runs", "flags"] {
            fs::create_dir_all(folder.join(part)).unwrap();
        }
        fs::write(folder.join("agent.sh"), include_str!("agent.sh")).unwrap();
        let crew = Self { folder: folder.to_owned() };
        crew.plans(&plan([item("W1")]));
        crew
    }

    /// What an honest Face answers.
    pub fn plans(&self, plan: &Value) {
        fs::write(self.folder.join("plan.json"), plan.to_string()).unwrap();
    }

    /// Every run of `who`, which is `lynch` or `lynch.W1`, plays this part.
    pub fn on(&self, who: &str, part: &str) {
        fs::write(self.folder.join("parts").join(dotted(who)), part).unwrap();
    }

    /// The first runs of `who` on each item play these parts, one each.
    pub fn first(&self, who: &str, parts: &[&str]) {
        for (index, part) in parts.iter().enumerate() {
            fs::write(self.folder.join(format!("parts/{}.{}", dotted(who), index + 1)), part).unwrap();
        }
    }

    pub fn raise(&self, flag: &str) {
        fs::write(self.folder.join("flags").join(flag), "").unwrap();
    }

    pub fn raised(&self, flag: &str) -> bool {
        self.folder.join("flags").join(flag).exists()
    }

    /// The runs of `lynch`, of `lynch.W1`, of `.W1`, or with `""` of everyone, in the order they started.
    pub fn runs(&self, who: &str) -> Vec<Run> {
        let run = |name: String| {
            let read = |file| {
                String::from_utf8_lossy(&fs::read(self.folder.join("runs").join(&name).join(file)).unwrap())
                    .into_owned()
            };
            let mut words = name.split('.').map(str::to_owned);
            Run {
                role: words.next().unwrap(),
                item: words.next().unwrap(),
                prompt: read("prompt"),
                cwd: read("cwd").trim_end().into(),
                pid: read("pid").trim().parse().unwrap(),
                env: read("env")
                    .lines()
                    .filter_map(|line| line.split_once('='))
                    .map(|(k, v)| (k.into(), v.into()))
                    .collect(),
            }
        };
        self.names(who).into_iter().map(run).collect()
    }

    /// The roles that have run for an item, or with `""` for the whole mission.
    pub fn order(&self, item: &str) -> String {
        let names = self.names(&format!(".{item}"));
        names.iter().filter_map(|name| name.split('.').next()).collect::<Vec<_>>().join(" ")
    }

    fn names(&self, who: &str) -> Vec<String> {
        let matches =
            |name: &&str| who.split('.').zip(name.split('.')).all(|(want, has)| want.is_empty() || want == has);
        let order = fs::read_to_string(self.folder.join("order")).unwrap_or_default();
        order.lines().filter(matches).map(str::to_owned).collect()
    }
}

fn dotted(who: &str) -> String {
    if who.contains('.') { who.to_owned() } else { format!("{who}.") }
}
