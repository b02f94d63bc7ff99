import { h } from "../dom.js";
import { card, link, listing, pageTitle, steps } from "../parts/display.js";
import { count, moment } from "../parts/words.js";
import { choose } from "./upload.js";

export async function datasets() {
  const header = ["Name", "Edges", "Nodes", "People", "Uploaded"];
  const list = await listing("/v1/datasets", header, (each) => [
    link(each.name, `#/datasets/${each.id}`),
    ...[each.edges, each.nodes, each.people].map(count),
    moment(each.created_at),
  ]);
  return [
    steps("Upload"),
    pageTitle("Datasets", "Real edge lists, such as trips. Only owners can see them."),
    dropArea(),
    list && card("Uploaded", null, list),
  ];
}

function dropArea() {
  const hover = (over) => () => area.classList.toggle("over", over);
  const take = (files) => files.length > 0 && choose(files);
  const area = h(
    "label.drop",
    {
      ondragover: hover(true),
      ondragleave: hover(false),
      ondrop: (event) => take(event.dataTransfer.files),
    },
    h("input.unseen", {
      type: "file",
      multiple: true,
      onchange: (event) => take(event.target.files),
    }),
    h("strong", "Drop an edge list here, or choose a file"),
    h("span.faint", "One row for each trip or contact: from, to, when, and perhaps who."),
    h("small", "CSV, text, JSON, Parquet or Excel, also zipped. Several files become one dataset."),
  );
  return area;
}
