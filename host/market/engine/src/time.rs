//! The time of a tick or a news item.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Written as ISO 8601, in UTC and with milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub(crate) Timestamp);

impl Time {
    pub fn milliseconds(self) -> i64 {
        self.0.as_millisecond()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.0)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        // A trace keeps no finer time, and must deliver news on the ticks that the run did.
        let whole = |time: Timestamp| Timestamp::from_millisecond(time.as_millisecond());
        text.parse().and_then(whole).map(Self).map_err(|_| {
            de::Error::custom(format!("`{text}` is not a time such as 2026-01-01T00:00:00.000Z"))
        })
    }
}
