//! Building and reading Soroban values outside a host.

use crun_core::Result;
use soroban_sdk::xdr::{ScMap, ScSymbol, ScVal};

use crate::broke;

pub fn name(text: &str) -> Result<ScSymbol> {
    text.try_into().map_err(broke)
}

pub fn symbol(text: &str) -> Result<ScVal> {
    name(text).map(ScVal::Symbol)
}

pub fn bytes(bytes: &[u8]) -> Result<ScVal> {
    bytes.to_vec().try_into().map(ScVal::Bytes).map_err(broke)
}

pub fn vector<const N: usize>(items: [ScVal; N]) -> Result<ScVal> {
    Ok(ScVal::Vec(Some(Vec::from(items).try_into().map_err(broke)?)))
}

/// The form of a contract's struct.
pub fn map<'a>(fields: impl IntoIterator<Item = (&'a str, ScVal)>) -> Result<ScVal> {
    let entries = fields.into_iter().map(|(key, value)| Ok((symbol(key)?, value)));
    let entries: Vec<(ScVal, ScVal)> = entries.collect::<Result<_>>()?;
    Ok(ScVal::Map(Some(ScMap::sorted_from(entries).map_err(broke)?)))
}

pub fn is_symbol(value: &ScVal, text: &str) -> bool {
    matches!(value, ScVal::Symbol(symbol) if symbol.as_slice() == text.as_bytes())
}

pub fn field<'a>(value: &'a ScVal, key: &str) -> Option<&'a ScVal> {
    let ScVal::Map(Some(map)) = value else { return None };
    map.iter().find(|entry| is_symbol(&entry.key, key)).map(|entry| &entry.val)
}

pub fn bytes_field<'a>(value: &'a ScVal, key: &str) -> Option<&'a [u8]> {
    match field(value, key)? {
        ScVal::Bytes(bytes) => Some(bytes.as_slice()),
        _ => None,
    }
}

pub fn amount_field(value: &ScVal, key: &str) -> Option<u128> {
    i128::try_from(field(value, key)?.clone()).ok()?.try_into().ok()
}
