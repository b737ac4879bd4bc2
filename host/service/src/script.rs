//! `service(name)` and its `request`.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use crun_core::hooks::{Endpoint, Mutation};
use crun_core::limits::check_name;
use crun_core::outcome::{Answer, Code, Outcome, Refusal, Stage};
use crun_core::secrets::{Echoes, Field};
use crun_core::step::{Argument, Step};
use crun_core::{Fault, Result, vocabulary};
use crun_runner::rhai::{Engine, Map};
use crun_runner::{
    Call, Domain, Filter, Host, OpenReasons, OutcomeHandle, Reveal, System, Vocabulary, script_fn,
    shut_down_all, to_json,
};
use serde_json::Value;

use crate::environment::Environment;
use crate::pool::{Lease, Pool};
use crate::program::Program;

/// The `kind` of every call to a service; its `op` is the program's own.
const KIND: &str = "request";

/// The user's programs by name, and the environment that packs may read for them.
pub struct ServiceDomain {
    pools: Arc<BTreeMap<String, Pool>>,
    environment: Arc<Environment>,
}

impl ServiceDomain {
    /// Packs may read nothing of the environment.
    pub fn new(programs: impl IntoIterator<Item = (String, Program)>) -> Self {
        Self::with_environment(programs, Environment::default())
    }

    pub fn with_environment(
        programs: impl IntoIterator<Item = (String, Program)>,
        environment: Environment,
    ) -> Self {
        let inherited = environment.echoes();
        let pools = programs.into_iter().map(|(name, program)| {
            program.log_mask.add(&inherited);
            (name, Pool::new(program))
        });
        Self { pools: Arc::new(pools.collect()), environment: environment.into() }
    }
}

impl Domain for ServiceDomain {
    fn install(&self, engine: &mut Engine, host: &Host) {
        host.describe(|catalogue| catalogue.chapter("Services"));
        host.register_system::<Service>(engine);
        let (pools, of_thread) = (self.pools.clone(), RefCell::default());
        let (readable, inherited, h) =
            (self.environment.clone(), self.environment.clone(), host.clone());
        script_fn! { engine, host;
            /// Private text from the environment. `env` in crun.toml must list the name.
            anywhere "env"(host, _, name: &str) => readable.read(host, name),
            /// Your own program of this name, reset for the scenario.
            scenario "service"(call, name: &str) => {
                inherited.mask_in_scenario(&h);
                connect(call, &pools, &of_thread, name)
            },
            /// Sends one request. The reply is the outcome's `value`.
            scenario KIND(call, service: &mut Service, op: &str) => {
                service.request(call, op, Map::new())
            },
            scenario KIND(call, service: &mut Service, op: &str, args: Map) => {
                service.request(call, op, args)
            },
        }
        // `--service` can give any run a program.
        host.describe(|catalogue| catalogue.open_filter("op"));
    }

    fn vocabulary(&self) -> Vocabulary {
        let mut filters = vec![
            Filter { key: "kind", values: Some(vec![KIND]) },
            Filter { key: "to", values: None },
        ];
        // With no service, an unknown `op` stays a misspelling.
        filters.extend((!self.pools.is_empty()).then_some(Filter { key: "op", values: None }));
        Vocabulary {
            filters,
            party_filters: vec!["to"],
            replies_with_text: !self.pools.is_empty(),
            ..Vocabulary::default()
        }
    }

    fn start_afresh(&self) {
        self.pools.values().for_each(Pool::start_afresh);
    }

    fn shut_down(&self) -> Result<()> {
        shut_down_all(self.pools.values().map(Pool::shut_down))
    }
}

/// What `service(name)` gives a script.
#[derive(Clone)]
pub struct Service(Rc<Connection>);

struct Connection {
    name: String,
    lease: Lease,
    /// The scenario or run that the program was last reset for.
    epoch: Cell<Option<u64>>,
    address: Cell<u64>,
}

/// One scenario gets the same program each time that it asks.
fn connect(
    call: &Call,
    pools: &BTreeMap<String, Pool>,
    of_thread: &RefCell<BTreeMap<String, Service>>,
    name: &str,
) -> Result<Service> {
    let Some(pool) = pools.get(name) else {
        let mut fault = vocabulary::unknown("service", name, pools.keys().map(String::as_str));
        fault.help.get_or_insert(format!(
            "name its program with `--service {name}=COMMAND`, or in crun.toml"
        ));
        return Err(fault);
    };
    let mut of_thread = of_thread.borrow_mut();
    if !of_thread.contains_key(name) {
        let connection = Connection {
            name: name.into(),
            lease: pool.lease()?,
            epoch: None.into(),
            address: 0.into(),
        };
        of_thread.insert(name.into(), Service(Rc::new(connection)));
    }
    let service = of_thread[name].clone();
    call.note_external();
    call.note_party(name);
    if service.0.epoch.replace(Some(call.epoch())) != Some(call.epoch()) {
        service.0.address.set(call.unique_id());
        service.0.lease.reset(call.run_seed("service").child(name), <_>::default())?;
        call.excuse_time();
    }
    Ok(service)
}

pub struct Message {
    service: String,
    op: String,
    args: Value,
}

