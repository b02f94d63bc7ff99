import { h } from "../dom.js";
import { card, link, listing, pageTitle, privacyBadge, statusBadge } from "../parts/display.js";
import { moment, reference } from "../parts/words.js";

export async function models({ me }) {
  const owner = me.role === "owner";
  const header = ["Model", "Privacy", ...(owner ? ["Status", "Released to"] : []), "Made"];
  const list = await listing("/v1/models", header, (each) => [
    link(reference(each), `#/models/${each.id}`),
    privacyBadge(each),
    ...(owner ? [statusBadge(each.status), each.released_to.join(", ") || null] : []),
    moment(each.created_at),
  ]);
  const advice = owner
    ? [link("Upload a dataset", "#/datasets"), " and train on it."]
    : "A model appears here when its owner releases it to your key.";
  return [
    pageTitle("Models", "Each one gives any amount of synthetic data, for any dates."),
    list ? h("section.card", list) : card("No models yet", advice),
  ];
}
