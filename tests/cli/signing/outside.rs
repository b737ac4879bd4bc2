//! Other programs: OpenSSL as a verifier, and outside peers that misbehave.

use std::collections::HashSet;
use std::process::Command;

use serde_json::Value;
use walkdir::WalkDir;

use crate::project::Project;

/// The DER that comes before each kind of raw public key.
const SECP256K1_KEY: &str = "3036301006072a8648ce3d020106052b8104000a032200";
const ED25519_KEY: &str = "302a300506032b6570032100";

fn der_signature(compact: &[u8]) -> Vec<u8> {
    let integer = |bytes: &[u8]| {
        let digits = &bytes[bytes.iter().take_while(|byte| **byte == 0).count()..];
        let sign: &[u8] = if digits[0] >= 0x80 { &[0] } else { &[] };
        [&[2, (sign.len() + digits.len()) as u8], sign, digits].concat()
    };
    let body = [integer(&compact[..32]), integer(&compact[32..])].concat();
    [vec![0x30, body.len() as u8], body].concat()
}

#[test]
#[ignore = "needs OpenSSL"]
fn openssl_accepts_the_ecdsa_and_ed25519_signatures() {
    for engine in ["dkls23", "cggmp24", "frost-ed25519"] {
        let project = Project::with_body(&format!(
            r#"import "std/signing" as signing; let w = signing::mobile_quorum("{engine}");
            signing::published(signing::sign(w, "pay 5 to carol")); log(w.artifact("SignaturePublic"));"#
        ));
        let transcript = project.transcript("p.rhai");
        let note = transcript.lines().find(|line| line.starts_with(r#"{"note""#)).unwrap();
        let note: Value = serde_json::from_str(note).unwrap();
        let bytes = |prefix: &str, key: &str| {
            hex::decode(prefix.to_owned() + note["note"][key].as_str().unwrap()).unwrap()
        };
        let (key, signature, digest) = match engine {
            "frost-ed25519" => (ED25519_KEY, bytes("", "signature"), ""),
            _ => (SECP256K1_KEY, der_signature(&bytes("", "signature")), "-digest sha256"),
        };
        project.write("key", bytes(key, "public_key")).write("signature", signature);
        let verifies = |message: &str| {
            project.write("message", message);
            let line = "pkeyutl -verify -pubin -keyform DER -inkey key -rawin -in message -sigfile signature";
            let mut openssl = Command::new("openssl");
            openssl
                .args(line.split(' ').chain(digest.split_whitespace()))
                .current_dir(project.path(""));
            openssl.output().unwrap().status.success()
        };
        assert!(verifies("pay 5 to carol") && !verifies("pay 6 to carol"), "{engine}");
    }
}

#[test]
fn an_outside_peer_that_misbehaves_is_caught() {
    let project = Project::with_body(
        r#"import "std/signing" as signing;
        let w = signing::mobile_quorum("frost-ed25519", #{ outside: #{ phone: service("phone") } });
        for message in ["a", "b"] { signing::withheld(signing::sign(w, message), "Abort"); }"#,
    );
    let cases = [
        (r#"{"send":[{"to":2,"payload":"00"}]}"#, 1, "`phone` used a nonce twice"),
        (r#"{"send":[{"to":3,"payload":"00"}]}"#, 3, "one message for each other party"),
        (r#"{"send":[{"to":2,"payload":"0g"}]}"#, 3, "answered `prepare` with bad hex"),
        (r#"{"signature":"00"}"#, 3, "exactly the 2 rounds"),
        ("null", 3, "neither a `send` list"),
    ];
    for (reply, code, said) in cases {
        let script = format!(
            r#"id=0; while read -r _; do id=$((id + 1)); echo '{{"id":'$id',"ok":{reply}}}'; done"#
        );
        project
            .write("phone.sh", script)
            .crun("p.rhai --service 'phone=sh phone.sh'")
            .exits(code)
            .says(said);
    }
}

/// Keeps each long run of hex in its share in `share.txt`. At the op `$1` it says the last 600 digits
/// of the first, cut and recased as `$2` asks: as a rejection, or on its way out if `$3` is `dies`.
const QUOTING_PHONE: &str = r#"id=0
while read -r line; do
    id=$((id + 1))
    case $line in *'"provision"'*) printf '%s\n' "$line" | grep -oE '[0-9a-f]{64,}' > share.txt ;; esac
    case $line in
    *"\"$1\""*)
        quote=$(head -n 1 share.txt | tail -c 601)
        case $2 in
        upper) quote=$(echo "$quote" | tr a-f A-F) ;;
        part) quote=$(echo "$quote" | cut -c 101-112) ;;
        esac
        if [ "$3" = dies ]; then echo "bad key $quote" >&2; echo "bad key $quote"; exit 1; fi
        echo '{"id":'$id',"rejected":"bad key '"$quote"' here"}' ;;
    *) echo '{"id":'$id',"ok":null}' ;;
    esac
done"#;

#[test]
fn a_share_that_an_outside_peer_quotes_reaches_no_output() {
    let outputs = "--transcript out/t.jsonl --bundle out/bundle --report json=out/r.json \
        --report html=out/r.html --report junit=out/r.xml --report markdown=out/r.md";
    let cases = [
        ("frost-ed25519", "prepare whole", 1),
        ("frost-ed25519", "prepare upper", 1),
        ("frost-secp256k1", "prepare part", 1),
        ("frost-ed25519", "provision part", 3),
        ("frost-ed25519", "prepare part dies", 3),
        ("dkls23", "prepare part", 1),
        ("cggmp24", "provision upper", 3),
    ];
    for (engine, arguments, code) in cases {
        let project = Project::with_body(&format!(
            r#"import "std/signing" as signing;
            let w = signing::two_party("{engine}", #{{ outside: #{{ phone: service("phone") }} }});
            signing::sign(w, "m"); log(w.evidence()); expect(w.terminal.reason).absent();"#
        ));
        project.write("phone.sh", QUOTING_PHONE).write("out/keep", "");
        let run =
            project.crun(&format!("p.rhai {outputs} --service 'phone=sh phone.sh {arguments}'"));
        let mut written = run.exits(code).says("bad key <share>").text.clone();
        for entry in WalkDir::new(project.path("out")).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                written += &std::fs::read_to_string(entry.path()).unwrap();
            }
        }
        let (written, share) = (written.to_ascii_lowercase(), project.read("share.txt"));
        let parts = HashSet::<&[u8]>::from_iter(share.as_bytes().windows(12));
        let is_varied = |part: &&[u8]| part.iter().filter(|digit| **digit == b'0').count() < 6;
        let leak = written.as_bytes().windows(12).filter(is_varied).find(|it| parts.contains(it));
        assert_eq!(leak.map(String::from_utf8_lossy), None, "{engine} {arguments}");
    }
}
