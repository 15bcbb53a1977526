//! The journal: a header line, then one record a line.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{EngineLock, Error, MissionDir, Result, failed};
use crate::mission::{Mission, Origin, Record};

/// Goes up when a journal would be misread by an earlier release.
pub const FORMAT: u32 = 1;
/// How much of the journal is read at once, in bytes.
const BLOCK: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
struct Header<O> {
    format: u32,
    origin: O,
}

/// A mission that keeps up with its journal, for anyone who only reads.
pub struct Follower {
    path: PathBuf,
    mission: Mission,
    /// The end of the last whole line, and how many there are.
    offset: u64,
    lines: usize,
}

/// The one writer of a mission's journal.
pub struct Journal {
    path: PathBuf,
    file: File,
    unsynced: Vec<u8>,
    _lock: EngineLock,
}

impl Follower {
    pub fn open(dir: &MissionDir) -> Result<Self> {
        let path = dir.journal();
        let (origin, offset) = read_header(&path)?;
        let mut follower = Self { path, mission: Mission::new(origin), offset, lines: 1 };
        follower.refresh()?;
        Ok(follower)
    }

    pub fn mission(&self) -> &Mission {
        &self.mission
    }

    pub fn into_mission(self) -> Mission {
        self.mission
    }

    /// Reads the lines added since the last call, and says whether there were any.
    pub fn refresh(&mut self) -> Result<bool> {
        let mut file = File::open(&self.path).map_err(failed("read", &self.path))?;
        file.seek(SeekFrom::Start(self.offset)).map_err(failed("read", &self.path))?;
        let (mut reader, mut line, before) = (BufReader::with_capacity(BLOCK, file), Vec::new(), self.offset);
        loop {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(failed("read", &self.path))?;
            if !line.ends_with(b"\n") {
                break;
            }
            let damaged = |why: String| Error::Damaged { path: self.path.clone(), line: self.lines + 1, why };
            match serde_json::from_slice(&line) {
                Ok(record) => self.mission.apply(record).map_err(|why| damaged(why.to_string()))?,
                // A power cut can leave the last line its full length, with a hole in it.
                Err(error) if !error.is_data() && reader.fill_buf().is_ok_and(<[u8]>::is_empty) => break,
                Err(error) => return Err(damaged(complaint(&error))),
            }
            self.offset += line.len() as u64;
            self.lines += 1;
        }
        Ok(self.offset > before)
    }
}

impl Journal {
    /// Replays the mission, and cuts off a torn last line.
    pub fn open(dir: &MissionDir, lock: EngineLock) -> Result<(Self, Mission)> {
        let Follower { path, mission, offset, .. } = Follower::open(dir)?;
        let open = || {
            let file = File::options().append(true).open(&path)?;
            if file.metadata()?.len() > offset {
                file.set_len(offset)?;
            }
            Ok(file)
        };
        let file = open().map_err(failed("write to", &path))?;
        Ok((Self { path, file, unsynced: Vec::new(), _lock: lock }, mission))
    }

    /// Nothing may act on the record until [`Journal::sync`] has succeeded.
    pub fn push(&mut self, record: &Record) {
        if !record.events.is_empty() {
            add_line(&mut self.unsynced, record);
        }
    }

    /// After an error the mission in memory is ahead of the journal, and must not be used.
    pub fn sync(&mut self) -> Result<()> {
        if self.unsynced.is_empty() {
            return Ok(());
        }
        let written = self.file.write_all(&std::mem::take(&mut self.unsynced)).and_then(|()| self.file.sync_data());
        written.map_err(failed("write to", &self.path))
    }
}

pub(super) fn opening(origin: &Origin, first: &Record) -> Vec<u8> {
    let mut bytes = Vec::new();
    add_line(&mut bytes, &Header { format: FORMAT, origin });
    add_line(&mut bytes, first);
    bytes
}

pub(super) fn read_origin(path: &Path) -> Result<Origin> {
    read_header(path).map(|(origin, _)| origin)
}

fn read_header(path: &Path) -> Result<(Origin, u64)> {
    let mut line = Vec::new();
    File::open(path)
        .and_then(|file| BufReader::new(file).read_until(b'\n', &mut line))
        .map_err(failed("read", path))?;
    let damaged = |why| Error::Damaged { path: path.to_owned(), line: 1, why };
    let Header::<serde_json::Value> { format, origin } =
        serde_json::from_slice(&line).map_err(|error| damaged(complaint(&error)))?;
    if format > FORMAT {
        return Err(Error::Newer { path: path.to_owned(), format });
    }
    if line.last() != Some(&b'\n') {
        return Err(damaged("the line is cut short".into()));
    }
    let origin = serde_json::from_value(origin).map_err(|error| damaged(complaint(&error)))?;
    Ok((origin, line.len() as u64))
}

