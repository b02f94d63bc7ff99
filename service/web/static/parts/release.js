// Who may use a model, and the statement that goes with it.

import { call, get, getAll } from "../api.js";
import { fill, focus, h } from "../dom.js";
import { explain } from "../messages.js";
import { button, destructive, form, problemNotice } from "./actions.js";
import { card, notice, points } from "./display.js";
import { fields, input, more, tick } from "./fields.js";
import { save } from "./saving.js";
import { secretNotice } from "./secret.js";
import { checkAnswer, promise, terms } from "./terms.js";

export const statementCard = (page, statement) =>
  card("Release statement", null, statementText(page, statement));

function statementText(page, statement) {
  const list = (part, tone) => points(part, statement[part], tone);
  const outcome = h("div.stack", { "aria-live": "polite" });
  const name = `${statement.model.replace("@", "-")}-statement.html`;
  const print = () => save(page, statement.links.page, outcome, { name });
  return [
    h("p", statement.summary),
    h("div.pair", list("fit_for", "good"), list("not_fit_for", "warn")),
    list("not_protected"),
    h("div.row", button("Save a page to print", print)),
    outcome,
  ];
}

export async function releaseCard(page, model, onChange) {
  const barred = model.release.allowed === "no";
  const [secrets, body] = [h("div.stack"), h("div.stack")];
  let shown; // the recipients that the form was made from

  const choice = ({ name }, checked) => tick(name, { name: "to[]", value: name, checked });

  async function release({ to = [], name, basis, unit }) {
    checkAnswer(basis);
    if (name) {
      const made = await call("POST", "/v1/keys", { name, role: "consumer" });
      // Shown and listed at once, so that the key is not lost if the release then fails.
      secrets.append(secretNotice(made));
      body.querySelector("fieldset").append(choice(made, true));
      body.querySelector("[name=name]").value = "";
      to.push(made.name);
    }
    if (!to.length)
      throw new Error(
        `Choose a key, or name a new one.${shown.length ? " To end the release, press Withdraw." : ""}`,
      );
    try {
      await call("POST", model.links.release, { to, basis, unit, replaces: shown });
    } catch (problem) {
      if (!["replaces", "to"].includes(problem.document?.field)) throw problem;
      // What this owner changed is kept, on top of what holds now.
      const was = shown;
      const edited = (name) => to.includes(name) !== was.includes(name);
      await show((name, now) => (edited(name) ? to.includes(name) : now));
      const answer = body.querySelector(`[name=basis][value="${basis}"], [name=unit]`);
      if (answer) answer.checked = true;
      body.prepend(problemNotice(problem));
      return focus(body);
    }
    await show();
    focus(secrets.lastChild ?? body);
  }

  const withdraw = () =>
    destructive(
      "Withdraw",
      "Withdraw this model?",
      "Consumers lose it at once. What they downloaded stays with them.",
      async () => {
        await call("DELETE", model.links.release);
        await show();
      },
    );

  async function show(ticked = (name, now) => now) {
    const { released_to: to, release_warning } = await get(model.links.self);
    shown = to;
    const released = to.length > 0;
    onChange(released);
    const consumers = (await getAll("/v1/keys")).filter(
      (key) => key.role === "consumer" && !key.expired,
    );
    const choices = consumers.map((key) => choice(key, ticked(key.name, to.includes(key.name))));
    const contents = [
      h("fieldset", choices.length > 0 && h("legend", "Consumer keys"), choices),
      fields(input("New consumer key", { name: "name" }, "A name for it, such as the team's.")),
      terms(model.release),
    ];
    const label = released ? "Update the release" : "Release";
    fill(
      body,
      released && notice("good", h("p", { role: "status" }, `Released to ${to.join(", ")}.`)),
      (release_warning || barred) &&
        notice("warn", explain(release_warning ?? model.release.reason)),
      barred
        ? released && h("div.row", withdraw())
        : form(contents, label, release, released && withdraw()),
      released &&
        more("The statement that they see", statementText(page, await get(model.links.release))),
    );
  }

  await show();
  return card("Release", !barred && promise(model.release), secrets, body);
}
