// Measures the console with 1,000 topics, and while tailing 50,000 records a second: npm run bench:console
import { setTimeout as sleep } from "node:timers/promises";
import { Broker } from "../support/broker.js";
import { launchBrowser } from "../support/browser.js";
import { range } from "../support/clients.js";

const [TOPICS, PARTITIONS] = [1000, 3];
const [RECORDS_A_SECOND, WRITES_A_SECOND, TAIL_S] = [50_000, 20, 30];

const report = (figure, value, unit) => console.log(`${figure.padEnd(48)}${value.toFixed(1).padStart(10)} ${unit}`);
const median = (numbers) => numbers.sort((a, b) => a - b)[numbers.length >> 1];

async function timed(action) {
  const startMs = performance.now();
  await action();
  return performance.now() - startMs;
}

/** Reports the page's own work, its longest task and its memory over the time that `action` takes. */
async function watch(page, action) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const metrics = async () => {
    await session.send("HeapProfiler.collectGarbage");
    const all = (await session.send("Performance.getMetrics")).metrics;
    return Object.fromEntries(all.map(({ name, value }) => [name, value]));
  };
  const before = await metrics();
  await page.evaluate(() => {
    globalThis.longestMs = 0;
    const note = (task) => (globalThis.longestMs = Math.max(globalThis.longestMs, task.duration));
    new PerformanceObserver((list) => list.getEntries().forEach(note)).observe({ type: "longtask" });
  });
  const tookMs = await timed(action);
  report("  longest task (0 if none is over 50 ms)", await page.evaluate(() => globalThis.longestMs), "ms");
  const after = await metrics();
  report("  main thread's CPU", ((after.TaskDuration - before.TaskDuration) * 100_000) / tookMs, "%");
  report("  heap before", before.JSHeapUsedSize / 2 ** 20, "MiB");
  report("  heap after", after.JSHeapUsedSize / 2 ** 20, "MiB");
}

async function manyTopics(broker, page) {
  for (const first of range(0, TOPICS / 50)) {
    await Promise.all(range(0, 50).map((n) => broker.createTopic({ name: `t-${first}-${n}`, partitions: PARTITIONS })));
  }
  console.log(`${TOPICS} topics of ${PARTITIONS} partitions`);
  const requests = [];
  while (requests.length < 21) requests.push(await timed(() => broker.http("GET", "/v1/topics?figures=true")));
  report("  the list's request, median", median(requests), "ms");
  await page.goto(broker.url);
  const firstRow = () => new Promise((resolve) => {
    const look = () => (globalThis.document.querySelector("td") ? resolve(performance.now()) : setTimeout(look, 5));
    look();
  });
  report("  from opening, uncached, to the first rows", await page.evaluate(firstRow), "ms");
  const sort = (button) => {
    const startMs = performance.now();
    button.click();
    button.getBoundingClientRect();
    return performance.now() - startMs;
  };
  const sorts = [];
  while (sorts.length < 9) sorts.push(await page.getByRole("button", { name: "Name" }).evaluate(sort));
  report("  sorting, with layout, median", median(sorts), "ms");
  await watch(page, () => sleep(10_000));
}

async function fastTail(broker, page) {
  const topic = await broker.createTopic({ partitions: 6 });
  const value = { place: "37km NNE of Amboy, Washington".repeat(4), mag: 0.31, where: { lat: 46.2035, lon: -122.197 } };
  const records = range(0, RECORDS_A_SECOND / WRITES_A_SECOND).map((n) => ({ key: `k${n}`, value }));
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify({ records }) };
  await page.goto(`${broker.url}/#/topics/${topic}`);
  await page.getByText("No records yet").waitFor();
  console.log(`Tailing for ${TAIL_S} s`);
  await watch(page, async () => {
    const startMs = performance.now();
    for (const write of range(0, TAIL_S * WRITES_A_SECOND)) {
      await sleep(Math.max(0, startMs + (write * 1000) / WRITES_A_SECOND - performance.now()));
      const response = await fetch(`${broker.url}/v1/topics/${topic}/records`, request);
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
    }
    report("  written", (TAIL_S * RECORDS_A_SECOND * 1000) / (performance.now() - startMs), "records a second");
    const newest = await page.locator("[data-record] td:nth-child(3)").first().textContent();
    report("  age of the top record at the end", Date.now() - new Date(newest).getTime(), "ms");
  });
  console.log(`  the page says: ${await page.getByText(/ skipped$/).textContent()}`);
}

const [node, browser] = [new Broker(), await launchBrowser()];
try {
  await node.start();
  for (const measure of [manyTopics, fastTail]) {
    const page = await browser.newPage();
    await measure(node, page);
    await page.close();
  }
} finally {
  await Promise.all([browser.close(), node.remove()]);
}
