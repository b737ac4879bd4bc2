//! Prices, scenarios, settings, models' replies, and what an arena takes and signs.

use std::path::Path;
use std::sync::Arc;

use crun_core::files::read_text;
use crun_fuzz::Case;
use crun_market::{BUNDLE_FILES, Order, PriceFormat, Rules, Run, Scenario};
use crun_model::{Recording, parse_reply, parse_settings};
use crun_protocol::{AbortArgs, StartArgs, TickArgs};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::placed;

pub const PRICES: [&str; 8] = [
    "time,open,high,low,close,volume\n2024-03-12 00:00:00,1000.5,1300,900,1200.25,7\n2024-03-13T00:00:00+01:00,1200.25,1300,900,1100,8\n",
    "My export\r\nDate;Open;Close\r\n12.03.2024;1.000,50 €;1.200,25 €\r\n13.03.2024;1.200,25 €;1.100,00 €\r\n",
    "Date,Price\n\"Mar 13, 2024\",\"$1,100.00\"\n\"Mar 12, 2024\",1200.25\n",
    "<DATE>\t<TIME>\t<CLOSE>\n3/12/24\t12:00 AM\t1200.25\n3/13/24\t2:30 PM\t1100\n",
    "1710201600000,1000.5,1300,900,1200.25\n1710288000000,1200.25,1300,900,1100\n",
    "date,close\n45363.5,1200.25\n20240313,1100\n",
    "Price,Close,Close,Open\nTicker,A,B,A\nDate,,,\n20240312 09:30:00 US/Eastern,1.200,1.200,0\n",
    "unix;date;close;adj close\n1;Tue, 12 Mar 2024 09:30 GMT+0100;;5,5\n1;13.03.2024 0930 CET;6;6\n",
];

/// In the order of `BUNDLE_FILES`.
pub const FOLDER: [&str; 4] = [
    "id: mine\ntitle: \"Mine\"\nasset: ETH-USD\nkind: synthetic\ndifficulty: 3\ndescription: |\n  Two ticks\nduration_ticks: 2\nslippage: { base_bps: 3, impact_coeff: 6 }\n",
    r#"{"cash":10000,"position":0.5}"#,
    r#"{"ts":"2026-01-01T00:00:00.000Z","mid":100,"bid":99.95,"ask":100.05,"last":100,"volume":1}
{"ts":"2026-01-01T00:00:01.000Z","mid":101,"bid":100.5,"ask":101.5,"last":101,"volume":2}"#,
    r#"{"ts":"2026-01-01T00:00:01.000Z","headline":"Up","body":"A little","source":"wire"}"#,
];

pub const MODEL_REPLIES: [&str; 3] = [
    r#"[THINK]{"kind":"noop"}[/THINK]◁/think▷{"kind":"market_buy","qty":"1","confidence":1}"#,
    "```json\n{\"kind\":\"market_buy\",\"qty\":\"20000000000000000000\",\"reasoning\":\"up\"}\n```",
    r#"<think>{"kind":"noop"}</think> So: {"kind":"market_sell","qty":2e19}."#,
];

pub const RECORDING: &str = r#"{"crun_reply":1,"request":"ab","reply":"{\"kind\":\"noop\"}"}
{"crun_reply":1,"request":"cd","reply":"é"}
"#;

pub const ARGUMENTS: [&str; 3] = [
    crate::sample!("samples/start_run.json"),
    crate::sample!("samples/next_tick.json"),
    crate::sample!("samples/abort_run.json"),
];

/// A scenario that loads has its ticks in order, and a score.
fn plays(path: &Path) -> bool {
    let Some::<Scenario>(scenario) = placed(crun_market::read(path, &PriceFormat::default()))
    else {
        return false;
    };
    assert!(scenario.ticks().is_sorted_by_key(|tick| tick.ts));
    scenario.content_hash();
    if let Ok(card) = Run::buy_and_hold(Arc::new(scenario), Rules::STANDARD) {
        assert!(card.total_return.is_finite());
    }
    true
}

pub fn prices(case: &Case) -> bool {
    plays(&case.path)
}

pub fn scenario_folder(case: &Case) -> bool {
    for (name, sample) in BUNDLE_FILES.into_iter().zip(FOLDER) {
        case.beside(name, if sample == case.sample { &case.bytes } else { sample.as_bytes() });
    }
    plays(case.folder())
}

/// No refusal quotes a key.
pub fn settings(case: &Case) -> bool {
    let read = read_text(&case.path, 1 << 20).and_then(|text| parse_settings(&case.path, &text));
    assert!(!format!("{:?}", read.as_ref().err()).contains("hunter2"));
    placed(read).is_some()
}

/// An order that was found can be sent to an arena.
pub fn model_reply(case: &Case) -> bool {
    let Ok(decision) = parse_reply(&case.text()) else { return false };
    Order::from_wire(decision.order.kind().name(), &decision.order.wire_qty()).unwrap();
    true
}

pub fn recording(case: &Case) -> bool {
    placed(Recording::open(&case.path)).is_some()
}

/// No change to a trace verifies.
pub fn changed_trace(case: &Case) -> bool {
    let verified = placed(crun_trace::verify_file(&case.path)).is_some();
    assert_eq!(verified, case.bytes == case.sample.as_bytes());
    verified
}

/// What an arena reads, it writes so that it reads the same again.
pub fn tool_arguments(case: &Case) -> bool {
    fn read<T: Serialize + DeserializeOwned>(case: &Case) -> Option<T> {
        let arguments: T = serde_json::from_slice(&case.bytes).ok()?;
        let written = serde_json::to_value(&arguments).unwrap();
        let again: T = serde_json::from_value(written.clone()).unwrap();
        assert_eq!(serde_json::to_value(again).unwrap(), written);
        Some(arguments)
    }
    let has_order = read::<TickArgs>(case).is_some_and(|tick| tick.order().is_ok());
    has_order | read::<StartArgs>(case).is_some() | read::<AbortArgs>(case).is_some()
}
