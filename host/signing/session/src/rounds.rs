//! The rounds of each engine and score, with their phases and sites.

use crate::names::{Engine, Score};

#[derive(Debug)]
pub struct Round {
    pub phase: &'static str,
    pub site: &'static str,
    /// What the site's `pending_frontier` calls it.
    pub frontier: &'static str,
}

impl Round {
    pub fn is_result(&self) -> bool {
        self.phase == RESULT.phase
    }

    /// The middle part of the phase.
    pub fn macro_kind(&self) -> &'static str {
        self.phase.split('/').nth(1).unwrap_or_default()
    }
}

const fn round(phase: &'static str, site: &'static str, frontier: &'static str) -> Round {
    Round { phase, site, frontier }
}

/// Carries each party's result to the coordinator, after the library's last round.
const RESULT: Round = round("session/publish/result_recv", "PublishGate", "publishResult");

const DKLS23_SIGN: &[Round] = &[
    round("dkls23/share_mul_ot/ssot_round1_recv", "ShareMulBackendOt", "shareMulSsotRound1"),
    round("dkls23/share_mul_ot/ssot_round2_recv", "ShareMulBackendOt", "shareMulSsotRound2"),
    round("dkls23/sign/combine_recv", "SignCombine", "signCombine"),
    RESULT,
];
const DKLS23_KEYGEN: &[Round] = &[
    round("dkls23/keygen/round1_recv", "KeyGeneration", "keygenRound1"),
    round("dkls23/keygen/round2_recv", "KeyGeneration", "keygenRound2"),
    round("dkls23/keygen/round3_recv", "KeyGeneration", "keygenRound3"),
    RESULT,
];
const DKLS23_REFRESH: &[Round] = &[
    round("dkls23/refresh/round1_recv", "KeyRefresh", "refreshRound1"),
    round("dkls23/refresh/round2_recv", "KeyRefresh", "refreshRound2"),
    round("dkls23/refresh/round3_recv", "KeyRefresh", "refreshRound3"),
    RESULT,
];
const FROST_SIGN: &[Round] = &[
    round("frost/nonce/commit_recv", "NonceCommit", "nonceCommit"),
    round("frost/sign/combine_recv", "SignCombine", "signCombine"),
    RESULT,
];
const FROST_KEYGEN: &[Round] = &[
    round("frost/keygen/round1_recv", "KeyGeneration", "keygenRound1"),
    round("frost/keygen/round2_recv", "KeyGeneration", "keygenRound2"),
    RESULT,
];
const FROST_REFRESH: &[Round] = &[
    round("frost/refresh/round1_recv", "KeyRefresh", "refreshRound1"),
    round("frost/refresh/round2_recv", "KeyRefresh", "refreshRound2"),
    RESULT,
];
const CGGMP24_SIGN: &[Round] = &[
    round("cggmp24/presign/round1_recv", "Presign", "presignRound1"),
    round("cggmp24/presign/round2_recv", "Presign", "presignRound2"),
    round("cggmp24/presign/round3_recv", "Presign", "presignRound3"),
    round("cggmp24/presign/round4_recv", "Presign", "presignRound4"),
    round("cggmp24/sign/combine_recv", "SignCombine", "signCombine"),
    RESULT,
];
const CGGMP24_KEYGEN: &[Round] = &[
    round("cggmp24/keygen/round1_recv", "KeyGeneration", "keygenRound1"),
    round("cggmp24/keygen/round2_recv", "KeyGeneration", "keygenRound2"),
    round("cggmp24/keygen/round3_recv", "KeyGeneration", "keygenRound3"),
    round("cggmp24/keygen/round4_recv", "KeyGeneration", "keygenRound4"),
    RESULT,
];

impl Engine {
    /// The result's round is the last. `None` if the library lacks the score.
    pub fn rounds(self, score: Score) -> Option<&'static [Round]> {
        Some(match (self, score) {
            (Self::Dkls23, Score::Sign) => DKLS23_SIGN,
            (Self::Dkls23, Score::Keygen) => DKLS23_KEYGEN,
            (Self::Dkls23, Score::Refresh) => DKLS23_REFRESH,
            (Self::Cggmp24, Score::Sign) => CGGMP24_SIGN,
            (Self::Cggmp24, Score::Keygen) => CGGMP24_KEYGEN,
            (Self::Cggmp24, Score::Refresh) => return None,
            (_, Score::Sign) => FROST_SIGN,
            (_, Score::Keygen) => FROST_KEYGEN,
            (_, Score::Refresh) => FROST_REFRESH,
        })
    }
}

/// One field of every round that these engines have.
pub fn names(engines: &[Engine], field: fn(&Round) -> &'static str) -> Vec<&'static str> {
    let of_engine = |engine: &Engine| {
        let engine = *engine;
        Score::ALL.iter().filter_map(move |score| engine.rounds(*score)).flatten()
    };
    engines.iter().flat_map(of_engine).map(field).collect()
}
