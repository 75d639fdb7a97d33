import { once } from "node:events";
import { WebSocketServer } from "ws";
import { until } from "./waiting.js";

/** A server that says what the test tells it to, for answers that a healthy broker never gives. */
export async function openScriptedServer(t) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  t.after(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });

  const requests = [];
  server.on("connection", (socket) =>
    socket.on("message", (text) => {
      const frame = JSON.parse(text);
      const answer = (op, fields) => socket.send(JSON.stringify({ op, id: frame.id, ...fields }));
      if (frame.op === "hello") answer("hello");
      else if (frame.op === "ping") answer("pong");
      else requests.push({ ...frame, answer, socket });
    }),
  );

  return {
    url: `127.0.0.1:${server.address().port}`,
    /** Waits for the oldest request with this op that has not been taken yet. */
    async next(op) {
      const request = await until(`the client sends ${op}`, () => requests.find((each) => each.op === op));
      requests.splice(requests.indexOf(request), 1);
      return request;
    },
  };
}

export function recordsFrame(partition, offsets) {
  const records = offsets.map((offset) => ({ partition, offset, timestamp: 1, value: offset }));
  return { partition, records, next: offsets.at(-1) + 1 };
}
