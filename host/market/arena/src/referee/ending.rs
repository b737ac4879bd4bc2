//! Signs a run's score, and publishes it.

use crun_core::Result;
use crun_market::json;
use crun_protocol::Ticked;
use crun_trace::{Attestation, Header, TraceHasher};

use crate::chain::Chain;
use crate::refusal::Answer;
use crate::registry::{Entry, NewStep};
use crate::replay::Replay;
use crate::{Arena, pages};

impl Arena {
    /// The last step and the attestation are stored together, before anything is published.
    pub(super) fn finish(&self, replay: &Replay, step: NewStep, last: Ticked) -> Answer<Ticked> {
        let (registry, site, header) = (&self.0.registry, &self.0.site, &*replay.header);
        let (id, scorecard) = (header.run_id, replay.run.scorecard());
        let mut hasher = TraceHasher::default();
        registry.trace(&self.entry(id)?, |line| {
            hasher.add(line);
            Ok(())
        })?;
        hasher.add(&step.line);
        let signed = Attestation::sign(&self.0.key, header, hasher.finish(), scorecard.published());
        let tick = step.tick;
        self.won_race(
            id,
            tick,
            registry.add_last_step(step, &scorecard, &json::to_string(&signed))?,
        )?;
        self.recent().remove(&id);
        let trace_jsonl = match site.is_served() {
            true => registry.step_text(&self.entry(id)?)?,
            false => pages::export(self, id).map(|()| None)?,
        };

        let publication = match self.chain_of(header) {
            Some(chain) => {
                let outcome = chain.publish(&self.0.key, header, &signed);
                registry.note_publication(id, &outcome)?;
                outcome.map_err(|fault| fault.to_string())
            }
            None => Err("the run is on no chain; the arena keeps its signed score".into()),
        };
        Ok(Ticked {
            scorecard: Some(signed.scorecard),
            details: Some(scorecard),
            rules: Some(header.rules.name.into()),
            trace_jsonl,
            trace_hash: Some(signed.trace_hash),
            trace_url: Some(site.trace_url(id)),
            run_url: Some(site.run_url(id)),
            leaderboard_url: Some(site.leaderboard_url()),
            published: Some(publication.is_ok()),
            published_run_id: publication.as_ref().ok().map(|done| done.run.clone()),
            tx_hash: publication.as_ref().ok().and_then(|done| done.transaction.clone()),
            publish_error: publication.err(),
            ..last
        })
    }

    /// Publishes a score that an earlier process left. Gives its number, if it is for this chain.
    pub(crate) fn publish_late(&self, entry: &Entry) -> Result<Option<String>> {
        let header = self.0.registry.header(entry)?;
        let Some(chain) = self.chain_of(&header) else { return Ok(None) };
        let outcome =
            chain.publish_once(&self.0.key, &header, &self.0.registry.attestation(entry)?);
        self.0.registry.note_publication(entry.id, &outcome)?;
        outcome.map(|publication| Some(publication.run))
    }

    /// A run goes only to the registry that its agent signed for.
    pub(crate) fn chain_of(&self, header: &Header) -> Option<&Chain> {
        self.chain().filter(|chain| chain.domain == header.domain)
    }
}
