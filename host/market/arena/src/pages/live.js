// Keeps a page current by swapping in the server's newest rendering, which is already escaped.

const FEED_PAUSE_MS = 200;
const POLL_MS = 2000;

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const main = () => document.querySelector("main");
let shown = "";

async function refresh() {
  const response = await fetch(location.href).catch(() => null);
  const text = await response?.text().catch(() => undefined);
  document.getElementById("offline")?.toggleAttribute("hidden", text !== undefined);
  if (text === undefined || text === shown) return;
  shown = text;
  const next = new DOMParser().parseFromString(text, "text/html").querySelector("main");
  if (!next) return;
  const scrolled = [...document.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  next.querySelector("details")?.toggleAttribute("open", !!document.querySelector("details[open]"));
  main()?.replaceWith(next);
  next.querySelectorAll(".scroll").forEach((box, index) => {
    const [left, top] = scrolled[index] ?? [];
    box.scrollTo({ left, top });
  });
}

/** Refreshes after the feed's frames, until the run ends or the connection does.
 * @param {string} run */
async function follow(run) {
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/spectate/${run}`);
  let stale = false;
  socket.addEventListener("message", () => (stale = true));
  while (main()?.dataset.feed && socket.readyState !== WebSocket.CLOSED) {
    await pause(FEED_PAUSE_MS);
    if (stale) {
      stale = false;
      await refresh();
    }
  }
  socket.close();
}

while (main()?.matches("[data-feed], [data-poll]")) {
  const run = main()?.dataset.feed;
  if (run) await follow(run);
  await pause(POLL_MS);
  await refresh();
}
