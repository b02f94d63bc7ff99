import { h } from "../dom.js";
import { button } from "./actions.js";

/** A key that was just made. */
export function secretNotice({ name, key }) {
  const secret = h("pre", { "aria-label": "The new key" }, key);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(secret);
    await navigator.clipboard?.writeText(key);
    copy.textContent = navigator.clipboard ? "Copied" : "Selected: press Ctrl+C";
  });
  const advice = `It is shown only now. Its holder signs in with it at ${location.origin}.`;
  return h(
    "div.notice.warn",
    { role: "status" },
    h("p", h("strong", `The key for ${name}. `), advice),
    secret,
    h("div.row", copy),
  );
}
