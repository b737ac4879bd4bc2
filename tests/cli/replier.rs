//! A service whose replies a test writes into files.

use crate::project::Project;

/// It logs each request. `echo` returns its args, `crash` exits, and any other op answers with the
/// file of its name.
const SCRIPT: &str = r#"
while read -r line; do
    id=${line#*:}; id=${id%%,*}; op=${line#*\"op\":\"}; op=${op%%\"*}; args=${line#*\"args\":}
    printf 'got %s\n' "$line" >&2
    case $op in
        reset) reply='"ok":null' ;;
        echo) reply="\"ok\":${args%?}" ;;
        whoami) reply="\"ok\":\"known as $API_TOKEN\"" ;;
        crash) echo "started with $*" >&2; exit 1 ;;
        *) reply=$(cat "$op.reply") ;;
    esac
    printf '{"id":%s,%s}\n' "$id" "$reply"
done
"#;

/// Adds the service `api`. Each reply is an op and the JSON that it answers with.
pub fn with_replies(project: Project, replies: &[(&str, &str)]) -> Project {
    project
        .write("api.sh", SCRIPT)
        .write("crun.toml", "env = ['API_TOKEN']\n[services]\napi = 'sh api.sh'");
    for (op, json) in replies {
        project.write(&format!("{op}.reply"), format!("\"ok\":{json}"));
    }
    project
}
