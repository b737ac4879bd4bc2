//! A party that is the user's own program, over the service protocol.

use std::cell::RefCell;
use std::rc::Rc;

use crun_core::{Fault, Result};
use crun_service::Service;
use serde::Deserialize;
use serde_json::{Value, json};

use super::masking::ShareMask;
use super::{Bytes, Mail, Progress, Step, Stop, Task, pending};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reply {
    Send(Vec<Message>),
    Signature(String),
}

#[derive(Deserialize)]
struct Message {
    to: u16,
    payload: String,
}

/// The program behind an outside peer. All that it says passes through here, so that no output
/// gets a share that it quotes.
pub struct Program {
    service: Service,
    mask: RefCell<ShareMask>,
}

impl Program {
    pub fn new(service: Service) -> Rc<Self> {
        Rc::new(Self { service, mask: RefCell::default() })
    }

    pub fn name(&self) -> &str {
        self.service.name()
    }

    /// Gives the program its key share, which is the only secret that crun ever sends it.
    pub fn provision(&self, engine: &str, index: u16, threshold: u16, share: &Value) -> Result<()> {
        self.mask.replace(ShareMask::of(share));
        // Its log may also be shown when it ends, long after this world has.
        self.mask.borrow().fields().for_each(|field| self.service.mask_in_log(field));
        let args =
            json!({ "engine": engine, "index": index, "threshold": threshold, "share": share });
        self.tell("provision", &args)
    }

    /// For an op that the program has no reason to reject.
    pub fn tell(&self, op: &str, args: &Value) -> Result<()> {
        let rejected = |code| broken(self, op, &format!("the rejection `{code}`"));
        self.ask(op, args, None)?.map(drop).map_err(rejected)
    }

    /// The inner error is the code of a rejection.
    fn ask(&self, op: &str, args: &Value, task: Option<&Task>) -> Result<Result<Value, String>> {
        let mask = |text: &str| {
            let public = task.map(|task| vec![hex::encode(task.id), hex::encode(&task.payload)]);
            self.mask.borrow().apply(text, &public.unwrap_or_default())
        };
        match self.service.ask(op, args) {
            Ok(reply) => Ok(reply.map_err(|code| mask(&code))),
            Err(mut fault) => {
                // These are the lines that a broken program printed.
                fault.output = fault.output.iter().map(|line| mask(line)).collect();
                Err(fault)
            }
        }
    }
}

pub fn begin(program: Rc<Program>, task: Rc<Task>, session: usize) -> Step {
    let args = json!({
        "session": session,
        "id": hex::encode(task.id),
        "parties": task.parties,
        "message": hex::encode(&task.payload),
    });
    let progress = step(program, task, session, "prepare", &args)?;
    // Of a nonce that it drew, crun sees only the first message.
    Ok(progress.with_first_message_as_nonce())
}

fn step(program: Rc<Program>, task: Rc<Task>, session: usize, op: &str, args: &Value) -> Step {
    let reply =
        program.ask(op, args, Some(&task))?.map_err(|code| Stop::code(&code, Vec::new()))?;
    let bad = |what: &str| Stop::Broke(broken(&program, op, what));
    let bytes = |text: &str| hex::decode(text).map(Bytes::from).map_err(|_| bad("bad hex"));
    let messages = match serde_json::from_value(reply) {
        Ok(Reply::Send(messages)) => messages,
        Ok(Reply::Signature(signature)) => return Ok(Progress::signed(&bytes(&signature)?)),
        Err(_) => return Err(bad("neither a `send` list of `to` and `payload` nor a `signature`")),
    };
    let mail = messages.iter().map(|Message { to, payload }| Ok((*to, bytes(payload)?)));
    let mut mail = mail.collect::<Step<Mail>>()?;
    mail.sort();
    if !mail.iter().map(|(to, _)| *to).eq(task.others()) {
        return Err(bad("something other than one message for each other party"));
    }
    pending(mail, move |mail| {
        let received =
            mail.iter().map(|(from, bytes)| json!({ "from": from, "payload": hex::encode(bytes) }));
        let args = json!({ "session": session, "received": Vec::from_iter(received) });
        step(program, task, session, "advance", &args)
    })
}

fn broken(program: &Program, op: &str, with: &str) -> Fault {
    Fault::harness(format!("the service `{}` answered `{op}` with {with}", program.name()))
}
