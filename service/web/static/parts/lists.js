// Lists of models and of forecasters, which keep up with their trainings.

import { address, get, getAll } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, link, pagedTable, privacyBadge, statusBadge } from "./display.js";
import { watch } from "./watching.js";
import { moment, nameOf, reference } from "./words.js";

async function liveListing(page, path, header, cells, empty) {
  const element = h("div.stack");
  const show = (first) => fill(element, pagedTable(first, header, cells) ?? empty);
  await watch(page.signal, () => get(path), show);
  return element;
}

export function modelList(page, filter, empty) {
  const owner = page.me.role === "owner";
  const header = ["Model", "Privacy", ...(owner ? ["Status", "Released to"] : []), "Made"];
  const cells = (each) => [
    link(reference(each), `#/models/${each.id}`),
    privacyBadge(each),
    ...(owner ? [statusBadge(each.status), recipients(each)] : []),
    moment(each.created_at),
  ];
  return liveListing(page, address("/v1/models", filter), header, cells, empty);
}

function recipients({ released_to, release_warning }) {
  const warning = release_warning && [" ", badge("Review this release", "bad")];
  return released_to.length ? [released_to.join(", "), warning] : null;
}

export function forecasterList(page, empty) {
  const sources = new Map();
  const header = ["Forecaster", "Status", "Learned from", "Variant", "Made"];
  const cells = (each) => {
    const [path, source] = [sourcePath(each), h("span")];
    if (!sources.has(path)) sources.set(path, get(`/v1/${path}`));
    sources.get(path).then(
      (found) => fill(source, describeSource(each, found)),
      () => sources.delete(path),
    );
    const name = link(nameOf(each), `#/forecasters/${each.id}`);
    return [name, statusBadge(each.status), source, each.options.variant, moment(each.created_at)];
  };
  return liveListing(page, "/v1/forecasters", header, cells, empty);
}

export const sourcePath = ({ dataset_id, model_id }) =>
  dataset_id ? `datasets/${dataset_id}` : `models/${model_id}`;

export function describeSource(forecaster, source) {
  const [kind, name] = forecaster.dataset_id
    ? ["Real rows of ", source.name]
    : ["Synthetic data of ", reference(source)];
  return [kind, link(name, `#/${sourcePath(forecaster)}`)];
}

/** A sentence on the forecasters that a deletion takes with it, if there are any. */
export async function forecastersLost(filter) {
  const names = (await getAll(address("/v1/forecasters", filter))).map(nameOf);
  const these = names.length === 1 ? "Its forecaster is" : `Its ${names.length} forecasters are`;
  return names.length ? `${these} deleted too: ${names.join(", ")}.` : "";
}
