// The browser's end of news.py. One request at a time carries the news for all who are waiting for some.
import { connected, resultOf } from "./bridge.js";

const TRIES = 10;
const RETRY_MILLISECONDS = 1000;

/** @type {{ topic: string, edition: number, resolve: (reply: unknown) => void }[]} */
const readers = [];
let asking = false;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A topic's `status`, its `edition` and all posted since the given one: at the next post, or in a moment. */
export function nextNews(topic, edition = 0) {
  const reply = new Promise((resolve) => readers.push({ topic, edition, resolve }));
  if (!asking) deliver();
  return reply.then(resultOf);
}

async function deliver() {
  asking = true;
  await connected; // Topics that are asked for together go together.
  while (readers.length) {
    const served = readers.splice(0);
    // Of two readers of one topic, the later has taken the earlier's place.
    const replyTo = await ask(Object.fromEntries(served.map(({ topic, edition }) => [topic, edition])));
    for (const { topic, resolve } of served) resolve(replyTo(topic));
    await pause(0); // Those who want more then share the next request.
  }
  asking = false;
}

/** Asking twice does no harm, so it outlasts a short break in the connection. */
async function ask(editions) {
  const { call } = await connected;
  for (let tries = 1; ; tries++) {
    try {
      const replies = await call("news", editions);
      return (topic) => replies[topic];
    } catch (error) {
      if (tries === TRIES) return () => ({ error: error.message, kind: error.kind });
      await pause(RETRY_MILLISECONDS);
    }
  }
}
