// The HTML report, opened as a file. docs/reports.md says how to keep its pictures.

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { MARKUP, browse } from "../lib/browser.js";
import { crun, ends, newFolder } from "../lib/processes.js";

const SCREEN = { fullPage: false };

/** A folder with the sample packs in it, and the address of the report that `write` makes there. */
function project() {
  const folder = newFolder();
  cpSync(new URL("../../../tests/cli/html/packs", import.meta.url), join(folder, "packs"), { recursive: true });
  /** @param {string[]} args */
  const write = (...args) => crun([...args, "--report", "html=report.html"], folder);
  return { folder, write, url: pathToFileURL(join(folder, "report.html")).href };
}

/** @param {import("playwright-core").Page} page */
const listed = (page) => page.locator("summary:visible > span").allInnerTexts();

/** @param {import("playwright-core").Page} page @param {string} name */
const entry = (page, name) => page.locator("details", { has: page.locator("summary", { hasText: name }) });

test("the page can be filtered, opened and linked to, and draws each figure", async (t) => {
  const { write, url } = project();
  ends(write(), 1, "5 passed, 2 failed, 1 skipped");
  const { page, look } = await browse(t, url, { viewport: { width: 1040, height: 770 } });
  await page.goto(url);
  assert.match(await page.locator("header").innerText(), /The run failed[^]*5 passed[^]*test double/);
  assert.equal(await page.locator("details[open]").count(), 2);
  assert.match(await entry(page, "sent twice").locator(".fault").innerText(), /expected[^]*actual[^]*payments.rhai:26/);
  assert.equal(await page.locator(".counterexample").innerText(), "deposit(#{ amount: 1 });\n");
  await look("report", SCREEN);

  await page.keyboard.press("/");
  await page.keyboard.type("PHONE signing.rhai");
  assert.deepEqual(await listed(page), ["a phone signs over a bad network"]);
  assert.equal(await page.locator("h2:visible").count(), 1);
  await page.keyboard.press("Escape");
  await page.getByLabel("Tag").selectOption("network");
  assert.equal(await page.locator("#shown").innerText(), "2 of 8");
  await page.getByLabel("Status").selectOption("fail");
  assert.deepEqual(await listed(page), ["a payment that is sent twice is refused as frozen"]);

  const phone = entry(page, "bad network");
  await page.goto(`${url}${await phone.locator(".place a").getAttribute("href")}`);
  await phone.locator(".sequence").waitFor();
  assert.equal(await page.locator("#shown").innerText(), "8 of 8", "a link clears the filter that hides its target");
  assert.deepEqual(await phone.locator(".lanes .name").allTextContents(), ["agg", "phone", "s1", "s2"]);
  assert.equal(await phone.locator("g.injected").count(), 6);
  await page.setViewportSize({ width: 1040, height: 1300 });
  await look("report-sequence", phone.locator("figure"));

  const trend = entry(page, "trend follower");
  await trend.locator("summary").press("Enter");
  assert.equal(await trend.locator("polygon:visible").count(), 3);
  const [line, plot] = await Promise.all([".line polyline", ".plot"].map((part) => trend.locator(part).boundingBox()));
  assert(line && plot && line.width > 0.95 * plot.width && line.height > 10, "the curve spans its plot");
  await look("report-curve", trend);

  await page.getByText("Open all").click();
  assert.equal(await page.locator("details[open]").count(), 8);
  await look("report-campaign", entry(page, "keeps its invariants"));
  await page.emulateMedia({ colorScheme: "dark" });
  await look("report-dark-sequence", entry(page, "a lie").locator("figure"));
  await page.setViewportSize({ width: 380, height: 1500 });
  await look("report-phone-curve", trend);
  await page.evaluate(() => scrollTo(0, 0));
  await look("report-phone", SCREEN);
});

