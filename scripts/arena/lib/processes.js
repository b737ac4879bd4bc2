// The programs that a test starts. Each ends with its test.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** @typedef {import("node:test").TestContext} Test */

const CRUN = process.env.CRUN ?? assert.fail("set CRUN to the binary under test");
const scratch = mkdtempSync(join(tmpdir(), "crun-arena-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const env = { ...process.env, CRUN_DATA: join(scratch, "no-arena") };

export const newFolder = () => mkdtempSync(join(scratch, "folder-"));

/** Starts a server and waits until it prints `ready`.
 * @param {Test} t @param {string} program @param {string[]} args @param {RegExp} ready */
export async function launch(t, program, args, ready) {
  const child = spawn(program, args, { env });
  const closed = once(child, "close");
  const kill = () => (child.kill("SIGKILL"), closed);
  t.after(kill);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  /** @param {RegExp} pattern */
  async function prints(pattern) {
    while (!pattern.test(output)) {
      const ended = await Promise.race([once(child.stdout, "data").then(() => false), closed]);
      assert(!ended, `${program} ended with: ${output}`);
    }
    return pattern.exec(output)?.[1] ?? "";
  }
  return { found: await prints(ready), prints, kill };
}

/** @param {Test} t @param {string[]} args */
export async function serve(t, args, data = newFolder()) {
  const all = ["serve", "--port", "0", "--data", data, ...args];
  const server = await launch(t, CRUN, all, /listening +(\S+)\/v1\n/);
  return { ...server, url: server.found, address: await server.prints(/arena +(\S+)/), data };
}

/** @param {string[]} args @param {string} [cwd] */
export function crun(args, cwd) {
  const { status, stdout, stderr } = spawnSync(CRUN, args, { cwd, env, encoding: "utf8", timeout: 60_000 });
  return { status, text: stdout + stderr };
}

/** Runs `crun verify` on a trace from a server. @param {string} url @param {string[]} args */
export async function verify(url, args) {
  const file = join(newFolder(), "trace.jsonl");
  // A kept connection could go stale while crun blocks this thread.
  writeFileSync(file, await (await fetch(url, { headers: { connection: "close" } })).text());
  return crun(["verify", file, ...args]);
}

/** @param {ReturnType<typeof crun>} run @param {number} status @param {string} text */
export function ends(run, status, text) {
  assert(run.status === status && run.text.includes(text), `status ${run.status}: ${run.text}`);
}