fn add_line(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(&mut *bytes, value).expect("events have only string keys");
    bytes.push(b'\n');
}

/// serde counts lines within the one line that it was given, which would mislead.
fn complaint(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::mission::scenario::Scenario;
    use crate::store::Archive;

    /// The stored mission, and its state after each line.
    fn stored(seed: u64) -> (tempfile::TempDir, MissionDir, Vec<Mission>) {
        let scenario = Scenario::random(seed, 40);
        let (folder, origin) = (tempfile::tempdir().unwrap(), &scenario.mission.origin);
        let dir = Archive::of(folder.path()).create(origin, "PRD", &scenario.journal[0]).unwrap().unwrap();
        let (mut journal, first) = Journal::open(&dir, EngineLock::try_take(&dir).unwrap().unwrap()).unwrap();
        let mut states = vec![Mission::new(origin.clone()), first];
        for record in scenario.journal[1..].iter().filter(|record| !record.events.is_empty()) {
            journal.push(record);
            let mut next = states.last().unwrap().clone();
            next.apply(record.clone()).unwrap();
            states.push(next);
        }
        journal.sync().unwrap();
        (folder, dir, states)
    }

    fn line_of(bytes: &[u8], offset: usize) -> usize {
        bytes[..offset].iter().filter(|byte| **byte == b'\n').count() + 1
    }

    #[test]
    fn a_long_journal_replays_whole_and_its_damage_is_placed() {
        let (_folder, dir, states) = stored(1);
        let notice =
            |number| format!("{{\"at\":\"2027-01-01T00:00:00Z\",\"events\":[{{\"noticed\":\"{number:0200}\"}}]}}\n");
        let mut text = std::fs::read_to_string(dir.journal()).unwrap() + &(0..4000).map(notice).collect::<String>();
        std::fs::write(dir.journal(), &text).unwrap();
        let mission = dir.load().unwrap();
        let added = mission.feed[states.last().unwrap().feed.len()..].iter().map(|entry| mission.remark(entry).text);
        assert!(added.eq((0..4000).map(|number| format!("{number:0200}"))));

        text = text.replace(&notice(3000), "not json\n");
        std::fs::write(dir.journal(), &text).unwrap();
        assert!(matches!(dir.load(), Err(Error::Damaged { line, .. }) if line == states.len() + 3001));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_journal_that_arrives_in_pieces_is_followed_line_by_line(seed: u64, steps in prop::collection::vec(1..3000usize, 30)) {
            let (_folder, dir, states) = stored(seed);
            let bytes = std::fs::read(dir.journal()).unwrap();
            let mut cut = bytes.iter().position(|byte| *byte == b'\n').unwrap() + 1;
            std::fs::write(dir.journal(), &bytes[..cut]).unwrap();
            let mut follower = Follower::open(&dir).unwrap();
            for step in steps {
                cut = (cut + step).min(bytes.len());
                std::fs::write(dir.journal(), &bytes[..cut]).unwrap();
                follower.refresh().unwrap();
                prop_assert!(*follower.mission() == states[line_of(&bytes, cut) - 2]);
            }
        }

        #[test]
        fn a_hole_is_named_by_its_line_unless_that_is_the_last(seed: u64, place: prop::sample::Index) {
            let (_folder, dir, states) = stored(seed);
            let mut bytes = std::fs::read(dir.journal()).unwrap();
            let place = place.index(bytes.len());
            prop_assume!(bytes[place] != b'\n');
            bytes[place] = 0;
            std::fs::write(dir.journal(), &bytes).unwrap();
            match dir.load() {
                Err(Error::Damaged { line, .. }) => prop_assert_eq!(line, line_of(&bytes, place)),
                loaded => prop_assert!(line_of(&bytes, place) == states.len() && loaded.unwrap() == states[states.len() - 2]),
            }
        }

        #[test]
        fn a_lost_or_repeated_line_never_panics_or_completes_a_mission(seed: u64, place: prop::sample::Index, repeat: bool) {
            let (_folder, dir, states) = stored(seed);
            let text = std::fs::read_to_string(dir.journal()).unwrap();
            let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
            let place = place.index(lines.len());
            if repeat { lines.insert(place, lines[place]) } else { lines.remove(place); }
            std::fs::write(dir.journal(), lines.concat()).unwrap();
            if let Ok(mission) = dir.load() {
                prop_assert!(mission.completed.is_none() || states.iter().any(|state| state.completed.is_some()));
            }
        }
    }
}
