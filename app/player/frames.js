// Thumbnails, drawn in the browser from a second, unseen copy of the video.

const HEIGHT = 180;

export class Frames {
  #video = Object.assign(document.createElement("video"), { muted: true, preload: "metadata" });
  #wanted = new Map();
  #current = null;

  constructor() {
    this.#video.addEventListener("loadedmetadata", () => this.#seek());
    for (const name of ["seeked", "canplay"]) this.#video.addEventListener(name, () => this.#paint());
  }

  /** Frames that are still wanted come from the new source. */
  load(src) {
    if (this.#current) this.#wanted.set(this.#current.canvas, this.#current.seconds);
    this.#current = null;
    setSource(this.#video, src);
  }

  /** Only a canvas's latest request is served, so hovering never builds a backlog. */
  draw(canvas, seconds) {
    this.#wanted.set(canvas, seconds);
    this.#seek();
  }

  #seek() {
    if (this.#current || !this.#video.videoWidth) return;
    for (const [canvas, seconds] of this.#wanted) {
      this.#wanted.delete(canvas);
      if (!canvas.isConnected) continue;
      this.#current = { canvas, seconds };
      this.#video.currentTime = seconds;
      return;
    }
  }

  #paint() {
    if (this.#video.seeking || this.#video.readyState < this.#video.HAVE_CURRENT_DATA) return;
    if (this.#current) copyFrame(this.#video, this.#current.canvas, HEIGHT);
    this.#current = null;
    this.#seek();
  }
}

export function copyFrame(video, canvas, height) {
  canvas.height = height;
  canvas.width = (height * video.videoWidth) / video.videoHeight;
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, height);
}

export function setSource(video, src) {
  if (src) video.src = src;
  else video.removeAttribute("src");
  video.load();
}
