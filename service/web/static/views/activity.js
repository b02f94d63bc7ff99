import { call, getAll } from "../api.js";
import { h } from "../dom.js";
import { form } from "../parts/actions.js";
import { card, figures, listing, pageTitle } from "../parts/display.js";
import { fields, input, more } from "../parts/fields.js";
import { moment, sentence } from "../parts/words.js";

export async function activity(page) {
  const events = await listing("/v1/events", ["When", "Who", "What", "Subject"], (event) => [
    moment(event.created_at),
    event.actor,
    sentence(event.action.replace(".", " ")),
    h("code", event.subject),
  ]);
  return [
    pageTitle("Activity", "What the privacy budget was spent on, and who did what."),
    (await getAll("/v1/populations")).map((ledger) => budgetCard(page, ledger)),
    card("Events", events ? null : "Nothing has happened yet.", events),
  ];
}

function budgetCard(page, ledger) {
  const field = input("Budget", {
    name: "budget",
    type: "number",
    step: "any",
    value: ledger.budget,
  });
  const change = form(fields(field), "Set the budget", async (values) => {
    await call("PATCH", ledger.links.self, values);
    await page.reload();
  });
  return card(
    `Privacy budget: ${ledger.name}`,
    "Each private measurement of the same people uses some, and deleting gives none back.",
    figures({
      "Epsilon used": ledger.spent.toFixed(2),
      Budget: String(ledger.budget),
      Measurements: String(ledger.charges.length),
    }),
    h("progress", { max: ledger.budget, value: ledger.spent, "aria-label": "Budget used" }),
    more("Change the budget", change),
  );
}
