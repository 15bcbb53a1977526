//! The TUI in a real terminal: any text, any size, and any way of leaving.

use std::fs;
use std::io::Write;

use rustix::process::Signal;
use serde_json::json;
use vt100::Color;

use crate::support::processes::alive;
use crate::support::{Project, Tty, assert_has, item, plan, with};

const RUN: &[&str] = &["run", "prd.md", "--yes"];

/// Murdock says this and then hangs.
fn hanging(part: &str) -> Project {
    let project = Project::new();
    project.crew.on("murdock", &format!("{part}\nhang"));
    project
}

/// W1 is blocked by its first review.
fn blocking() -> Project {
    let project = Project::new();
    project.configure("limits.item_rejections = 1");
    project.crew.first("lynch", &["reject code rounds-twice"]);
    project
}

fn colour_of_brand(screen: &vt100::Screen) -> Color {
    screen.cell(0, 2).unwrap().fgcolor()
}

#[test]
fn wide_titles_and_file_names_keep_the_columns_in_line() {
    let project = hanging(
        "echo '名前.txt é 🎉 and more, 日本語日本語日本語日本語日本語日本語日本語日本語日本語日本語日本語日本語'",
    );
    let wide = |id| {
        with(item(id), json!({"title": "日本語 🎉 título\nnext ".repeat(5), "files": [format!("src/名前{id}.txt")]}))
    };
    project.crew.plans(&plan([wide("W1"), wide("W2")]));
    let mut tty = Tty::open(&project, RUN);
    tty.see("名前.txt é 🎉").see("日本語 🎉 título next").until("every box's right edge in one column", |screen| {
        let at = |row, column| screen.cell(row, column).map_or("", |cell| cell.contents());
        let corners = (0..45).flat_map(|row| (0..160).map(move |column| (row, column)));
        corners.filter(|(row, column)| ["╮", "┓"].contains(&at(*row, *column))).all(|(row, column)| {
            let below = (row + 1..45).map(|row| at(row, column)).find(|glyph| !["│", "┃"].contains(glyph));
            matches!(below, Some("╯" | "┛"))
        })
    });
    assert!(!tty.everything_written().contains('\u{fffd}'));
}

#[test]
fn a_note_survives_resizing_and_reaches_the_agent_unchanged() {
    let (project, pasted) = (blocking(), "q x 行 👩‍👩‍👧\nsecond línea\t{{ x }} $(true)\n");
    let mut tty = Tty::open(&project, RUN);
    tty.resize(200, 60)
        .see("BLOCKED")
        .paste("iqXy")
        .press("i")
        .see("What you can do")
        .press("r")
        .press("typed 語 ")
        .see("typed 語");
    tty.resize(80, 24).until("the note at 80×24", |screen| {
        screen.contents().contains("typed 語") && screen.contents().contains("enter send")
    });
    tty.resize(30, 8).see("Too small").resize(1, 1).paste(pasted).resize(200, 60).see("second línea");
    assert_eq!(project.inbox(), ["blocked"]);
    tty.press("end\r");
    project.until("the retry", || project.crew.runs("ba").len() == 2);
    assert_has(&project.crew.runs("ba")[1].prompt, &format!("typed 語 {pasted}end"));
}

#[test]
fn a_draft_that_was_never_sent_is_printed_on_quitting() {
    let project = blocking();
    let mut tty = Tty::open(&project, RUN);
    tty.see("BLOCKED").press("irRound once\x03\x03").see_restored(0).see("did not send:\n- Round once");
}

#[test]
fn whatever_an_agent_prints_stays_text_in_its_pane() {
    // The bad bytes have a row of their own: the emulator drops U+FFFD, which shifts what follows it.
    let project = hanging(
        r"printf '\033]0;stolen-title\007\033]52;c;c3RvbGVu\007\033[2J\033[?1049l\377\376\n\000hidden\rshown\n'
          printf 'split \350\241'; raise half; await rest; printf '\214 whole\n'",
    );
    let mut tty = Tty::open(&project, RUN);
    tty.see("│ shown").see("hidden");
    project.until("half a character is written", || project.crew.raised("half"));
    project.crew.raise("rest");
    assert!(tty.see("│ split 行 whole").see("Stockwell").screen().alternate_screen());
    assert!(!tty.everything_written().contains("stolen-title") && !tty.everything_written().contains("c3RvbGVu"));
}

