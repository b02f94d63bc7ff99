// A dataset's files: adding more, and removing one or a person.

import { address, call, get } from "../api.js";
import { fill, focus, h } from "../dom.js";
import { describeSettings } from "../messages.js";
import { button, confirmed, destructive, form, problemNotice } from "./actions.js";
import { card, notice, table } from "./display.js";
import { fields, input, more } from "./fields.js";
import { count } from "./words.js";

const AFTER_REMOVAL =
  "Models stay as they are, and no budget is refunded. Forecasters that learned from those rows are deleted.";
const SPELLING = ["day_first", "time_unit", "decimal_comma", "skip_bad_rows", "encoding", "sheet"];

/** Adds them in turn, and stops at the first that is refused. `onEach` hears of each beforehand. */
export async function addFiles(dataset, files, onEach, options = {}) {
  for (const [place, file] of files.entries()) {
    onEach(file);
    await call("POST", address(dataset.links.files, place ? {} : options), file).catch(
      (problem) => {
        problem.message = `${file.name}: ${problem.message}`;
        throw Object.assign(problem, { left: files.slice(place) });
      },
    );
  }
}

/** `onChange` gets the dataset after each change. */
export function filesCard(found, onChange) {
  if (!found.takes_files) {
    const why =
      "An earlier release stored this dataset without pseudonyms, so it takes no more files. To add some, upload it again.";
    return card("Files", why);
  }
  const [list, status] = [h("div.listing"), h("div.stack", { "aria-live": "polite" })];

  async function changed(said) {
    const dataset = await get(found.links.self);
    show(dataset);
    fill(status, said);
    focus(status);
    onChange(dataset);
  }

  function show({ files }) {
    const remove = (file) =>
      destructive("Remove", `Remove ${file.name}?`, `Its rows are deleted. ${AFTER_REMOVAL}`, () =>
        call("DELETE", `${found.links.files}/${file.id}`).then(() =>
          changed(notice("good", `${file.name} is removed.`)),
        ),
      );
    const row = (file) => [
      file.name,
      ...[file.first_time, file.last_time].map(String),
      ...[file.edges, file.repeated_rows, file.skipped_rows].map(count),
      files.length > 1 ? remove(file) : null,
    ];
    const header = ["File", "From", "To", "Edges", "In earlier files", "Skipped", "Action"];
    fill(list, table(header, files.map(row)));
  }

  async function send(files, options) {
    const reading = (file) => fill(status, h("p", `Reading ${file.name}…`), h("progress"));
    const said = await addFiles(found, files, reading, options).then(
      () => notice("good", `Added ${files.map((file) => file.name).join(", ")}.`),
      (problem) => {
        const fixes = (problem.document?.proposals ?? []).filter((fix) =>
          Object.keys(fix).every((name) => SPELLING.includes(name)),
        );
        const offer = (fix) =>
          button(`Use ${describeSettings(fix)}`, () => send(problem.left, { ...options, ...fix }));
        return problemNotice(problem, fixes.length > 0 && h("div.row", fixes.map(offer)));
      },
    );
    add.reset();
    await changed(said);
  }

  const chooser = { name: "files", type: "file", multiple: true, required: true };
  const add = form(input("More files", chooser), "Add the files", () =>
    send([...add.elements.files.files]),
  );
  const person = input("Their id", { name: "person", required: true }, "As the files spell it.");
  const forget = form(fields(person), "Remove the person", async (values) => {
    const consequence = `Their rows are deleted from every file. ${AFTER_REMOVAL}`;
    if (!(await confirmed("Remove", "Remove this person?", consequence, "Keep them"))) return;
    await call("POST", found.links.removals, values);
    forget.reset();
    await changed(notice("good", "Their rows are removed."));
  });
  for (const each of [add, forget]) each.querySelector(".primary").classList.remove("primary");

  show(found);
  const about =
    "Each is read like the first. A person in two files is one person, and a row in two counts once.";
  return card(
    "Files",
    about,
    list,
    add,
    status,
    found.people !== null && more("Remove a person", forget),
  );
}
