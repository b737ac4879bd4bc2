//! The one definition of equality and order, for `expect` and for bare operators alike.
//! Where Rhai would call unlike types unequal, this is a fault.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

use crun_core::number::{Number, not_finite};
use crun_core::private::{MARKER, PrivateText};
use crun_core::{Fault, Result};
use rhai::{Array, Blob, Dynamic, ImmutableString, Map};

use super::{Exact, deeper, for_each_leaf, is_number, is_private, text_order, type_name};
use crate::api::outcome::require_known_name;
use crate::api::subject::require_known_names;
use crate::scene::Scene;

/// Up to here, every integer is a float too.
pub(crate) const WIDEST_AS_FLOAT: u64 = 1 << f64::MANTISSA_DIGITS;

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

    /// Whether the order of the two `holds`.
    #[inline]
    pub fn is(&self, a: &Dynamic, b: &Dynamic, holds: impl Fn(Ordering) -> bool) -> Result<bool> {
        self.order(a, b).map(holds)
    }

    pub fn order(&self, a: &Dynamic, b: &Dynamic) -> Result<Ordering> {
        if let Some(order) = self.numbers(a, b)? {
            return Ok(order);
        }
        if let (Ok(a), Ok(b)) = (a.as_char(), b.as_char()) {
            return Ok(a.cmp(&b));
        }
        match (self.text(a)?, self.text(b)?) {
            (Some(a), Some(b)) => text_order::order(&a, &b),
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
            return Ok(above && (below.is_lt() || inclusive && below.is_eq()));
        }
        match (whole.read_lock::<Map>(), self.text(whole)?, self.text(part)?) {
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
                found |= is_private(leaf);
                Ok(())
            });
            found |= visited.is_err();
        }
        found
    }

    /// `None` for unlike types.
    fn equal_at(&self, a: &Dynamic, b: &Dynamic, depth: usize) -> Result<Option<bool>> {
        if let Some(order) = self.numbers(a, b)? {
            return Ok(Some(order.is_eq()));
        }
        if let Some(scene) = self.scene.filter(|_| a.tag() != 0 || b.tag() != 0) {
            require_known_name(scene, a, b)?;
            require_known_name(scene, b, a)?;
        }
        if a.is_unit() || b.is_unit() {
            return Ok(Some(a.is_unit() && b.is_unit()));
        }
        if let (Some(a), Some(b)) = (self.text(a)?, self.text(b)?) {
            if a != b {
                text_order::require_one_spelling(&a, &b)?;
            }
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
    fn numbers(&self, a: &Dynamic, b: &Dynamic) -> Result<Option<Ordering>> {
        if let (Ok(a), Ok(b)) = (a.as_int(), b.as_int()) {
            return Ok(Some(a.cmp(&b)));
        }
        let (x, y) = match (Exact::held_by(a), Exact::held_by(b)) {
            (Some(x), Some(y)) => (x, y),
            _ if let (Some(a), Some(b)) = (float(a), float(b)) => return floats(a, b).map(Some),
            _ => match mixed(a, b)? {
                Some(both) => both,
                None => return Ok(None),
            },
        };
        if x.is_private || y.is_private {
            self.meet_private();
            if let Some(scene) = self.scene {
                scene.secrets.add_private(&x.number);
                scene.secrets.add_private(&y.number);
            }
        }
        Ok(Some(x.number.cmp(&y.number)))
    }

    #[inline]
    fn meet_private(&self) {
        self.met_private.set(true);
        if let Some(scene) = self.scene {
            scene.met_private.set(true);
        }
    }

    /// Private text counts by what it really says.
    pub fn text(&self, value: &Dynamic) -> Result<Option<ImmutableString>> {
        let Some(private) = value.read_lock::<PrivateText>() else { return text(value) };
        self.meet_private();
        if let Some(scene) = self.scene {
            scene.secrets.add_private_text(&private);
        }
        Ok(Some(private.revealed().into()))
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
        let mut fault = Fault::failed(message);
        let is_numeral = |value: &Dynamic| {
            value.read_lock::<ImmutableString>().is_some_and(|text| Number::is_spelt_by(&text))
        };
        if is_numeral(a) || is_numeral(b) {
            fault.help = Some("`dec(text)` or `big(text)` reads text as a number".into());
        }
        fault.private(self.involves_private(&[a, b]))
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
        .help("use the private value itself, or join it to text with `+`")
        .private(true));
    }
    Ok(Some(text))
}

/// A float, or an integer that one holds exactly.
#[inline]
fn float(value: &Dynamic) -> Option<f64> {
    let integer = || value.as_int().ok().filter(|it| it.unsigned_abs() <= WIDEST_AS_FLOAT);
    value.as_float().ok().or_else(|| integer().map(|integer| integer as f64))
}

/// NaN and the infinities have no order: with one, a check or else its negation would hold.
#[inline]
fn floats(a: f64, b: f64) -> Result<Ordering> {
    match a.partial_cmp(&b) {
        Some(order) if a.is_finite() && b.is_finite() => Ok(order),
        _ => Err(not_finite(if a.is_finite() { b } else { a })),
    }
}

/// The two as exact numbers, where a float or text stands beside another kind of number.
fn mixed(a: &Dynamic, b: &Dynamic) -> Result<Option<(Exact, Exact)>> {
    let read = |value: &Dynamic, other: &Dynamic| match value.read_lock::<ImmutableString>() {
        Some(text) if is_number(other) && Number::is_spelt_by(&text) => {
            let number = Number::parse(&text)?;
            // An integer literal could have said as much, so the text is most likely a slip.
            let is_plain = other.is_int() || other.is_float() || is_private(other);
            let needs_text = !number.is_decimal() && number.to_i64().is_none();
            Ok((needs_text || !is_plain).then(|| Exact::public(number)))
        }
        _ if is_number(other) || other.is_string() => Exact::of(value),
        _ => Ok(None),
    };
    let Some(first) = read(a, b)? else { return Ok(None) };
    Ok(read(b, a)?.map(|second| (first, second)))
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
