//! The macros that register script functions, and enter them in the catalogue if one is open.

/// Registers script functions. Their comments and parameters go into `crun definitions`.
///
/// | Kind | Its first parameters | Its body returns |
/// |---|---|---|
/// | `scenario` needs a running scenario | A [`Call`](crate::Call) | A [`Result`](crun_core::Result) |
/// | `anywhere` works at the top level too | The [`Host`](crate::Host) and Rhai's context | A `Result` |
/// | `plain` cannot fail | | The value |
///
/// A form with no comment shares that of the form before it, if their names are the same.
///
/// ```
/// # use crun_runner::{Host, rhai::Engine, script_fn};
/// # fn install(engine: &mut Engine, host: &Host) {
/// script_fn! { engine, host;
///     /// A number that nothing else in the scenario has.
///     scenario "ticket"(call) => Ok(call.unique_id() as i64),
///     scenario "ticket"(call, offset: i64) => Ok(call.unique_id() as i64 + offset),
///     /// Twice the number.
///     plain "double"(number: i64) => number.saturating_mul(2),
/// }
/// // One `scenario` function, with no comment.
/// script_fn!(engine, host, "seat", |call, row: i64| Ok(call.unique_id() as i64 + row));
/// # }
/// ```
#[macro_export]
macro_rules! script_fn {
    (@scenario $host:expr, ($call:pat_param $(, $argument:tt: $type:ty)*), $body:expr) => {{
        let host: $crate::Host = $host.clone();
        let function = move |context: $crate::rhai::NativeCallContext $(, $argument: $type)*| {
            host.act(&context, |$call| $body)
        };
        (function, &[$(stringify!($argument)),*])
    }};
    (@anywhere $host:expr, ($own:pat_param, $context:pat_param $(, $argument:tt: $type:ty)*), $body:expr) => {{
        let host: $crate::Host = $host.clone();
        let function = move |context: $crate::rhai::NativeCallContext $(, $argument: $type)*| {
            let ($own, $context) = (&host, &context);
            host.guard(&context, $body)
        };
        (function, &[$(stringify!($argument)),*])
    }};
    (@plain $host:expr, ($($argument:tt: $type:ty),*), $body:expr) => {
        (move |$($argument: $type),*| $body, &[$(stringify!($argument)),*])
    };
    (@one $engine:expr, $host:expr, [$($doc:expr),*], $kind:ident, $name:expr, $parameters:tt, $body:expr) => {{
        let name = $name;
        let (function, parameters) = $crate::script_fn!(@$kind $host, $parameters, $body);
        $host.describe(|catalogue| catalogue.add(&name, &[$($doc),*], parameters, &function));
        $engine.register_fn(name, function);
    }};
    ($engine:expr, $host:expr; $($(#[doc = $doc:expr])* $kind:ident $name:tt $parameters:tt => $body:expr,)+) => {
        $($crate::script_fn!(@one $engine, $host, [$($doc),*], $kind, $name, $parameters, $body);)+
    };
    ($engine:expr, $host:expr, $name:expr, |$call:pat_param $(, $argument:tt: $type:ty)*| $body:expr) => {
        $crate::script_fn!(@one $engine, $host, [], scenario, $name, ($call $(, $argument: $type)*), $body)
    };
}

/// Registers a type under a name, with its properties. Reading any other is an error.
///
/// ```
/// # use crun_runner::{Host, rhai::Engine, script_type};
/// # #[derive(Clone)] struct Seat { row: i64 }
/// # fn install(engine: &mut Engine, host: &Host) {
/// script_type! { engine, host, "Seat", seat: Seat;
///     /// From 1.
///     "row" => seat.row,
/// }
/// # }
/// ```
#[macro_export]
macro_rules! script_type {
    ($engine:expr, $host:expr, $name:literal, $it:tt: $type:ty $(; $($(#[doc = $doc:expr])* $key:literal => $value:expr,)+)?) => {
        $engine.register_type_with_name::<$type>($name);
        $host.close_properties::<$type>($engine, &[$($($key),+)?]);
        $($($crate::script_fn!(
            @one $engine, $host, [$($doc),*], plain, concat!("get$", $key), ($it: &mut $type), $value
        );)+)?
    };
}
