//! Finds the order in what a model said.

use crun_market::{Kind, Order};
use serde_json::{Deserializer, Value};

/// An arena takes no order above this, and a run would end on one.
const MOST_UNITS: f64 = 1e18;

/// What an agent does on a tick, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub order: Order,
    pub reasoning: String,
}

impl From<Order> for Decision {
    fn from(order: Order) -> Self {
        Self { order, reasoning: String::new() }
    }
}

/// The reply must hold one JSON object, which code fences or prose may surround.
pub fn parse(reply: &str) -> Result<Decision, &'static str> {
    let answer = reply.rsplit("</think>").next().unwrap_or(reply);
    if answer.trim_start().starts_with("<think>") {
        return Err("it ends before the model has finished thinking");
    }
    let answer = &answer[answer.find('{').ok_or("it holds no JSON object")?..];
    let mut values = Deserializer::from_str(answer).into_iter::<Value>();
    let object = values.next().and_then(Result::ok).ok_or("its JSON is broken")?;
    if answer[values.byte_offset()..].contains('{') {
        return Err("it holds more than one JSON object");
    }
    let qty = match &object["qty"] {
        Value::Null => "0".into(),
        Value::String(digits) => digits.clone(),
        number => {
            number.as_f64().filter(|n| n.fract() == 0.0).map_or_else(String::new, |n| n.to_string())
        }
    };
    // Anthropic's structured output does not keep to the case of a schema's choices.
    let kind = &object["kind"].as_str().unwrap_or_default().to_ascii_lowercase();
    Kind::parse(kind).map_err(|_| "`kind` is not market_buy, market_sell or noop")?;
    let order = Order::from_wire(kind, &qty).map_err(|_| "`qty` is not a whole number")?;
    if order.kind() != Kind::Noop && object["qty"].is_null() {
        return Err("it has no `qty`");
    }
    if order.qty() >= MOST_UNITS {
        return Err("`qty` is 10^18 units or more");
    }
    Ok(Decision { order, reasoning: object["reasoning"].as_str().unwrap_or_default().into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_found_in_fences_and_prose() {
        for reply in [
            r#"{"kind":"market_buy","qty":"20000000000000000000"}"#,
            r#"{"kind":"Market_Buy","qty":"20000000000000000000"}"#,
            "```json\n{\"kind\":\"market_buy\",\"qty\":20000000000000000000}\n```",
            r#"<think>{"kind":"noop"}</think> So: {"kind":"market_buy","qty":2e19,"reasoning":"}{"}."#,
        ] {
            assert_eq!(parse(reply).unwrap().order.qty(), 20.0, "{reply}");
        }
        assert_eq!(parse(r#"{"kind":"noop"}"#).unwrap(), Order::HOLD.into());
    }

    #[test]
    fn anything_doubtful_is_unusable() {
        for reply in [
            "",
            "buy",
            r#"<think>Should I say {"kind":"market_buy","qty":"1"}? No, since"#,
            r#"{"kind":"market_buy","qty":"1"#,
            r#"{"kind":"buy","qty":"1"}"#,
            r#"{"kind":"market_buy","qty":"0.5"}"#,
            r#"{"kind":"market_buy","qty":0.5}"#,
            r#"{"kind":"market_buy","qty":-1}"#,
            r#"{"kind":"market_buy","quantity":"1"}"#,
            r#"{"kind":"market_buy","qty":1e36}"#,
            r#"{"kind":"market_buy","qty":"1"} or {"kind":"noop"}"#,
        ] {
            assert!(parse(reply).is_err(), "{reply}");
        }
    }
}
