//! Script values as the host compares and prints them.

mod compare;
mod number;
mod render;
pub(crate) mod text_order;

pub(crate) use compare::{Comparer, WIDEST_AS_FLOAT, bounds, text};
pub(crate) use number::{Big, Dec, Exact, is_number};
pub use number::{exact_integer, from_number, nearest_float};
pub use render::{Reveal, from_json, to_json};
pub(crate) use render::{abridge, to_literal, to_text};

use crun_core::limits::VALUE_DEPTH;
use crun_core::private::{Private, PrivateText};
use crun_core::{Fault, Result};
use rhai::{Array, Dynamic, Map};

use crate::OutcomeHandle;

/// With its article, for messages.
pub fn type_name(value: &Dynamic) -> &'static str {
    match value.type_name() {
        "()" => "`()`",
        "i64" => "an integer",
        "f64" => "a float",
        "bool" => "a bool",
        "char" => "a character",
        "string" => "a string",
        "array" => "an array",
        "blob" => "a blob",
        "map" => "a map",
        "Fn" => "a closure",
        _ if value.is::<Private>() => "a private number",
        _ if value.is::<PrivateText>() => "private text",
        _ if value.is::<Big>() => "a big",
        _ if value.is::<Dec>() => "a dec",
        _ if value.is::<OutcomeHandle>() => "an outcome",
        name if name.contains("Range") => "a range",
        _ => "an object",
    }
}

pub(crate) fn is_private(value: &Dynamic) -> bool {
    value.is::<Private>() || value.is::<PrivateText>()
}

/// The depth of a value's children, unless that passes the limit.
#[inline]
fn deeper(depth: usize) -> Result<usize> {
    match depth < VALUE_DEPTH {
        true => Ok(depth + 1),
        false => {
            Err(Fault::input(format!("the value nests deeper than the limit of {VALUE_DEPTH}")))
        }
    }
}

/// Visits everything in `value` that is not an array or a map. A map's keys count as strings.
pub(crate) fn for_each_leaf(
    value: &Dynamic,
    depth: usize,
    visit: &mut impl FnMut(&Dynamic) -> Result<()>,
) -> Result<()> {
    if let Some(array) = value.read_lock::<Array>() {
        let depth = deeper(depth)?;
        return array.iter().try_for_each(|item| for_each_leaf(item, depth, visit));
    }
    if let Some(map) = value.read_lock::<Map>() {
        let depth = deeper(depth)?;
        return map.iter().try_for_each(|(key, item)| {
            visit(&key.as_str().into())?;
            for_each_leaf(item, depth, visit)
        });
    }
    visit(value)
}
