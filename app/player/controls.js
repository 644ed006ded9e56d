// The player's buttons and keys.

/** `act` has `playOrPause()`, `seek(seconds)`, `zoom(factor)` and `chooseNumber(number)`. */
export function connectControls(parts, act) {
  const { frame, screen, video, caption, play, mute, captions, where, zoomIn, zoomOut, fullScreen } = parts;
  screen.onclick = play.onclick = act.playOrPause;
  mute.onclick = () => (video.muted = flip(mute));
  captions.onclick = () => (caption.hidden = !flip(captions));
  zoomIn.onclick = () => act.zoom(3);
  zoomOut.onclick = () => act.zoom(1 / 3);
  fullScreen.hidden = !document.fullscreenEnabled;
  screen.ondblclick = fullScreen.onclick = () =>
    document.fullscreenElement ? document.exitFullscreen() : frame.requestFullscreen();

  const skip = (direction) => (event) => act.seek(video.currentTime + direction * (event.shiftKey ? 1 : 5));
  const keys = {
    ArrowLeft: skip(-1),
    ArrowRight: skip(1),
    Home: () => act.seek(0),
    End: () => act.seek(Infinity),
    0: () => act.zoom(0),
  };
  const buttons = { " ": play, k: play, m: mute, c: captions, w: where, f: fullScreen };
  for (const [key, button] of Object.entries({ ...buttons, "+": zoomIn, "=": zoomIn, "-": zoomOut })) {
    keys[key] = () => button.click();
  }
  for (let number = 1; number <= 9; number++) keys[number] = () => act.chooseNumber(number);
  frame.addEventListener("keydown", (event) => {
    const pressesButton = event.key === " " && event.target.matches("button");
    if (!keys[event.key] || pressesButton || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key](event);
  });
}

function flip(button) {
  const pressed = button.ariaPressed !== "true";
  button.ariaPressed = String(pressed);
  return pressed;
}
