import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { destructive } from "../parts/actions.js";
import { card, figures, link, pageTitle, privacyBadge, steps } from "../parts/display.js";
import { downloadCard } from "../parts/download.js";
import { jobProgress } from "../parts/jobs.js";
import { releaseCard, statementCard } from "../parts/release.js";
import { verdictCard } from "../parts/verdict.js";
import { duration, period, reference } from "../parts/words.js";

export async function model(page, id) {
  const found = await get(`/v1/models/${id}`);
  if (page.me.role !== "owner") {
    const statement = statementCard(await get(found.links.release));
    return [title(found), about(found), downloadCard(found), statement];
  }
  const remove = destructive(
    "Delete",
    `Delete ${reference(found)}?`,
    "It is removed for good, with its report, and consumers lose it. No budget is refunded.",
    async () => {
      await call("DELETE", found.links.self);
      location.hash = "#/models";
    },
  );
  if (found.status !== "succeeded") {
    const progress = found.links.job && jobProgress(found.links.job, page.signal, page.reload);
    const advice = "It goes on if you leave this page.";
    return [steps("Train"), title(found, remove), card("Training", advice, progress)];
  }
  const step = h("div");
  const showStep = (released) => fill(step, steps(released ? "Release" : "Review"));
  showStep(false);
  return [
    step,
    title(found, remove),
    await verdictCard(page, found),
    await releaseCard(found, showStep),
    downloadCard(found),
    about(found),
  ];
}

function title(found, ...actions) {
  const source = found.dataset_id && [" · ", link("Its dataset", `#/datasets/${found.dataset_id}`)];
  return pageTitle(
    reference(found),
    [privacyBadge(found), ` · ${found.engine} engine`, source],
    ...actions,
  );
}

function about({ description, seconds }) {
  const names = description.columns.map((column) => column.name);
  const absent = description.not_modelled;
  return card(
    "What it gives",
    null,
    figures({
      "Learned period": period(description.start, description.end),
      Window: description.window,
      "Time zone": description.timezone,
      "Trained in": seconds && duration(seconds),
    }),
    h(
      "div.row",
      names.map((name) => h("code.badge", name)),
    ),
    absent.length > 0 &&
      h("p.faint", `Not modelled, so never in the output: ${absent.join(", ")}.`),
    description.person_lasts && h("p.faint", description.person_lasts),
  );
}
