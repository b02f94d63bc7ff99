// A dataset's table of nodes. Its columns are shown before it is added.

import { address, call, get } from "../api.js";
import { fill, focus, h } from "../dom.js";
import { destructive, form, problemNotice, valuesOf } from "./actions.js";
import { card, notice, table } from "./display.js";
import { input, more, tick } from "./fields.js";
import { count } from "./words.js";

const COLUMNS = { key: "Key", name: "Names", lat: "Latitudes", lon: "Longitudes" };

export function nodesCard(found, onChange) {
  const body = h("div.stack");
  const put = ({ file, ...query }) => call("PUT", address(found.links.nodes, query), file);

  function show(dataset) {
    const { listed_nodes, nodes_public } = dataset;
    const listed = listed_nodes !== null;
    const state = `It has ${count(listed_nodes)} nodes and is ${nodes_public ? "public" : "not public"}.`;
    const shown = h("div.stack", { "aria-live": "polite" }, columns(dataset));
    const contents = [
      listed && notice("good", state),
      input("Table of nodes", { name: "file", type: "file", required: true }),
      tick(
        "Anyone may know this table",
        { name: "public", value: "true", checked: nodes_public },
        "A private model uses it only then, and consumers get all its columns.",
      ),
      more(
        "Name its columns",
        Object.entries(COLUMNS).map(([name, label]) =>
          input(label, { name, placeholder: "Automatic" }),
        ),
      ),
      shown,
    ];
    let asked = 0;
    async function preview() {
      const [values, turn] = [valuesOf(attach), ++asked];
      if (!values.file?.name) return;
      const said = await put({ ...values, dry_run: true }).then(
        (seen) => columns(seen, values.file.name),
        problemNotice,
      );
      if (turn === asked) fill(shown, said);
    }
    async function send(values) {
      asked++;
      // A refused file must not hold the training back.
      const forget = (problem) => {
        attach.elements.file.value = "";
        fill(shown, columns(dataset));
        throw problem;
      };
      changed(await put(values).catch(forget));
    }
    const label = listed ? "Replace the table" : "Add the table";
    const attach = form(contents, label, send, listed && remove());
    attach.querySelector(".primary").classList.remove("primary");
    attach.addEventListener("change", preview);
    fill(body, attach);
  }

  const remove = () =>
    destructive(
      "Remove the table",
      "Remove the table of nodes?",
      "Later trainings do without it. Models that were trained with it keep it.",
      async () => {
        await call("DELETE", found.links.nodes);
        changed(await get(found.links.self));
      },
    );

  function changed(dataset) {
    show(dataset);
    focus(body);
    onChange();
  }

  show(found);
  const about =
    "Optional. A list of all stops, with coordinates, improves a private model and gives the report a map. Add it before you train.";
  return card("Nodes", about, body);
}

/** `file` is the name of a table that is not added yet. */
function columns({ node_table, nodes_public }, file) {
  if (!node_table) return null;
  const { columns, preview, taken_from } = node_table;
  const what = nodes_public
    ? `Consumers ${file ? "will get" : "get"} these columns`
    : "Private models do not use these columns";
  const cells = (row) => columns.map((name) => String(row[name] ?? ""));
  const origin = ([name, label]) => `${label}: ${taken_from[name] ?? "none found"}.`;
  return [
    taken_from && h("p", Object.entries(COLUMNS).map(origin).join(" ")),
    h("p", `${what}${file ? ` of ${file}` : ""}:`),
    h("div.rows", table(columns, preview.map(cells))),
  ];
}
