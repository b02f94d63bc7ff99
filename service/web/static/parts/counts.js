// What a model's data looks like, with its error bars, before anything is downloaded.

import { address, get } from "../api.js";
import { fill, h, inView } from "../dom.js";
import { form } from "./actions.js";
import { barChart, figure, range, whole } from "./charts.js";
import { card, table } from "./display.js";
import { fields, more, select, tick } from "./fields.js";
import { flowMap, nodeNames } from "./map.js";
import { save } from "./saving.js";
import { patiently } from "./watching.js";
import { count } from "./words.js";

const MOST = { flows: 150, nodes: 1000, listed: 5, dates: 1100 };
const DAY = 86_400_000;
const FORMATS = { csv: "CSV", parquet: "Parquet", json: "JSON", geojson: "GeoJSON" };

/** It counts once it comes into view, so that the rest of the page does not wait for it. */
export function countsCard(page, model) {
  const body = h("div.stack", h("p.faint", "Counting…"));
  inView(body)
    .then(() => glance(page, model))
    .then(
      (contents) => fill(body, contents),
      (problem) => fill(body, h("p.faint", problem.message)),
    );
  return card(
    "Counts with error bars",
    "Nine times in ten, the real count lies within the range that is shown.",
    body,
    downloadForm(page, model),
  );
}

async function glance(page, model) {
  const { counts_by: known, mapped } = model.description;
  const counts = (by, query) =>
    patiently(page.signal, () =>
      get(model.links.counts, { by, format: "json", preview: true, ...query }),
    );
  const features = async (by, top) =>
    (await counts(by, { top, format: "geojson" })).features.filter((each) => each.geometry);
  const [total] = await counts("");
  const [hours, dates, largest, flows, nodes] = await Promise.all([
    known.includes("hour") ? counts("hour") : [],
    known.includes("date") ? counts("date") : [],
    counts("source,target", { top: MOST.listed }),
    mapped ? features("source,target", MOST.flows) : [],
    mapped ? features("source", MOST.nodes) : [],
  ]);
  const chart = (title, about, rows, ...axis) =>
    rows.length > 1 && figure(title, about, (width) => barChart(width, rows, ...axis));
  const name = nodeNames(nodes);
  const cells = (row) => [name(row.source), name(row.target), whole(row.count), range(row)];
  const moving = flows.filter(({ properties: row }) => row.source !== row.target);
  return [
    h("p", h("strong", whole(total.count)), ` edges in all (${range(total)}).`),
    nodes.length > 0 &&
      figure(
        "Largest flows",
        "Lines are flows, which bend to their right, and circles are departures. The solid core is the low end of the range, and the pale rim the high end.",
        (width) => flowMap(width, moving, nodes, name),
      ),
    h(
      "div.pair",
      chart(
        "By hour",
        "Over all dates.",
        hours,
        (row) => row.hour,
        (hour) => `${hour}:00`,
      ),
      chart(
        "By date",
        dates.length > MOST.dates ? `The last ${count(MOST.dates)}.` : "As they were learned.",
        dates.slice(-MOST.dates),
        (row) => Date.parse(row.date) / DAY,
        (day) => new Date(day * DAY).toISOString().slice(0, 10),
      ),
    ),
    table(["From", "To", "Count", "Range"], largest.map(cells)),
  ];
}

function downloadForm(page, model) {
  const { counts_by: known, mapped } = model.description;
  const outcome = h("div.stack", { "aria-live": "polite" });
  const choice = (name, place) => tick(name, { name: "by[]", value: name, checked: place < 2 });
  const formats = Object.entries(FORMATS).filter(([name]) => mapped || name !== "geojson");
  const contents = [
    h("fieldset", h("legend", "Count by"), known.map(choice)),
    fields(select("File type", { name: "format" }, formats)),
  ];
  const download = ({ by = [], format }) =>
    save(page, address(model.links.counts, { by: by.join(), format }), outcome);
  return more("A table of your own", form(contents, "Download counts", download), outcome);
}
