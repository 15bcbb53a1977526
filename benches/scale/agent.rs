//! The benchmark's own binary as an agent that costs almost nothing, speaking Claude Code's stream format.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Project, put};

pub const ARGUMENT: &str = "play-a-role";
const EVENT_BYTES: usize = 250;

/// What every agent of a mission does. `{id}` stands for the item's id.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Part {
    /// The path and text that Murdock writes, and then B.A.
    pub test: (String, String),
    pub code: (String, String),
    /// How long each item's agents take.
    pub busy: Duration,
    /// Murdock prints this much as fast as it is read.
    pub flood_bytes: usize,
    /// Murdock prints this many events a second and never finishes; with 0 he is silent.
    pub endless: Option<u32>,
    /// Lynch rejects this item once.
    pub rejected: Option<String>,
}

impl Part {
    /// A test that looks for a file, and a file of a hundred lines.
    pub fn widgets() -> Self {
        let code =
            (0..100).map(|line| format!("pub fn widget_{line}(count: u32) -> u32 {{ count * {line} }}\n")).collect();
        Self {
            test: ("tests/{id}.sh".into(), "test -s src/{id}.rs\n".into()),
            code: ("src/{id}.rs".into(), code),
            ..Self::default()
        }
    }

    pub fn cast(&self, project: &Project, config: &str) {
        put(&project.crew.folder.join("part.json"), serde_json::to_vec(self).unwrap());
        let (program, crew) = (env::current_exe().unwrap(), &project.crew.folder);
        project.configure(&format!(
            "backends.scripted = {{ kind = 'claude', command = [{program:?}, '{ARGUMENT}', {crew:?}] }}\n{config}"
        ));
    }
}

/// When each run of an item's agent started and ended, in order.
pub fn stamps(project: &Project) -> Vec<(Duration, Duration)> {
    let text = fs::read_to_string(project.crew.folder.join("stamps")).unwrap_or_default();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

pub fn play(crew: &Path) -> io::Result<()> {
    let started = now();
    io::copy(&mut io::stdin(), &mut io::sink())?;
    let part: Part = serde_json::from_slice(&fs::read(crew.join("part.json"))?)?;
    let (role, id) = (env::var("RIVALS_ROLE").unwrap(), env::var("RIVALS_ITEM").unwrap());
    let write = |(path, text): &(String, String)| put(Path::new(&path.replace("{id}", &id)), text.replace("{id}", &id));
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    writeln!(out, "{}", json!({"type": "system", "subtype": "init", "session_id": format!("{role}{id}")}))?;

    let coverage = ["C1", "C2", "R1"].map(|id| json!({"id": id, "met": true, "evidence": "Ran it, and it holds."}));
    let mut answer = json!({"outcome": "pass", "summary": "It holds.", "coverage": coverage});
    match role.as_str() {
        "face" => answer = serde_json::from_slice::<Value>(&fs::read(crew.join("plan.json"))?)?,
        "murdock" => {
            write(&part.test);
            talk(&part, &mut out, &crew.join("flags").join(&id))?;
        }
        "ba" => write(&part.code),
        "lynch" if part.rejected.as_ref() == Some(&id) && fs::create_dir(crew.join("rejected")).is_ok() => {
            answer["findings"] = json!([{"severity": "blocker", "area": "code", "text": "It overflows."}]);
        }
        _ => {}
    }
    if !id.is_empty() {
        thread::sleep(part.busy.saturating_sub(now() - started));
    }
    writeln!(
        out,
        "{}",
        json!({"type": "result", "subtype": "success", "is_error": false, "structured_output": answer})
    )?;
    out.flush()?;
    if !id.is_empty() {
        let mut stamps = fs::File::options().append(true).create(true).open(crew.join("stamps"))?;
        stamps.write_all(format!("{}\n", json!((started, now()))).as_bytes())?;
    }
    Ok(())
}

fn talk(part: &Part, out: &mut impl Write, flag: &Path) -> io::Result<()> {
    let event =
        |text: &str| json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}).to_string();
    let words = "the total is rounded once an order ".chars().cycle().take(EVENT_BYTES - event("\n").len() - 1);
    let event = event(&(words.collect::<String>() + "\n")) + "\n";
    (0..part.flood_bytes / EVENT_BYTES).try_for_each(|_| out.write_all(event.as_bytes()))?;
    let Some(per_second) = part.endless else { return Ok(()) };
    fs::write(flag, "")?;
    loop {
        out.flush()?;
        thread::sleep(Duration::from_secs(1).checked_div(per_second).unwrap_or(Duration::from_hours(1)));
        out.write_all(event.as_bytes())?;
    }
}
