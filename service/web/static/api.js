// Calls to the service. The key lives in this tab's session storage, and is sent only as a header.

import { explainProblem } from "./messages.js";
import { pause } from "./parts/watching.js";

const [KEY, SIGN_IN] = ["tggan-key", "tggan-sign-in"];
const UNREACHABLE = "The service did not answer. Check that it is running, and try again.";
const BUSY = { detail: "This key is making too many calls. Try again shortly." };
const MOST_TRIES = 8;

class Problem extends Error {
  constructor(status, document, retryAfter) {
    const silent = status ? `The service answered with status ${status}.` : UNREACHABLE;
    super(document?.detail ? explainProblem(document, isOwner()) : silent);
    if (status >= 500 && document?.request_id) this.message += ` (${document.request_id})`;
    this.status = status;
    this.retryAfter = retryAfter;
    this.document = document ?? {};
    this.passing = [0, 429, 502, 503, 504].includes(status); // the same call may succeed later
  }
}

let me = null;

const bearer = () => `Bearer ${sessionStorage.getItem(KEY)}`;
export const isOwner = () => me?.role === "owner";

/** Differs at each sign-in, so that what one left in the tab's history is not the next one's. */
export const signInId = () => sessionStorage.getItem(SIGN_IN);

/** The name and role of the key, or null if there is none. */
export async function whoAmI() {
  return sessionStorage.getItem(KEY) === null ? null : (me ??= await get("/v1/keys/me"));
}

export function keepKey(key) {
  sessionStorage.setItem(KEY, key);
  sessionStorage.setItem(SIGN_IN, Math.random());
}

export function forgetKey() {
  sessionStorage.clear();
  me = null;
}

/** A path with a query. A list repeats its name, and empty values are left out. */
export function address(path, query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => (value ?? "") !== "");
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** Repeats a call that was refused only for the key's rate, which passes within a second. */
async function paced(attempt) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (problem) {
      const passes = problem.status === 429 && problem.retryAfter === "1";
      if (!passes || tries === MOST_TRIES) throw problem;
      await pause(1000);
    }
  }
}

/** `body` is a file or JSON. */
export const call = (method, path, body, onSent) => paced(() => send(method, path, body, onSent));

/** This uses XMLHttpRequest since fetch cannot follow an upload. */
function send(method, path, body, onSent) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, path);
    request.responseType = "json";
    request.setRequestHeader("Authorization", bearer());
    request.setRequestHeader("Accept", "application/json");
    request.upload.onprogress = (event) => onSent?.(event.loaded / event.total);
    request.onloadend = () => {
      if (request.status >= 200 && request.status < 300) return resolve(request.response);
      const retryAfter = request.getResponseHeader("Retry-After");
      const problem = new Problem(request.status, request.response, retryAfter);
      if (request.status === 401) dispatchEvent(new CustomEvent("refused", { detail: problem }));
      reject(problem);
    };
    if (body instanceof File) {
      const form = new FormData();
      form.set("file", body);
      request.send(form);
    } else {
      if (body) request.setRequestHeader("Content-Type", "application/json");
      request.send(body && JSON.stringify(body));
    }
  });
}

export const get = (path, query) => call("GET", address(path, query));

export async function getAll(path) {
  const items = [];
  while (path) {
    const page = await get(path);
    items.push(...page.items);
    path = page.next;
  }
  return items;
}

/** An address that the browser can open once by itself, with no key in it. */
export const ticket = (url) => call("POST", "/v1/tickets", { url });

/** The headers that a download would have. A refusal is thrown, since the browser would hide it. */
export function tryOut(url) {
  return paced(async () => {
    const request = { method: "HEAD", headers: { Authorization: bearer() } };
    const trial = await fetch(url, request).catch(() => Promise.reject(new Problem(0)));
    if (trial.status === 429) throw new Problem(429, BUSY, trial.headers.get("Retry-After"));
    if (!trial.ok) await get(url);
    return trial.headers;
  });
}
