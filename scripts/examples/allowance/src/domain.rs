//! Plugs the card into crun. Hooks, campaigns, transcripts and reports then work on it.

use std::cell::Cell;
use std::rc::Rc;

use crun_cli::core::hooks::{Endpoint, Mutation};
use crun_cli::core::outcome::{Answer, Code, Outcome, Refusal, Stage};
use crun_cli::core::step::Step;
use crun_cli::core::{Fault, Result};
use crun_cli::runner::rhai::Engine;
use crun_cli::runner::{
    Call, Domain, Filter, Host, OutcomeHandle, Restore, System, Vocabulary, script_fn,
};

use crate::card::Card;

const OVER_ALLOWANCE: &str = "over_allowance";

pub struct Cards;

impl Domain for Cards {
    fn install(&self, engine: &mut Engine, host: &Host) {
        host.register_system::<Handle>(engine);
        script_fn! { engine, host;
            /// A new card with this daily allowance.
            scenario "card"(call, allowance: i64) => {
                let card = Card::new(amount(call, allowance)?);
                Ok(Handle { card: Rc::new(card.into()), address: call.unique_id() })
            },
            /// Pays, unless that would pass today's allowance.
            scenario "spend"(call, card: &mut Handle, value: i64) => {
                card.send(call, Request::Spend(amount(call, value)?))
            },
            /// Begins a new day.
            scenario "next_day"(call, card: &mut Handle) => card.send(call, Request::NextDay),
            /// What is left of today's allowance.
            plain "left"(card: &mut Handle) => card.card.get().left() as i64,
        }
    }

    fn vocabulary(&self) -> Vocabulary {
        let kind = Filter { key: "kind", values: Some(vec!["spend", "next_day"]) };
        Vocabulary { reasons: vec![OVER_ALLOWANCE], filters: vec![kind], ..Vocabulary::default() }
    }
}

fn amount(call: &Call, value: i64) -> Result<u64> {
    let amount = u64::try_from(value).map_err(|_| Fault::input("an amount cannot be negative"))?;
    call.note_amount(amount.into());
    Ok(amount)
}

#[derive(Clone)]
struct Handle {
    card: Rc<Cell<Card>>,
    address: u64,
}

enum Request {
    Spend(u64),
    NextDay,
}

impl Request {
    fn name(&self) -> &'static str {
        match self {
            Self::Spend(_) => "spend",
            Self::NextDay => "next_day",
        }
    }
}

impl Handle {
    fn send(&self, call: &Call, request: Request) -> Result<OutcomeHandle> {
        call.operate(&Step::new(request.name()), |wire| {
            let sent = wire.send(self, &Rc::new(request))?;
            Ok((sent.into_outcome(|()| Outcome::accepted(Vec::new())), None))
        })
    }
}

impl Endpoint for Handle {
    type Message = Request;
    type Reply = ();

    fn address(&self) -> u64 {
        self.address
    }

    fn frame<'m>(&self, request: &'m Request) -> Vec<(&'static str, &'m str)> {
        vec![("kind", request.name())]
    }

    fn deliver(&self, request: &Request, mutation: Option<Mutation>) -> Result<Answer<()>> {
        if mutation.is_some() {
            return Err(Fault::input(
                "a card's calls are not signed, so `equivocate` has nothing to damage",
            ));
        }
        let mut card = self.card.get();
        match request {
            Request::NextDay => card.next_day(),
            Request::Spend(amount) if card.spend(*amount) => {}
            Request::Spend(_) => {
                let code = Code::Text(OVER_ALLOWANCE.into());
                return Ok(Err(Refusal {
                    reason: OVER_ALLOWANCE.into(),
                    code,
                    stage: Stage::Engine,
                }));
            }
        }
        self.card.set(card);
        Ok(Ok(()))
    }
}

impl System for Handle {
    const NAME: &str = "Card";

    fn checkpoint(&self) -> Option<Restore> {
        let (cell, card) = (self.card.clone(), self.card.get());
        Some(Box::new(move || cell.set(card)))
    }
}
