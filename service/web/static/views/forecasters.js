import { call, getAll } from "../api.js";
import { h } from "../dom.js";
import { form } from "../parts/actions.js";
import { card, link, listing, pageTitle, statusBadge } from "../parts/display.js";
import { fields, input, more, optionsOf, select } from "../parts/fields.js";
import { moment, reference } from "../parts/words.js";

const FURTHER = [
  "variant",
  "window",
  "lookback",
  "dimensions",
  "cumulative",
  "max_seconds",
  "seed",
];

export async function forecasters({ me }) {
  const header = ["Forecaster", "Status", "Learned from", "Variant", "Made"];
  const list = await listing("/v1/forecasters", header, (each) => [
    link(each.name ?? each.id, `#/forecasters/${each.id}`),
    statusBadge(each.status),
    each.dataset_id ? "Real rows" : "Synthetic data",
    each.options.variant,
    moment(each.created_at),
  ]);
  return [
    pageTitle("Forecasters", "Which links will be active next, and an embedding of each node."),
    me.role === "owner"
      ? await trainingCard()
      : !list &&
        card(
          "No forecasters yet",
          "One appears here when an owner trains it on a model that you may use.",
        ),
    list && h("section.card", list),
  ];
}

async function trainingCard() {
  const ready = (await getAll("/v1/models")).filter((model) => model.status === "succeeded");
  const sources = [
    ...(await getAll("/v1/datasets")).map((each) => [
      `dataset_id ${each.id}`,
      `Dataset ${each.name}`,
    ]),
    ...ready.map((each) => [`model_id ${each.id}`, `Model ${reference(each)}`]),
  ];
  if (!sources.length) {
    return card("Nothing to learn from yet", [link("Upload a dataset", "#/datasets"), " first."]);
  }
  const option = await optionsOf("/v1/forecasters");
  const contents = [
    fields(select("Learn from", { name: "source" }, sources), input("Name", { name: "name" })),
    more("More options", fields(FURTHER.map((name) => option(name)))),
  ];
  const start = async ({ source, ...values }) => {
    const [field, id] = source.split(" ");
    const made = await call("POST", "/v1/forecasters", { ...values, [field]: id });
    location.hash = `#/forecasters/${made.id}`;
  };
  const about = "One that learns from a dataset's real rows is for owners only.";
  return card("Train a forecaster", about, form(contents, "Train", start));
}