impl Service {
    /// For another domain's use: past no hook, and into no transcript. The inner error is the
    /// code of a rejection.
    pub fn ask(&self, op: &str, args: &Value) -> Result<Result<Value, String>> {
        self.0.lease.request(op, args)
    }

    /// Keeps `secret` out of the program's log from now on.
    pub fn mask_in_log(&self, secret: &str) {
        let mut secrets = Echoes::default();
        secrets.add_text(secret);
        self.0.lease.mask_in_log(&secrets);
    }

    fn note_credentials(&self, call: &Call, data: &Value, field: Field) {
        let mut credentials = Echoes::default();
        credentials.add_credentials(data, field);
        call.note_echoes(&credentials);
        self.0.lease.mask_in_log(&credentials);
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    fn request(&self, call: &Call, op: &str, args: Map) -> Result<OutcomeHandle> {
        check_name("an op", op)?;
        let args = args.into();
        let shown = to_json(&args, Reveal::No)?;
        self.0.lease.mask_in_log(&call.note_secrets(&args)?);
        let message = Rc::new(Message {
            service: self.0.name.clone(),
            op: op.into(),
            args: to_json(&args, Reveal::Yes)?,
        });
        self.note_credentials(call, &op.into(), Field::Other);
        self.note_credentials(call, &message.args, Field::Other);
        let mut step = Step::new(op);
        step.add("service", Argument::Text(&self.0.name));
        step.add("data", Argument::Data(&shown));
        step.has_amount = shown != message.args;

        let outcome = call.operate(&step, |wire| {
            let outcome = wire.send(self, &message)?.into_outcome(|value| {
                note_numbers(call, &value);
                self.note_credentials(call, &value, Field::of_op(op));
                Outcome { value: Some(Box::new(value)), ..Outcome::accepted(Vec::new()) }
            });
            for refusal in outcome.deliveries().iter().filter_map(Outcome::refusal) {
                self.note_credentials(call, &refusal.reason.as_str().into(), Field::Other);
            }
            Ok((outcome, Some(Rc::new(OpenReasons))))
        });
        call.excuse_time();
        let outcome = outcome?;
        if let Some(refusal) = outcome.peek().refusal().filter(|it| means_unknown_op(&it.reason)) {
            let help = format!(
                "check its spelling; if that is meant, write `.rejected({:?})`",
                refusal.reason
            );
            outcome.suspect_slip(Fault::failed(format!("the service has no op `{op}`")).help(help));
        }
        Ok(outcome)
    }
}

/// A misspelt op is always rejected, whatever the script meant to test.
fn means_unknown_op(code: &str) -> bool {
    let code = code.to_lowercase();
    let mut words = code.split(|c: char| !c.is_alphanumeric()).filter(|word| *word != "such");
    matches!(
        (words.next(), words.next()),
        (Some("unknown" | "unsupported" | "no" | "bad"), Some("op" | "operation" | "command"))
            | (Some("not"), Some("implemented"))
    )
}

/// A balance or an id in a reply is a likely argument of a later call.
fn note_numbers(call: &Call, value: &Value) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| note_numbers(call, item)),
        Value::Object(fields) => fields.values().for_each(|item| note_numbers(call, item)),
        _ => value.as_i64().into_iter().for_each(|number| call.note_number(number)),
    }
}

impl Endpoint for Service {
    type Message = Message;
    type Reply = Value;

    fn address(&self) -> u64 {
        self.0.address.get()
    }

    fn frame<'m>(&self, message: &'m Message) -> Vec<(&'static str, &'m str)> {
        vec![("kind", KIND), ("op", &message.op), ("to", &message.service)]
    }

    fn deliver(&self, message: &Message, mutation: Option<Mutation>) -> Result<Answer<Value>> {
        let mut args = std::borrow::Cow::Borrowed(&message.args);
        if let Some(mutation) = mutation
            && !damage(args.to_mut(), mutation)
        {
            return Err(Fault::input(format!(
                "`equivocate` found no number or text to change in `{}`",
                message.op
            )));
        }
        let answer = self.0.lease.request(&message.op, &args)?;
        Ok(answer.map_err(|code| Refusal {
            reason: code.as_str().into(),
            code: Code::Text(code.into()),
            stage: Stage::Engine,
        }))
    }
}

/// Changes the first integer or string, in the order of the keys. The line stays valid JSON.
fn damage(value: &mut Value, mutation: Mutation) -> bool {
    *value = match (&mut *value, mutation) {
        (Value::Array(items), _) => return items.iter_mut().any(|item| damage(item, mutation)),
        (Value::Object(fields), _) => {
            return fields.values_mut().any(|item| damage(item, mutation));
        }
        (Value::String(text), _) => {
            String::from_utf8_lossy(&mutation.apply(text.as_bytes())).into()
        }
        (number, Mutation::FlipBit) if let Some(integer) = number.as_i64() => (integer ^ 1).into(),
        (number, Mutation::Truncate)
            if let Some(integer) = number.as_i64().filter(|integer| *integer != 0) =>
        {
            (integer / 10).into()
        }
        _ => return false,
    };
    true
}

impl System for Service {
    const NAME: &str = "Service";
}
