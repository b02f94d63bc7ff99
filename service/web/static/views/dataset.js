import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { destructive } from "../parts/actions.js";
import { card, pageTitle, steps } from "../parts/display.js";
import { more } from "../parts/fields.js";
import { filesCard } from "../parts/files.js";
import { forecastersLost, modelList } from "../parts/lists.js";
import { nodesCard } from "../parts/nodes.js";
import { columnTable, counts } from "../parts/reading.js";
import { trainingForm } from "../parts/training.js";
import { moment } from "../parts/words.js";

export async function dataset(page, id) {
  const found = await get(`/v1/datasets/${id}`);
  const filter = { dataset_id: found.id };
  const consequence = async () =>
    `Its rows are removed for good. ${await forecastersLost(filter)} Its models stay, and no budget is refunded. A model's first report is finished first, and none can be made later.`;
  const remove = destructive("Delete", `Delete ${found.name}?`, consequence, async () => {
    await call("DELETE", found.links.self);
    page.go("#/datasets");
  });
  const nodes = nodesCard(found, () => training.dispatchEvent(new Event("change")));
  function check() {
    const [waiting] = nodes.querySelector("[type=file]").files;
    if (!waiting) return;
    const control = nodes.querySelector("form button").textContent;
    throw new Error(
      `${waiting.name} is chosen under Nodes, but not sent. Press “${control}” first.`,
    );
  }
  const training = await trainingForm(page, found, { check });
  const summary = h("section.card");
  const summarise = (dataset) =>
    fill(summary, counts(dataset), more("How its columns were read", columnTable(dataset)));
  summarise(found);
  const files = filesCard(found, (dataset) => {
    summarise(dataset);
    training.dispatchEvent(new Event("change"));
  });
  return [
    steps("Train"),
    pageTitle(found.name, `Uploaded ${moment(found.created_at)}`, remove),
    summary,
    h("div.pair", card("Train a model", null, training), nodes),
    files,
    card("Its models", null, await modelList(page, filter, h("p.faint", "There are none yet."))),
  ];
}
