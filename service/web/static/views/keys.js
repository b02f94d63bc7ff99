import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { destructive, form } from "../parts/actions.js";
import { badge, card, listing, pageTitle } from "../parts/display.js";
import { fields, input, select } from "../parts/fields.js";
import { secretNotice } from "../parts/secret.js";
import { moment, sentence } from "../parts/words.js";

const ROLES = [
  ["consumer", "Consumer"],
  ["owner", "Owner"],
];

export async function keys({ me }) {
  const [secrets, list] = [h("div.stack"), h("section.card")];

  const revoke = (key) =>
    destructive(
      "Revoke",
      `Revoke ${key.name}?`,
      "It stops working at once, for good.",
      async () => {
        await call("DELETE", key.links.self);
        await showList();
      },
    );

  async function showList() {
    const row = (key) => [
      h("strong", key.name),
      badge(sentence(key.role), key.role === "owner" ? "warn" : ""),
      moment(key.created_at),
      key.expired
        ? [badge("Expired", "bad"), " ", moment(key.expires)]
        : (moment(key.expires) ?? "Never"),
      key.id === me.id ? h("span.faint", "Your key") : revoke(key),
    ];
    fill(list, await listing("/v1/keys", ["Name", "Role", "Made", "Expires", "Action"], row));
  }

  const contents = fields(
    input("Name", { name: "name", required: true }),
    select("Role", { name: "role" }, ROLES),
    input(
      "Expires",
      { name: "expires", type: "date" },
      "Optional. At the start of that day, in UTC.",
    ),
  );
  const create = form(contents, "Make key", async (values) => {
    secrets.append(secretNotice(await call("POST", "/v1/keys", values)));
    create.reset();
    await showList();
  });
  await showList();
  return [
    pageTitle(
      "Keys",
      "An owner can do everything. A consumer sees only the models released to the key.",
    ),
    card("New key", null, create, secrets),
    list,
  ];
}
