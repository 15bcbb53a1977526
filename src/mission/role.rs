//! The members of the crew.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Face,
    Sosa,
    Murdock,
    Ba,
    Lynch,
    Amy,
    Stockwell,
    Juror,
    Sweep,
    Retro,
    Draft,
}

impl Role {
    pub const ALL: [Self; 11] = [
        Self::Face,
        Self::Sosa,
        Self::Murdock,
        Self::Ba,
        Self::Lynch,
        Self::Amy,
        Self::Stockwell,
        Self::Juror,
        Self::Sweep,
        Self::Retro,
        Self::Draft,
    ];

    /// The name in config, file names and `RIVALS_ROLE`.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    /// The name that people read.
    pub fn name(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Face => ("face", "Face"),
            Self::Sosa => ("sosa", "Sosa"),
            Self::Murdock => ("murdock", "Murdock"),
            Self::Ba => ("ba", "B.A."),
            Self::Lynch => ("lynch", "Lynch"),
            Self::Amy => ("amy", "Amy"),
            Self::Stockwell => ("stockwell", "Stockwell"),
            Self::Juror => ("juror", "Juror"),
            Self::Sweep => ("sweep", "Sweep"),
            Self::Retro => ("retro", "Retro"),
            Self::Draft => ("draft", "Draft"),
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.key() == key)
    }

    /// Whether the role's edits are kept.
    pub fn edits(self) -> bool {
        matches!(self, Self::Murdock | Self::Ba)
    }

    /// Whether the role gets the live app and a browser, and so can leave screenshots.
    pub fn tries_the_app(self) -> bool {
        matches!(self, Self::Amy | Self::Stockwell | Self::Sweep)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
