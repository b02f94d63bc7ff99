// A map of flows with their intervals, as plain SVG.

import { svg } from "../dom.js";
import { LETTER, roundAbove, tip } from "./charts.js";

const [TALLEST, MARGIN, LINE] = [520, 28, 14];
const [THICKEST, LARGEST] = [9, 13];
const [MOST_NAMES, LONGEST_NAME] = [12, 24];
const KM_IN_A_DEGREE = 111.2;
const H3_CELL = /^8[0-9a-f]{14}$/;

/** A function that names a node. A cell of the grid goes by its latitude and longitude. */
export function nodeNames(nodes) {
  const centre = ({ coordinates }) => coordinates.toReversed().map((each) => each.toFixed(3));
  const cells = nodes.filter(({ properties }) => H3_CELL.test(properties.source));
  const names = new Map(cells.map((cell) => [cell.properties.source, centre(cell.geometry)]));
  return (node) => names.get(node)?.join(", ") ?? String(node);
}

/**
 * `flows` and `nodes` are GeoJSON features, largest first. The solid core of each is its `low`, and
 * the pale rim its `high`. `name` gives what a node is called.
 */
export function flowMap(width, flows, nodes, name) {
  const height = Math.min(width, TALLEST);
  const ends = flows.flatMap((flow) => flow.geometry.coordinates);
  const framed = ends.length ? ends : nodes.map((node) => node.geometry.coordinates);
  const { project, perKm } = projection(framed, width, height);
  const most = (features) => Math.max(...features.map((each) => each.properties.high), 1);
  const [widest, largest] = [most(flows), most(nodes)];
  const both = (shape) => [shape("high"), shape("low")];
  const radius = (value) => Math.sqrt(value / largest) * LARGEST;

  const line = ({ geometry, properties: row }) => {
    const [[x1, y1], [x2, y2]] = geometry.coordinates.map(project);
    // Bent to the right, so that the two directions lie apart.
    const bend = `${(x1 + x2) / 2 - (y2 - y1) / 6} ${(y1 + y2) / 2 + (x2 - x1) / 6}`;
    const d = `M${x1} ${y1}Q${bend} ${x2} ${y2}`;
    const stroke = (end) =>
      svg(`path.${end}`, { d, "stroke-width": (row[end] / widest) * THICKEST });
    return svg("g.flow", tip(`${name(row.source)} to ${name(row.target)}`, row), both(stroke));
  };
  const dots = nodes.map(({ geometry, properties }) => [project(geometry.coordinates), properties]);
  const dot = ([[cx, cy], row]) => {
    const disc = (end) => svg(`circle.${end}`, { cx, cy, r: radius(row[end]) });
    return svg("g.node", tip(`From ${name(row.source)}`, row), both(disc));
  };
  const labels = dots
    .slice(0, MOST_NAMES)
    .map(([[x, y], row]) => ({ x, y: y - radius(row.high) - 3, text: name(row.source) }));
  const parts = [
    svg("rect.ground", { width, height, rx: 8 }),
    flows.toReversed().map(line),
    dots.map(dot),
    names(labels, width, height),
    scaleBar(perKm, width, height),
  ];
  return [height, parts];
}

/** Equirectangular, framed on `places`, so that an outlying node does not shrink the flows. */
function projection(places, width, height) {
  const extent = (axis) => {
    const values = places.map((place) => place[axis]);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return [(least + most) / 2, Math.max(most - least, 1e-3)];
  };
  const [[lon, across], [lat, up]] = [extent(0), extent(1)];
  const narrowing = Math.cos((lat * Math.PI) / 180);
  const scale = Math.min((width - 2 * MARGIN) / (across * narrowing), (height - 2 * MARGIN) / up);
  return {
    project: ([x, y]) => [
      width / 2 + (x - lon) * narrowing * scale,
      height / 2 - (y - lat) * scale,
    ],
    perKm: scale / KM_IN_A_DEGREE,
  };
}

/** A name is left out where it would cover that of a busier node. */
function names(labels, width, height) {
  const placed = [];
  for (const { x: at, y, text: whole } of labels) {
    const text = whole.length > LONGEST_NAME ? `${whole.slice(0, LONGEST_NAME - 1)}…` : whole;
    const half = (text.length * LETTER) / 2 + 4;
    const x = Math.min(Math.max(at, half), width - half);
    const apart = (other) =>
      Math.abs(other.y - y) > LINE || Math.abs(other.x - x) > other.half + half;
    const inside = at > 0 && at < width && y > LINE / 2 && y < height;
    if (inside && placed.every(apart)) placed.push({ x, y, half, text });
  }
  return placed.map(({ x, y, text }) => svg("text.name", { x, y, "text-anchor": "middle" }, text));
}

function scaleBar(perKm, width, height) {
  const km = roundAbove(width / 12 / perKm);
  const text = km < 1 ? `${Math.round(km * 1000)} m` : `${km} km`;
  return [
    svg("path.scale", { d: `M10 ${height - 14}v4h${km * perKm}v-4` }),
    svg("text", { x: 16 + km * perKm, y: height - 8 }, text),
  ];
}
