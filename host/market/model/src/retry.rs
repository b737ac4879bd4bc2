//! When to ask a provider again, after the conventions of OpenAI's and Anthropic's SDKs.

use std::time::{Duration, SystemTime};

use crun_core::{Fault, Result};
use reqwest::header::HeaderMap;

const ATTEMPTS: u32 = 6;
/// Limits are counted by the minute, so these attempts span two minutes.
const RATE_LIMIT_ATTEMPTS: u32 = 10;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_OWN_WAIT: Duration = Duration::from_secs(30);
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(120);

/// What a response's headers say of another attempt.
pub(crate) struct Advice {
    pub should_retry: Option<bool>,
    pub wait: Option<Duration>,
}

impl Advice {
    pub fn from_headers(headers: &HeaderMap) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let until = |date| {
            let date = httpdate::parse_http_date(date).ok()?;
            date.duration_since(SystemTime::now()).ok()
        };
        let exact = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
        let usual = header("retry-after").and_then(|text| seconds(text).or_else(|| until(text)));
        let should_retry = header("x-should-retry").and_then(|text| text.parse().ok());
        Self { should_retry, wait: exact.or(usual) }
    }
}

pub(crate) fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// A failure that may pass.
pub(crate) struct Setback {
    pub fault: Fault,
    pub asked_wait: Option<Duration>,
    pub is_rate_limit: bool,
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self { fault, asked_wait: None, is_rate_limit: false }
    }
}

impl Setback {
    /// The wait after this many attempts, or the fault if there is to be no other.
    pub fn wait_after(self, attempts: u32) -> Result<Duration> {
        if attempts >= if self.is_rate_limit { RATE_LIMIT_ATTEMPTS } else { ATTEMPTS } {
            return Err(self.fault.help(format!("that was the last of {attempts} attempts")));
        }
        match self.asked_wait {
            Some(wait) if wait > LONGEST_ASKED_WAIT => {
                Err(self.fault.help(format!("it asks to wait {} s", wait.as_secs())))
            }
            Some(wait) => Ok(wait),
            None => Ok(LONGEST_OWN_WAIT.min(FIRST_WAIT * 2_u32.pow(attempts - 1))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_limit_that_names_no_wait_is_waited_out_for_two_minutes() {
        let patience = |is_rate_limit| {
            let setback = || Setback { is_rate_limit, ..Fault::harness("busy").into() };
            (1..).map_while(|attempts| setback().wait_after(attempts).ok()).sum::<Duration>()
        };
        assert_eq!([true, false].map(|limit| patience(limit).as_secs()), [121, 15]);
    }
}
