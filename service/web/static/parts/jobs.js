// Watching a job.

import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { destructive, problemNotice } from "./actions.js";
import { duration, sentence } from "./words.js";

const POLL_MILLISECONDS = 600;
const UNFINISHED = ["queued", "running"];

/** A progress bar that calls `onSuccess` at the end, or gives way to the reason for a failure. */
export function jobProgress(path, signal, onSuccess, afterFailure) {
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const status = h("span.faint");
  const cancel = destructive("Cancel job", "Cancel this job?", "Its work so far is lost.", () =>
    call("POST", `${path}/cancel`),
  );
  const element = h("div.stack", bar, h("div.heading", status, cancel));

  async function look() {
    if (signal.aborted) return;
    try {
      const job = await get(path);
      if (job.status === "succeeded") return onSuccess();
      if (!UNFINISHED.includes(job.status)) {
        const message = `The job ${job.status === "failed" ? "failed" : "was cancelled"}.`;
        return fill(
          element,
          problemNotice({ message: `${message} ${job.error ?? ""}` }),
          afterFailure,
        );
      }
      bar.value = job.progress;
      status.textContent = describe(job);
    } catch (problem) {
      if (problem.status && problem.status < 500) return fill(element, problemNotice(problem));
      status.textContent = "The service is not answering. Trying again…";
    }
    setTimeout(look, POLL_MILLISECONDS);
  }

  look();
  return element;
}

function describe(job) {
  if (job.status === "queued") return "Waiting for a worker";
  const left = job.seconds_left === null ? "" : ` · about ${duration(job.seconds_left)} left`;
  return `${Math.round(100 * job.progress)}% · ${sentence(job.stage || "starting")}${left}`;
}
