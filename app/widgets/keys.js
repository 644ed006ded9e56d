/** Lets keys press buttons while those are on show, unless the visitor is typing. Keys are named in lower case.
 * @param {Record<string, HTMLElement>} buttons */
export function pressByKeys(buttons) {
  document.addEventListener("keydown", (event) => {
    const button = buttons[event.key?.toLowerCase()];
    const [target] = event.composedPath();
    const fields = "select, input:not([type=radio], [type=checkbox], [readonly])";
    const typing = target instanceof Element && target.matches(fields);
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (button?.offsetParent && !typing && !modified) button.click();
  });
}
