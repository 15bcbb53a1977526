//! Projects with a `package.json`.

use serde_json::Value;

use super::{Detected, Folder};

/// Development servers that take their port from a flag. Others get it from `PORT`.
const TAKE_A_PORT_FLAG: &[&str] = &["vite", "astro", "next", "nuxt", "nuxi", "ng", "webpack", "parcel"];

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

const LOCK_FILES: [(&str, Manager); 6] = [
    ("pnpm-lock.yaml", Manager::Pnpm),
    ("yarn.lock", Manager::Yarn),
    ("bun.lock", Manager::Bun),
    ("bun.lockb", Manager::Bun),
    ("package-lock.json", Manager::Npm),
    ("npm-shrinkwrap.json", Manager::Npm),
];

impl Manager {
    fn name(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn => "yarn",
            Self::Bun => "bun",
        }
    }

    /// Never a frozen install: an item may add a dependency, and the lock file then has to follow.
    fn install(self, locked: bool, folder: &Folder) -> &'static str {
        match self {
            Self::Npm if locked => "npm install --no-audit --no-fund",
            Self::Npm => "npm install --no-audit --no-fund --no-package-lock",
            Self::Pnpm => "pnpm install --no-frozen-lockfile",
            Self::Yarn if folder.has(".yarnrc.yml") => "yarn install --no-immutable",
            Self::Yarn => "yarn install",
            Self::Bun => "bun install",
        }
    }

    fn test_workspaces(self, folder: &Folder) -> &'static str {
        match self {
            Self::Npm => "npm test --workspaces --if-present",
            Self::Pnpm => "pnpm --recursive --no-bail run test",
            Self::Yarn if folder.has(".yarnrc.yml") => "yarn workspaces foreach --all run test",
            Self::Yarn => "yarn workspaces run test",
            Self::Bun => "bun run --filter '*' test",
        }
    }
}

pub(super) fn detect(folder: &Folder) -> Option<Detected> {
    let package: Value = serde_json::from_str(folder.read("package.json")?.trim_start_matches('\u{feff}')).ok()?;
    let declared = package["packageManager"].as_str().and_then(|pinned| pinned.split('@').next());
    let locked = LOCK_FILES.into_iter().find(|(name, _)| folder.has(name)).map(|(_, manager)| manager);
    let named = LOCK_FILES.into_iter().map(|(_, manager)| manager).find(|manager| Some(manager.name()) == declared);
    let manager =
        named.or(locked).or(folder.has("pnpm-workspace.yaml").then_some(Manager::Pnpm)).unwrap_or(Manager::Npm);
    let tool = manager.name();

    let script = |name: &str| package["scripts"][name].as_str().filter(|script| !script.contains("no test specified"));
    let run = |name: &str| script(name).map(|_| format!("{tool} run {name}"));
    let workspaces = !package["workspaces"].is_null() || folder.has("pnpm-workspace.yaml");
    let depends = ["dependencies", "devDependencies"]
        .iter()
        .any(|key| package[key].as_object().is_some_and(|packages| !packages.is_empty()));
    let test = match script("test") {
        // `bun test` is Bun's own runner, not the script.
        Some(_) if manager == Manager::Bun => run("test"),
        Some(_) => Some(format!("{tool} test")),
        None if workspaces => Some(manager.test_workspaces(folder).to_owned()),
        None => (manager == Manager::Bun).then(|| "bun test".to_owned()),
    };
    let rewrites = |name: &&str| script(name).is_some_and(|script| !script.contains("--check"));
    let lints: Vec<String> = ["lint", "typecheck", "type-check"].into_iter().filter_map(run).collect();
    let app = ["dev", "start"].into_iter().find_map(|name| {
        let mut words = script(name)?.split_whitespace();
        let separator = if manager == Manager::Npm { " --" } else { "" };
        if words.any(|word| TAKE_A_PORT_FLAG.contains(&word)) && !words.any(|word| word == "build") {
            return Some(format!("{tool} run {name}{separator} --port $RIVALS_PORT"));
        }
        let servers = ["express", "fastify", "koa", "hono", "@nestjs/core", "react-scripts"];
        let serves = servers.iter().any(|server| !package["dependencies"][server].is_null());
        // Node's own `http` needs no dependency, so only the program itself shows that it is a server.
        let read = |file: &str| folder.files.read(&format!("{}{}", folder.path, file.trim_start_matches("./")));
        let listens = || script(name).into_iter().flat_map(str::split_whitespace).filter_map(read);
        (serves || listens().any(|program| program.contains(".listen(")))
            .then(|| format!("PORT=$RIVALS_PORT {tool} run {name}"))
    });
    Some(Detected {
        stacks: vec![tool.to_owned()],
        setup: (depends || workspaces || folder.path.is_empty())
            .then(|| manager.install(locked.is_some(), folder).to_owned()),
        format: ["format", "fmt"].into_iter().find(rewrites).and_then(run),
        test,
        stands_alone: !(depends || workspaces),
        lint: super::in_turn(lints),
        app,
    })
}
