// Charts of counts with their intervals, as plain SVG.

import { h, svg } from "../dom.js";
import { count } from "./words.js";

const [WIDTH, HEIGHT] = [480, 200];
const MARGIN = { left: 52, right: 6, top: 8, bottom: 22 };
const MOST_WHISKERS = 62; // more intervals than this are drawn as one band
const MAP = { width: 960, height: 520, margin: 24, thickest: 9, largest: 13 };

export const figure = (title, about, ...contents) =>
  h("figure.chart", h("figcaption", h("h3", title), h("small", about)), contents);

const whole = (number) => count(Math.round(number));

export const range = ({ low, high }) => `${whole(low)} to ${whole(high)}`;

const tip = (name, row) => svg("title", `${name}: ${whole(row.count)} (${range(row)})`);

/** A bar for each row, at `place(row)` along the axis. `label` names a place. */
export function barChart(title, rows, place, label) {
  const places = rows.map(place);
  const [first, span] = [places[0], places.at(-1) - places[0] + 1];
  const step = (WIDTH - MARGIN.left - MARGIN.right) / span;
  const x = (at) => MARGIN.left + (at - first + 0.5) * step;
  const ticks = roundTicks(rows.reduce((most, row) => Math.max(most, row.high), 1));
  const base = HEIGHT - MARGIN.bottom;
  const y = (value) => base - (value / ticks.at(-1)) * (base - MARGIN.top);
  const dense = span > MOST_WHISKERS;

  const level = (value) => [
    svg("path.grid", { d: `M${MARGIN.left} ${y(value)}H${WIDTH - MARGIN.right}` }),
    svg("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, whole(value)),
  ];
  const mark = (row) => {
    const [at, half] = [x(place(row)), Math.min(step * 0.2, 5)];
    const across = (value, reach) => `M${at - reach} ${y(value)}h${2 * reach}`;
    const column = (kind, from, to, width) =>
      svg(`rect.${kind}`, { x: at - width / 2, y: y(to), width, height: y(from) - y(to) });
    const whisker = `${across(row.low, half)}${across(row.high, half)}M${at} ${y(row.low)}V${y(row.high)}`;
    const shapes = dense
      ? [column("band", row.low, row.high, step), svg("path.estimate", { d: across(row.count, step / 2) })]
      : [column("bar", 0, row.count, step * 0.8), svg("path.whisker", { d: whisker })];
    return svg("g.mark", tip(label(place(row)), row), shapes);
  };
  const every = Math.ceil(span / (label(first).length > 5 ? 4 : 8));
  const named = Array.from({ length: Math.ceil(span / every) }, (_, n) => first + n * every);
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ticks.map(level),
    rows.map(mark),
    named.map((at) => svg("text", { x: x(at), y: HEIGHT - 6, "text-anchor": "middle" }, label(at))),
  );
}

/** From zero to a round number that is at least `most`. */
function roundTicks(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = Math.max([1, 2, 5, 10].find((each) => each * power >= most / 4) * power, 1);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, n) => n * step);
}

/** Both are GeoJSON features. The dark core of each is its `low`, and the pale rim its `high`. */
export function flowMap(title, flows, nodes) {
  const project = projection(nodes.map((node) => node.geometry.coordinates), flows);
  const most = (features) => Math.max(...features.map((each) => each.properties.high), 1);
  const [widest, largest] = [most(flows), most(nodes)];
  const both = (shape) => [shape("high"), shape("low")];

  const line = ({ geometry, properties: row }) => {
    const [[x1, y1], [x2, y2]] = geometry.coordinates.map(project);
    // Bent to the right, so that the two directions lie apart.
    const bend = `${(x1 + x2) / 2 - (y2 - y1) / 6} ${(y1 + y2) / 2 + (x2 - x1) / 6}`;
    const d = `M${x1} ${y1}Q${bend} ${x2} ${y2}`;
    const stroke = (end) => svg(`path.${end}`, { d, "stroke-width": (row[end] / widest) * MAP.thickest });
    return svg("g.flow", tip(`${row.source} to ${row.target}`, row), both(stroke));
  };
  const dot = ({ geometry, properties: row }) => {
    const [cx, cy] = project(geometry.coordinates);
    const disc = (end) => svg(`circle.${end}`, { cx, cy, r: Math.sqrt(row[end] / largest) * MAP.largest });
    return svg("g.node", tip(`From ${row.source}`, row), both(disc));
  };
  return svg(
    "svg.map",
    { viewBox: `0 0 ${MAP.width} ${MAP.height}`, role: "img", "aria-label": title },
    nodes.map(dot),
    flows.toReversed().map(line),
  );
}

/** Equirectangular, framed on the largest flows, so that an outlying node does not shrink them. */
function projection(places, flows) {
  const ends = flows.flatMap((flow) => flow.geometry.coordinates);
  const extent = (axis) => {
    const values = (ends.length ? ends : places).map((place) => place[axis]);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return [(least + most) / 2, Math.max(most - least, 1e-6)];
  };
  const [[lon, across], [lat, up]] = [extent(0), extent(1)];
  const narrowing = Math.cos((lat * Math.PI) / 180);
  const scale = Math.min(
    (MAP.width - 2 * MAP.margin) / (across * narrowing),
    (MAP.height - 2 * MAP.margin) / up,
  );
  return ([x, y]) => [
    MAP.width / 2 + (x - lon) * narrowing * scale,
    MAP.height / 2 - (y - lat) * scale,
  ];
}
