import { address, call, download, get } from "../api.js";
import { fill, h } from "../dom.js";
import { destructive, form } from "../parts/actions.js";
import { card, figures, pageTitle, table } from "../parts/display.js";
import { fields, input, select, tick } from "../parts/fields.js";
import { jobProgress } from "../parts/jobs.js";
import { count, sentence } from "../parts/words.js";

const FORMATS = Object.entries({ csv: "CSV", parquet: "Parquet", json: "JSON" });

export async function forecaster(page, id) {
  const found = await get(`/v1/forecasters/${id}`);
  const name = found.name ?? "Forecaster";
  const remove = destructive("Delete", `Delete ${name}?`, "It is removed for good.", async () => {
    await call("DELETE", found.links.self);
    location.hash = "#/forecasters";
  });
  const source = found.dataset_id ? "real rows, so only owners see it" : "a model's synthetic data";
  const about = `The ${found.options.variant} variant, from ${source}.`;
  const title = pageTitle(name, about, page.me.role === "owner" && remove);
  if (found.status !== "succeeded") {
    const progress = found.links.job && jobProgress(found.links.job, page.signal, page.reload);
    return [title, card("Training", "It goes on if you leave this page.", progress)];
  }
  return [
    title,
    await accuracyCard(found),
    h("div.pair", await linksCard(found), await embeddingsCard(found)),
  ];
}

async function accuracyCard({ links, summary }) {
  const report = await get(links.report);
  const rows = Object.entries(report.methods).map(([method, scores]) => [
    h(method === "forecaster" ? "strong" : "span", sentence(method)),
    ...[scores.map, scores.map_repeated, scores.map_new].map((score) => score?.toFixed(3)),
  ]);
  return card(
    "Accuracy",
    report.verdict,
    figures({
      Nodes: count(summary.nodes),
      Links: count(summary.links),
      Snapshots: count(summary.snapshots),
    }),
    table(["Mean average precision", "All links", "Repeated", "New"], rows),
  );
}

async function linksCard(found) {
  const list = h("div.rows", { "aria-live": "polite" });
  async function show(query) {
    const { links } = await get(found.links.links, { ...query, top: 10 });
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
  ];
  return card("Likeliest next links", null, form(contents, "Show links", show), list);
}

async function embeddingsCard(found) {
  const { snapshots } = await get(`${found.links.self}/snapshots`);
  const choices = snapshots
    .toReversed()
    .map((each) => [each.snapshot, String(each.start).replace("T00:00:00", "")]);
  const contents = fields(
    select("Snapshot", { name: "snapshot" }, choices),
    select("Format", { name: "format" }, FORMATS),
  );
  const save = (query) => download(address(found.links.embeddings, query));
  const about = `${found.options.dimensions} numbers for each node.`;
  return card("Embeddings", about, form(contents, "Download", save));
}
