import { address, call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { destructive, form, valuesOf } from "../parts/actions.js";
import { card, notice, pageTitle, steps } from "../parts/display.js";
import { fields, input, more, optionsOf, tick } from "../parts/fields.js";
import { columnTable, counts } from "../parts/reading.js";
import { count, moment } from "../parts/words.js";

const EPSILON = 3;

export async function dataset(page, id) {
  const found = await get(`/v1/datasets/${id}`);
  const remove = destructive(
    "Delete",
    `Delete ${found.name}?`,
    "Its rows and forecasters are removed for good. Its models stay, and no budget is refunded.",
    async () => {
      await call("DELETE", found.links.self);
      location.hash = "#/datasets";
    },
  );
  return [
    steps("Train"),
    pageTitle(found.name, `Uploaded ${moment(found.created_at)}`, remove),
    h("section.card", counts(found), more("How its columns were read", columnTable(found))),
    h("div.pair", await trainingCard(found), nodesCard(page, found)),
  ];
}

async function trainingCard(found) {
  const option = await optionsOf("/v1/models");
  const request = ({ rows, ...values }) => ({
    ...values,
    epsilon: rows === "real" ? null : (values.epsilon ?? EPSILON),
    dataset_id: found.id,
  });
  const quote = (values) => call("POST", "/v1/models", { ...request(values), dry_run: true });
  const protects = found.people !== null || found.options.unit !== null;
  const choice = (value, checked, label, hint) =>
    tick(label, { type: "radio", name: "rows", value, checked }, hint);
  const epsilon = input(
    "Epsilon",
    { name: "epsilon", type: "number", step: "any", value: EPSILON, placeholder: EPSILON },
    "Smaller is more private, and noisier.",
  );
  const cost = h("div.stack", { "aria-live": "polite" });
  const contents = [
    h(
      "fieldset",
      h("legend", "Learn from"),
      choice(
        "private",
        protects,
        "Private stand-ins",
        "Differentially private, so it can be released.",
      ),
      choice("real", !protects, "The real rows", "Closest to the data, with no privacy guarantee."),
    ),
    fields(input("Model name", { name: "name", value: found.name }), epsilon),
    more(
      "More options",
      fields(["engine", "max_seconds", "seed", "audit"].map((name) => option(name))),
    ),
    cost,
  ];
  const element = form(contents, "Train", async (values) => {
    const model = await call("POST", "/v1/models", request(values));
    location.hash = `#/models/${model.id}`;
  });

  let asked = 0;
  async function showCost() {
    const [values, turn] = [valuesOf(element), ++asked];
    epsilon.hidden = values.rows === "real";
    const said = await quote(values).then(describeCost, (problem) =>
      notice("warn", problem.message),
    );
    if (turn === asked) fill(cost, said);
  }
  element.addEventListener("change", showCost);
  await showCost();
  return card("Train a model", null, element);
}

function describeCost({ privacy }) {
  if (!privacy) return null;
  if (privacy.refusal) return notice("warn", privacy.refusal);
  const price = privacy.reuses_tables
    ? "It reuses an earlier measurement, which costs no budget."
    : `It brings the privacy budget's use to ${privacy.spent_after.toFixed(1)} of ${privacy.budget}.`;
  return notice("good", `Each ${privacy.unit} is protected. ${price}`);
}

function nodesCard(page, found) {
  const state =
    found.listed_nodes !== null &&
    notice(
      "good",
      `It has ${count(found.listed_nodes)} nodes and is ${found.nodes_public ? "public" : "not public"}.`,
    );
  const contents = [
    state,
    input("Table of nodes", { name: "file", type: "file", required: true }),
    tick(
      "Anyone may know this table",
      { name: "public", value: "true" },
      "A private model uses it only then.",
    ),
  ];
  const attach = form(
    contents,
    state ? "Replace the table" : "Add the table",
    async ({ file, ...query }) => {
      await call("PUT", address(found.links.nodes, query), file);
      await page.reload();
    },
  );
  attach.querySelector(".primary").classList.remove("primary");
  const about =
    "Optional. A list of all stops, with coordinates, improves a private model and gives the report a map. Add it before you train.";
  return card("Nodes", about, attach);
}
