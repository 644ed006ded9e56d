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

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
