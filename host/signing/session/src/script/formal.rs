//! `w.formal`, and the expectations that the model evaluates. The model runs once, when the script
//! has ended, so it sees the whole scenario and never holds up a native check.

use std::rc::Rc;

use crun_core::result::Attachment;
use crun_core::step::{Argument, Step};
use crun_core::{Fault, Place, Result};
use crun_formal::Plan;
use crun_runner::rhai::{Engine, Map};
use crun_runner::{Call, Claim, Host, Reveal, from_json, script_fn, to_json};
use serde_json::{Value, json};

use super::driver::{Handle, record};
use super::reading::Field;

const CLAIMS_VERSION: u64 = 1;

#[derive(Default)]
pub struct Formal {
    plan: Option<(Plan, Place)>,
    pub expectations: Vec<Expectation>,
    /// What the model found, once it has run.
    claims: Option<Value>,
}

#[derive(Clone)]
pub struct Expectation {
    pub at: usize,
    pub session: usize,
    pub field: Field,
    pub claim: Rc<Claim>,
}

pub(super) fn install(engine: &mut Engine, host: &Host) {
    script_fn! { engine, host;
        /// Checks the scenario on the formal model when the script has ended.
        scenario "formal"(call, w: &mut Handle, options: Map) => {
            let engine = w.world().config.engine.name();
            let plan = Plan::parse(&to_json(&options.into(), Reveal::No)?, engine)?;
            if call.is_campaign() {
                return Err(Fault::input("`formal` works in a scenario, not in a campaign"));
            }
            match w.log().formal.plan.replace((plan, call.place())) {
                Some(_) => Err(Fault::input("the world already has a `formal` block")),
                None => Ok(()),
            }
        },
    }
}

impl Formal {
    pub fn has_block(&self) -> bool {
        self.plan.is_some()
    }

    pub fn is_proof(&self) -> bool {
        self.plan.as_ref().is_some_and(|(plan, _)| plan.is_proof())
    }

    pub fn block(&self) -> Value {
        self.plan.as_ref().map_or(Value::Null, |(plan, _)| plan.to_json())
    }

    pub fn expectations(&self) -> Value {
        let document = |Expectation { at, session, field, claim }: &Expectation| {
            json!({
                "at": at,
                "session": session,
                "subject": field.path(),
                "operator": claim.operator,
                "operand": claim.operand.as_ref().and_then(|value| to_json(value, Reveal::No).ok()),
                "evaluator": claim.evaluator.get().name(),
            })
        };
        self.expectations.iter().map(document).collect()
    }

    fn for_the_model(&self) -> impl Iterator<Item = &Expectation> {
        self.expectations.iter().filter(|each| each.claim.evaluator.get().is_formal())
    }
}

impl Handle {
    pub fn consult_model(&self, call: &Call, worlds: usize, is_left_out: bool) -> Result<()> {
        let (place, expectations) = {
            let formal = &self.log().formal;
            let place = formal.plan.as_ref().map(|(_, place)| place.clone());
            (place, Vec::from_iter(formal.for_the_model().cloned()))
        };
        if place.is_none() && expectations.is_empty() {
            return Ok(());
        }
        let at_block = |fault: Fault| place.iter().cloned().fold(fault, Fault::at);
        if worlds > 1 {
            let message = "the formal model takes a scenario with one world, and this has more";
            return Err(at_block(Fault::input(message)));
        }
        if is_left_out {
            // `crun ir` gives no verdict, and the model's may be the scenario's only check.
            return call.check("formal", None);
        }
        let (ir, journal) = (self.ir(call.scenario()), self.journal(call.scenario()));
        let report = crun_formal::run(&ir, &journal).map_err(at_block)?;
        call.excuse_time();
        let claims = json!(report.claims);
        self.log().formal.claims = Some(claims.clone());
        for claim in claims.as_array().into_iter().flatten() {
            let mut step = Step::new("formal");
            step.add("claim", Argument::Data(claim));
            record(call, &step)?;
        }
        call.check("formal", report.fault().map(at_block))?;
        let steps = report.journal["steps"].as_array().map_or(&[][..], Vec::as_slice);
        for Expectation { at, session, field, claim } in expectations {
            let so_far =
                steps.get(..at).ok_or_else(|| Fault::harness("the model stopped early"))?;
            let views = so_far.iter().filter_map(|step| step["sessions"].as_array()).flatten();
            let view = views.rev().find(|view| view["session"] == session);
            let value = field.in_model(self.world().session(session), view);
            claim.judge(call, &from_json(&value))?;
        }
        Ok(())
    }

    /// `claims` is null unless the model ran.
    pub fn formal_files(&self, scenario: &str) -> Vec<Attachment> {
        let terms = crun_formal::terms(&self.ir(scenario)).ok();
        let formal = &self.log().formal;
        let claims = json!({ "crun_claims": CLAIMS_VERSION, "formal": formal.block(), "claims": formal.claims });
        let terms = terms.map(|text| Attachment { name: "terms.maude", content: text.into() });
        terms.into_iter().chain([Attachment { name: "claims.json", content: claims }]).collect()
    }
}
