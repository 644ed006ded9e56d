// Templates, and elements made in code.

export const loadText = async (base, name) => (await fetch(new URL(name, base))).text();

/** Fetches a template and its style sheets. Returns a function that fills an element's shadow root with them. */
export async function loadTemplate(base, markup, ...styles) {
  const [html, ...sheets] = await Promise.all([
    loadText(base, markup),
    ...styles.map(async (name) => new CSSStyleSheet().replace(await loadText(base, name))),
  ]);
  return (host) => fillIn(Object.assign(host.attachShadow({ mode: "open" }), { adoptedStyleSheets: sheets }), html);
}

/** Puts a template's markup in `root`, and gives its parts by id. */
export function fillIn(root, html) {
  root.innerHTML = html;
  return partsOf(root);
}

export function partsOf(root) {
  return Object.fromEntries([...root.querySelectorAll("[id]")].map((part) => [part.id, part]));
}

/** An element with the given properties. Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {{ [Name in keyof HTMLElementTagNameMap[Tag]]?: unknown }} properties
 * @returns {HTMLElementTagNameMap[Tag]} */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Gives `parent` this many children, and keeps those that it has: one may hold the focus, or be under a click. */
export function reuseChildren(parent, count, makeChild) {
  while (parent.children.length > count) parent.lastChild.remove();
  while (parent.children.length < count) parent.append(makeChild());
  return [...parent.children];
}

const unseen = new WeakMap();
const onScreen = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter(({ isIntersecting }) => isIntersecting)) {
    onScreen.unobserve(target);
    unseen.get(target)();
  }
});

/** Puts off work until the element is first on the screen. */
export function whenSeen(element, work) {
  unseen.set(element, work);
  onScreen.observe(element);
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
