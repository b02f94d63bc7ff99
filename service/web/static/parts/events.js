// The event log, in words.

import { address } from "../api.js";
import { fill, h } from "../dom.js";
import { form, problemNotice, valuesOf } from "./actions.js";
import { card, listing } from "./display.js";
import { fields, input, schemasOf, select } from "./fields.js";
import { count, moment, nameOf, sentence } from "./words.js";

const MERGED_MILLISECONDS = 60_000;

const keys = (names) => (names?.length ? names.join(", ") : "nobody");
const SPANS = { lifetime: " for life", year: " for each year" };
const JOBS = {
  train: "training",
  measure: "measuring",
  report: "report",
  count: "counting",
  forecast: "training",
  generate: "result",
};

/** The parts of a row's details, given the event's details and a function that names an id. */
const DETAILS = {
  "dataset.uploaded": ({ population }) => [`population ${population}`],
  "dataset.file_added": ({ file }) => [`file ${file}`],
  "dataset.file_removed": ({ file }) => [`file ${file}`],
  "dataset.nodes_uploaded": (details) => [details.public ? "public" : "not public"],
  "model.training_requested": ({ dataset_id, epsilon, start, end }, name) => [
    `from ${name(dataset_id)}`,
    (start || end) && `${start ?? "the start"} to ${end ?? "the end"}`,
    epsilon === null ? "on the real rows" : `private, at epsilon ${epsilon}`,
  ],
  "model.report_requested": ({ forecast }) => [forecast && "with a test of link forecasts"],
  "model.released": ({ to, before, basis, unit }) => [
    `to ${keys(to)}`,
    before && `before: ${keys(before)}`,
    basis === "not_personal" && "declared to be about no people",
    unit && `protects each ${unit}`,
  ],
  "model.withdrawn": ({ before }) => [before && `from ${keys(before)}`],
  "model.previewed": ({ format, ...details }) => request(details),
  "model.downloaded": request,
  "generation.requested": request,
  "generation.downloaded": ({ bytes }) => [`${count(bytes)} bytes`],
  "forecaster.training_requested": ({ source }, name) => [`from ${name(source)}`],
  "forecaster.previewed": ({ table }) => [table],
  "forecaster.downloaded": request,
  "forecaster.scored": ({ rows }) => [`${count(rows)} rows`],
  "forecaster.edges_added": ({ edges }) => [`${count(edges)} edges`],
  "forecaster.deleted": ({ source, with_source }, name) => [with_source && `with ${name(source)}`],
  "job.cancelled": ({ kind }) => [kind && `its ${JOBS[kind]}`],
  "job.deleted": ({ kind }) => [kind && `of its ${JOBS[kind]}`],
  "key.created": ({ role, expires }) => [role, expires && `expires ${moment(expires)}`],
  "population.budget_changed": ({ before, to, per, per_before }) => [
    `from ${before}${SPANS[per_before] ?? ""} to ${to}${SPANS[per] ?? ""}`,
  ],
};

function request({ table, format, start, end, where, ...details }) {
  const numbers = ["snapshot", "samples", "scale", "node_count", "seed"].filter(
    (name) => (details[name] ?? null) !== null,
  );
  return [
    (table ?? "edges") + (format ? ` as ${format}` : ""),
    start && `from ${start}`,
    end && `to ${end}`,
    where > 0 && `conditions: ${where}`,
    ...numbers.map((name) => `${name} ${details[name]}`),
  ];
}

/** For a kind of event that has no wording of its own. */
function plainly({ name, version, model_id, ...details }) {
  return Object.entries(details).map(([key, value]) => value !== null && `${key}: ${value}`);
}

const title = (action) => sentence(action.replace(".", " ").replace("generation", "stored result"));

/** Previews that follow each other are one row, since a page of charts takes several. */
function mergeRepeats(events) {
  const act = ({ actor, action, subject, details }) =>
    JSON.stringify([actor, action, subject, { ...details, format: null }]);
  const repeats = (last, event) =>
    event.action.endsWith(".previewed") &&
    act(last) === act(event) &&
    Date.parse(last.created_at) - Date.parse(event.created_at) < MERGED_MILLISECONDS;
  const merged = [];
  for (const event of events) {
    if (merged.length && repeats(merged.at(-1), event)) merged.at(-1).times++;
    else merged.push({ ...event, times: 1 });
  }
  return merged;
}

function row({ created_at, actor, action, subject, details, names, times }) {
  const name = (id) => nameOf({ id, name: names[id] });
  const said = (DETAILS[action] ?? plainly)(details, name);
  const parts = [...said, times > 1 && `${times} times`].filter(Boolean).join("; ");
  return [
    moment(created_at),
    actor,
    title(action),
    h("strong", name(details.subject_id ?? details.model_id ?? subject)),
    parts ? parts[0].toUpperCase() + parts.slice(1) : null,
  ];
}

/** The card, and a function that loads its rows again. */
export async function eventsCard() {
  const list = h("div.stack", { "aria-live": "polite" });
  let shown = {};
  async function show(filter = shown) {
    const header = ["When", "Who", "What", "Subject", "Details"];
    const rows = await listing(address("/v1/events", (shown = filter)), header, row, mergeRepeats);
    if (filter === shown) fill(list, rows ?? h("p.faint", "No event matches."));
  }
  const actions = (await schemasOf("/v1/events", "get"))("action").enum;
  const filters = fields(
    select("What", { name: "action" }, [["", "Anything"], ...actions.map((id) => [id, title(id)])]),
    input("Who", { name: "actor", placeholder: "A key's whole name" }),
    input("Subject", { name: "name", placeholder: "Part of a name" }),
  );
  const filter = form(filters, "Filter", show);
  filter.elements.action.addEventListener("change", () =>
    show(valuesOf(filter)).catch((problem) => fill(list, problemNotice(problem))),
  );
  await show();
  return [card("Events", null, filter, list), () => show()];
}
