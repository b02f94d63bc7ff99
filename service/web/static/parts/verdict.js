// The head of a model's report.

import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { explain } from "../messages.js";
import { button, problemNotice } from "./actions.js";
import { card, notice, points } from "./display.js";
import { endingNotice, jobProgress, unfinished } from "./jobs.js";

const USES = { good_for: "good", rough_for: "warn", not_good_for: "bad", too_little_data_for: "" };
const TONES = { yes: "good", passed: "good", no: "bad", failed: "bad" };

export async function verdictCard(page, model) {
  const body = h("div.stack");

  function remake(text, forecast) {
    const ask = async () => {
      await call("POST", model.links.report, { forecast });
      await show(true);
    };
    return model.dataset_id && button(text, ask, "quiet");
  }

  /** The last report stays in view. Under it is a later job, if it failed or was `watched`. */
  async function show(watched = false) {
    const [job] = (await get("/v1/jobs", { kind: "report", subject_id: model.id, limit: 1 })).items;
    const report = await get(model.links.report).catch((problem) => problem);
    const working =
      job && unfinished(job) && jobProgress(job.links.self, page.signal, () => show(true));
    if (report instanceof Error) {
      const again = h("div.row", remake("Make the report again", false));
      return fill(body, working || [problemNotice(report), again]);
    }
    const tell = job?.status === "failed" || (watched && job?.status === "cancelled");
    const stopped = tell && endingNotice("The new report", job);
    const open = h("a.button", { href: `#/models/${model.id}/report` }, "Read the full report");
    const extend = !working && !report.forecast && remake("Add a test of link forecasts", true);
    fill(body, verdict(report), h("div.row", open, extend), working || stopped);
  }

  await show();
  return card("Report", null, body);
}

function verdict({ verdict, audit }) {
  const finding = (outcome, title, text) =>
    notice(TONES[outcome] ?? "warn", h("p", h("strong", `${title} `), explain(text)));
  return [
    h("p", verdict.summary),
    h("p", (verdict.facts ?? []).join(" ")),
    h(
      "div.flowing",
      Object.entries(USES).map(([use, tone]) => points(use, verdict[use], tone)),
    ),
    h(
      "div.pair",
      finding(audit.outcome, "Leak audit.", audit.summary),
      finding(verdict.release, "Release.", verdict.release_reason),
    ),
  ];
}
