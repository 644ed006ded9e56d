// The browser's half of blocks.py: starts each view, carries its calls, and turns from tab to tab.

export const UPLOAD_ADDRESS = "gradio_api/upload";

export const newSecret = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const secret = newSecret(); // See sessions.py.

/** The server's refusal. `kind` is the name of the Python exception, or null if there was no reply. */
export class CallError extends Error {
  /** @param {string} message @param {string | null} kind */
  constructor(message, kind) {
    super(message);
    this.kind = kind;
  }
}

export function resultOf(reply) {
  if (!reply)
    throw new CallError("The server does not answer: check that it is running, then try again or reload.", null);
  if (reply.error) throw new CallError(reply.error, reply.kind);
  return reply.result;
}

let connect;
/** The first view to start lends its line to what belongs to the whole page.
 * @type {Promise<{ call: (name: string, ...values: unknown[]) => Promise<any>, turn: (tab: string) => void }>} */
export const connected = new Promise((resolve) => {
  connect = resolve;
});

export async function mount(module, server, element, settings, turn) {
  const call = async (name, ...values) => resultOf(await server.call({ name, arguments: values, secret }));
  connect({ call, turn });
  const { default: start } = await import(`../${module}`);
  start({ element, settings, call });
}

const takers = new Map();
const waiting = new Map();

/** Shows another tab, and hands it a request. Gradio starts a view only when its tab is first shown. */
export async function turnTo(tab, request) {
  if (takers.has(tab)) takers.get(tab)(request);
  else waiting.set(tab, request);
  (await connected).turn(tab);
}

/** `take` hears of each request for this tab. Says whether one was waiting already. */
export function onTurnedTo(tab, take) {
  takers.set(tab, take);
  if (waiting.has(tab)) take(waiting.get(tab));
  return waiting.delete(tab);
}

/** @param {(dark: boolean) => void} follow Is called now, and at each change of theme. */
export function onTheme(follow) {
  const tell = () => follow(document.body.classList.contains("dark"));
  new MutationObserver(tell).observe(document.body, { attributeFilter: ["class"] });
  tell();
}
