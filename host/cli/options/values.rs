//! Reads the values of options that have parts.

use std::path::PathBuf;

use crun_core::Fault;
use crun_core::limits::{Budget, split_limit};
use crun_core::shard::Shard;
use crun_report::Format;

pub fn service(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts
        .map(|(name, command)| (name.into(), command.into()))
        .ok_or("expected NAME=CMD, such as vault='python3 vault.py'")
}

pub fn shard(text: &str) -> Result<Shard, &'static str> {
    let parts = text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
    match parts {
        Some((number, count)) if (1..=count).contains(&number) => Ok(Shard { number, count }),
        _ => Err("expected I/N with I from 1 to N, such as 2/4"),
    }
}

pub fn report(text: &str) -> Result<(Format, PathBuf), String> {
    let parts = text.split_once('=').filter(|(_, file)| !file.is_empty());
    let (kind, file) = parts.ok_or("expected KIND=FILE, such as junit=report.xml")?;
    Ok((Format::parse(&kind.to_lowercase()).map_err(with_help)?, file.into()))
}

pub fn limit(text: &str) -> Result<(String, u64), String> {
    let (name, value) = split_limit(text).ok_or("expected NAME=N with N above 0")?;
    Budget::default().set(name, value).map_err(with_help)?;
    Ok((name.into(), value))
}

fn with_help(fault: Fault) -> String {
    format!("{}; {}", fault.message, fault.help.as_deref().unwrap_or_default())
}
