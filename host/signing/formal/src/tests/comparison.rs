use serde_json::{Value, json};

use crate::compare::compare;
use crate::plan::Axis::{self, *};
use crate::{Report, Status};

fn steps() -> Vec<Value> {
    let step = json!({
        "time": 10, "type": "ingress", "kind": "round", "session": 1, "peer": "s1", "from": "s2",
        "to": "s1", "round": 1, "result": "accepted", "reason": null, "cid": null,
        "sessions": [{
            "session": 1, "attempt": 1, "lifecycle": "Running", "publication": "Pending",
            "terminal": null, "artifacts": [], "evidence": [], "accepted": 1,
            "pending": [{ "peer": "s1", "round": 1, "missing": [] }],
        }],
    });
    vec![step; 3]
}

fn diverging(native: &[Value]) -> Vec<Axis> {
    let diverges = |axis: &Axis| {
        let claim = compare("a payment", *axis, "", native, &steps());
        let place = format!("`a payment` diverges from the model on `{}` at step 3: ", axis.name());
        assert_eq!(claim.status == Status::Failed, claim.message.starts_with(&place), "{claim:?}");
        claim.status != Status::Held
    };
    Axis::ALL.iter().copied().filter(diverges).collect()
}

#[test]
fn each_field_diverges_on_its_own_axes_and_names_scenario_axis_and_step() {
    let fields: &[(&str, &[Axis])] = &[
        ("/time", &[PublicObservation]),
        ("/type", &[PublicObservation, AcceptedIngress]),
        ("/kind", &[PublicObservation]),
        ("/session", &[PublicObservation]),
        ("/peer", &[PublicObservation]),
        ("/result", &[PublicObservation, AcceptedIngress]),
        ("/from", &[AcceptedIngress]),
        ("/to", &[AcceptedIngress]),
        ("/round", &[AcceptedIngress]),
        ("/reason", &[AcceptedIngress]),
        ("/cid", &[]),
        ("/sessions", Axis::ALL),
        ("/sessions/0/session", Axis::ALL),
        ("/sessions/0/attempt", &[PublicObservation]),
        ("/sessions/0/lifecycle", &[PublicObservation, PublicationFrontier]),
        ("/sessions/0/terminal", &[PublicObservation]),
        ("/sessions/0/artifacts", &[PublicObservation]),
        ("/sessions/0/publication", &[PublicationFrontier]),
        ("/sessions/0/pending/0/missing", &[PendingFrontier]),
        ("/sessions/0/evidence", &[EvidenceClass]),
        ("/sessions/0/accepted", &[AcceptedIngress]),
    ];
    for (field, axes) in fields {
        let mut native = steps();
        *native[2].pointer_mut(field).unwrap() = json!("AwaitingGate");
        assert_eq!(diverging(&native), *axes, "{field}");
    }
}

#[test]
fn a_missing_step_diverges_and_no_step_at_all_is_unknown() {
    assert_eq!(diverging(&steps()[..2]), Axis::ALL);
    assert_eq!(compare("s", EvidenceClass, "", &steps(), &steps()[..1]).step, Some(2));
    assert_eq!(compare("s", EvidenceClass, "", &[], &[]).status, Status::Unknown);
}

#[test]
fn the_fault_tells_of_the_earliest_divergence() {
    let mut native = steps();
    native[2]["time"] = json!(11);
    native[1]["sessions"][0]["evidence"] = json!(["Blame"]);
    let claims = Axis::ALL.iter().map(|axis| compare("s", *axis, "3 steps", &native, &steps()));
    let fault = Report { claims: claims.collect(), journal: Value::Null }.fault().unwrap();
    assert_eq!(
        fault.message,
        "`s` diverges from the model on `evidence-class` at step 2: \
         `evidence` of session 1 is [\"Blame\"] in the session and [] in the model"
    );
    assert!(fault.help.as_ref().unwrap().ends_with("either: `public-observation`"));
}
