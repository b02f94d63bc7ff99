// Downloads. The browser saves a file as it arrives, out of the page's sight, so the page asks the
// service how it went.

import { get, isOwner, ticket, tryOut } from "../api.js";
import { fill, h } from "../dom.js";
import { explain, explainProblem } from "../messages.js";
import { problemNotice } from "./actions.js";
import { notice } from "./display.js";
import { pause } from "./watching.js";

const POLL_MILLISECONDS = 500;
const SILENT = "The service is not answering. If it has stopped, the download is broken off.";
const STATES = {
  unused: ["", "The download is starting."],
  sending: ["", "The download has started."],
  sent: ["good", "The whole file was sent to your browser."],
};

/** Starts a download, and says in `outcome` how it goes. A refusal is thrown. */
export async function save(page, url, outcome, { name = "", remark } = {}) {
  const said = h("div");
  fill(outcome, said);
  const note = (await tryOut(url)).get("Tggan-Note");
  const issued = await ticket(url);
  h("a", { href: issued.url, download: name }).click();
  const remarks = [remark, note && explain(note)].filter(Boolean).map((text) => h("p", text));
  const say = (tone, text) => fill(said, notice(tone, h("p", text), remarks));

  async function follow(shown) {
    if (page.signal.aborted) return;
    const use = await get(issued.links.self).catch(() => ({ state: "unknown" }));
    if (use.state === "broken") return fill(said, problemNotice({ message: brokenOff(use) }));
    if (use.state !== shown) say(...(STATES[use.state] ?? ["warn", SILENT]));
    if (use.state === "sent") return;
    await pause(POLL_MILLISECONDS);
    follow(use.state);
  }
  follow();
}

function brokenOff({ problem }) {
  const cause = explainProblem(problem, isOwner());
  return `The download was broken off, so the file is not whole. ${cause}`;
}
