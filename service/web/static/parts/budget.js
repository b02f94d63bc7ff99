// What a training costs, and what has been spent.

import { address, call, get, getAll } from "../api.js";
import { h } from "../dom.js";
import { confirmed, form } from "./actions.js";
import { card, figures, link, notice, table } from "./display.js";
import { fields, input, more, select } from "./fields.js";
import { epsilon, moment, reference } from "./words.js";

const STATES = {
  reserved: "Reserved, until its training starts or is cancelled",
  measuring: "Being measured",
  paused: "Paused, and free to go on with by training again",
  measured: "Measured, and free to train on again",
  spent: "Spent, and its measurement is gone",
};
const RESUMABLE =
  "The privacy budget that it used stays spent. Training again with the same epsilon goes on from there, for free.";
const KEPT = {
  measuring: RESUMABLE,
  paused: RESUMABLE,
  measured:
    "The privacy budget that it used stays spent. Its measurement is kept, so training again with the same epsilon is free.",
  spent: "The privacy budget that it used stays spent, and training again costs more.",
};

const pathOf = (population) => `/v1/populations/${encodeURIComponent(population)}`;
const change = (population, changes) => call("PATCH", pathOf(population), changes);

/** Asks first. Gives the ledger, unless the owner declines. */
export async function makeYearly(population, budget) {
  const consequence = `It becomes ${budget} for each calendar year of trips, and a person's total over all years grows without a limit. Statements say so. Each training then needs a start date and an end date. The change is logged.`;
  const agreed = await confirmed("Make it yearly", "Give up the limit for life?", consequence);
  return agreed && change(population, { budget, per: "year" });
}

/** It stays as it is if another owner has raised it further meanwhile. */
export async function raiseBudget(population, budget) {
  if ((await get(pathOf(population))).budget < budget) await change(population, { budget });
}

/** What becomes of the budget when a model's training ends early. */
export async function budgetIfStopped(model) {
  const charges = (await getAll("/v1/populations")).flatMap((ledger) => ledger.charges);
  const state = charges.findLast((charge) => charge.job_id === model.job_id)?.state;
  if (state === "reserved") {
    return "It has not measured yet, so its privacy budget is freed, unless it starts first.";
  }
  return KEPT[state] ?? "It spent no privacy budget.";
}

export async function budgetCards(onChange) {
  const [ledgers, models, uploads] = await Promise.all(
    ["/v1/populations", "/v1/models", address("/v1/events", { action: "dataset.uploaded" })].map(
      getAll,
    ),
  );
  const datasets = new Map(uploads.map((event) => [event.subject, event.details.name]));
  const row = (charge) => {
    const model = models.find((each) => each.job_id === charge.job_id);
    return [
      moment(charge.created_at),
      charge.requested_by,
      datasets.get(charge.dataset_id),
      model && link(reference(model), `#/models/${model.id}`),
      String(charge.epsilon),
      STATES[charge.state],
    ];
  };
  return ledgers.map((ledger) => budgetCard(ledger, row, onChange));
}

/** Only what the owner changed is sent, so that another owner's change is not undone. */
function setBudget(ledger, values) {
  const changes = Object.entries(values).filter(([name, value]) => value !== ledger[name]);
  if (!changes.length) return get(ledger.links.self);
  if (values.per === "year" && ledger.per !== "year") return makeYearly(ledger.name, values.budget);
  return change(ledger.name, Object.fromEntries(changes));
}

function budgetCard(ledger, row, onChange) {
  const field = input("Budget", {
    name: "budget",
    type: "number",
    step: "any",
    required: true,
    value: ledger.budget,
  });
  const yearly = ledger.per === "year";
  const span = select("For", { name: "per", value: ledger.per }, [
    ["lifetime", "A person's whole life"],
    ["year", "Each calendar year of trips"],
  ]);
  const setting = form(fields(field, span), "Set the budget", async (values) => {
    const set = await setBudget(ledger, values);
    if (!set) return;
    const changed = budgetCard(set, row, onChange);
    element.replaceWith(changed);
    changed.querySelector("summary").focus();
    await onChange();
  });
  const bar = (value, label) => h("progress", { max: ledger.budget, value, "aria-label": label });
  const year = (each) => [
    String(each.year),
    epsilon(each.spent),
    bar(each.spent, `Used in ${each.year}`),
  ];
  const header = ["When", "Who", "Dataset", "Model", "Epsilon", "State"];
  const element = card(
    `Privacy budget: ${ledger.name}`,
    "Each private measurement of the same people uses some, and deleting gives none back. Their epsilons together come to less than their sum.",
    figures({
      [yearly ? "Used over all years, with no limit" : "Epsilon used"]: epsilon(ledger.spent),
      [yearly ? "Budget for each year" : "Budget"]: String(ledger.budget),
      Measurements: String(ledger.charges.length),
    }),
    !yearly && bar(ledger.spent, "Budget used"),
    ledger.years.length > 0 &&
      table(["Year", "Epsilon used", "Of the budget"], ledger.years.map(year)),
    ledger.charges.length > 0 &&
      h("div.listing", table(header, ledger.charges.toReversed().map(row))),
    ledger.releases_without_privacy.map(({ model, released_by, created_at }) =>
      notice("warn", `${released_by} released ${model} without privacy, on ${moment(created_at)}.`),
    ),
    more("Change the budget", setting),
  );
  return element;
}
