// Watching a job.

import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { explain } from "../messages.js";
import { destructive, problemNotice } from "./actions.js";
import { duration, sentence } from "./words.js";

const POLL_MILLISECONDS = 600;

export const unfinished = ({ status }) => status === "queued" || status === "running";

/** A progress bar that calls `onEnd`, however the job ends. `loss` adds to what cancelling asks. */
export function jobProgress(path, signal, onEnd, loss = () => "") {
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const status = h("span.faint");
  const consequence = async () => `Its work so far is lost. ${await loss()}`;
  const cancel = destructive("Cancel job", "Cancel this job?", consequence, () =>
    call("POST", `${path}/cancel`),
  );
  const element = h("div.stack", bar, h("div.heading", status, cancel));

  async function look() {
    if (signal.aborted) return;
    try {
      const job = await get(path);
      if (!unfinished(job)) return await onEnd();
      bar.value = job.progress;
      status.textContent = describe(job);
    } catch (problem) {
      if (!problem.passing) return fill(element, problemNotice(problem));
      status.textContent = "The service is not answering. Trying again…";
    }
    setTimeout(look, POLL_MILLISECONDS);
  }

  look();
  return element;
}

/** Why `what` has no result. `job` may also be what it was making, which has only a status. */
export function endingNotice(what, { status, error }, ...more) {
  const ending = status === "cancelled" ? "was cancelled" : "failed";
  return problemNotice({ message: `${what} ${ending}. ${explain(error ?? "")}` }, more);
}

/** The job that was to make a model or a forecaster, if this key may see it. */
export const jobOf = (made) => (made.links.job ? get(made.links.job) : made);

function describe(job) {
  if (job.status === "queued") return "Waiting for a worker";
  const left = job.seconds_left === null ? "" : ` · about ${duration(job.seconds_left)} left`;
  return `${Math.round(100 * job.progress)}% · ${sentence(job.stage || "starting")}${left}`;
}
