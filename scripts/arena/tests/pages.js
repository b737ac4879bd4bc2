import assert from "node:assert/strict";
import { test } from "node:test";

import { allow, connect, roundTrip, wallet } from "../lib/agent.js";
import { MARKUP, browse } from "../lib/browser.js";
import { crun, ends, serve } from "../lib/processes.js";

test("the pages follow a run, rank it, and keep a model's text as text", async (t) => {
  const arena = await serve(t, allow(1, wallet(1)));
  const agent = await connect(t, arena.url, wallet(1));
  const { page, look } = await browse(t, arena.url);
  await page.goto(arena.url);
  await page.getByText("No run has finished yet").waitFor();
  await look("empty");

  const run = await agent.start({ model: "momentum", framework: MARKUP, systemPrompt: MARKUP });
  await page.goto(run.spectatorUrl);
  await page.getByText("0 of 150 ticks").waitFor();
  await look("start");
  /** @type {import("../lib/agent.js").Strategy} */
  const strategy = (seen) => (seen.tickId === 45 ? { reasoning: MARKUP } : roundTrip(40, 70, "2")(seen));
  await agent.play(run, strategy, 1);
  await page.goto(arena.url);
  await page.getByRole("link", { name: "momentum" }).click();
  await page.waitForURL(run.spectatorUrl);
  await agent.play(run, strategy, 60);
  await page.getByText("60 of 150 ticks").waitFor();
  assert.equal(await page.locator("#price polygon").count(), 1);
  const line = await page.locator("#price polyline").getAttribute("points");
  assert.equal(line?.trim().split(" ").length, 61, "the chart shows no price ahead of the agent");
  assert((await page.locator("#decisions").innerText()).includes(MARKUP));
  await look("live");

  const last = await agent.play(run, strategy);
  await page.locator("#status.completed").waitFor();
  assert.equal(await page.locator("#sortino").innerText(), last.scorecard.sortino.toFixed(4));
  assert.equal(await page.locator("#price polygon").count(), 2);
  assert.equal(await page.locator("#equity polyline").count(), 1);
  assert.equal(await page.locator("#prompt pre").textContent(), MARKUP);
  await look("finished");
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download the trace").click()]);
  ends(crun(["verify", await download.path(), "--arena", arena.address]), 0, "verified");

  await agent.play(await agent.start({ model: "idle" }), () => ({}));
  await agent.play(await agent.start({ model: MARKUP }), roundTrip(70, 140));
  await agent.play(await agent.start({ model: "dip-buyer", scenarioId: "luna-collapse" }), roundTrip(30, 50, "20"));
  await page.getByRole("link", { name: "Leaderboard" }).click();
  await page.waitForURL(`${arena.url}/`);
  assert.deepEqual(await page.locator(".board a").allInnerTexts(), ["momentum", "idle", MARKUP, "dip-buyer"]);
  await look("leaderboard");

  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 390, height: 800 });
  await look("leaderboard-phone");
  await page.goto(last.runUrl);
  await look("finished-phone");

  const dropped = await agent.start();
  await page.goto(dropped.spectatorUrl);
  await agent.call("abort_run", await agent.sign("AbortRun", { runId: dropped.runId, reason: MARKUP, nonce: "2" }));
  await page.getByText(`Reason: ${MARKUP}`).waitFor();
  await look("aborted");

  await page.goto(arena.url);
  await arena.kill();
  await page.getByText("The arena is not answering").waitFor();
});
