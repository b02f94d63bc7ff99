// Checking and correcting how a file is read, before it is stored.

import { address, call, signInId } from "../api.js";
import { fill, focus, h } from "../dom.js";
import { describeSettings } from "../messages.js";
import { button, form, markField, problemNotice, valuesOf } from "../parts/actions.js";
import { card, pageTitle, records, steps } from "../parts/display.js";
import { fields, input, more, optionsOf, tick } from "../parts/fields.js";
import { addFiles } from "../parts/files.js";
import { columnTable, counts } from "../parts/reading.js";
import { joinRoles, roleMenus } from "../parts/roles.js";
import { sentence } from "../parts/words.js";

const FURTHER = [
  ...["window", "day_starts", "timezone", "start", "end", "directed", "unit", "population"],
  ...["bipartite", "anonymous_ids", "anonymous_rows"],
  ...["attributes", "place", "cell_metres"],
  ...["day_first", "time_unit", "decimal_comma", "skip_bad_rows", "header"],
  ...["separator", "encoding", "sheet"],
];

/** The files and their settings stay in this entry of the tab's history, which outlasts a reload. */
export function choose(files) {
  history.pushState({ ...inOrder(files), signIn: signInId() }, "", "#/datasets/new");
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function inOrder(chosen) {
  const files = [...chosen].sort((one, other) => one.name.localeCompare(other.name));
  return { files, names: files.map((file) => file.name) };
}

export async function upload(page) {
  const chosen = history.state;
  if (!chosen || chosen.signIn !== signInId()) {
    history.replaceState(null, "");
    location.replace("#/datasets");
    return pageTitle("Choose a file");
  }
  const remember = (more) =>
    page.signal.aborted || history.replaceState({ ...history.state, ...more }, "");
  if ((await Promise.all(chosen.files.map(readable))).includes(false)) {
    const again = ({ target }) => {
      remember(inOrder(target.files));
      page.reload();
    };
    const lost = "The browser can no longer read what you chose. Your settings are kept.";
    const field = input("Choose again", { type: "file", multiple: true, onchange: again });
    return [steps("Check"), pageTitle(chosen.names.join(", "), lost), h("section.card", field)];
  }
  const [file, ...later] = chosen.files;
  const option = await optionsOf("/v1/datasets");
  const stage = h("div.stack");
  let columns = [];

  async function send(options) {
    const bar = h("progress", { max: 1, "aria-label": "Upload" });
    const sending = card(`Reading ${file.name}…`, null, bar);
    const show = (share) => (share < 1 ? (bar.value = share) : bar.removeAttribute("value"));
    stage.append(sending);
    try {
      return await call("POST", address("/v1/datasets", options), file, show);
    } finally {
      sending.remove();
    }
  }

  /** If one of them is refused, nothing is kept. */
  async function addLater(stored) {
    const sending = h("div");
    stage.append(sending);
    try {
      await addFiles(stored, later, ({ name }) => fill(sending, card(`Reading ${name}…`, null)));
    } catch (problem) {
      await call("DELETE", stored.links.self);
      throw problem;
    } finally {
      sending.remove();
    }
  }

  async function check(options) {
    remember({ options });
    fill(stage);
    const read = await send({ ...options, dry_run: true }).catch((problem) => problem);
    const [summary, refusal] = read instanceof Error ? [null, read] : [read, null];
    columns = summary?.columns.map((each) => each.name) ?? refusal.document.columns ?? columns;
    const settings = correctionForm(options, summary);
    if (refusal) markField(settings, refusal);
    const apply = (fix) => check({ ...optionsIn(settings), ...fix });
    const outcome = summary
      ? card(
          "What was read",
          null,
          counts(summary),
          proposals({ proposals: summary.choices }, apply),
          records(summary.preview, summary.columns),
        )
      : problemNotice(refusal, proposals(refusal.document, apply));
    // A message may name one of the further options.
    const named = (name) => outcome.textContent.includes(`under ${sentence(name)}`);
    if (refusal && FURTHER.some(named)) settings.querySelector("details").open = true;
    fill(stage, outcome, card("Columns", "Correct anything that is wrong.", settings));
    focus(outcome);
  }

  function correctionForm(options, summary) {
    let checked = summary !== null;
    const tickModelled = (column) =>
      ["attribute", "ignored"].includes(column.role)
        ? tick("Modelled", {
            name: "ticked[]",
            value: column.name,
            checked: column.modelled,
            "aria-label": `Model ${column.name}`,
          })
        : null;
    const contents = [
      summary && columnTable(summary, tickModelled),
      roleMenus(options, columns, summary),
      more("More options", fields(FURTHER.map((name) => option(name, options[name])))),
      fields(input("Dataset name", { name: "name", value: options.name ?? summary?.name })),
    ];
    const element = form(contents, checked ? "Store and continue" : "Check again", async () => {
      if (!checked) return check(optionsIn(element));
      const stored = await send(optionsIn(element));
      await addLater(stored);
      if (!page.signal.aborted) location.replace(`#/datasets/${stored.id}`);
    });
    // What is stored must be what was shown, so any correction is checked first.
    element.addEventListener("input", ({ target }) => {
      if (target.name === "ticked[]") {
        element.querySelector("[name=attributes]").value =
          valuesOf(element).ticked?.join(",") ?? "none";
      }
      remember({ options: optionsIn(element) });
      if (target.name === "name") return;
      checked = false;
      element.querySelector(".primary").textContent = "Check again";
    });
    return element;
  }

  check(chosen.options ?? {});
  const others = later.length ? `Then ${chosen.names.slice(1).join(", ")}, read alike. ` : "";
  const title = pageTitle(file.name, `${others}Nothing is stored until you confirm.`);
  return [steps("Check"), title, stage];
}

/** Whether the file is still there, and as it was when it was chosen. */
async function readable(file) {
  try {
    return Boolean(await file.slice(0, 1).arrayBuffer());
  } catch {
    return false;
  }
}

function optionsIn(element) {
  const { ticked, ...options } = valuesOf(element);
  return joinRoles(options);
}

function proposals({ proposals = [], meanings = [] }, apply) {
  const offer = (fix, place) =>
    button(meanings[place] ?? `Use ${describeSettings(fix)}`, () => apply(fix));
  return proposals.length > 0 && h("div.row", proposals.map(offer));
}
