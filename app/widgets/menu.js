/** Makes a <details> close as menus do: on Escape, and on a press anywhere else. */
export function closesLikeMenu(details) {
  document.addEventListener("pointerdown", (event) => {
    if (!event.composedPath().includes(details)) details.open = false;
  });
  details.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    details.open = false;
    details.querySelector("summary").focus();
  });
}
