// The pieces from which views are made.

import { get } from "../api.js";
import { h } from "../dom.js";
import { button } from "./actions.js";
import { sentence } from "./words.js";

const STEPS = ["Upload", "Check", "Train", "Review", "Release"];
const STATUS = {
  queued: ["Waiting", ""],
  running: ["Training", "warn"],
  succeeded: ["Ready", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", ""],
};

function titled(tag, title, about, beside) {
  const text = h("div", h(tag, title), about && h("p", about));
  return h("div.heading", text, beside.length > 0 && h("div.row", beside));
}

export const pageTitle = (title, about, ...beside) => titled("h1", title, about, beside);

export const card = (title, about, ...contents) =>
  h("section.card", { "aria-label": title }, titled("h2", title, about, []), contents);

export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);

export const statusBadge = (status) => badge(...STATUS[status]);

export const privacyBadge = ({ epsilon }) =>
  epsilon === null ? badge("Not private", "warn") : badge(`Private, epsilon ${epsilon}`, "good");

export const notice = (tone, ...contents) => h(`div.notice.${tone}`, contents);

export const link = (text, href) => h("a", { href }, text);

export function steps(current) {
  const step = (name) => h("li", { "aria-current": name === current && "step" }, h("span", name));
  return h("ol.steps", { "aria-label": "Steps" }, STEPS.map(step));
}

/** Labels with their values. Those with none are left out. */
export function figures(values) {
  const known = Object.entries(values).filter(([, value]) => (value ?? null) !== null);
  return h(
    "dl.figures",
    known.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

export function points(title, items, tone = "") {
  const item = (text) => h("li", text[0].toUpperCase() + text.slice(1));
  return (
    items.length > 0 && h(`div.points.${tone}`, h("h3", sentence(title)), h("ul", items.map(item)))
  );
}

function tableRows(header, rows) {
  const cell = (value, place) => h("td", { "data-label": header[place] }, [value ?? "–"]);
  return rows.map((values) => h("tr", values.map(cell)));
}

export function table(header, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      header.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  return h("div.scroll", h("table", head, h("tbody", tableRows(header, rows))));
}

/** Rows of data, as objects, in the order of `columns`. */
export function records(rows, columns) {
  const all = new Set(columns.map((column) => column.name));
  const names = [...all].filter((name) => rows.some((row) => Object.hasOwn(row, name)));
  const cells = (row) => names.map((name) => String(row[name] ?? ""));
  return h("div.rows", table(names, rows.map(cells)));
}

export const emptyList = (title, advice) => titled("h2", title, advice, []);

export const listing = async (path, ...how) => pagedTable(await get(path), ...how);

/**
 * A collection's first page as a table, with a button for the next. Null if it is empty.
 * `merge` can make fewer rows of a page's items.
 */
export function pagedTable(page, header, cells, merge = (items) => items) {
  if (!page.items.length) return null;
  const rows = () => merge(page.items).map(cells);
  const list = table(header, rows());
  const more = button("Show more", async () => {
    page = await get(page.next);
    list.querySelector("tbody").append(...tableRows(header, rows()));
    more.hidden = !page.next;
  });
  return [h("div.listing", list), page.next && h("div.row", more)];
}
