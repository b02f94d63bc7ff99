// The service words its messages for programs. Here they come to name the page's controls.

import { sentence } from "./parts/words.js";

const VALUES = new Map(Object.entries({ true: "Yes", false: "No", none: "None" }));
const REAL_ROWS = "choose “The real rows” under Learn from";
const CHOOSE = { A: "Choose ", a: "choose " };
const SETTING = String.raw`[a-z_]+=[^\s&]*[^\s&.,;:]`;
const SETTINGS = new RegExp(String.raw`\b(?:([Aa])dd )?(${SETTING}(?:&${SETTING})*)`, "g");
const EITHER = /\b([a-z_]+)=(\w+) or \1=(\w+)/g;
const QUOTED = /"[^"]*"/g;
const SET_ASIDE = /\0(\d+)\0/g;

/** Wordings of JSON, which has quotes of its own. */
const OF_JSON = [
  [/train with "epsilon": null/g, REAL_ROWS],
  [/release it with "basis": "not_personal"/g, "choose “No”"],
  [/release it with "unit": "\w+"/g, "tick the confirmation"],
  [/confirm unit=\w+ in the release/g, "confirm what is protected when you release it"],
  [/: PATCH \/v1\/populations\/.*?`tggan budget[^`]*`/g, ""],
];
const OF_CALLS = [
  [/set it to null/g, REAL_ROWS],
  [/, or null for the real rows/g, ""],
  [/by leaving epsilon out/g, "with “Private stand-ins” under Learn from"],
  [/Make one first, with .*`/g, "Name one under New consumer key"],
  [/Start one with `tggan worker[^`]*`/g, "Ask the service's operator to start one"],
  [/\bAdd start and end\b/g, "Fill in Start date and End date"],
  [/\bneeds start and end\b/g, "needs a start date and an end date"],
  [/Only an owner key can make this call/g, "This is for owners only"],
  [/Leave engine out/g, "Choose “auto” under Engine"],
  [/Leave (unit|bipartite) out/g, (_, name) => `Choose “Automatic” under ${sentence(name)}`],
  [/\(add ([a-z_]+)\)/g, (_, name) => `(see ${sentence(name)})`],
  [/Add source, target or both to by/g, "Tick source, target or both under Count by"],
  [/Name it in the call/g, "Choose it under Columns"],
  [/ to the call\b/g, ""],
  [/; with curl,.*?(?=\.(\s|$))/g, ""],
];
const FOR_PROGRAMS = /\/v1\/|\bcurl\b/;

const NOT_SHARED = {
  model: "This model is no longer shared with you.",
  forecaster: "This model is no longer shared with you, or its forecaster was deleted.",
};

/** What to say of a problem document. */
export function explainProblem({ detail, status, field }, forOwner) {
  const missing = status === 404 && /^There is no (model|forecaster|dataset) "/.exec(detail)?.[1];
  if (missing) return (!forOwner && NOT_SHARED[missing]) || `This ${missing} has been deleted.`;
  const named = field && detail.startsWith(`${field} `);
  return explain(named ? sentence(field) + detail.slice(field.length) : detail);
}

/** A message or a note. What it quotes is a user's text, and stays as it is. */
export function explain(message) {
  const kept = [];
  const setAside = (text) => `\0${kept.push(text) - 1}\0`;
  const restore = (text) => text.replace(SET_ASIDE, (_, place) => restore(kept[place]));
  const reword = (text, rules) => rules.reduce((text, rule) => text.replace(...rule), text);
  const choose = (_, add, query) =>
    (CHOOSE[add] ?? "") +
    setAside(describeSettings(Object.fromEntries(new URLSearchParams(query))));

  const ours = reword(message.replaceAll("\0", ""), OF_JSON).replace(QUOTED, setAside);
  const sentences = reword(ours, OF_CALLS)
    .replace(EITHER, (_, name, one, other) => `${setAside(shown(one))} or ${name}=${other}`)
    .replace(/\b([Aa])dd (?=\0\d+\0 or [a-z_]+=)/g, (_, a) => CHOOSE[a])
    .replace(SETTINGS, choose)
    .replace(/\b[a-z]+(_[a-z]+)+\b/g, (name) => sentence(name))
    .split(/(?<=\.) /);
  return restore(sentences.filter((each) => !FOR_PROGRAMS.test(each)).join(" "));
}

const shown = (value) => (value === "COLUMN" ? "a column" : `“${VALUES.get(value) ?? value}”`);

/** Options as their controls show them, such as “Yes” under Day first. */
export function describeSettings(options) {
  const each = ([name, value]) => `${shown(value)} under ${sentence(name)}`;
  return new Intl.ListFormat("en-GB").format(Object.entries(options).map(each));
}
