import { keepKey } from "../api.js";
import { h } from "../dom.js";
import { form, problemNotice } from "../parts/actions.js";
import { pageTitle } from "../parts/display.js";
import { input } from "../parts/fields.js";

export function signIn(page, refusal) {
  const field = input(
    "Key",
    { name: "key", type: "password", required: true },
    "It stays in this tab, until you close it.",
  );
  const enter = ({ key }) => {
    if (!/^[!-~]+$/.test(key.trim()))
      throw new Error("The key has stray characters. Copy it again.");
    keepKey(key.trim());
    return page.reload();
  };
  return h(
    "div.card.door",
    pageTitle("Sign in", "Realistic synthetic trips and temporal graphs, private by default."),
    form([field, refusal && problemNotice(refusal)], "Sign in", enter),
    h(
      "small",
      "If you run this service, your key is in the file that ",
      h("code", "tggan serve"),
      " names, by default ",
      h("code", "~/.tggan/owner.key"),
      ". If not, ask the data's owner for one.",
    ),
  );
}
