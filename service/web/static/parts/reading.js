// How a file was understood.

import { h } from "../dom.js";
import { explain } from "../messages.js";
import { badge, figures, notice, table } from "./display.js";
import { more } from "./fields.js";
import { count, period, sentence } from "./words.js";

export function counts(summary) {
  const shown = figures({
    Edges: count(summary.edges),
    Nodes: count(summary.nodes),
    [sentence(summary.people_are)]: count(summary.people),
    Samples: count(summary.samples),
    Window: summary.window,
    Period: period(summary.first_time, summary.last_time),
  });
  const oddities = Object.entries({
    "from a node to itself": summary.self_loops,
    "repeat an earlier one": summary.duplicates,
    "outside the period": summary.outside_period,
  }).flatMap(([what, number]) => (number ? `${count(number)} ${what}` : []));
  const skipped = summary.skipped.map((row) => [String(row.line), row.reason]);
  return [
    shown,
    oddities.length > 0 && h("p.faint", `Edges: ${oddities.join(", ")}.`),
    summary.notes.map((note) => notice("warn", explain(note))),
    summary.skipped_rows > 0 &&
      more(`Rows skipped: ${count(summary.skipped_rows)}`, table(["Line", "Why"], skipped)),
  ];
}

/** `control` can give a column's cell something to change it with. */
export function columnTable(summary, control = () => null) {
  const row = (column) => [
    h("strong", column.name),
    control(column) ?? badge(sentence(column.role), column.modelled ? "good" : ""),
    h("span.faint", column.detail),
  ];
  return h("div.columns", table(["Column", "Read as", "Meaning"], summary.columns.map(row)));
}
