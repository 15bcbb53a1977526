//! Works out a project's commands from its committed files.
//!
//! `format` and `lint` are found only where the project evidently uses them: a rule that its authors never chose
//! would fail on the base.

mod node;
mod python;

use std::path::Path;

/// Monorepos keep their projects at most this deep, as in `services/api`.
const DEEPEST: usize = 2;

/// Past this many folders in one place, they are data or packages of a workspace, not separate projects.
const MOST_FOLDERS: usize = 64;

/// Manifests in these are not the project's own.
const NOT_PROJECTS: &[&str] = &[
    "bench",
    "benches",
    "benchmarks",
    "demo",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "fuzz",
    "node_modules",
    "samples",
    "scripts",
    "src",
    "template",
    "templates",
    "test",
    "testdata",
    "tests",
    "third_party",
    "tools",
    "vendor",
    "website",
];

/// The files of one commit, by their paths from the root.
pub trait Files {
    /// The names in a folder (`""` is the root). A folder's name ends in `/`.
    fn list(&self, folder: &str) -> Vec<String>;

    fn read(&self, path: &str) -> Option<String>;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detected {
    /// For people: `Cargo`, `pnpm in web`.
    pub stacks: Vec<String>,
    pub setup: Option<String>,
    pub format: Option<String>,
    pub test: Option<String>,
    pub lint: Option<String>,
    pub app: Option<String>,
    /// `setup` makes nothing that another test command would find, so it goes when `test` is replaced.
    pub stands_alone: bool,
}

type Detector = fn(&Folder) -> Option<Detected>;

const DETECTORS: [Detector; 4] = [cargo, node::detect, python::detect, go];

pub fn detect(files: &dyn Files) -> Detected {
    let root = Folder::open(files, String::new());
    let mut projects = Vec::new();
    search(&root, &DETECTORS, &mut projects);
    let joined = |pick: fn(&Detected) -> &Option<String>, join: fn(Vec<String>) -> Option<String>| {
        join(projects.iter().filter_map(|(path, found)| Some(within(path, pick(found).as_ref()?))).collect())
    };
    let mut detected = Detected {
        stacks: projects.iter().flat_map(|(path, found)| found.stacks.iter().map(|name| placed(name, path))).collect(),
        setup: joined(|found| &found.setup, in_turn),
        format: joined(|found| &found.format, whatever_fails),
        test: joined(|found| &found.test, whatever_fails),
        lint: joined(|found| &found.lint, in_turn),
        app: joined(|found| &found.app, |apps| apps.into_iter().next()).or_else(|| static_site(&root)),
        stands_alone: projects.iter().any(|(_, found)| found.stands_alone)
            && projects.iter().all(|(_, found)| found.stands_alone || found.setup.is_none()),
    };
    // A Makefile's test target often needs tools or services that a plain run of the stack's own tests does not.
    if let Some(make) = make(&root).filter(|_| detected.test.is_none()) {
        detected.stacks.extend(make.stacks);
        detected.test = make.test;
        detected.lint = detected.lint.or(make.lint);
        detected.format = detected.format.or(make.format);
    }
    detected
}

/// The uncommitted `.env` files at the top of the user's checkout that tests may need.
pub fn env_files(checkout: &Path, files: &dyn Files) -> Vec<String> {
    let names = [".env", ".env.local", ".env.test", ".env.test.local", ".env.development", ".env.development.local"];
    let uncommitted = |name: &&str| checkout.join(name).is_file() && files.read(name).is_none();
    names.into_iter().filter(uncommitted).map(str::to_owned).collect()
}

/// A project that has tests speaks for everything of its stack below it.
fn search(folder: &Folder, detectors: &[Detector], projects: &mut Vec<(String, Detected)>) {
    let mut remaining = Vec::new();
    for detector in detectors {
        let found = detector(folder);
        let tested = found.as_ref().is_some_and(|found| found.test.is_some());
        if !tested {
            remaining.push(*detector);
        }
        let wanted = |found: &Detected| tested || folder.path.is_empty() || found.app.is_some();
        projects.extend(found.filter(wanted).map(|found| (folder.path.clone(), found)));
    }
    let inner: Vec<&str> = folder.names.iter().filter_map(|name| name.strip_suffix('/')).collect();
    if folder.path.matches('/').count() < DEEPEST && inner.len() <= MOST_FOLDERS {
        for name in inner.into_iter().filter(|name| !name.starts_with(['.', '_']) && !NOT_PROJECTS.contains(name)) {
            search(&Folder::open(folder.files, format!("{}{name}/", folder.path)), &remaining, projects);
        }
    }
}

fn placed(stack: &str, path: &str) -> String {
    if path.is_empty() { stack.to_owned() } else { format!("{stack} in {path}") }
}

fn within(path: &str, command: &str) -> String {
    match shlex::try_quote(&format!("./{}", path.trim_end_matches('/'))) {
        Ok(folder) if !path.is_empty() => format!("(cd {folder} && {command})"),
        _ => command.to_owned(),
    }
}

fn in_turn(commands: Vec<String>) -> Option<String> {
    (!commands.is_empty()).then(|| commands.join(" && "))
}

/// One project's failure must not hide the results of the next.
fn whatever_fails(mut commands: Vec<String>) -> Option<String> {
    if commands.len() < 2 {
        return commands.pop();
    }
    Some(format!("failed=0; {} || failed=$?; exit $failed", commands.join(" || failed=$?; ")))
}

struct Folder<'a> {
    files: &'a dyn Files,
    /// Empty, or ending in `/`.
    path: String,
    names: Vec<String>,
}

