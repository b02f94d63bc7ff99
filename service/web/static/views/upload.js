// Checking and correcting how a file is read, before it is stored.

import { address, call, signInId } from "../api.js";
import { fill, focus, h } from "../dom.js";
import { describeSettings } from "../messages.js";
import { button, form, markField, problemNotice, valuesOf } from "../parts/actions.js";
import { card, pageTitle, records, steps } from "../parts/display.js";
import { fields, input, more, optionsOf, select, tick } from "../parts/fields.js";
import { addFiles } from "../parts/files.js";
import { columnTable, counts } from "../parts/reading.js";
import { sentence } from "../parts/words.js";

const ROLES = {
  source: "Where a trip starts: a stop, or a latitude and a longitude.",
  target: "Where it ends.",
  time: "When it starts.",
  end_time: "When it ends.",
  person: "Whose trip it is. Privacy protects these ids.",
  sample: "What groups edges into separate graphs.",
  count: "How many trips a row stands for.",
};
const OPTIONAL = ["end_time", "person", "sample", "count"];
const FURTHER = [
  ...["window", "day_starts", "timezone", "start", "end", "directed", "unit", "population"],
  ...["bipartite", "anonymous_ids", "anonymous_rows"],
  ...["attributes", "place", "cell_metres"],
  ...["day_first", "time_unit", "decimal_comma", "skip_bad_rows", "header"],
  ...["separator", "encoding", "sheet"],
];

/** The file and its settings stay in this entry of the tab's history, which outlasts a reload. */
export function choose(files) {
  const [file, ...later] = files.toSorted((one, other) => one.name.localeCompare(other.name));
  history.pushState({ file, later, name: file.name, signIn: signInId() }, "", "#/datasets/new");
  dispatchEvent(new HashChangeEvent("hashchange"));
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
  const { file, later = [] } = chosen;
  if (!(await readable(file))) {
    const again = ({ target: { files } }) => {
      remember({ file: files[0], name: files[0].name });
      page.reload();
    };
    const lost = "The browser can no longer read this file. Your settings are kept.";
    const field = input("Choose it again", { type: "file", onchange: again });
    return [steps("Check"), pageTitle(chosen.name, lost), h("section.card", field)];
  }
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
      h(
        "div.thirds",
        Object.keys(ROLES).map((role) => roleMenu(role, options, columns, summary)),
      ),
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
  const others = later.length ? `Then ${later.map(({ name }) => name).join(", ")}, read alike. ` : "";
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
  return options;
}

function roleMenu(role, options, columns, summary) {
  const value = options[role];
  if (!columns.length)
    return input(sentence(role), { name: role, value, placeholder: "Automatic" }, ROLES[role]);
  const having = (role) => summary?.columns.filter((each) => each.role === role) ?? [];
  const point = having(`${role}_point`).map((each) => each.name);
  const found = !value && (having(role)[0]?.name ?? point.join(", "));
  const choices = new Map([
    ["", found ? `Automatic: ${found}` : summary && !value ? "Automatic: none" : "Automatic"],
    ...columns.map((name) => [name, name]),
    ...(["source", "target"].includes(role) ? pairs(columns) : []),
    ...(OPTIONAL.includes(role) ? [["none", "None"]] : []),
  ]);
  if (value && !choices.has(value)) choices.set(value, value);
  return select(sentence(role), { name: role, value }, [...choices], ROLES[role]);
}

/** Coordinates under any names: each two neighbouring columns, with the latitude in either. */
function pairs(columns) {
  return columns
    .slice(1)
    .flatMap((name, place) => [
      [columns[place], name],
      [name, columns[place]],
    ])
    .map(([lat, lon]) => [`${lat},${lon}`, `Latitude ${lat}, longitude ${lon}`]);
}

function proposals({ proposals = [], meanings = [] }, apply) {
  const offer = (fix, place) =>
    button(meanings[place] ?? `Use ${describeSettings(fix)}`, () => apply(fix));
  return proposals.length > 0 && h("div.row", proposals.map(offer));
}
