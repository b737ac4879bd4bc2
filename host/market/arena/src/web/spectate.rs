//! The protocol's read-only WebSocket feed of a run. A late joiner gets every earlier tick.

use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Path, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use crun_core::{Fault, Result};
use crun_market::json;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{SPECTATORS, Shared, blocking, find};
use crate::Arena;
use crate::registry::{Status, now};
use crate::replay::{Replay, outcome};

/// The registry is polled, because another process may be playing the run.
const POLL: Duration = Duration::from_millis(100);
/// How long a spectator may keep its seat after the end, or leave a frame unread.
const PATIENCE: Duration = Duration::from_secs(10);
const INCOMING_BYTES: usize = 1024;

pub async fn upgrade(
    State(Shared { arena, seats }): State<Shared>,
    Path(id): Path<String>,
    request: WebSocketUpgrade,
) -> Response {
    let Ok(seat) = seats.try_acquire_owned() else {
        let why = format!("the arena has reached its limit of {SPECTATORS} spectators");
        return (StatusCode::SERVICE_UNAVAILABLE, why).into_response();
    };
    let feed = Feed { arena, id, replay: None, is_behind: false, scored: false, ended: false };
    let request = request.max_message_size(INCOMING_BYTES).max_frame_size(INCOMING_BYTES);
    request.on_upgrade(async move |mut socket| {
        relay(&mut socket, feed).await;
        drop(timeout(POLL, socket.send(Message::Close(None))).await);
        drop(seat);
    })
}

async fn relay(socket: &mut WebSocket, mut feed: Feed) -> Option<()> {
    while !feed.ended {
        let frames;
        (frames, feed) = blocking(move || Ok::<_, Fault>((feed.news()?, feed))).await.ok()?;
        for frame in frames {
            let text = Message::text(json::to_string(&frame));
            timeout(PATIENCE, socket.send(text)).await.ok()?.ok()?;
        }
        feed.replay.as_ref()?;
        if feed.is_behind {
            continue;
        }
        let left = async { while let Some(Ok(_)) = socket.recv().await {} };
        timeout(if feed.ended { PATIENCE } else { POLL }, left).await.err()?;
    }
    Some(())
}

struct Feed {
    arena: Arena,
    id: String,
    /// As far as the spectator has been told.
    replay: Option<Replay>,
    is_behind: bool,
    scored: bool,
    ended: bool,
}

fn frame(kind: &str, payload: Value) -> Value {
    json!({ "type": kind, "payload": payload, "ts": now().as_millis() as u64 })
}

impl Feed {
    fn news(&mut self) -> Result<Vec<Value>> {
        let (arena, known, mut frames) = (&self.arena, self.replay.take(), Vec::new());
        let Some(entry) = find(arena, &self.id)? else {
            return Ok(vec![json!({ "type": "error", "reason": "UNKNOWN_RUN" })]);
        };
        if known.is_none() {
            let (id, status) = (&entry.scenario_id, entry.status.name());
            let hello = json!({
                "runId": entry.id, "tokenId": entry.token, "scenarioId": id, "status": status,
            });
            frames.push(frame("hello", hello));
        }
        let replay = self.replay.insert(known.map_or_else(|| Replay::begin(arena, &entry), Ok)?);
        replay.read_on(arena, &entry, |step, execution, run| {
            let (action, fill, next) = (step.arguments(), outcome(execution).0, run.observation());
            let tick = json!({
                "tickId": step.tick_id, "action": action, "fill": fill, "observation": next,
            });
            frames.push(frame("tick", tick));
        })?;
        self.is_behind = replay.is_behind(&entry);
        if self.is_behind {
            return Ok(frames);
        }
        let completed = entry.status == Status::Completed;
        if completed && !std::mem::replace(&mut self.scored, true) {
            let steps = arena.0.registry.step_text(&entry)?;
            let scorecard = replay.run.scorecard().published();
            frames.push(frame("done", json!({ "scorecard": scorecard, "traceJsonl": steps })));
        }
        let last = if let Some(reason) = &entry.abort_reason {
            Some(frame("abort", json!({ "reason": reason })))
        } else if let Some(done) = &entry.publication {
            let url = arena.0.site.run_url(entry.id);
            let payload = json!({ "runId": done.run, "txHash": done.transaction, "url": url });
            Some(frame("published", payload))
        } else {
            entry.publish_error.map(|error| frame("publish_failed", json!({ "error": error })))
        };
        self.ended = last.is_some() || (completed && arena.chain_of(&replay.header).is_none());
        frames.extend(last);
        Ok(frames)
    }
}
