//! The one definition of equality and order, for `expect` and for bare operators alike.
//! Where Rhai would call unlike types unequal, this is a fault.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

use crun_core::amounts::parse_digits;
use crun_core::private::{MARKER, Private};
use crun_core::{Fault, Result};
use rhai::{Array, Blob, Dynamic, ImmutableString, Map};

use super::{deeper, for_each_leaf, type_name};
use crate::api::outcome::require_known_name;
use crate::api::subject::require_known_names;
use crate::scene::Scene;

#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// With whether it is private. A string counts only if its digits are too many for an integer.
    #[inline]
    fn of(value: &Dynamic) -> Option<(Self, bool)> {
        if let Ok(integer) = value.as_int() {
            Some((Self::Integer(integer.into()), false))
        } else if let Some(private) = value.read_lock::<Private>() {
            Some((Self::Integer(private.0), true))
        } else {
            let large =
                || digits(value).filter(|number| *number > i64::MAX.into()).map(Self::Integer);
            value.as_float().ok().map(Self::Float).or_else(large).map(|number| (number, false))
        }
    }

    /// Exact: a large integer is not rounded to meet a float.
    fn order(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(&b)),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(&b),
            (Self::Float(_), Self::Integer(_)) => other.order(self).map(Ordering::reverse),
            (Self::Integer(a), Self::Float(b)) => match (a as f64).partial_cmp(&b)? {
                Ordering::Equal if b >= i128::MAX as f64 => Some(Ordering::Less),
                Ordering::Equal => Some(a.cmp(&(b as i128))),
                unequal => Some(unequal),
            },
        }
    }
}

pub(crate) struct Comparer<'a> {
    scene: Option<&'a Scene>,
    met_private: Cell<bool>,
}

impl<'a> Comparer<'a> {
    #[inline]
    pub fn new(scene: Option<&'a Scene>) -> Self {
        Self { scene, met_private: Cell::new(false) }
    }

    #[inline]
    pub fn equal(&self, a: &Dynamic, b: &Dynamic) -> Result<bool> {
        self.equal_at(a, b, 0)?.ok_or_else(|| self.unlike(a, b))
    }

    /// Whether the two have an order, and it `holds`.
    #[inline]
    pub fn is(&self, a: &Dynamic, b: &Dynamic, holds: impl Fn(Ordering) -> bool) -> Result<bool> {
        Ok(self.order(a, b)?.is_some_and(holds))
    }

    /// `None` for NaN.
    fn order(&self, a: &Dynamic, b: &Dynamic) -> Result<Option<Ordering>> {
        if let Some(order) = self.numbers(a, b) {
            return Ok(order);
        }
        if let (Some(a), Some(b)) = (digits(a), digits(b)) {
            return Ok(Some(a.cmp(&b)));
        }
        match (text(a)?, text(b)?) {
            (Some(a), Some(b)) => Ok(Some(a.cmp(&b))),
            _ if a.is_unit() || b.is_unit() => Err(Fault::failed("`()` has no order")
                .help("the value is undefined here; test for that first with `== ()`")),
            _ if a.type_id() == b.type_id() => {
                Err(Fault::failed(format!("{} has no order", type_name(a))))
            }
            _ => Err(self.unlike(a, b)),
        }
    }

    /// An item of an array, a key of a map, a part of a string, or a number in a range.
    pub fn contains(&self, whole: &Dynamic, part: &Dynamic) -> Result<bool> {
        if let Some(array) = whole.read_lock::<Array>() {
            self.scene.map_or(Ok(()), |scene| require_known_names(scene, whole, part))?;
            self.scene.map_or(Ok(()), |scene| require_known_names(scene, part, whole))?;
            return Ok(self.position(part, &array)?.is_some());
        }
        if let Some((low, high, inclusive)) = bounds(whole) {
            let above = self.is(part, &low.into(), Ordering::is_ge)?;
            let below = self.order(part, &high.into())?;
            return Ok(
                above && below.is_some_and(|order| order.is_lt() || inclusive && order.is_eq())
            );
        }
        match (whole.read_lock::<Map>(), text(whole)?, text(part)?) {
            (Some(map), _, Some(key)) => Ok(map.contains_key(key.as_str())),
            (_, Some(whole), Some(part)) => Ok(whole.contains(part.as_str())),
            _ => {
                let (whole, part) = (type_name(whole), type_name(part));
                Err(Fault::failed(format!("cannot look for {part} in {whole}")))
            }
        }
    }

    /// An array may mix types, so only one with nothing comparable in it is a fault.
    pub fn position(&self, item: &Dynamic, array: &[Dynamic]) -> Result<Option<usize>> {
        let mut comparable = false;
        for (index, other) in array.iter().enumerate() {
            match self.equal_at(item, other, 0)? {
                Some(true) => return Ok(Some(index)),
                verdict => comparable |= verdict.is_some(),
            }
        }
        match array.first() {
            Some(first) if !comparable => Err(self.unlike(item, first)),
            _ => Ok(None),
        }
    }

