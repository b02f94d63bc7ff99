import { address, download, get, ticket } from "../api.js";
import { h } from "../dom.js";
import { button } from "../parts/actions.js";
import { pageTitle } from "../parts/display.js";
import { reference } from "../parts/words.js";

export async function report(page, id) {
  const model = await get(`/v1/models/${id}`);
  await get(model.links.report); // a refusal is shown as text, and not inside the frame
  const url = address(model.links.report, { format: "html" });
  return [
    pageTitle(
      `Report on ${reference(model)}`,
      "It holds figures from real rows, so keep it among the owners.",
      button("Save as a file", () => download(url, `${model.name}-${model.version}-report.html`)),
      h("a.button.primary", { href: `#/models/${model.id}` }, "Back to the model"),
    ),
    h("iframe", { title: "Report", sandbox: "", src: await ticket(url) }),
  ];
}
