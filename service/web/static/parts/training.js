// The form that trains a model, and says first what that costs.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { explain } from "../messages.js";
import { button, confirmed, form, valuesOf } from "./actions.js";
import { makeYearly, raiseBudget } from "./budget.js";
import { notice } from "./display.js";
import { fields, input, more, optionsOf, tick, TIME_INPUTS } from "./fields.js";
import { epsilon } from "./words.js";

const EPSILON = 3;

/**
 * `like` is a model whose settings to start from. `check` may throw to hold the training back.
 * The form asks for its cost again on a "change" event.
 */
export async function trainingForm(page, dataset, { like, check } = {}) {
  const request = ({ rows, audit, ...values }) => ({
    ...values,
    ...(rows === "real"
      ? { epsilon: null }
      : { epsilon: values.epsilon ?? EPSILON, audit, delta: like?.delta ?? undefined }),
    dataset_id: dataset.id,
    device: like?.training.device,
    options: like?.engine === values.engine ? like.options : undefined,
  });
  const quote = async (values) =>
    (await call("POST", "/v1/models", { ...request(values), dry_run: true })).privacy;
  const cost = h("div.stack", { "aria-live": "polite" });
  let [asked, opening] = [0, undefined];

  async function train(values) {
    check?.();
    const price = await quote(values);
    // A cost that came with the last keystroke may not have been read, and is never refunded.
    if (price && !price.reuses_tables && !price.refusal && !opening.startsWith(describe(price))) {
      const consequence = `${describe(price)} That is never refunded.`;
      if (!(await confirmed("Train", "Spend privacy budget?", consequence, "Go back"))) return;
    }
    const model = await call("POST", "/v1/models", request(values));
    page.go(`#/models/${model.id}`);
  }

  async function showCost() {
    const [values, turn] = [valuesOf(element), ++asked];
    element.elements.epsilon.parentElement.hidden = values.rows === "real";
    cost.ariaBusy = "true";
    const said = await quote(values).then(
      (price) => price && costNotice(price, showCost),
      (problem) => notice("warn", problem.message),
    );
    if (turn !== asked) return;
    cost.ariaBusy = null;
    // Replacing it between a press and its release would lose a click on its button.
    if (said?.textContent !== cost.textContent) fill(cost, said);
  }

  const element = form([await settings(dataset, like), cost], "Train", train);
  for (const type of ["input", "change"]) element.addEventListener(type, showCost);
  await showCost();
  opening = cost.textContent;
  return element;
}

async function settings(dataset, like) {
  const option = await optionsOf("/v1/models");
  const protects = like ? like.epsilon !== null : await privateByDefault(dataset);
  const earlier = like ? { ...like.training, audit: String(like.audit) } : {};
  const choice = (value, checked, label, hint) =>
    tick(label, { type: "radio", name: "rows", value, checked }, hint);
  const number = { type: "number", step: "any", placeholder: EPSILON };
  const further = more(
    "More options",
    fields(["engine", "max_seconds", "seed", "audit"].map((name) => option(name, earlier[name]))),
  );
  further.open = Boolean(like);
  return [
    h(
      "fieldset",
      h("legend", "Learn from"),
      choice(
        "private",
        protects,
        "Private stand-ins",
        "Differentially private. Only such a model of people can be released.",
      ),
      choice("real", !protects, "The real rows", "Closest to the data, with no privacy guarantee."),
    ),
    fields(
      input("Model name", { name: "name", value: (like ?? dataset).name }),
      input(
        "Epsilon",
        { name: "epsilon", value: like?.epsilon ?? EPSILON, ...number },
        "Smaller is more private, and noisier.",
      ),
      dateInputs(dataset, like?.dates ?? {}),
    ),
    further,
  ];
}

/** As the service decides. It refuses only what it would have trained privately. */
const privateByDefault = (dataset) =>
  call("POST", "/v1/models", { dataset_id: dataset.id, dry_run: true }).then(
    (cost) => cost.privacy !== null,
    () => true,
  );

function dateInputs({ first_time }, earlier) {
  const dated = /^\d+-\d+$/.test(first_time) ? "months" : "calendar";
  const axis = typeof first_time === "number" ? "plain" : dated;
  const bound = (label, name, hint) => {
    const value = earlier[name];
    const type = value?.length > 10 ? "text" : TIME_INPUTS[axis]; // a date input drops a clock
    return input(`${label} ${axis === "plain" ? "time" : "date"}`, { name, type, value }, hint);
  };
  return [
    bound("Start", "start", "Optional. Earlier rows are left out."),
    bound("End", "end", "Optional. It is included."),
  ];
}

function describe(price) {
  const cost = price.reuses_tables
    ? "It reuses an earlier measurement, which costs no budget."
    : `At epsilon ${price.epsilon}, it brings the privacy budget's use${price.year ? ` in ${price.year}` : ""} from ${epsilon(price.spent_before)} to ${epsilon(price.spent_after)} of ${price.budget}.`;
  return `It protects ${price.release.protects}. ${cost}`;
}

function costNotice(price, onRaised) {
  if (!price.refusal) {
    const plain = price.release.allowed === "yes";
    const terms = !plain && h("p", explain(price.release.reason));
    return notice(plain ? "good" : "warn", h("p", describe(price)), terms);
  }
  const needed = price.needed_budget;
  const raise = async () => {
    const consequence = `It goes from ${price.budget} to ${needed}, which protects these people less. The change is logged.`;
    if (!(await confirmed("Raise it", "Raise the privacy budget?", consequence))) return;
    await raiseBudget(price.population, needed);
    await onRaised();
  };
  const yearly = async () => {
    if (await makeYearly(price.population, price.yearly_budget)) await onRaised();
  };
  const offer = h(
    "div.row",
    button(`Raise the budget to ${needed}`, raise),
    price.yearly_budget && button(`Make it ${price.yearly_budget} for each year`, yearly),
  );
  return notice("warn", h("p", explain(price.refusal)), offer);
}
