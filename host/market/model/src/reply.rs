//! Finds the order in what a model said.

use crun_core::number::json;
use crun_market::{Kind, Order};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use crate::reasoning::{self, Mark};

/// An arena takes no order above this, and a run would end on one.
const MOST_UNITS: f64 = 1e18;

/// An order's fields, and remarks that cannot change its meaning as a price or a condition would.
const FIELDS: [&str; 13] = [
    "kind",
    "qty",
    "reasoning",
    "analysis",
    "comment",
    "confidence",
    "explanation",
    "note",
    "notes",
    "rationale",
    "reason",
    "thought",
    "tickid",
];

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

/// After any reasoning, the reply must hold one JSON object, which code fences or prose may surround.
pub fn parse(reply: &str) -> Result<Decision, String> {
    let object = final_object(reply)?;
    let fields = object.as_object().into_iter().flatten();
    let mut stated = fields.filter(|(_, value)| !value.is_null()).map(|(name, _)| name);
    if let Some(name) = stated.find(|name| !FIELDS.contains(&&*name.to_ascii_lowercase())) {
        return Err(format!("it has `{name:.40}`, and crun has only plain market orders"));
    }
    Ok(decision(&object)?)
}

/// Refuses an object that gives its kind or its quantity twice.
#[derive(Deserialize)]
struct OneOrder {
    #[serde(rename = "kind")]
    _kind: Option<IgnoredAny>,
    #[serde(rename = "qty")]
    _qty: Option<IgnoredAny>,
}

fn final_object(reply: &str) -> Result<Value, &'static str> {
    // A broken object is `None`. A mark inside an object's text is no mark.
    let (mut objects, mut is_reasoning, mut rest) = (Vec::new(), false, reply);
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        if next == '{' {
            let mut values = Deserializer::from_str(rest).into_iter::<Value>();
            let object = values.next().and_then(Result::ok);
            if object.is_some() {
                length = values.byte_offset();
            }
            objects
                .push(object.filter(|_| serde_json::from_str::<OneOrder>(&rest[..length]).is_ok()));
        } else if let Some(mark) = reasoning::mark(rest) {
            // An end may come alone, where the server's template began the reasoning.
            is_reasoning = matches!(mark, Mark::Start);
            objects.clear();
        }
        rest = &rest[length..];
    }
    match &mut objects[..] {
        _ if is_reasoning => Err("it ends before the model has finished thinking"),
        [] => Err("it holds no JSON object"),
        [Some(object)] => Ok(object.take()),
        [None, ..] => Err("its JSON is broken"),
        _ => Err("it holds more than one JSON object"),
    }
}

fn decision(object: &Value) -> Result<Decision, &'static str> {
    let qty = match &object["qty"] {
        Value::Null => "0".into(),
        Value::String(digits) => digits.clone(),
        Value::Number(number) => json::read(number)
            .and_then(|it| it.to_integer())
            .map(|it| it.to_string())
            .unwrap_or_default(),
        _ => String::new(),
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
        assert!(parse(r#"{"kind":"market_buy","qty":"1","kind":"noop"}"#).is_err());
    }

    #[test]
    fn only_the_answer_after_the_reasoning_counts() {
        let draft = r#"Perhaps {"kind":"market_buy","qty":"5"}, or {"kind": "#;
        let answer = r#"{"kind":"market_sell","qty":"1000000000000000000","reasoning":"</think>"}"#;
        for (start, end) in [
            ("<think>", "</think>"),
            ("Well. <think>", "</think>"),
            ("[THINK]", "[/THINK]"),
            ("<Thinking>", "</Thinking>"),
            ("<reasoning>", "</reasoning>"),
            ("<seed:think>", "</seed:think>"),
            ("◁think▷", "◁/think▷"),
            ("<|begin_of_thought|>", "<|end_of_thought|>"),
            ("<|START_THINKING|>", "<|END_THINKING|>"),
            ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>"),
            ("<|channel>thought", "<channel|>"),
        ] {
            for start in [start, ""] {
                let order = parse(&format!("{start}{draft}{end}{answer}")).unwrap().order;
                assert_eq!((order.kind(), order.qty()), (Kind::Sell, 1.0), "{end}");
                assert!(parse(&format!("{start}{answer} No.{end} I pass.")).is_err(), "{end}");
            }
            assert!(parse(&format!("{start}{answer}")).is_err(), "{start}");
        }
        assert!(parse(&format!("[Analysis] Price < mean, I think > 1%. {answer}")).is_ok());
    }

    #[test]
    fn a_remark_is_allowed_and_a_term_that_crun_would_ignore_is_not() {
        let with = |field: &str| parse(&format!(r#"{{"kind":"market_buy","qty":"1",{field}}}"#));
        assert!(with(r#""confidence":0.8"#).is_ok() && with(r#""limit_price":null"#).is_ok());
        for term in ["limit_price", "stopLoss", "leverage", "side"] {
            assert!(with(&format!(r#""{term}":1"#)).unwrap_err().contains(term));
        }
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
