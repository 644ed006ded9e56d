// The browser's half of receiving.py.
import { UPLOAD_ADDRESS } from "../bridge/bridge.js";

const MEASURED_FROM_BYTES = 5e6; // A smaller file is refused as soon after sending it.
const MEASURING_MILLISECONDS = 2000;

/** Sends a file, unless the server says beforehand that it would refuse it, and gives its handle there. */
export async function upload(file, signal, progress) {
  const lost = new Error(`${file.name} could not be uploaded: check the connection and try again.`);
  const body = JSON.stringify({ name: file.name, size: file.size, ...(await measure(file)) });
  const headers = { "Content-Type": "application/json" };
  const verdict = await fetch("scrubless/offer", { method: "POST", headers, body, signal }).catch(() => null);
  if (!verdict?.ok) throw verdict?.status < 500 ? new Error(await verdict.text()) : lost;

  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch does not report an upload's progress
    request.open("POST", UPLOAD_ADDRESS);
    request.upload.onprogress = ({ loaded, total }) => progress?.(loaded / total);
    request.onload = () => {
      if (request.status === 200) return resolve(JSON.parse(request.response)[0]);
      const explained = request.getResponseHeader("Content-Type")?.startsWith("text/plain");
      reject(explained ? new Error(request.response) : lost);
    };
    request.onerror = request.onabort = () => reject(lost);
    signal.addEventListener("abort", () => request.abort());
    const form = new FormData();
    form.append("files", file);
    request.send(form);
  });
}

/** The length and the size of the picture, where the browser can read them. */
async function measure(file) {
  if (file.size < MEASURED_FROM_BYTES) return {};
  const video = Object.assign(document.createElement("video"), { preload: "metadata", src: URL.createObjectURL(file) });
  await new Promise((done) => {
    video.onloadedmetadata = video.onerror = done;
    setTimeout(done, MEASURING_MILLISECONDS);
  });
  const { duration, videoWidth: width, videoHeight: height } = video;
  URL.revokeObjectURL(video.src);
  video.removeAttribute("src");
  video.load();
  return { seconds: Number.isFinite(duration) ? duration : 0, width, height };
}
