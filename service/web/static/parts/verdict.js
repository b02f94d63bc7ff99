// The head of a model's report.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { problemNotice } from "./actions.js";
import { card, notice, points } from "./display.js";
import { jobProgress } from "./jobs.js";

const USES = { good_for: "good", rough_for: "warn", not_good_for: "bad", too_little_data_for: "" };
const TONES = { yes: "good", passed: "good", no: "bad", failed: "bad" };

export async function verdictCard(page, model) {
  const body = h("div.stack");
  async function show() {
    try {
      fill(body, verdict(await get(model.links.report), model));
    } catch (problem) {
      const job = problem.document?.links?.job;
      const waiting = h("p.faint", "The model is ready, and its report is being made.");
      fill(body, job ? [waiting, jobProgress(job, page.signal, show)] : problemNotice(problem));
    }
  }
  await show();
  return card("Report", null, body);
}

function verdict({ verdict, audit }, model) {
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
    h("div.row", h("a.button", { href: `#/models/${model.id}/report` }, "Read the full report")),
  ];
}
