// The form that trains a forecaster.

import { call } from "../api.js";
import { form } from "./actions.js";
import { fields, input, more, optionsOf, select } from "./fields.js";
import { reference } from "./words.js";

const FURTHER = [
  "variant",
  "window",
  "lookback",
  "dimensions",
  "cumulative",
  "max_seconds",
  "seed",
];

/** `sources` are datasets and models. `like` is a forecaster whose settings to start from. */
export async function forecasterForm(page, sources, like) {
  const option = await optionsOf("/v1/forecasters");
  const isModel = (source) => "version" in source;
  const choices = sources.map((each) => [
    each.id,
    isModel(each) ? `Model ${reference(each)}` : `Dataset ${each.name}`,
  ]);
  const earlier = like?.options ?? {};
  const unseen = Object.entries(earlier).filter(([name]) => !FURTHER.includes(name));
  const further = more(
    "More options",
    fields(FURTHER.map((name) => option(name, earlier[name]?.toString()))),
  );
  further.open = Boolean(like);
  const contents = [
    fields(
      select("Learn from", { name: "source" }, choices),
      input("Name", { name: "name", value: like?.name }),
    ),
    further,
  ];
  return form(contents, "Train", async ({ source, ...values }) => {
    const field = isModel(sources.find(({ id }) => id === source)) ? "model_id" : "dataset_id";
    const request = { ...Object.fromEntries(unseen), ...values, [field]: source };
    page.go(`#/forecasters/${(await call("POST", "/v1/forecasters", request)).id}`);
  });
}
