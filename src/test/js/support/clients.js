import WebSocket from "ws";
import { connect } from "../../../main/resources/web/millrace.js";
import { soon, until } from "./waiting.js";

/** A client that ends with the test. Its `sent` and `received` hold every frame. */
export function openClient(t, servers, options = {}) {
  const [sent, received] = [[], []];
  class RecordingSocket extends WebSocket {
    constructor(url) {
      super(url);
      this.on("message", (text) => text[0] === "{".charCodeAt(0) && received.push(JSON.parse(text)));
    }

    send(text) {
      sent.push(JSON.parse(text));
      super.send(text);
    }
  }
  const testEnded = new AbortController();
  t.after(() => testEnded.abort());
  const client = connect(servers, { WebSocket: RecordingSocket, signal: testEnded.signal, ...options });
  return Object.assign(client, { sent, received });
}

export function framesOf(frames, op) {
  return frames.filter((frame) => frame.op === op);
}

export function recordsReceived(client) {
  return framesOf(client.received, "records").flatMap((frame) => frame.records);
}

export function untilReceived(client, op, count = 1) {
  return until(`${count} ${op} frames came`, () => framesOf(client.received, op).length >= count);
}

/** Steps the loop `count` times, which leaves its body at work on the last record. */
export async function take(subscription, count) {
  const records = [];
  while (records.length < count) {
    const step = await soon(`record ${records.length + 1} of ${count}`, subscription[Symbol.asyncIterator]().next());
    if (step.done) throw new Error(`The loop ended after ${records.length} of ${count} records`);
    records.push(step.value);
  }
  return records;
}

export async function takeValues(subscription, count) {
  return (await take(subscription, count)).map((record) => record.value);
}

/** Runs the loop in the background, gathering values. */
export function gather(subscription) {
  const values = [];
  const ended = (async () => {
    for await (const record of subscription) values.push(record.value);
  })();
  // Most loops end by the abort that follows their test.
  ended.catch(() => {});
  return { values, ended };
}

export function range(from, to) {
  return Array.from({ length: to - from }, (_, index) => from + index);
}

export function sorted(numbers) {
  return [...numbers].sort((a, b) => a - b);
}