#[test]
fn keys_respond_after_a_huge_line_and_during_a_flood() {
    let project = hanging(
        "head -c 15000000 /dev/zero | tr '\\0' x; echo; while [ -d \"$crew\" ]; do seq -f 'flood %g' 9999; sleep 0.05; done",
    );
    let mut tty = Tty::open(&project, RUN);
    tty.see("flood").press("?").see("Help").press("?\tg").see("xxxxxxxx").press("qs").see_restored(0);
}

#[test]
fn quitting_asks_while_agents_run_and_restores_the_terminal() {
    let project = hanging("echo at-work");
    Tty::open(&project, RUN).see("at-work").press("\x03").see("Detach").press("d").see_restored(0).see("carries on");
    assert_eq!(project.status()["running"], true);
    Tty::open(&project, &[]).see("at-work").press("qs").see_restored(0).see("is stopped");
    assert_eq!((&project.status()["running"], project.crew.runs("murdock").len()), (&json!(false), 1));
}

#[test]
fn a_signal_restores_the_terminal_and_leaves_the_agents_at_work() {
    let project = hanging("echo at-work");
    for (signal, arguments) in [(Signal::TERM, RUN), (Signal::HUP, &[]), (Signal::INT, &[])] {
        Tty::open(&project, arguments).see("at-work").signal(signal).see_restored(130);
    }
    assert_eq!((&project.status()["running"], project.crew.runs("murdock").len()), (&json!(true), 1));
}

#[test]
fn closing_the_terminal_ends_the_screen_and_no_agent() {
    let project = hanging("echo at-work");
    let screen = Tty::open(&project, RUN).see("at-work").pid();
    project.until("the screen's process ends", || !alive(screen));
    assert!(alive(project.crew.runs("murdock")[0].pid));
}

#[test]
fn an_error_restores_the_terminal_and_stays_readable() {
    let project = blocking();
    let mut tty = Tty::open(&project, RUN);
    tty.see("BLOCKED");
    let mut journal = fs::File::options().append(true).open(project.mission_folder().join("journal.jsonl")).unwrap();
    journal.write_all(b"{\"not\": \"a record\"}\n").unwrap();
    tty.see("modes restored").see("is damaged at line");
    assert!(!tty.screen().alternate_screen());
}

#[test]
fn suspending_gives_the_terminal_back_until_the_shell_resumes() {
    let project = hanging("echo at-work");
    let suspended = 128 + Signal::TSTP.as_raw();
    Tty::open(&project, RUN)
        .see("at-work")
        .press("\x1a")
        .see_restored(suspended)
        .press("\n")
        .see("at-work")
        .press("qs")
        .see_restored(0);
}

#[test]
fn without_a_terminal_nothing_is_drawn_and_no_key_is_awaited() {
    let project = Project::new();
    for ran in [project.rivals(&[], 2), project.launch(0), project.rivals(&[], 2)] {
        assert!(!ran.stdout.contains('\x1b') && !ran.stderr.contains('\x1b'), "{ran:?}");
    }
}

#[test]
fn a_decision_rings_sets_the_title_and_notifies() {
    let project = blocking();
    let mut tty = Tty::open(&project, RUN);
    tty.see("1 needs you").press("q").see_restored(0);
    assert_has(&tty.everything_written(), "\x07\x1b]9;rivals: Widgets needs you");
    assert_has(&tty.everything_written(), "\x1b]0;● 1 for you");
}

