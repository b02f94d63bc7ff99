// Labelled inputs.

import { get } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "./words.js";

let made = 0;
let openapi;

function labelled(label, control, hint) {
  control.id = `field-${++made}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const small = hint && h("small", { id: `${control.id}-hint` }, hint);
  return h("div.field", h("label", { for: control.id }, label), control, small);
}

export const input = (label, attributes, hint) =>
  labelled(label, h("input", { autocomplete: "off", ...attributes }), hint);

/** `choices` are pairs of a value and its text. */
export function select(label, { value: chosen, ...attributes }, choices, hint) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return labelled(label, h("select", attributes, choices.map(option)), hint);
}

export function tick(label, attributes, hint) {
  const text = h("span", label, hint && h("small", hint));
  return h("label.tick", h("input", { type: "checkbox", ...attributes }), text);
}

/** The type of input for a time on each axis. */
export const TIME_INPUTS = { calendar: "date", months: "month", plain: "text" };

export const fields = (...contents) => h("div.fields", contents);

export const more = (title, ...contents) =>
  h("details", h("summary", title), h("div.stack", contents));

/** A function that gives the schema of a call's option, as the API's own document has it. */
export async function schemasOf(path, method) {
  openapi ??= await get("/openapi.json");
  const { parameters = [], requestBody } = openapi.paths[path][method];
  const resolve = (schema) => openapi.components.schemas[schema?.$ref?.split("/").pop()] ?? schema;
  const schemas = {
    ...Object.fromEntries(parameters.map((each) => [each.name, { ...each.schema, ...each }])),
    ...resolve(requestBody?.content["application/json"]?.schema)?.properties,
  };
  return (name) => {
    const { description, default: preset, anyOf, ...plain } = schemas[name];
    return { ...resolve(anyOf?.[0] ?? plain), description, preset };
  };
}

/** A function that makes the input for an option of a POST. */
export async function optionsOf(path) {
  const schemaOf = await schemasOf(path, "post");
  return (name, value) => {
    const { description, preset, ...kind } = schemaOf(name);
    const choices = kind.enum?.map((each) => [each, each]) ?? (kind.type === "boolean" && YES_NO);
    if (choices) {
      const automatic = (preset ?? null) === null ? [["", "Automatic"]] : [];
      const attributes = { name, value: value ?? String(preset ?? "") };
      return select(sentence(name), attributes, [...automatic, ...choices], description);
    }
    const type = ["number", "integer"].includes(kind.type) ? "number" : "text";
    const step = kind.type === "integer" ? 1 : "any";
    const attributes = { name, value, type, step, placeholder: preset };
    return input(sentence(name), attributes, description);
  };
}

const YES_NO = [
  ["true", "Yes"],
  ["false", "No"],
];