    /// Every item of an array, or every entry of a map, is also in `whole`.
    pub fn is_subset(&self, part: &Dynamic, whole: &Dynamic) -> Result<bool> {
        if let Some(items) = part.read_lock::<Array>()
            && (whole.is_array() || whole.is_map() || bounds(whole).is_some())
        {
            return items.iter().try_fold(true, |all, item| Ok(self.contains(whole, item)? && all));
        }
        let (Some(entries), Some(whole)) = (part.read_lock::<Map>(), whole.read_lock::<Map>())
        else {
            let (part, whole) = (type_name(part), type_name(whole));
            return Err(Fault::failed(format!("{part} cannot be a subset of {whole}")));
        };
        entries.iter().try_fold(true, |all, (key, value)| {
            Ok(whole.get(key).map_or(Ok(false), |other| self.equal(value, other))? && all)
        })
    }

    /// Looks through both operands of a failed check, also where the comparison did not reach.
    pub fn involves_private(&self, operands: &[&Dynamic]) -> bool {
        let mut found = self.met_private.get();
        for operand in operands {
            let visited = for_each_leaf(operand, 0, &mut |leaf| {
                found |= leaf.is::<Private>();
                Ok(())
            });
            found |= visited.is_err();
        }
        found
    }

    /// `None` for unlike types.
    fn equal_at(&self, a: &Dynamic, b: &Dynamic, depth: usize) -> Result<Option<bool>> {
        if let Some(order) = self.numbers(a, b) {
            return Ok(Some(order == Some(Ordering::Equal)));
        }
        if let Some(scene) = self.scene.filter(|_| a.tag() != 0 || b.tag() != 0) {
            require_known_name(scene, a, b)?;
            require_known_name(scene, b, a)?;
        }
        if a.is_unit() || b.is_unit() {
            return Ok(Some(a.is_unit() && b.is_unit()));
        }
        if let (Some(a), Some(b)) = (text(a)?, text(b)?) {
            return Ok(Some(a == b));
        }
        if let (Some(a), Some(b)) = (a.read_lock::<Array>(), b.read_lock::<Array>()) {
            return self.all_equal(a.len() == b.len(), a.iter().zip(b.iter()), depth);
        }
        if let (Some(a), Some(b)) = (a.read_lock::<Map>(), b.read_lock::<Map>()) {
            let pairs = a.iter().filter_map(|(key, value)| Some((value, b.get(key)?)));
            return self.all_equal(a.keys().eq(b.keys()), pairs, depth);
        }
        Ok(same::<bool>(a, b)
            .or_else(|| same::<Blob>(a, b))
            .or_else(|| Some(bounds(a)? == bounds(b)?)))
    }

    fn all_equal<'v>(
        &self,
        same_shape: bool,
        pairs: impl Iterator<Item = (&'v Dynamic, &'v Dynamic)>,
        depth: usize,
    ) -> Result<Option<bool>> {
        let (depth, mut equal) = (deeper(depth)?, same_shape);
        for (a, b) in pairs {
            let Some(pair_equal) = self.equal_at(a, b, depth)? else { return Ok(None) };
            equal &= pair_equal;
        }
        Ok(Some(equal))
    }

    /// The order of two numbers. What meets a private number becomes as secret as it is.
    #[inline]
    fn numbers(&self, a: &Dynamic, b: &Dynamic) -> Option<Option<Ordering>> {
        let ((a, a_private), (b, b_private)) = (Number::of(a)?, Number::of(b)?);
        if a_private || b_private {
            self.met_private.set(true);
            if let Some(scene) = self.scene {
                scene.met_private.set(true);
                for number in [a, b] {
                    if let Number::Integer(integer) = number {
                        scene.amounts.add_secret(integer);
                    }
                }
            }
        }
        Some(a.order(b))
    }

    #[cold]
    fn unlike(&self, a: &Dynamic, b: &Dynamic) -> Fault {
        let (a_type, b_type) = (type_name(a), type_name(b));
        let message = match a.is_array() && b.is_array() || a.is_map() && b.is_map() {
            false if a.type_id() == b.type_id() => {
                format!("cannot compare {a_type} as a whole; compare its properties")
            }
            true => format!("cannot compare {a_type} with {b_type} whose items have other types"),
            false => format!("cannot compare {a_type} with {b_type}"),
        };
        Fault::failed(message).private(self.involves_private(&[a, b]))
    }
}

/// Refuses text with a private value in it: two such texts look alike whatever the values were.
pub(crate) fn text(value: &Dynamic) -> Result<Option<ImmutableString>> {
    let text = match value.read_lock::<ImmutableString>() {
        Some(text) => text.clone(),
        None => return Ok(value.as_char().ok().map(|c| c.to_string().into())),
    };
    if text.len() >= MARKER.len() && text.contains(MARKER) {
        return Err(Fault::input(
            "this text holds a private value, so nothing can be learnt from it",
        )
        .help("check the private value itself")
        .private(true));
    }
    Ok(Some(text))
}

fn digits(value: &Dynamic) -> Option<i128> {
    let text = value.read_lock::<ImmutableString>()?;
    parse_digits(&text).ok().map(|number| number as i128)
}

fn same<T: PartialEq + Clone + 'static>(a: &Dynamic, b: &Dynamic) -> Option<bool> {
    Some(*a.read_lock::<T>()? == *b.read_lock::<T>()?)
}

/// A range's two ends, and whether it includes the second.
pub(crate) fn bounds(value: &Dynamic) -> Option<(i64, i64, bool)> {
    let exclusive = value.read_lock::<Range<i64>>().map(|range| (range.start, range.end, false));
    exclusive.or_else(|| {
        value.read_lock::<RangeInclusive<i64>>().map(|range| (*range.start(), *range.end(), true))
    })
}
