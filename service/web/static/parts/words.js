// Numbers, times and names, as people read them.

export const count = (number) => number?.toLocaleString("en");

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Its spaces do not break, so a table keeps it on one line. */
export const moment = (time) => time && MOMENT.format(new Date(time)).replaceAll(" ", "\u00a0");

/** A date loses its clock, and a plain number its fifth and later significant decimals. */
const rough = (time) => String(time).replace(/T.*|(\.0*\d{4})\d+$/, "$1");

export const period = (first, last) => `${rough(first)} to ${rough(last)}`;

/** Rounded up, as the service states it, so that what is spent is never understated. */
export const epsilon = (value) => String(Math.ceil(value * 100) / 100);

export const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const reference = (model) => `${model.name}@${model.version}`;

/** A forecaster need not have a name. It is then called by the start of its id. */
export const nameOf = ({ name, id }) =>
  name ??
  id.replace(/^([a-z]+)_([0-9a-f]{6})[0-9a-f]{14}$/, (_, kind, start) =>
    sentence(`${kind} ${start}`),
  );

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
