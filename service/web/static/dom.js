// Building elements. A string always becomes a text node, so names from files stay text.

const [HTML, SVG] = ["http://www.w3.org/1999/xhtml", "http://www.w3.org/2000/svg"];

/** `h("a.button", {href, onclick}, "Open")`. The attributes may be left out. */
export const h = (selector, ...contents) => build(HTML, selector, contents);

/** The same for the parts of a drawing. */
export const svg = (selector, ...contents) => build(SVG, selector, contents);

function build(namespace, selector, contents) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  if (classes.length) element.setAttribute("class", classes.join(" ").trim());
  const attributes = contents[0]?.constructor === Object ? contents.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, contents);
}

/** Replace an element's children. Lists are flattened, and null and false are left out. */
export function fill(element, ...contents) {
  element.replaceChildren(...contents.flat(Infinity).filter(present));
  return element;
}

function present(value) {
  return value !== null && value !== undefined && value !== false;
}

/** Resolves when an element first comes into view. */
export function inView(element) {
  return new Promise((resolve) => {
    const observer = new IntersectionObserver((changes) => {
      if (!changes.some((change) => change.isIntersecting)) return;
      observer.disconnect();
      resolve();
    });
    observer.observe(element);
  });
}

/** Take the keyboard to something new, in place of the control that it replaced. */
export function focus(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}