impl<'a> Folder<'a> {
    fn open(files: &'a dyn Files, path: String) -> Self {
        Self { names: files.list(path.trim_end_matches('/')), files, path }
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    fn read(&self, name: &str) -> Option<String> {
        self.has(name).then(|| self.files.read(&format!("{}{name}", self.path)))?
    }

    /// Whether the repository's CI, hooks or task runner mention the command.
    fn automates(&self, command: &str) -> bool {
        let workflows =
            self.files.list(".github/workflows").into_iter().map(|name| format!(".github/workflows/{name}"));
        let others = [".gitlab-ci.yml", ".pre-commit-config.yaml", "Makefile", "justfile"].map(str::to_owned);
        workflows.chain(others).filter_map(|path| self.files.read(&path)).any(|text| text.contains(command))
    }
}

fn cargo(folder: &Folder) -> Option<Detected> {
    let manifest: toml::Table = folder.read("Cargo.toml")?.parse().ok()?;
    let workspace = manifest.get("workspace").filter(|workspace| workspace.get("default-members").is_none());
    let scope = if workspace.is_some() { " --workspace" } else { "" };
    let formats = folder.has("rustfmt.toml") || folder.has(".rustfmt.toml") || folder.automates("cargo fmt");
    let lints = folder.has("clippy.toml") || folder.has(".clippy.toml") || folder.automates("cargo clippy");
    let strictly = if lints && folder.automates("-D warnings") { " -- -D warnings" } else { "" };
    Some(Detected {
        stacks: vec!["Cargo".into()],
        format: formats.then(|| "cargo fmt --all".into()),
        test: Some(format!("cargo test{scope} --no-fail-fast")),
        lint: lints.then(|| format!("cargo clippy{scope}{strictly}")),
        ..Detected::default()
    })
}

fn go(folder: &Folder) -> Option<Detected> {
    folder.has("go.mod").then(|| Detected {
        stacks: vec!["Go".into()],
        format: Some("go fmt ./...".into()),
        test: Some("go test ./...".into()),
        lint: folder.automates("go vet").then(|| "go vet ./...".into()),
        ..Detected::default()
    })
}

/// Pages that need no server of their own.
fn static_site(root: &Folder) -> Option<String> {
    let has_index = |folder: &&str| root.files.list(folder).iter().any(|name| name == "index.html");
    let folder = ["", "public", "www"].into_iter().find(has_index)?;
    Some(format!("python3 -m http.server $RIVALS_PORT --bind 127.0.0.1 --directory ./{folder}"))
}

fn make(folder: &Folder) -> Option<Detected> {
    let makefile = ["GNUmakefile", "makefile", "Makefile"].into_iter().find_map(|name| folder.read(name))?;
    let rules = makefile.lines().filter(|line| !line.starts_with(['\t', '#'])).filter_map(|line| line.split_once(':'));
    let rules =
        rules.filter(|(targets, rest)| !targets.contains('=') && !rest.trim_start_matches(':').starts_with('='));
    let targets: Vec<&str> = rules.flat_map(|(targets, _)| targets.split_whitespace()).collect();
    let first = |names: &[&str]| names.iter().find(|name| targets.contains(name)).map(|name| format!("make {name}"));
    Some(Detected {
        stacks: vec!["Make".into()],
        format: first(&["format", "fmt"]),
        test: Some(first(&["test", "tests", "check"])?),
        lint: first(&["lint"]),
        ..Detected::default()
    })
}

#[cfg(test)]
mod tests;
