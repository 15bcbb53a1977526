//! Text files as people save them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error("{} does not exist; check the path", .0.display())]
    Missing(PathBuf),
    #[error("{} is a folder; name a text file", .0.display())]
    Folder(PathBuf),
    #[error("{} is larger than {} MiB; shorten it", path.display(), limit >> 20)]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{} is binary, or in an old encoding; save it as UTF-8 text", .0.display())]
    Binary(PathBuf),
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
}

/// Reads UTF-8, or UTF-16 with a byte order mark, with `\n` for line ends. `limit` is in bytes, and whole MiB.
pub fn read_text(path: &Path, limit: u64) -> Result<String, TextError> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    read.map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => TextError::Missing(path.into()),
        _ if fs::metadata(path).is_ok_and(|found| found.is_dir()) => TextError::Folder(path.into()),
        _ => TextError::Unreadable { path: path.into(), cause },
    })?;
    if bytes.len() as u64 > limit {
        return Err(TextError::TooLarge { path: path.into(), limit });
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(TextError::Binary(path.into()));
    }
    Ok(text.replace("\r\n", "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String, TextError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        read_text(file.path(), 1 << 20)
    }

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let utf16: Vec<u8> = "\u{feff}장바구니\r\nend".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in ["장바구니\nend".as_bytes(), "\u{feff}장바구니\r\nend".as_bytes(), &utf16] {
            assert_eq!(read(saved).unwrap(), "장바구니\nend");
        }
    }

    #[test]
    fn what_is_not_text_is_refused() {
        assert!(matches!(read(b"\x89PNG\r\n"), Err(TextError::Binary(_))));
        assert!(matches!(read(b"a\0b"), Err(TextError::Binary(_))));
        assert!(matches!(read(&vec![b'a'; (1 << 20) + 1]), Err(TextError::TooLarge { .. })));
        assert!(matches!(read_text(Path::new("/"), 1), Err(TextError::Folder(_))));
    }
}
