//! One part of a job that several machines share.

use std::fmt::{self, Display};
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// One of several disjoint parts of a job's tracks, events or trials, written `I/N` with I from 0 to N − 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// All of the job.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// The position I of this shard, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The number N of shards.
    pub fn count(self) -> u32 {
        self.count
    }

    /// The positions of this shard's items among `all` items of the job.
    pub fn range(self, all: u64) -> Range<u64> {
        let border =
            |index: u32| (u128::from(all) * u128::from(index) / u128::from(self.count)) as u64;
        border(self.index)..border(self.index + 1)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.index < shard.count);
        shard.ok_or_else(|| "expected I/N with I from 0 to N − 1, such as 0/8".to_owned())
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
