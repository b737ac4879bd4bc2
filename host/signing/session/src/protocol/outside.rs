//! A party that is the user's own program, over the service protocol.

use std::rc::Rc;

use crun_core::{Fault, Result};
use crun_service::Service;
use serde::Deserialize;
use serde_json::{Value, json};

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

/// For an op that the program has no reason to reject.
pub fn tell(program: &Service, op: &str, args: &Value) -> Result<()> {
    let rejected = |code| broken(program, op, &format!("the rejection `{code}`"));
    program.ask(op, args)?.map(drop).map_err(rejected)
}

pub fn begin(program: Service, task: Rc<Task>, session: usize) -> Step {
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

fn step(program: Service, task: Rc<Task>, session: usize, op: &str, args: &Value) -> Step {
    let reply = program.ask(op, args)?.map_err(|code| Stop::code(&code, Vec::new()))?;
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

fn broken(program: &Service, op: &str, with: &str) -> Fault {
    Fault::harness(format!("the service `{}` answered `{op}` with {with}", program.name()))
}
