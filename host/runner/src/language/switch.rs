//! Has a `switch` take an arm exactly when `==` would hold. Rhai compares hashes, so it would take
//! the default for a private number, a value of another type or a misspelt name.

use std::any::TypeId;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use crun_core::Result;
use crun_core::limits::EXPRESSION_DEPTH;
use crun_core::number::Number;
use foldhash::HashMap;
use rhai::{Array, Dynamic, Map, RangeCase, SwitchCasesCollection, Token};

use crate::api::outcome::require_known_name;
use crate::scene::Scene;
use crate::value::{self, Comparer, Exact};

/// A file's literals by their hash, which is all that its syntax tree keeps of a case.
#[derive(Default)]
pub(super) struct Literals {
    by_hash: HashMap<u64, Dynamic>,
    /// What stands so far in each open array or map. A map's keys and values take turns.
    open: Vec<Array>,
}

impl Literals {
    pub fn add(&mut self, token: &Token) {
        let literal = match token {
            Token::IntegerConstant(integer) => Dynamic::from(*integer),
            Token::FloatConstant(float) => float.0.into(),
            Token::CharConstant(character) => (*character).into(),
            Token::StringConstant(text) => text.as_str().into(),
            Token::Identifier(key) if !self.open.is_empty() => key.as_str().into(),
            Token::True | Token::False => matches!(token, Token::True).into(),
            Token::Unit => Dynamic::UNIT,
            Token::LeftBracket | Token::MapStart => return self.open.push(Array::new()),
            Token::RightBracket if let Some(items) = self.open.pop() => items.into(),
            Token::RightBrace if let Some(items) = self.open.pop() => {
                let entry = |[key, value]: &[Dynamic; 2]| (key.to_string().into(), value.clone());
                Map::from_iter(items.as_chunks().0.iter().map(entry)).into()
            }
            Token::Comma | Token::Colon => return,
            // What is open holds more than literals, so it is no case.
            _ => return self.open.clear(),
        };
        // Hashing recurses, and the parser refuses such a depth anyway.
        if self.open.len() > EXPRESSION_DEPTH {
            return self.open.clear();
        }
        let mut hasher = ahash::AHasher::default();
        literal.hash(&mut hasher);
        self.open.last_mut().into_iter().for_each(|items| items.push(literal.clone()));
        self.by_hash.insert(hasher.finish(), literal);
    }
}

pub(super) struct Cases {
    /// A range stands here as its start. `()` compares with anything, and is left out.
    values: Vec<Dynamic>,
    /// False if a case is some other constant, such as a function pointer.
    is_complete: bool,
    /// The type that all the values have, if they do.
    only_type: Option<TypeId>,
}

impl Cases {
    pub fn of(switch: &SwitchCasesCollection, literals: &Literals) -> Self {
        let mut cases = Vec::from_iter(&switch.cases);
        cases.sort_by_key(|(_, case)| case.blocks.first().copied());
        let starts = switch.ranges.iter().map(|range| match range {
            RangeCase::ExclusiveInt(range, _) => Dynamic::from(range.start),
            RangeCase::InclusiveInt(range, _) => Dynamic::from(*range.start()),
        });
        let known = cases.iter().filter_map(|(hash, _)| literals.by_hash.get(hash).cloned());
        let mut values = Vec::from_iter(known.chain(starts));
        let is_complete = values.len() >= cases.len();
        values.retain(|value| !value.is_unit());
        let only_type = values.first().map(Dynamic::type_id);
        let only_type = only_type.filter(|id| values.iter().all(|value| value.type_id() == *id));
        Self { values, is_complete, only_type }
    }

    /// The value for Rhai to look up in place of `value`.
    #[inline]
    pub fn choose(&self, scene: Option<&Scene>, value: Dynamic) -> Result<Dynamic> {
        let is_simple = value.tag() == 0 && (value.is_int() || value::text(&value)?.is_some());
        if is_simple && self.only_type == Some(value.type_id()) {
            return Ok(value);
        }
        if let Some(scene) = scene {
            self.values.iter().try_for_each(|case| require_known_name(scene, &value, case))?;
        }
        let comparer = Comparer::new(scene);
        let is_same = |case: &&Dynamic| {
            case.type_id() == value.type_id() && comparer.equal(&value, case) == Ok(true)
        };
        match comparer.position(&value, &self.values) {
            // Of `2.0` and `2`, the one of the value's own type.
            Ok(Some(index)) => {
                Ok(self.values[index..].iter().find(is_same).unwrap_or(&self.values[index]).clone())
            }
            Err(unlike) if self.is_complete => Err(unlike),
            // It may yet lie in a range.
            _ => disclosed(value),
        }
    }
}

/// With each exact or private number as one of Rhai's. Only Rhai's look-up sees the result.
fn disclosed(mut value: Dynamic) -> Result<Dynamic> {
    // `deep_scan` has no limit on depth, and this has.
    value::for_each_leaf(&value, 0, &mut |_| Ok(()))?;
    value.deep_scan(|part| {
        if let Some(Exact { number, .. }) = Exact::held_by(part) {
            *part = number.to_i64().map_or_else(|| float_beside(&number).into(), Dynamic::from);
        }
    });
    Ok(value)
}

/// A float on the same side of each case and each end of a range as `number` is.
fn float_beside(number: &Number) -> f64 {
    let nearest = number.nearest_float();
    match Number::from_float(nearest).map(|nearest| number.cmp(&nearest)) {
        Ok(Ordering::Less) => nearest.next_down(),
        Ok(Ordering::Greater) => nearest.next_up(),
        _ => nearest,
    }
}
