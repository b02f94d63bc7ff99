import { getAll } from "../api.js";
import { h } from "../dom.js";
import { card, emptyList, link, pageTitle } from "../parts/display.js";
import { forecasterForm } from "../parts/forecasting.js";
import { forecasterList } from "../parts/lists.js";

export async function forecasters(page) {
  const owner = page.me.role === "owner";
  const advice = !owner && "One appears here when an owner trains it on a model that you may use.";
  return [
    pageTitle("Forecasters", "Which links will be active next, and an embedding of each node."),
    owner && (await trainingCard(page)),
    h("section.card", await forecasterList(page, emptyList("No forecasters yet", advice))),
  ];
}

async function trainingCard(page) {
  const ready = (await getAll("/v1/models")).filter((model) => model.status === "succeeded");
  const sources = [...(await getAll("/v1/datasets")), ...ready];
  if (!sources.length) {
    return card("Nothing to learn from yet", [link("Upload a dataset", "#/datasets"), " first."]);
  }
  const about = "One that learns from a dataset's real rows is for owners only.";
  return card("Train a forecaster", about, await forecasterForm(page, sources));
}
