//! Tells which variable a generator was copied from, so that a campaign can see it grow.

use rhai::{Dynamic, Expr, ImmutableString, Map};

/// An array or a map in a variable, such as `model.ids`.
pub(crate) struct Collection {
    pub variable: ImmutableString,
    properties: Vec<ImmutableString>,
    /// The generator is a range up to its length, and not its items or keys.
    pub is_counted: bool,
}

impl Collection {
    /// What `ids`, `model.ids`, `model.keys()` and `0..ids.len()` draw from.
    pub(super) fn behind(generator: &Expr) -> Option<Self> {
        match generator {
            Expr::FnCall(call, _) if matches!(&*call.name, ".." | "..=") => {
                let end = match call.args.last()? {
                    Expr::FnCall(less, _) if less.name == "-" => less.args.first()?,
                    end => end,
                };
                Self::at(end).filter(|collection| collection.is_counted)
            }
            _ => Self::at(generator).filter(|collection| !collection.is_counted),
        }
    }

    fn at(expression: &Expr) -> Option<Self> {
        let (root, mut rest) = match expression {
            Expr::Dot(chain, ..) => (&chain.lhs, Some(&chain.rhs)),
            _ => (expression, None),
        };
        let Expr::Variable(variable, ..) = root else { return None };
        let mut collection =
            Self { variable: variable.1.clone(), properties: Vec::new(), is_counted: false };
        while let Some(link) = rest {
            let step;
            (step, rest) = match link {
                Expr::Dot(chain, ..) => (&chain.lhs, Some(&chain.rhs)),
                _ => (link, None),
            };
            match step {
                Expr::Property(property, _) if property.2 == "len" => collection.is_counted = true,
                Expr::Property(property, _) => collection.properties.push(property.2.clone()),
                Expr::MethodCall(call, _) if call.name == "len" => collection.is_counted = true,
                Expr::MethodCall(call, _) if call.name == "keys" => {}
                _ => return None,
            }
        }
        Some(collection)
    }

    /// Its items or its keys, given the value of its variable.
    pub fn items(&self, variable: &Dynamic) -> Option<rhai::Array> {
        let mut value = variable.flatten_clone();
        for property in &self.properties {
            value = value.try_cast::<Map>()?.remove(property.as_str())?;
        }
        match value.try_cast_result::<Map>() {
            Ok(map) => Some(map.keys().map(|key| key.as_str().into()).collect()),
            Err(other) => other.try_cast(),
        }
    }
}
