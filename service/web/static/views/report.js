import { address, get, ticket } from "../api.js";
import { h } from "../dom.js";
import { button } from "../parts/actions.js";
import { pageTitle } from "../parts/display.js";
import { save } from "../parts/saving.js";
import { reference } from "../parts/words.js";

export async function report(page, id) {
  const model = await get(`/v1/models/${id}`);
  await get(model.links.report); // a refusal is shown as text, and not inside the frame
  const url = address(model.links.report, { format: "html" });
  const name = `${model.name}-${model.version}-report.html`;
  const outcome = h("div.stack", { "aria-live": "polite" });
  // The frame runs no script. It keeps this origin only so that it can be measured.
  const frame = h("iframe", {
    title: "Report",
    sandbox: "allow-same-origin",
    src: (await ticket(url)).url,
    onload: () => blendIn(frame, page.signal),
  });
  return [
    pageTitle(
      `Report on ${reference(model)}`,
      "It holds figures from real rows, so keep it among the owners.",
      button("Save as a file", () => save(page, url, outcome, { name })),
      h("a.button.primary", { href: `#/models/${model.id}` }, "Back to the model"),
    ),
    outcome,
    frame,
  ];
}

/** Make the frame as tall as the report, so that the page scrolls it, with its legend in view. */
function blendIn(frame, signal) {
  const root = frame.contentDocument?.documentElement;
  if (!root) return;
  root.classList.add("framed");
  const sizes = new ResizeObserver(() => (frame.style.height = `${root.offsetHeight + 1}px`));
  sizes.observe(root);
  signal.addEventListener("abort", () => sizes.disconnect());
  const legend = root.querySelector(".legend");
  const follow = () => legend?.style.setProperty("top", `${-frame.getBoundingClientRect().top}px`);
  addEventListener("scroll", follow, { signal });
}
