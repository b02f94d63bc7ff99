// Buttons and forms that call the service, and show what it refuses.

import { h } from "../dom.js";

export const problemNotice = (problem, ...more) =>
  h("div.notice.bad", { role: "alert" }, h("p", problem.message), more);

/** Runs `work` once at a time. A failure is shown just before `place`. */
function guarded(control, place, work) {
  let failure;
  return async (event) => {
    event.preventDefault();
    if (control.ariaDisabled) return;
    failure?.remove();
    control.ariaDisabled = "true"; // not `disabled`, which would drop the keyboard's focus
    try {
      await work();
    } catch (problem) {
      place().before((failure = problemNotice(problem)));
      failure.scrollIntoView({ block: "nearest" });
    } finally {
      control.ariaDisabled = null;
    }
  };
}

export function button(text, work, style = "") {
  const control = h(`button.${style}`, { type: "button" }, text);
  const place = () => control.closest(":is(main, form, .card, .stack) > *");
  control.addEventListener("click", guarded(control, place, work));
  return control;
}

/** `work` gets the form's values. The field that a refusal names is marked. */
export function form(contents, label, work, ...beside) {
  const submit = h("button.primary", label);
  const actions = h("div.row", submit, beside);
  const element = h("form", contents, actions);
  const send = async () => {
    element.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
    try {
      await work(valuesOf(element));
    } catch (problem) {
      markField(element, problem);
      throw problem;
    }
  };
  element.addEventListener(
    "submit",
    guarded(submit, () => actions, send),
  );
  return element;
}

export function markField(element, problem) {
  const faulty = [...element.elements].find((each) => each.name === problem.document?.field);
  faulty?.setAttribute("aria-invalid", "true");
  faulty?.closest("details")?.setAttribute("open", "");
}

/** What is filled in, with numbers as numbers. A name that ends in [] gives a list. */
export function valuesOf(element) {
  const values = {};
  for (const [name, value] of new FormData(element)) {
    if (value === "") continue;
    if (name.endsWith("[]")) (values[name.slice(0, -2)] ??= []).push(value);
    else values[name] = element.elements.namedItem(name).type === "number" ? Number(value) : value;
  }
  return values;
}

/** A button for what cannot be undone. It asks first. `consequence` is text, or finds it then. */
export function destructive(text, question, consequence, work) {
  async function ask() {
    const said = consequence instanceof Function ? await consequence() : consequence;
    if (await confirmed(text, question, said)) await work();
  }
  return button(text, ask, "quiet.danger");
}

export function confirmed(text, question, consequence, refusal = "Keep it") {
  const choice = (label, answer, style) =>
    h(`button.${style}`, { onclick: () => dialog.close(answer) }, label);
  const choices = h("div.row", choice(refusal, "", ""), choice(text, "yes", "danger"));
  const contents = h("div.stack", h("h2", question), h("p", consequence), choices);
  const dialog = h("dialog.card", { "aria-label": question }, contents);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
