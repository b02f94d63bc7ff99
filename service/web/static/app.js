// Which view is shown. A view is a function of `{ me, signal, reload, go }` and the address's id.

import { forgetKey, whoAmI } from "./api.js";
import { fill, focus, h } from "./dom.js";
import { problemNotice } from "./parts/actions.js";
import { activity } from "./views/activity.js";
import { dataset } from "./views/dataset.js";
import { datasets } from "./views/datasets.js";
import { forecaster } from "./views/forecaster.js";
import { forecasters } from "./views/forecasters.js";
import { keys } from "./views/keys.js";
import { model } from "./views/model.js";
import { models } from "./views/models.js";
import { report } from "./views/report.js";
import { signIn } from "./views/sign-in.js";
import { upload } from "./views/upload.js";

const VIEWS = new Map(
  Object.entries({
    datasets,
    "datasets/new": upload,
    "datasets/*": dataset,
    models,
    "models/*": model,
    "models/*/report": report,
    forecasters,
    "forecasters/*": forecaster,
    keys,
    activity,
  }),
);
const SECTIONS = {
  owner: ["Datasets", "Models", "Forecasters", "Keys", "Activity"],
  consumer: ["Models", "Forecasters"],
};

const main = document.querySelector("main");
let me = null;
let visit = new AbortController();

async function show(refusal) {
  visit.abort();
  document.querySelector("dialog")?.close(); // its question was about the last view
  const { signal } = (visit = new AbortController());
  let contents;
  try {
    me = await whoAmI();
    const reload = () => signal.aborted || show();
    const go = (hash) => signal.aborted || (location.hash = hash);
    const page = { me, signal, reload, go };
    contents = me ? await route(page) : signIn(page, refusal);
  } catch (problem) {
    contents = [h("h1", "This page cannot be shown"), problemNotice(problem)];
  }
  if (signal.aborted) return;
  showHeader();
  fill(main, contents);
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · tggan`;
  if (me) focus(title);
  else main.querySelector("input")?.focus();
}

function place() {
  const parts = location.hash.slice(2).split("/").filter(Boolean);
  return parts.length ? parts : [SECTIONS[me.role][0].toLowerCase()];
}

function route(page) {
  const parts = place();
  const pattern = parts.map((part, position) => (position === 1 ? "*" : part));
  const view = VIEWS.get(parts.join("/")) ?? VIEWS.get(pattern.join("/"));
  if (!view) throw new Error("There is nothing at this address.");
  return view(page, encodeURIComponent(decodeURIComponent(parts[1] ?? "")));
}

function showHeader() {
  const link = (title) => {
    const section = title.toLowerCase();
    return h(
      "a",
      { href: `#/${section}`, "aria-current": place()[0] === section && "page" },
      title,
    );
  };
  const leave = () => {
    history.replaceState(null, "", "/");
    signOut();
  };
  fill(document.querySelector("nav"), me && SECTIONS[me.role].map(link));
  fill(
    document.querySelector(".account"),
    me && [
      h("span", { title: me.role }, me.name),
      h("button.quiet", { onclick: leave }, "Sign out"),
    ],
  );
}

function signOut(refusal) {
  forgetKey();
  me = null;
  show(refusal);
}

addEventListener("refused", (event) => signOut(event.detail));
addEventListener("hashchange", () => show().then(() => scrollTo(0, 0)));
// A file that misses the drop area must not replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.target.type === "file" || event.preventDefault());
}
show();
