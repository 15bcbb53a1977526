//! Imports run one way, as `docs/architecture.md` says.

use std::fs;
use std::path::{Path, PathBuf};

const CORE: &[(&str, &[&str])] = &[
    ("mission", &[]),
    ("process", &[]),
    ("config", &["mission", "process"]),
    ("store", &["mission"]),
    ("git", &["mission", "process"]),
    ("checks", &["mission", "process", "config", "git"]),
    ("browser", &[]),
    ("app", &["mission", "process", "config", "store"]),
    ("agent", &["mission", "process", "config", "browser"]),
    ("tracker", &["process", "config"]),
    ("report", &["mission", "store"]),
];
/// Each may use the core, and those before it.
const OUTER: &[&str] = &["engine", "ship", "draft", "retro", "demo", "eval", "tui", "cli"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn no_module_uses_one_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let modules: Vec<&str> = CORE.iter().map(|(name, _)| *name).chain(OUTER.iter().copied()).collect();
    let path_heads = regex::Regex::new(r"crate::(?:\{([^;]*)\}|(\w+))").unwrap();
    for file in sources(&source) {
        let module =
            file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let place = modules.iter().position(|name| *name == module).unwrap_or_else(|| panic!("{module} has no layer"));
        let allowed = CORE.get(place).map_or(&modules[..place], |(_, allowed)| allowed);
        for found in path_heads.captures_iter(&fs::read_to_string(&file).unwrap()) {
            let paths = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
            for used in paths.filter_map(|path| path.trim().split("::").next()).filter(|head| modules.contains(head)) {
                assert!(used == module || allowed.contains(&used), "{} uses {used}", file.display());
            }
        }
    }
}
