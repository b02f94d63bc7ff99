import { address, call, get } from "../api.js";
import { fill, focus, h } from "../dom.js";
import { destructive, form } from "../parts/actions.js";
import { card, notice, pageTitle, steps } from "../parts/display.js";
import { input, more, tick } from "../parts/fields.js";
import { forecastersLost, modelList } from "../parts/lists.js";
import { columnTable, counts } from "../parts/reading.js";
import { trainingForm } from "../parts/training.js";
import { count, moment } from "../parts/words.js";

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
  return [
    steps("Train"),
    pageTitle(found.name, `Uploaded ${moment(found.created_at)}`, remove),
    h("section.card", counts(found), more("How its columns were read", columnTable(found))),
    h("div.pair", card("Train a model", null, training), nodes),
    card("Its models", null, await modelList(page, filter, h("p.faint", "There are none yet."))),
  ];
}

function nodesCard(found, onChange) {
  const body = h("div.stack");

  function show({ listed_nodes, nodes_public }) {
    const state =
      listed_nodes !== null &&
      notice(
        "good",
        `It has ${count(listed_nodes)} nodes and is ${nodes_public ? "public" : "not public"}.`,
      );
    const contents = [
      state,
      input("Table of nodes", { name: "file", type: "file", required: true }),
      tick(
        "Anyone may know this table",
        { name: "public", value: "true", checked: nodes_public },
        "A private model uses it only then.",
      ),
    ];
    const attach = form(contents, state ? "Replace the table" : "Add the table", send);
    attach.querySelector(".primary").classList.remove("primary");
    fill(body, attach);
  }

  async function send({ file, ...query }) {
    // A refused file must not hold the training back.
    const forget = (problem) => {
      body.querySelector("[type=file]").value = "";
      throw problem;
    };
    show(await call("PUT", address(found.links.nodes, query), file).catch(forget));
    focus(body);
    onChange();
  }

  show(found);
  const about =
    "Optional. A list of all stops, with coordinates, improves a private model and gives the report a map. Add it before you train.";
  return card("Nodes", about, body);
}
