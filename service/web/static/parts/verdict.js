// The head of a model's report.

import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { button, problemNotice } from "./actions.js";
import { card, notice, points } from "./display.js";
import { jobProgress } from "./jobs.js";

const USES = { good_for: "good", rough_for: "warn", not_good_for: "bad", too_little_data_for: "" };
const TONES = { yes: "good", passed: "good", no: "bad", failed: "bad" };

export async function verdictCard(page, model) {
  const body = h("div.stack");

  function remake(text, forecast) {
    const ask = async () =>
      follow((await call("POST", model.links.report, { forecast })).links.self);
    return model.dataset_id && button(text, ask, "quiet");
  }
  const again = () => h("div.row", remake("Make the report again", false));
  const follow = (job) => fill(body, jobProgress(job, page.signal, show, again()));

  async function show() {
    try {
      const report = await get(model.links.report);
      const open = h("a.button", { href: `#/models/${model.id}/report` }, "Read the full report");
      const extend = !report.forecast && remake("Add a test of link forecasts", true);
      fill(body, verdict(report), h("div.row", open, extend));
    } catch (problem) {
      const job = problem.document?.links?.job;
      if (job) follow(job);
      else fill(body, problemNotice(problem), again());
    }
  }

  await show();
  return card("Report", null, body);
}

function verdict({ verdict, audit }) {
  const finding = (outcome, title, text) =>
    notice(TONES[outcome] ?? "warn", h("p", h("strong", `${title} `), text));
  return [
    h("p", verdict.summary),
    h(
      "div.thirds",
      Object.entries(USES).map(([use, tone]) => points(use, verdict[use], tone)),
    ),
    h(
      "div.pair",
      finding(audit.outcome, "Leak audit.", audit.summary),
      finding(verdict.release, "Release.", verdict.release_reason),
    ),
  ];
}