test("a difference from the golden transcript is shown side by side", async (t) => {
  const { folder, write, url } = project();
  const [pack, chosen] = [join(folder, "packs/payments.rhai"), ["packs/payments.rhai", "-k", "hides"]];
  ends(write(...chosen, "--bless"), 0, "blessed");
  writeFileSync(pack, readFileSync(pack, "utf8").replace(`sim.merge("bob", "usd")`, `sim.freeze("bob", "usd"); log("on hold")`));
  ends(write(...chosen, "--check", "--transcript", "now.jsonl"), 1, "differs at step 8");
  const { page, look } = await browse(t, url, { viewport: { width: 1040, height: 900 } });
  await page.goto(url);
  const [removed, added] = await Promise.all(["td.removed", "td.added"].map((side) => page.locator(side).first().boundingBox()));
  assert(removed && added && removed.y === added.y && removed.x + removed.width <= added.x);
  assert.match(await page.locator("td.added mark").first().innerText(), /freeze/);
  await look("report-difference", entry(page, "changed"));

  ends(write("diff", "packs/transcripts/payments.double.fixture.jsonl", "now.jsonl"), 1, "1 difference");
  await page.emulateMedia({ colorScheme: "dark" });
  await page.reload();
  await look("report-dark-diff", SCREEN);
  await page.setViewportSize({ width: 380, height: 1100 });
  await look("report-phone-diff", SCREEN);
});

test("hostile text stays text, and the policy would stop it if it did not", async (t) => {
  const { folder, write, url } = project();
  const source = `const T = ${JSON.stringify(MARKUP)};
    scenario(T, #{ tags: [T] }, || {
      let peers = #{ s1: ["signer"] }; peers[T] = ["signer"];
      let w = world(#{ engine: "frost-ed25519", threshold: 2, peers: peers });
      on_call(#{ kind: "publish-gate" }).deny(T);
      w.score("sign", #{ message: T }); w.run(); log(T);
      expect(T).eq("");
    });
    scenario("calm", || assert(true));`;
  writeFileSync(join(folder, "<u>.rhai"), source);
  ends(write("<u>.rhai"), 1, "1 passed, 1 failed");
  const { page, look } = await browse(t, url);
  await page.goto(url);
  await page.getByLabel("Tag").selectOption(MARKUP);
  await page.getByRole("searchbox").fill(MARKUP);
  assert.deepEqual(await listed(page), [MARKUP]);
  assert((await page.locator(".lanes title").allTextContents()).includes(MARKUP));
  assert((await page.locator("li.note").innerText()).includes(MARKUP));
  await look("report-hostile");

  const refused = page.waitForEvent("console", (message) => message.text().includes("script-src"));
  await page.locator("main").evaluate((main, markup) => main.insertAdjacentHTML("beforeend", markup), MARKUP);
  await refused;
  assert.match(await page.title(), /^crun · fail/);
});

test("a link and the filter reach the end of a long list", async (t) => {
  const { folder, write, url } = project();
  writeFileSync(join(folder, "many.rhai"), "for n in 0..1000 { scenario(`case ${n}.`, || assert(true)); }");
  ends(write("many.rhai", "-q"), 0, "1000 passed");
  const { page, look } = await browse(t, url);
  await page.goto(url);
  await look("report-passed", SCREEN);
  const link = await entry(page, "case 877.").locator("a").getAttribute("href");
  await page.goto("about:blank");
  await page.goto(`${url}${link}`);
  await page.waitForFunction(() => document.elementFromPoint(innerWidth / 2, 90)?.closest("[open]:target"));
  await page.getByRole("searchbox").fill("99.");
  await page.waitForFunction(() => document.documentElement.scrollHeight <= innerHeight);
  assert.deepEqual((await listed(page)).slice(-2), ["case 899.", "case 999."]);
});

test("the page can be read without JavaScript", async (t) => {
  const { write, url } = project();
  ends(write(), 1, "2 failed");
  const { page } = await browse(t, url, { javaScriptEnabled: false });
  await page.goto(url);
  assert.equal((await listed(page)).length, 8);
  assert(await page.locator("#filter").isHidden());
  assert(await page.locator(".fault").first().isVisible());
  await entry(page, "trend follower").locator("summary").press("Enter");
  assert(await page.locator(".chart").isVisible());
});
