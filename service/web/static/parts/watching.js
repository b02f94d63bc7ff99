// Keeping what is shown up to date.

const WATCH_MILLISECONDS = 2000;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** What `look` gives, once the service is ready to answer. It gives up when the view is left. */
export async function patiently(signal, look) {
  signal.throwIfAborted();
  try {
    return await look();
  } catch (problem) {
    if (!problem.passing) throw problem;
    await pause(WATCH_MILLISECONDS);
    return patiently(signal, look);
  }
}

/** Calls `show` with what `look` gives: now, and on each change until the view is left. */
export async function watch(signal, look, show) {
  let seen;
  async function refresh() {
    const found = await look();
    const changed = seen !== (seen = JSON.stringify(found));
    if (changed && !signal.aborted) show(found);
  }
  async function keepUp() {
    await pause(WATCH_MILLISECONDS);
    if (signal.aborted) return;
    if (!document.hidden) await refresh().catch(() => {}); // the next look may succeed
    keepUp();
  }
  await refresh();
  keepUp();
}
