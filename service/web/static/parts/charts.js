// Charts of counts with their intervals, as plain SVG.

import { fill, h, svg } from "../dom.js";
import { count } from "./words.js";

const HEIGHT = 200;
const MARGIN = { left: 52, right: 6, top: 8, bottom: 22 };
const NARROWEST_BAR = 6; // closer intervals than this are drawn as one band
export const LETTER = 7; // about how wide one is, in pixels

/** `draw` gives the drawing's height and parts for a width, so that text keeps its size. */
export function figure(title, about, draw) {
  const advice = "Point at any part for its figures.";
  const reading = h("small.reading", advice);
  const read = ({ target }) =>
    fill(reading, target.closest("g")?.querySelector("title").textContent ?? advice);
  const frame = h("div", { onpointerover: read });
  let drawn = 0;
  function redraw() {
    const width = frame.clientWidth;
    if (!width || width === drawn) return;
    const [height, parts] = draw((drawn = width));
    const attributes = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title };
    fill(frame, svg("svg", attributes, parts));
  }
  // A frame later, since drawing changes the size that is observed.
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(frame);
  return h("figure.chart", h("figcaption", h("h3", title), h("small", about)), frame, reading);
}

export const whole = (number) => count(Math.round(number));

export const range = ({ low, high }) => `${whole(low)} to ${whole(high)}`;

export const tip = (name, row) => svg("title", `${name}: ${whole(row.count)} (${range(row)})`);

/** The least of 1, 2 or 5 times a power of ten that reaches `value`. */
export function roundAbove(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].find((each) => each * power >= value) * power;
}

/** A bar for each row, at `place(row)` along the axis. `label` names a place. */
export function barChart(width, rows, place, label) {
  const places = rows.map(place);
  const [first, span] = [places[0], places.at(-1) - places[0] + 1];
  const step = (width - MARGIN.left - MARGIN.right) / span;
  const x = (at) => MARGIN.left + (at - first + 0.5) * step;
  const ticks = roundTicks(Math.max(...rows.map((row) => row.high), 1));
  const base = HEIGHT - MARGIN.bottom;
  const y = (value) => base - (value / ticks.at(-1)) * (base - MARGIN.top);

  const level = (value) => [
    svg("path.grid", { d: `M${MARGIN.left} ${y(value)}H${width - MARGIN.right}` }),
    svg("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, whole(value)),
  ];
  const mark = (row) => {
    const [at, half] = [x(place(row)), Math.min(step * 0.2, 5)];
    const across = (value, reach) => `M${at - reach} ${y(value)}h${2 * reach}`;
    const column = (kind, from, to, width) =>
      svg(`rect.${kind}`, { x: at - width / 2, y: y(to), width, height: y(from) - y(to) });
    const band = () => [
      column("band", row.low, row.high, step),
      svg("path.estimate", { d: across(row.count, step / 2) }),
    ];
    const bar = () => [
      column("bar", 0, row.count, step * 0.8),
      svg("path.whisker", {
        d: `${across(row.low, half)}${across(row.high, half)}M${at} ${y(row.low)}V${y(row.high)}`,
      }),
    ];
    const target = column("target", 0, ticks.at(-1), step);
    return svg(
      "g.mark",
      tip(label(place(row)), row),
      target,
      step < NARROWEST_BAR ? band() : bar(),
    );
  };
  const room = label(places.at(-1)).length * LETTER;
  const every = Math.ceil((room + 2 * LETTER) / step);
  const named = Array.from({ length: Math.ceil(span / every) }, (_, n) => first + n * every);
  const name = (at) =>
    x(at) + room / 2 <= width &&
    svg("text", { x: x(at), y: HEIGHT - 6, "text-anchor": "middle" }, label(at));
  return [HEIGHT, [ticks.map(level), rows.map(mark), named.map(name)]];
}

/** From zero to a round number that is at least `most`. */
function roundTicks(most) {
  const step = Math.max(roundAbove(most / 4), 1);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, n) => n * step);
}
