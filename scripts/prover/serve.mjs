// Answers crun's JSON lines. `prove` takes a circuit's name and its inputs in order.

import { createInterface } from "node:readline";
import { Noir } from "@noir-lang/noir_js";
import { FLAVOUR, load } from "./circuit.mjs";

// Standard output is for replies alone.
console.log = console.error;

/** @type {Map<string, ReturnType<typeof load>>} */
const loaded = new Map();

/**
 * @param {{ circuit: string, inputs: string[] }} request
 * @returns {Promise<{ ok: string } | { rejected: string }>}
 */
async function prove({ circuit, inputs }) {
  const { program, backend } = loaded.getOrInsertComputed(circuit, load);
  const named = program.abi.parameters.map(({ name }, index) => [name, inputs[index]]);
  let witness;
  try {
    ({ witness } = await new Noir(program).execute(Object.fromEntries(named)));
  } catch (error) {
    // Only the circuit's own refusal names the constraint that failed.
    if (error instanceof Error && "callStack" in error) {
      return { rejected: "unsatisfied" };
    }
    throw error;
  }
  const { proof } = await backend.generateProof(witness, FLAVOUR);
  return { ok: proof.toHex() };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, op, args } = JSON.parse(line);
  const reply = op === "prove" ? await prove(args) : { ok: null };
  process.stdout.write(`${JSON.stringify({ id, ...reply })}\n`);
}
// The provers' workers would keep the process alive.
process.exit(0);
