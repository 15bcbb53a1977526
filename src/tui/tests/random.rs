//! Any keys, clicks and sizes, over any mission.

use crossterm::event::{Event, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use super::{Rig, checkout};
use crate::mission::Activity;
use crate::mission::scenario::{Dice, Scenario};
use crate::tui::cockpit::Engine;
use crate::tui::keymap::KEYMAP;

const TEXTS: [&str; 6] =
    ["e", "@W1 日本語 👩‍👩‍👧\r\n", "\x1b]0;x\x07\x1b[2J\0", "```\n- a\n", "| a |\n|-|\n| \u{301} |\n", "\t> word "];
const SIZES: [(u16, u16); 9] =
    [(0, 0), (1, 1), (59, 40), (60, 15), (61, 16), (80, 24), (110, 15), (141, 39), (200, 50)];

fn play(rig: &mut Rig, dice: &mut Dice, moves: usize) {
    for _ in 0..moves {
        let text = dice.pick(&TEXTS).repeat(dice.pick(&[1, 1, 1, 90]));
        match dice.roll(20) {
            0 => rig.size = dice.pick(&SIZES),
            1 => rig.app.handle(&Event::Paste(text)),
            2 | 3 => {
                (0..dice.roll(6)).for_each(|_| rig.scenario.random_move(dice));
                rig.sync();
            }
            4 if !rig.scenario.mission.running.is_empty() => {
                let (id, text) = (std::borrow::Cow::from("1"), std::borrow::Cow::from(text));
                let activities = [
                    Activity::Text(text.clone()),
                    Activity::Output(text.clone()),
                    Activity::Call { id: id.clone(), tool: text.clone(), detail: text.clone() },
                    Activity::Result {
                        id,
                        failed: dice.roll(2) == 0,
                        output: text.clone(),
                        diff: dice.pick(&[None, Some(text)]),
                    },
                ];
                rig.log(
                    dice.pick(&rig.scenario.mission.running),
                    (0..4).map(|_| dice.pick(&activities)).collect::<Vec<_>>(),
                );
            }
            5..=7 => {
                let kind = dice.pick(&[
                    MouseEventKind::Down(MouseButton::Left),
                    MouseEventKind::ScrollUp,
                    MouseEventKind::ScrollDown,
                ]);
                let (column, row) =
                    (dice.roll(usize::from(rig.size.0) + 1) as u16, dice.roll(usize::from(rig.size.1) + 1) as u16);
                rig.app.handle(&Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
            }
            8 => rig
                .app
                .cockpit()
                .into_iter()
                .for_each(|cockpit| cockpit.engine = dice.pick(&[Engine::Running, Engine::Stopped])),
            9 | 10 => drop(rig.press(dice.pick(&["enter", "i", "tab", "esc"]))),
            _ => {
                let keys = KEYMAP[dice.roll(KEYMAP.len())].keys;
                let key = dice.pick(keys);
                rig.app.handle(&Event::Key(KeyEvent::new(key.0, key.1)));
            }
        }
        rig.carry_out();
        // Keys can arrive faster than frames.
        if dice.roll(3) > 0 {
            let buffer = rig.buffer();
            assert!(buffer.content.iter().all(|cell| !cell.symbol().contains(char::is_control)));
        }
    }
}

/// `RIVALS_TUI_SEEDS` asks for more than the usual few.
#[test]
fn no_keys_sizes_or_mission_states_panic_or_draw_a_control_code() {
    for seed in 0..std::env::var("RIVALS_TUI_SEEDS").map_or(16, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        let mut dice = Dice(seed);
        let mut rig = match seed % 8 {
            0 => checkout::rig(checkout::reviewed()),
            1 => checkout::rig(checkout::building()),
            _ => Rig::new(Scenario::random(seed, dice.roll(150))),
        };
        rig.size = (80, 24);
        play(&mut rig, &mut dice, 150);
        rig.write("prd.md", TEXTS[1]);
        rig.go_home();
        play(&mut rig, &mut dice, 20);
    }
}
