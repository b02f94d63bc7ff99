import { h } from "../dom.js";
import { emptyList, link, pageTitle } from "../parts/display.js";
import { modelList } from "../parts/lists.js";

export async function models(page) {
  const advice =
    page.me.role === "owner"
      ? [link("Upload a dataset", "#/datasets"), " and train on it."]
      : "A model appears here when its owner releases it to your key.";
  return [
    pageTitle("Models", "Each one gives any amount of synthetic data, for any dates."),
    h("section.card", await modelList(page, {}, emptyList("No models yet", advice))),
  ];
}
