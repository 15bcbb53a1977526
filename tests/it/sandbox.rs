//! What a slot's site allows and refuses, with real programs and a fresh home.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use rivals::process::{Cancel, Event, Host, Site, SiteSpec, Tree, capture};
use tempfile::TempDir;

struct Machine {
    root: TempDir,
    env: Vec<(String, String)>,
    spec: SiteSpec,
}

impl Machine {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = |name| {
            fs::create_dir_all(root.path().join(name)).unwrap();
            root.path().join(name).canonicalize().unwrap()
        };
        let spec = SiteSpec {
            worktree: folder("home/state/slot"),
            tmp: folder("home/state/tmp"),
            protected: vec![folder("home/checkout"), folder("home/state")],
            ..SiteSpec::default()
        };
        let env = vec![
            ("HOME".into(), folder("home").display().to_string()),
            ("PATH".into(), std::env::var("PATH").unwrap()),
        ];
        Self { root, env, spec }
    }

    fn var(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    fn file(&self, name: &str, text: &str) -> PathBuf {
        let path = self.root.path().join("home").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn site(&self) -> Site {
        Site::on(Host::with_env(self.env.clone()), &self.spec)
    }
}

/// What the script printed: `Ok` if it succeeded.
fn sh(site: &Site, script: &str) -> Result<String, String> {
    let output = capture(site, "sh", ["-ec", script], b"", Duration::from_secs(300), &Cancel::new()).unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
    if output.status.success() { Ok(text) } else { Err(text) }
}

#[test]
fn the_slot_can_be_written_and_the_users_files_cannot() {
    let machine = Machine::new();
    let site = machine.site();
    sh(&site, "mkdir a b; echo x > a/f; mv a/f b; ln b/f $TMPDIR; rm -r a b; echo x >/dev/null; echo x >/dev/stderr")
        .unwrap();
    for name in ["checkout/prd.md", ".gitconfig", "state/journal", ".cargo/config.toml", ".cargo/bin/tool"] {
        let path = machine.file(name, "kept");
        for script in ["echo x >> ~/N", ": > ~/N", "rm ~/N", "mv ~/N .", "touch ~/N.new", "ln -sf ~/N l; echo x > l"] {
            sh(&site, &script.replace('N', name)).expect_err(script);
        }
        assert_eq!(fs::read_to_string(path).unwrap(), "kept");
    }
}

#[test]
fn a_configured_folder_is_made_and_opened() {
    let mut machine = Machine::new();
    machine.spec.writable = vec!["~/.gradle".into()];
    assert_eq!(sh(&machine.site(), "echo x > ~/.gradle/f; cat ~/.gradle/f"), Ok("x".into()));
}

#[test]
fn a_configured_folder_does_not_open_the_checkout_inside_it() {
    let mut machine = Machine::new();
    machine.file("notes/a", "");
    machine.spec.writable = vec!["~".into()];
    sh(&machine.site(), "touch ~/notes/b here").unwrap();
    sh(&machine.site(), "touch ~/checkout/b").unwrap_err();
}

#[test]
fn credential_stores_are_unreadable_until_they_are_named() {
    let machine = Machine::new();
    machine.file(".config/tool/settings", "open");
    let linked = machine.file("dotfiles/aws/credentials", "made up");
    std::os::unix::fs::symlink(linked.parent().unwrap(), machine.root.path().join("home/.aws")).unwrap();
    machine.file(".ssh/key", "made up");
    machine.file(".config/gh/hosts.yml", "made up");
    let mut site = machine.site();
    assert_eq!(sh(&site, "cat ~/.config/tool/settings"), Ok("open".into()));
    for name in [".ssh/key", ".config/gh/hosts.yml", ".aws/credentials", "dotfiles/aws/credentials"] {
        sh(&site, &format!("cat ~/{name}")).expect_err(name);
    }
    site.allow_read("~/.aws");
    assert_eq!(sh(&site, "cat ~/.aws/credentials"), Ok("made up".into()));
    sh(&site, "cat ~/.ssh/key").unwrap_err();
}

#[test]
fn secrets_are_withheld_unless_passed_on_and_then_masked() {
    let mut machine = Machine::new()
        .var("DEPLOY_TOKEN", "made-up-1111")
        .var("SHOP_KEY", "made-up-2222")
        .var("SSH_AUTH_SOCK", "/made/up")
        .var("GIT_DIR", "/made/up")
        .var("CLAUDECODE", "1")
        .var("REGION", "eu");
    machine.spec.pass_env = vec!["SHOP_KEY".into()];
    let script = ["-c", "echo $DEPLOY_TOKEN $SSH_AUTH_SOCK $GIT_DIR $CLAUDECODE $REGION $SHOP_KEY ${#SHOP_KEY}"];
    let mut tree = Tree::spawn(&machine.site(), "sh", script, &Cancel::new()).unwrap();
    let Event::Line(line) = tree.next(std::time::Instant::now() + Duration::from_secs(60)) else { panic!("no line") };
    assert_eq!(line.bytes, b"eu [masked] 12");
}

#[test]
fn the_supervisors_own_environment_is_unreadable() {
    sh(&Machine::new().site(), &format!("cat /proc/{}/environ >/dev/null", std::process::id())).unwrap_err();
}

#[test]
fn a_push_fails_even_without_the_sandbox_but_scratch_repositories_work() {
    let mut machine = Machine::new();
    machine.file(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    machine.spec.unsandboxed = true;
    let site = machine.site();
    sh(
        &site,
        "git init -q; git commit -q --allow-empty -m x; git init -q --bare ~/remote; git init -q --bare $TMPDIR/r",
    )
    .unwrap();
    assert!(sh(&site, "git push ~/remote HEAD").unwrap_err().contains("push-is-disabled-by-rivals"));
    sh(&site, "git ls-remote ~/remote; git push $TMPDIR/r HEAD").unwrap();
}

#[test]
fn a_process_outside_cannot_be_signalled() {
    let mut outsider = Command::new("sleep").arg("300").spawn().unwrap();
    let site = Machine::new();
    let result = sh(&site.site(), &format!("kill -0 {}", outsider.id()));
    outsider.kill().unwrap();
    outsider.wait().unwrap();
    let release = sh(&site.site(), "uname -r").unwrap();
    let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    assert_eq!(result.is_err(), version[..2] >= [6, 12][..], "Landlock scopes signals from Linux 6.12");
    sh(&site.site(), "sleep 300 & kill $!").unwrap();
}

#[test]
fn a_refused_write_gets_the_config_line_that_allows_it() {
    let machine = Machine::new();
    machine.file(".cache/other/kept", "");
    let site = machine.site();
    let hint = |script| site.denial_hint(&sh(&site, script).unwrap_err());
    assert!(hint("mkdir ~/.gradle").unwrap().contains(r#"writable = ["~/.gradle"]"#));
    assert!(hint("echo x > ~/.cache/other/f").unwrap().contains(r#"writable = ["~/.cache/other"]"#));
    assert_eq!(hint("touch ~/checkout/f"), None);
    assert_eq!(hint("touch script; $PWD/script"), None);
    let cargo = format!(
        "error: failed to create directory `{}/out/debug`\n\nCaused by:\n  Permission denied",
        machine.env[0].1
    );
    assert!(site.denial_hint(&cargo).unwrap().contains(r#"writable = ["~/out"]"#));
}

#[test]
fn a_failure_that_names_a_withheld_variable_gets_the_line_that_passes_it_on() {
    let mut machine = Machine::new().var("NPM_TOKEN", "made-up-value").var("REGION", "eu");
    let complaint = "Failed to replace env in config: ${NPM_TOKEN}";
    assert!(machine.site().denial_hint(complaint).unwrap().contains(r#"env = ["NPM_TOKEN"]"#));
    assert_eq!(machine.site().denial_hint("REGION, OTHER_TOKEN and MY_NPM_TOKEN are wrong"), None);
    machine.spec.pass_env = vec!["NPM_TOKEN".into()];
    assert_eq!(machine.site().denial_hint(complaint), None);
}

#[test]
fn python_can_use_shared_memory_and_open_terminals() {
    let machine = Machine::new();
    if machine.site().find("python3").is_err() {
        return eprintln!("skipped: python3 is not installed");
    }
    let script =
        "import multiprocessing, os; multiprocessing.Lock(); ours, theirs = os.openpty(); os.write(theirs, b\"x\")";
    sh(&machine.site(), &format!("python3 -c '{script}'")).unwrap();
}

#[test]
fn cargo_builds_with_a_git_dependency_in_a_fresh_home() {
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    let machine = Machine::new().var("PATH", &format!("{}:{}", toolchain.display(), std::env::var("PATH").unwrap()));
    machine.file(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    machine.file(".cargo/credentials.toml", "[registry]\ntoken = \"made up\"\n");
    let script = "cargo new -q --lib $TMPDIR/dep; git -C $TMPDIR/dep add .; git -C $TMPDIR/dep commit -qm x
                  cargo init -q --name app; cargo add -q dep --git file://$TMPDIR/dep; cargo run -q";
    assert_eq!(sh(&machine.site(), script), Ok("Hello, world!".into()));
}
