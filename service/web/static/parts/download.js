// Asking a model for data.

import { address, get } from "../api.js";
import { fill, h } from "../dom.js";
import { button, form, valuesOf } from "./actions.js";
import { card, notice, records } from "./display.js";
import { fields, input, more, select, tick, TIME_INPUTS } from "./fields.js";
import { save } from "./saving.js";

const FORMATS = Object.entries({
  csv: "CSV",
  parquet: "Parquet",
  json: "JSON",
  ndjson: "JSON Lines",
  graphs: "networkx graphs",
});
const PREVIEW = { samples: 8, rows: 8 };

export function downloadCard(page, model) {
  const { axis, start, end, columns } = model.description;
  const unit = axis === "plain" ? "time" : TIME_INPUTS[axis];
  const bound = (label, name, value) =>
    input(label, { name, type: TIME_INPUTS[axis], value: axis === "plain" ? null : value });
  const number = (label, name, placeholder, hint) =>
    input(label, { name, type: "number", step: name === "scale" ? "any" : 1, placeholder }, hint);
  const url = ({ format, ...query }) =>
    format === "graphs"
      ? address(model.links.graphs, query)
      : address(model.links.edges, { format, ...query });

  const [outcome, code] = [h("div.stack", { "aria-live": "polite" }), h("pre")];
  const contents = [
    fields(
      bound(`First ${unit}`, "start", start),
      bound(`Last ${unit}`, "end", end),
      select("Format", { name: "format" }, FORMATS),
    ),
    more(
      "More options",
      fields(
        number("Scale", "scale", 1, "2 gives twice the usual volume."),
        number("Samples", "samples", null, "An exact number, in place of a scale."),
        model.engine === "ties" &&
          number("Nodes", "node_count", null, "Grows or shrinks the graph to this many."),
        number("Seed", "seed", null, "The same seed gives the same file."),
        columns.filter((column) => column.values?.length).map(conditionMenu),
      ),
      tick(
        "A plausible version",
        { name: "plausible", value: "true" },
        "Each seed then differs as the real data might. Repeat an analysis on several for its error bar.",
      ),
      h("div.field", h("small", "The same from a script:"), code),
    ),
  ];

  function download(values) {
    const seed = values.seed ?? crypto.getRandomValues(new Uint32Array(1))[0];
    return save(page, url({ ...values, seed }), outcome, { remark: `Its seed is ${seed}.` });
  }

  async function preview() {
    const small = {
      format: "json",
      scale: null,
      node_count: null,
      samples: PREVIEW.samples,
      preview: true,
    };
    const query = { ...valuesOf(element), ...small };
    const rows = (await get(url(query))).slice(0, PREVIEW.rows);
    fill(outcome, records(rows, columns));
  }

  const element = form(contents, "Download", download, button("Preview", preview));
  const showCode = () => {
    const call = `'${location.origin}${url(valuesOf(element))}'`;
    code.textContent = `curl --fail -OJ -H "Authorization: Bearer $TGGAN_KEY" ${call}`;
  };
  element.addEventListener("input", showCode);
  showCode();
  return card(
    "Synthetic data",
    axis === "plain"
      ? "Leave the times empty for about as much as the model learned from."
      : "Any dates will do. Those outside the learned period are typical ones.",
    element,
    outcome,
  );
}

function conditionMenu({ name, values }) {
  const known = values.filter((value) => value !== null);
  const choices = known.map((value) => [`${name}:${value}`, String(value)]);
  return select(name, { name: "where[]" }, [["", "Any"], ...choices]);
}
