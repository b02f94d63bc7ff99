// The menus that say which column is what.

import { h } from "../dom.js";
import { input, select } from "./fields.js";
import { sentence } from "./words.js";

const ROLES = {
  source: "Where a trip starts: a stop, or a latitude.",
  target: "Where it ends.",
  time: "When it starts, or on which date.",
  end_time: "When it ends.",
  person: "Whose trip it is. Privacy protects these ids.",
  sample: "What groups edges into separate graphs.",
  count: "How many trips a row stands for.",
};
const OPTIONAL = ["end_time", "person", "sample", "count"];
/** The roles that can take a second column, with its label and its hint. */
const SECOND = {
  source: ["Source longitude", "If the source is a latitude."],
  target: ["Target longitude", "If the target is a latitude."],
  time: ["Time of day", "If it has a column of its own."],
  end_time: ["End time of day", "If it has a column of its own."],
};

/** `summary` is null where the file was refused, and `columns` is empty if it has no table. */
export function roleMenus(options, columns, summary) {
  const control = (role) =>
    columns.length
      ? menus(role, options[role], columns, summary)
      : input(
          sentence(role),
          { name: role, value: options[role], placeholder: "Automatic" },
          ROLES[role],
        );
  return h("div.thirds", Object.keys(ROLES).map(control));
}

/** A form's values, with each role's two columns as the one option that the service takes. */
export function joinRoles(values) {
  const options = { ...values };
  for (const role of Object.keys(SECOND)) {
    if (options[`second_${role}`]) options[role] += `,${options[`second_${role}`]}`;
    delete options[`second_${role}`];
  }
  return options;
}

function menus(role, value, columns, summary) {
  const [first, second] = role in SECOND ? split(value, columns) : [value];
  const named = columns.map((name) => [name, name]);
  const choices = new Map([
    ["", summary && !value ? `Automatic: ${found(role, summary)}` : "Automatic"],
    ...named,
    ...(OPTIONAL.includes(role) ? [["none", "None"]] : []),
  ]);
  if (first && !choices.has(first)) choices.set(first, first);
  const main = select(sentence(role), { name: role, value: first }, [...choices], ROLES[role]);
  if (!(role in SECOND)) return main;

  const [label, hint] = SECOND[role];
  const attributes = { name: `second_${role}`, value: second };
  const other = select(label, attributes, [["", "None"], ...named], hint);
  const follow = () => {
    other.hidden = !columns.includes(main.querySelector("select").value);
    other.querySelector("select").disabled = other.hidden;
  };
  main.addEventListener("input", follow);
  follow();
  return h("div.stack", main, other);
}

/** The two columns that an option names, or else the option whole. A name may hold a comma. */
function split(value, columns) {
  const rest = (name) => value.slice(name.length + 1);
  const starts = (name) => value?.startsWith(`${name},`) && columns.includes(rest(name));
  const first = !columns.includes(value) && columns.find(starts);
  return first ? [first, rest(first)] : [value];
}

function found(role, { columns }) {
  const having = (role) => columns.filter((each) => each.role === role).map((each) => each.name);
  return having(`${role}_point`).join(", ") || (having(role)[0] ?? "none");
}
