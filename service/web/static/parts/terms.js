// What the owner must answer or confirm before a release.

import { h } from "../dom.js";
import { explain } from "../messages.js";
import { notice } from "./display.js";
import { tick } from "./fields.js";

/** The controls for a model's `release`, which is the service's ruling on it. */
export function terms({ allowed, reason, unit, protects }) {
  if (allowed === "if_confirmed") {
    const confirmation = { name: "unit", value: unit, required: true };
    const label = `I confirm that it protects only ${protects}`;
    return [notice("warn", explain(reason)), tick(label, confirmation)];
  }
  if (allowed !== "if_not_personal") return null;
  const answer = (value, label, hint) =>
    tick(label, { type: "radio", name: "basis", value, required: true }, hint);
  return h(
    "fieldset",
    h("legend", "Are its nodes people, or are its rows people's movements?"),
    answer("people", "Yes, or I am not sure", "Users, senders and accounts are people."),
    answer(
      "not_personal",
      "No. This data is about no people",
      "The release is entered in the privacy ledger, for good.",
    ),
  );
}

export function checkAnswer(basis) {
  if (basis === "people") throw new Error("A model of people's real rows stays with its owners.");
}

export const promise = ({ protects }) =>
  protects
    ? `A consumer key gets synthetic data that is differentially private for ${protects}.`
    : "A consumer key gets synthetic data from this model. It has no privacy guarantee, and may repeat real rows.";
