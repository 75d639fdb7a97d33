// Every kind of reader of a view must end equal to what was written, whatever happens to its link and to the log.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCluster, useBroker } from "./support/broker.js";
import { launchBrowser, openPage, openSite } from "./support/browser.js";
import { framesOf, openClient, range } from "./support/clients.js";
import { becomes } from "./support/console.js";
import { openProxy } from "./support/proxy.js";
import { dashboard, EAGER_COMPACTION, holds, Orders, seededRandom } from "./support/views.js";
import { until } from "./support/waiting.js";

const SEED = Number(process.env.SEED ?? 1);
const filter = Orders.OPEN;

const broker = useBroker();

/** A dashboard that saves its cursor, and goes on from it as another page load would. */
function reloading(client, topic) {
  const rows = {};
  let subscription = client.subscribe(topic, { from: "snapshot", filter, buffer: 3 });
  let loop = dashboard(subscription, rows);
  const reload = async () => {
    await subscription.close();
    await loop.ended;
    const from = JSON.parse(JSON.stringify(subscription.cursor)) ?? "snapshot";
    loop = dashboard((subscription = client.subscribe(topic, { from, filter, buffer: 3 })), rows);
  };
  return { rows, reload };
}

test(`views, loops, saved cursors and a group end right through lost links and resets (seed ${SEED})`, async (t) => {
  const random = seededRandom(SEED);
  const orders = new Orders(random, 150);
  const topic = await broker.createTopic({ partitions: 3, settings: EAGER_COMPACTION });
  await broker.write(topic, orders.next(300));
  const proxy = await openProxy(t, broker);
  const client = openClient(t, proxy.url);
  const [open, all] = [client.view(topic, { filter }), client.view(topic)];
  const loop = dashboard(client.subscribe(topic, { from: "snapshot", filter, buffer: 7 }));
  const member = dashboard(client.subscribe(topic, { from: "snapshot", filter, buffer: 7, group: topic }));
  const page = reloading(client, topic);

  const churn = async () => {
    for (let step = 0; step < 25; step++) {
      await broker.write(topic, orders.next(1 + random(30)));
      const event = random(4);
      if (event === 0) proxy.cut();
      else if (event === 1) await page.reload();
      await sleep([0, 5, 80][random(3)]);
    }
  };
  const check = async () => {
    await Promise.all([holds(open, orders.open), holds(all, orders.all)]);
    for (const { rows } of [loop, member, page]) await becomes(() => rows, orders.open);
  };

  await churn();
  await check();

  // The readers are away until compaction has removed tombstones that they never saw.
  proxy.goDown();
  const doomed = Object.keys(orders.open);
  await broker.write(topic, orders.remove(doomed));
  await until("the tombstones are gone", async () => {
    await broker.write(topic, range(0, 3).map((partition) => ({ partition, key: `filler${partition}` })));
    const { records } = await broker.http("GET", `/v1/topics/${topic}/records?limit=10000`);
    await sleep(100);
    return !records.some(({ key }) => doomed.includes(key));
  }, 120_000);
  await broker.kill();
  await broker.start();
  await page.reload();
  proxy.restore();
  await churn();
  await check();

  assert.ok(framesOf(client.received, "reset").length > 0);
});

test(`a page's view ends right on three nodes, when the one that it uses is killed (seed ${SEED})`, async (t) => {
  const [nodes, site, browser] = await Promise.all([startCluster(t, 3), openSite(), launchBrowser()]);
  const [first, second] = nodes;
  await until("all are up", async () => (await first.http("GET", "/v1/cluster")).nodes.filter((n) => !n.fenced)[2]);
  const topic = await first.createTopic({ partitions: 3, settings: { "cleanup.policy": "compact" } });
  const orders = new Orders(seededRandom(SEED), 400);
  const writer = openClient(t, second.url);
  await writer.produce(topic, orders.next(1000));
  await site.copyClient(first);
  const script = `
    import { connect } from "/millrace.js";
    const view = connect(${JSON.stringify(nodes.map((node) => node.url))})
      .view("${topic}", { filter: ${JSON.stringify(filter)} });
    view.subscribe((rows) => {
      if (document.title !== rows.status) console.log((document.title = rows.status));
      document.body.textContent = JSON.stringify(Object.fromEntries([...rows].map(([key, row]) => [key, row.value])));
    });`;
  const { page, logged } = await openPage(t, browser, site.origin(), script);
  t.after(() => Promise.all([browser.close(), site.close()]));
  const shown = async () => JSON.parse((await page.locator("body").textContent()) || "null");
  await becomes(shown, orders.open);

  let killed;
  for (let step = 0; step < 60; step++) {
    if (step === 20) killed = first.kill();
    await writer.produce(topic, orders.next(20));
  }
  await killed;

  await becomes(shown, orders.open);
  assert.deepEqual([...logged().slice(0, 3), logged().at(-1)], ["loading", "live", "stale", "live"]);
});
