//! What the types of a function's parameters are called.

use std::any::TypeId;
use std::ops::{Range, RangeInclusive};

use crun_core::private::{Private, PrivateText};
use rhai::{Array, Blob, Dynamic, FnPtr, ImmutableString, Map};

use crate::value::{Big, Dec};

pub(crate) struct TypeName<'a> {
    /// In messages and in the reference.
    pub plain: &'a str,
    /// In a definition file.
    pub defined: &'a str,
}

pub(crate) const OTHER: TypeName = TypeName { plain: "object", defined: "?" };

/// `None` for a type of a domain's.
pub(crate) fn built_in(id: TypeId) -> Option<TypeName<'static>> {
    let names = [
        (TypeId::of::<i64>(), "integer", "int"),
        (TypeId::of::<f64>(), "float", "float"),
        (TypeId::of::<bool>(), "bool", "bool"),
        (TypeId::of::<char>(), "character", "char"),
        (TypeId::of::<ImmutableString>(), "string", "String"),
        (TypeId::of::<Array>(), "array", "Array"),
        (TypeId::of::<Blob>(), "blob", "Blob"),
        (TypeId::of::<Map>(), "map", "Map"),
        (TypeId::of::<FnPtr>(), "closure", "FnPtr"),
        (TypeId::of::<Range<i64>>(), "range", "?"),
        (TypeId::of::<RangeInclusive<i64>>(), "range", "?"),
        (TypeId::of::<()>(), "()", "()"),
        (TypeId::of::<Dynamic>(), "value", "?"),
        // `private` is a keyword.
        (TypeId::of::<Private>(), "private", "Private"),
        (TypeId::of::<PrivateText>(), "private text", "PrivateText"),
        (TypeId::of::<Big>(), "big", "Big"),
        (TypeId::of::<Dec>(), "dec", "Dec"),
    ];
    let (_, plain, defined) = names.into_iter().find(|(known, ..)| *known == id)?;
    Some(TypeName { plain, defined })
}

/// A script has one type for Rust's three kinds of text.
pub(super) fn as_in_scripts(id: TypeId) -> TypeId {
    let is_text = id == TypeId::of::<&str>() || id == TypeId::of::<String>();
    if is_text { TypeId::of::<ImmutableString>() } else { id }
}
