// The browser client's and HTTP's part of bench/clients. usage: web-produce.js URL browser|http RUNS
import assert from "node:assert/strict";
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import WebSocket from "ws";
import { connect } from "../src/main/resources/web/millrace.js";
import { openProxy } from "../src/test/js/support/proxy.js";

const [url, part, runs] = process.argv.slice(2);
const CALLS = 9000;
const ROUND_TRIP_MS = 50;
const agent = new Agent({ keepAlive: true });
const records = (count) => Array.from({ length: count }, (_, id) => ({ key: `k${id}`, value: { id, status: "open" } }));
let topics = 0;

function call(method, path, body) {
  return new Promise((resolve, reject) => {
    request(url + path, { method, agent, headers: { "Content-Type": "application/json" } }, (response) =>
      response.statusCode < 300 ? resolve(json(response)) : reject(new Error(`${path}: ${response.statusCode}`)),
    )
      .on("error", reject)
      .end(body);
  });
}

/** The best time that `write` takes to store `count` records in a new topic. */
async function measure(name, count, write) {
  let seconds = Infinity;
  for (let run = 0; run < Number(runs); run++) {
    const topic = `${part}-${topics++}`;
    await call("POST", "/v1/topics", JSON.stringify({ name: topic, partitions: 1 }));
    const beganMs = performance.now();
    await write(topic);
    seconds = Math.min(seconds, (performance.now() - beganMs) / 1000);
    assert.equal((await call("GET", `/v1/topics/${topic}`)).logs[0].end, count);
  }
  return { name, seconds, perSecond: count / seconds };
}

async function overLink(link, server) {
  const client = connect(server, { WebSocket });
  const all = records(CALLS);
  const array = await measure(`one call of ${CALLS}, ${link}`, CALLS, (topic) => client.produce(topic, all));
  const each = (options) => (topic) => Promise.all(all.map((record) => client.produce(topic, record, options(record))));
  const calls = await measure(`${CALLS} calls, ${link}`, CALLS, each(() => ({})));
  const ownKey = ({ key }) => ({ idempotencyKey: key });
  const keyed = await measure(`${CALLS} calls with own keys, ${link}`, CALLS, each(ownKey));
  await client.close();
  const rows = [array, calls, keyed];
  return rows.map((row) => ({ ...row, ratio: row.seconds / array.seconds, to: "times one call's time" }));
}

async function browser() {
  const proxy = await openProxy({ after: () => {} }, new URL(url));
  proxy.delayMs = ROUND_TRIP_MS / 2;
  const rows = [...(await overLink("loopback", url)), ...(await overLink(`${ROUND_TRIP_MS} ms away`, proxy.url))];
  proxy.close();
  return rows;
}

async function http() {
  const rows = [];
  for (const [perRequest, connections, requests] of [[1, 1, 2000], [1, 16, 8000], [1000, 4, 200]]) {
    const body = JSON.stringify({ records: records(perRequest) });
    const post = async (topic) => {
      for (let sent = 0; sent < requests / connections; sent++) await call("POST", `/v1/topics/${topic}/records`, body);
    };
    const write = (topic) => Promise.all(Array.from({ length: connections }, () => post(topic)));
    const name = `${requests} requests of ${perRequest}, ${connections} at a time`;
    rows.push(await measure(name, requests * perRequest, write));
  }
  return rows.map((row) => ({ ...row, ratio: row.perSecond / rows[0].perSecond, to: "times the first's rate" }));
}

console.log(JSON.stringify(await (part === "browser" ? browser() : http())));
agent.destroy();