#[test]
fn the_plan_is_edited_in_the_persons_editor() {
    let mut project = Project::new();
    project.env.insert(
        "EDITOR".into(),
        r#"edit() { echo "new title?"; read -r title; sed -i.old "s/Widget W1/$title/" "$1"; rm "$1.old"; }; edit"#
            .into(),
    );
    let mut tty = Tty::open(&project, &["run", "prd.md"]);
    tty.see("plan is ready")
        .press("ie")
        .see("new title?")
        .press("Gadget\n")
        .see("W1 Gadget")
        .press("a")
        .see("passes the mission");
    assert_eq!(project.card("W1")["title"], "Gadget");
}

#[test]
fn a_blocked_item_is_taken_over_in_a_shell_and_handed_back() {
    let mut project = blocking();
    project.env.insert("SHELL".into(), "/bin/sh".into());
    let mut tty = Tty::open(&project, RUN);
    tty.see("BLOCKED")
        .press("it")
        .see("worktree")
        .press("echo by-hand >>src/W1.txt; exit\n")
        .see("Hand W1 back?")
        .press("y");
    tty.see("passes the mission");
    assert_has(&project.landed("src/W1.txt").unwrap(), "by-hand");
}

#[test]
fn a_message_interrupts_the_agent_and_reaches_its_next_run() {
    let project = hanging("echo at-work-$run");
    Tty::open(&project, RUN).see("at-work-1").press("mUse cents\r").see("at-work-2");
    assert_has(&project.crew.runs("murdock")[1].prompt, "Use cents");
}

#[test]
fn a_stop_from_elsewhere_is_shown_and_one_key_resumes() {
    let project = hanging("echo at-work-$run");
    let mut tty = Tty::open(&project, RUN);
    tty.see("at-work-1");
    project.rivals(&["stop"], 0);
    tty.see("R resumes").press("R").see("at-work-2");
}

#[test]
fn the_home_screen_finds_a_prd_and_starts_it() {
    let project = Project::new();
    project.write("notes/gift-cards.md", "# Gift cards\n\nA card holds a balance.\n");
    let mut tty = Tty::open(&project, &[]);
    tty.see("prd.md")
        .press("/gftc\r")
        .see("A card holds a balance.")
        .see("sh run-tests.sh")
        .press("\r")
        .see("Start the mission?");
    tty.press("y").see("plan is ready").press("H").see("● needs you");
    assert_has(&project.crew.runs("face")[0].prompt, "A card holds a balance.");
}

#[test]
fn copying_sends_the_panes_text_to_the_clipboard() {
    let project = hanging("echo at-work");
    let mut tty = Tty::open(&project, RUN);
    tty.see("at-work").press("\ty").see("Copied");
    assert_has(&tty.everything_written(), "\x1b]52;c;");
}

#[test]
fn a_theme_reloads_on_save_and_a_bad_one_says_why() {
    let project = blocking();
    project.write(".rivals/themes/default.toml", "brand = '#010203'");
    let mut tty = Tty::open(&project, RUN);
    tty.see("BLOCKED").until("the theme", |screen| colour_of_brand(screen) == Color::Rgb(1, 2, 3));
    project.write(".rivals/themes/default.toml", "brand = '#040506'");
    tty.until("the saved theme", |screen| colour_of_brand(screen) == Color::Rgb(4, 5, 6));
    project.write(".rivals/themes/default.toml", "brand = 'bleu'");
    tty.see("`bleu`");
}

#[test]
fn no_color_leaves_no_colour_and_every_meaning() {
    let mut project = blocking();
    project.env.insert("NO_COLOR".into(), "1".into());
    let screen = Tty::open(&project, RUN).see("● BLOCKED").see("✗ Lynch rejects W1").screen();
    let mut cells = (0..45)
        .flat_map(|row| (0..160).map(move |column| (row, column)))
        .filter_map(|(row, column)| screen.cell(row, column));
    assert!(cells.all(|cell| (cell.fgcolor(), cell.bgcolor()) == (Color::Default, Color::Default)));
}
