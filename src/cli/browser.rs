//! `rivals browser`: takes steps in a headless Chromium.

use anyhow::Result;

use super::{Exit, say};
use crate::browser::{self, CHROMIUM_VARIABLE, Step};
use crate::engine::Error;

pub fn drive(words: &[String]) -> Result<Exit> {
    let steps = Step::parse_all(words).map_err(Error::Refused)?;
    let chromium = browser::find(std::env::var(CHROMIUM_VARIABLE).ok().as_deref()).ok_or_else(|| {
        Error::Refused(format!("no Chromium or Chrome was found; install one, or name it in {CHROMIUM_VARIABLE}"))
    })?;
    let all_worked = browser::drive(&chromium, &steps, &mut |text| say(text).map(drop))?;
    Ok(if all_worked { Exit::Done } else { Exit::Failed })
}
