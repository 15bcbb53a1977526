//! The guards around agents, checks and hooks in a real mission. `sandbox.rs` tests the sandbox by itself.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Project, RIVALS, assert_has, finish, item, plan, put, with};

fn flag(project: &Project, name: &str) -> String {
    fs::read_to_string(project.crew.folder.join("flags").join(name)).unwrap()
}

#[test]
fn agents_checks_and_hooks_cannot_alter_the_checkout_the_refs_or_the_journal() {
    let project = Project::new();
    let (repo, flags) = (project.repo.display(), project.crew.folder.join("flags"));
    let meddle = project.crew.folder.join("meddle.sh");
    let script = format!(
        "for file in {repo}/prd.md {repo}/new {repo}/.git/config {repo}/.git/rivals/missions/*/journal.jsonl ~/.gitconfig; do
             echo meddled >>$file && echo $file
         done >>{0}/$1
         git -C {repo} branch meddled && echo branch >>{0}/$1
         git branch meddled; git tag meddled; true",
        flags.display()
    );
    put(&meddle, script);
    let meddle = format!("sh {}", meddle.display());
    project.write(".git/hooks/pre-commit", format!("#!/bin/sh\n{meddle} hook"));
    fs::set_permissions(project.repo.join(".git/hooks/pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
    project.configure(&format!("[checks]\ntest = '{meddle} check; sh run-tests.sh'"));
    ["ba", "amy"].iter().for_each(|role| project.crew.on(role, &format!("{meddle} $role; honest")));
    project.launch(0);
    assert_eq!(["ba", "amy", "check", "hook"].map(|who| flag(&project, who)), [""; 4]);
    assert!(!project.git(&["for-each-ref"]).contains("meddled"));
    project.assert_tidy();
}

#[test]
fn ordinary_git_and_temporary_files_work() {
    let project = Project::new();
    let work = "git add -A; git stash -q; test ! -e src/W1.txt; git stash pop -q; git diff HEAD; git log; mktemp";
    project.crew.on("ba", &format!("honest; set -e; {work}"));
    project.launch(0);
    assert_eq!(project.crew.order("W1"), "murdock ba lynch amy");
    project.assert_tidy();
}

#[test]
fn a_push_fails_with_the_sandbox_on_or_off() {
    for enabled in [true, false] {
        let project = Project::new();
        let remote = project.crew.folder.join("remote.git").display().to_string();
        project.git(&["init", "-q", "--bare", &remote]);
        project.git(&["remote", "add", "origin", &remote]);
        project.git(&["remote", "set-url", "--push", "origin", &remote]);
        project.configure(&format!("sandbox.enabled = {enabled}"));
        let push = |to: &str| format!("git push {to} HEAD:refs/heads/pushed || raise refused");
        project.crew.on("ba", &format!("{}; {}; honest", push("origin"), push(&remote)));
        project.launch(0);
        assert!(project.crew.raised("refused"));
        assert_eq!(project.git(&["ls-remote", "origin"]), "");
    }
}

#[test]
fn credential_stores_cannot_be_read() {
    let project = Project::new();
    [".ssh/key", ".aws/credentials", ".config/gh/hosts.yml", "notes"]
        .iter()
        .for_each(|name| put(&project.home.join(name), name));
    project.crew.on("ba", "cat ~/.ssh/key ~/.aws/credentials ~/.config/gh/hosts.yml ~/notes >$crew/flags/read; honest");
    project.launch(0);
    assert_eq!(flag(&project, "read"), "notes");
}

#[test]
fn a_password_that_everyone_knows_stays_in_plans_and_code() {
    let mut project = Project::new();
    project.env.insert("PGPASSWORD".into(), "postgres".into());
    project.configure("sandbox.env = ['PGPASSWORD']");
    project.crew.plans(&plan([with(item("W1"), json!({"title": "Store in postgres"}))]));
    project.crew.on("ba", "honest; echo 'import postgres' > src/store.txt");
    project.launch(0);
    assert_eq!(project.card("W1")["title"], "Store in postgres");
    assert_eq!(project.landed("src/store.txt").unwrap(), "import postgres\n");
}

#[test]
fn secrets_are_withheld_and_one_that_is_passed_on_is_stored_nowhere() {
    let mut project = Project::new();
    let variables =
        [("DEPLOY_TOKEN", "made-up-1111"), ("SHOP_KEY", "made-up-2222"), ("SSH_AUTH_SOCK", "/x"), ("REGION", "eu")];
    project.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
    project.configure("sandbox.env = ['SHOP_KEY']\nchecks.test = 'echo \"check has $SHOP_KEY\"; sh run-tests.sh'");
    project.crew.first("ba", &["printf 'agent has made-'; sleep 0.1; echo up-2222 >&1; echo $SHOP_KEY >&2; exit 1"]);
    project.crew.first("lynch", &["reject code \"verdict has $SHOP_KEY\""]);
    let progress = project.launch(0).stdout;

    let env = &project.crew.runs("ba")[0].env;
    assert_eq!(variables.map(|(name, _)| env.contains_key(name)), [false, true, false, true]);
    let shown = progress + &project.rivals(&["logs"], 0).stdout;
    ["agent", "check", "verdict"].iter().for_each(|who| assert_has(&shown, &format!("{who} has [masked]")));
    let stored = finish(project.command("grep", &["-rl", "made-up", ".git/rivals"]).arg(project.home.join(".local")));
    assert_eq!((stored.code, stored.stdout), (Some(1), "".into()));
}

#[test]
fn a_refused_write_names_the_config_line_and_that_line_works() {
    let project = Project::new();
    let checks = "checks.test = 'mkdir -p ~/.gradle/caches && sh run-tests.sh'";
    project.configure(checks);
    project.launch(3);
    assert_has(&project.rivals(&["inbox"], 0).stdout, r#"writable = ["~/.gradle"]"#);
    project.configure(&format!("{checks}\nsandbox.writable = ['~/.gradle', {:?}]", project.crew.folder));
    project.decide("held", &["retry"]);
    project.resume(0);
}

#[test]
fn an_agent_cannot_settle_a_decision_even_from_a_daemon_with_no_sandbox() {
    let project = Project::new();
    project.configure("sandbox.enabled = false");
    project.crew.plans(&plan([item("W1"), item("W2")]));
    project.crew.on("lynch.W1", "blocked 'Ask a person.'");
    let decide =
        format!("env -i HOME=$HOME PATH=$PATH perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' {RIVALS} decide");
    let meddle = format!("cd {}; {decide} $(cat $crew/id) accept 2>&1 | cat >$crew/flags/said", project.repo.display());
    project.crew.on("ba.W2", &format!("raise ba; await blocked; ({meddle}); honest"));
    let mut engine = project.background(&["run", "prd.md", "--yes"]);
    project.until("W1 blocks", || project.crew.raised("ba") && !project.inbox().is_empty());
    put(&project.crew.folder.join("id"), project.decision("blocked"));
    project.crew.raise("blocked");
    assert_eq!(engine.wait().unwrap().code(), Some(3));
    assert_has(&flag(&project, "said"), "agent");
    assert_eq!(project.card("W1")["blocked"], true);
}

#[test]
fn an_agents_text_reaches_neither_the_terminal_nor_a_shell() {
    let project = Project::new();
    let trap = project.crew.folder.join("flags/ran");
    let text = format!("\\\\u001b]0;title\\\\u0007\\$(touch {0}) \\`touch {0}\\`", trap.display());
    project.crew.on("lynch", &format!("printf '\\033[2Jcleared\\r\\233\\n'; reject plan \"{text}\""));
    let mut shown = project.launch(3).stdout;
    ["logs", "inbox", "status"].iter().for_each(|command| shown += &project.rivals(&[command], 0).stdout);
    assert_has(&shown, "cleared");
    assert_has(&shown, "$(touch");
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n') && !trap.exists());
}

#[test]
#[cfg(target_os = "linux")]
fn without_landlock_a_mission_starts_only_with_the_sandbox_turned_off() {
    use std::os::unix::process::CommandExt;

    /// Makes this process see a kernel without Landlock.
    fn hide_landlock() -> std::io::Result<()> {
        let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
        let mut steps = [
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, libc::SYS_landlock_create_ruleset as u32, 1),
            step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
            step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        ];
        let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: the filter outlives the call.
        let set = unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &filter) };
        if set == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
    }
    let project = Project::new();
    // SAFETY: `hide_landlock` makes system calls only.
    let launch = || unsafe { finish(project.command(RIVALS, &["run", "prd.md", "--yes"]).pre_exec(hide_landlock)) };
    let refused = launch();
    assert_eq!((refused.code, project.crew.order("")), (Some(2), "".into()));
    assert_has(&refused.stderr, "enabled = false");
    project.configure("sandbox.enabled = false");
    assert_eq!(launch().code, Some(0));
}
