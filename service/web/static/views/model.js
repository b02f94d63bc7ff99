import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { destructive } from "../parts/actions.js";
import { budgetIfStopped } from "../parts/budget.js";
import { countsCard } from "../parts/counts.js";
import { card, figures, link, pageTitle, privacyBadge, steps } from "../parts/display.js";
import { downloadCard } from "../parts/download.js";
import { endingNotice, jobOf, jobProgress, unfinished } from "../parts/jobs.js";
import { forecastersLost } from "../parts/lists.js";
import { releaseCard, statementCard } from "../parts/release.js";
import { trainingForm } from "../parts/training.js";
import { verdictCard } from "../parts/verdict.js";
import { duration, period, reference } from "../parts/words.js";

export async function model(page, id) {
  const found = await get(`/v1/models/${id}`);
  if (page.me.role !== "owner") {
    const statement = statementCard(page, await get(found.links.release));
    const data = [countsCard(page, found), downloadCard(page, found)];
    return [title(found), about(found), ...data, statement];
  }
  const budget = async () =>
    unfinished(found) ? budgetIfStopped(found) : "No budget is refunded.";
  const consequence = async () =>
    `It is removed for good, with its report, and consumers lose it. ${await forecastersLost({ model_id: found.id })} ${await budget()}`;
  const remove = destructive("Delete", `Delete ${reference(found)}?`, consequence, async () => {
    await call("DELETE", found.links.self);
    page.go("#/models");
  });
  if (found.status !== "succeeded") {
    const state = unfinished(found) ? trainingCard(page, found) : await stoppedCards(page, found);
    return [steps("Train"), title(found, remove), state];
  }
  const step = h("div");
  const showStep = (released) => fill(step, steps(released ? "Release" : "Review"));
  showStep(false);
  return [
    step,
    title(found, remove),
    await verdictCard(page, found),
    await releaseCard(page, found, showStep),
    downloadCard(page, found),
    about(found),
    countsCard(page, found),
  ];
}

function trainingCard(page, found) {
  const loss = () => budgetIfStopped(found);
  const progress = jobProgress(found.links.job, page.signal, page.reload, loss);
  return card("Training", "It goes on if you leave this page.", progress);
}

async function stoppedCards(page, found) {
  const budget = found.job_id && h("p", await budgetIfStopped(found));
  const again = found.dataset_id
    ? await trainingForm(page, await get(found.links.dataset), { like: found })
    : h("p", "Its dataset was deleted. ", link("Upload it again", "#/datasets"), " first.");
  return [
    endingNotice("The training", await jobOf(found), budget),
    card("Train again", null, again),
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
