import { address, call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { button, destructive, form, valuesOf } from "../parts/actions.js";
import { card, figures, pageTitle, table } from "../parts/display.js";
import { fields, input, select, tick } from "../parts/fields.js";
import { forecasterForm } from "../parts/forecasting.js";
import { endingNotice, jobOf, jobProgress, unfinished } from "../parts/jobs.js";
import { describeSource, sourcePath } from "../parts/lists.js";
import { save } from "../parts/saving.js";
import { watch } from "../parts/watching.js";
import { count, nameOf, sentence } from "../parts/words.js";

const FORMATS = Object.entries({ csv: "CSV", parquet: "Parquet", json: "JSON" });
const SHOWN_LINKS = 10;
const SAVED_LINKS = 100;

export async function forecaster(page, id) {
  const found = await get(`/v1/forecasters/${id}`);
  const name = nameOf(found);
  const remove = destructive("Delete", `Delete ${name}?`, "It is removed for good.", async () => {
    await call("DELETE", found.links.self);
    page.go("#/forecasters");
  });
  const source = await get(`/v1/${sourcePath(found)}`);
  const about = [
    describeSource(found, source),
    found.dataset_id && ", so only owners see it",
    ` · ${found.options.variant} variant`,
  ];
  const title = pageTitle(name, about, page.me.role === "owner" && remove);
  if (unfinished(found)) return [title, await trainingCard(page, found)];
  if (found.status !== "succeeded") return [title, await stoppedCards(page, found, source)];
  const links = await linksCard(page, found);
  return [
    title,
    await accuracyCard(found),
    found.links.embeddings ? h("div.pair", links, await embeddingsCard(page, found)) : links,
  ];
}

async function trainingCard(page, found) {
  if (found.links.job) {
    const progress = jobProgress(found.links.job, page.signal, page.reload);
    return card("Training", "It goes on if you leave this page.", progress);
  }
  // A consumer cannot see the job.
  const stillThere = (problem) => problem.status !== 404;
  const waiting = () => get(found.links.self).then(unfinished, stillThere);
  await watch(page.signal, waiting, (still) => still || page.reload());
  const bar = h("progress", { "aria-label": "Progress" });
  return card("Training", "Its results appear here when it has finished.", bar);
}

async function stoppedCards(page, found, source) {
  const owner = page.me.role === "owner";
  const advice = !owner && h("p", "Ask an owner to train it again.");
  return [
    endingNotice("The training", await jobOf(found), advice),
    owner && card("Train again", null, await forecasterForm(page, [source], found)),
  ];
}

async function accuracyCard({ links, summary }) {
  const report = await get(links.report);
  const ofEvents = report.variant === "events";
  const measures = ["", "_repeated", "_new"].map((kind) => (ofEvents ? "mrr" : "map") + kind);
  const sizes = ofEvents
    ? { Edges: count(summary.edges) }
    : { Links: count(summary.links), Snapshots: count(summary.snapshots) };
  const heading = ofEvents
    ? ["Mean reciprocal rank", "All edges"]
    : ["Mean average precision", "All links"];
  const rows = Object.entries(report.methods).map(([method, scores]) => [
    h(method === "forecaster" ? "strong" : "span", sentence(method)),
    ...measures.map((measure) => scores[measure]?.toFixed(3)),
  ]);
  return card(
    "Accuracy",
    report.verdict,
    figures({ Nodes: count(summary.nodes), ...sizes }),
    table([...heading, "Repeated", "New"], rows),
  );
}

async function linksCard(page, found) {
  const [list, outcome] = ["div.rows", "div.stack"].map((tag) => h(tag, { "aria-live": "polite" }));
  async function show(values) {
    const query = { ...values, format: "json", top: SHOWN_LINKS, preview: true };
    const { links } = await get(found.links.links, query);
    const rows = links.map((each) => [each.source, each.target, each.score.toFixed(3)]);
    fill(
      list,
      rows.length ? table(["Source", "Target", "Score"], rows) : h("p.faint", "There are none."),
    );
  }
  await show({});
  const contents = [
    input("From one node", { name: "node", placeholder: "All nodes" }),
    tick("Only links never seen before", { name: "new", value: "true" }),
    fields(
      input("Links in the file", { name: "top", type: "number", placeholder: SAVED_LINKS }),
      select("Format", { name: "format" }, FORMATS),
    ),
  ];
  const download = () =>
    save(page, address(found.links.links, { top: SAVED_LINKS, ...valuesOf(element) }), outcome);
  const element = form(contents, "Show links", show, button("Download links", download));
  return card("Likeliest next links", null, element, outcome, list);
}

async function embeddingsCard(page, found) {
  const { snapshots } = await get(found.links.snapshots);
  const choices = snapshots
    .toReversed()
    .map((each) => [each.snapshot, String(each.start).replace("T00:00:00", "")]);
  const contents = fields(
    select("Snapshot", { name: "snapshot" }, choices),
    select("Format", { name: "format" }, FORMATS),
  );
  const outcome = h("div.stack", { "aria-live": "polite" });
  const download = (query) => save(page, address(found.links.embeddings, query), outcome);
  const about = `${found.options.dimensions} numbers for each node.`;
  return card("Embeddings", about, form(contents, "Download", download), outcome);
}
