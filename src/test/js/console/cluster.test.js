import assert from "node:assert/strict";
import { test } from "node:test";
import { startCluster } from "../support/broker.js";
import { launchBrowser } from "../support/browser.js";
import { range } from "../support/clients.js";
import { becomes, cells, column, openConsole, sees, stat } from "../support/console.js";
import { millrace } from "../support/programs.js";
import { screenshot } from "../support/screenshot.js";
import { until } from "../support/waiting.js";

/** Enough for some to have the first node as their coordinator. */
const GROUPS = range(0, 12).map((number) => `group-${number}`);

test("one node's console counts the whole cluster's records, and shows what lost nodes leave behind", async (t) => {
  const [first, second, third] = await startCluster(t, 3);
  await until("all are up", async () => (await first.http("GET", "/v1/cluster")).nodes.filter((n) => !n.fenced)[2]);
  const topic = await first.createTopic({ partitions: 3 });
  await first.writeNumbers(topic, range(0, 30), 3);
  await first.http("POST", "/v1/pipes", { name: "copy", from: { topic }, to: { topic: "copies" } });
  await until("it has copied all", async () => (await first.http("GET", "/v1/pipes/copy")).delivered === 30);
  for (const group of GROUPS) await first.http("POST", `/v1/groups/${group}/offsets`, { topic, to: "earliest" });
  const browser = await launchBrowser();
  const opening = openConsole(t, browser, `${first.url}/`, `#/topics?q=${topic}`, { refusals: /status of 503/ });
  const page = await opening.finally(() => t.after(() => browser.close()));
  const visit = (link) => page.goto(`${first.url}/#/${link}`);
  await becomes(() => cells(page, "Topics", 0, 2, 4), [[topic, "3", "30"]]);

  await third.kill();
  await page.getByRole("link", { name: "Cluster" }).click();
  await becomes(() => column(page, "Nodes", 1), ["up", "up", "down"]);
  await becomes(() => stat(page, "Nodes up"), "2 of 3");
  await sees(page, "degraded");
  await page.getByRole("row").filter({ hasText: `${topic} 2` }).getByText("node 3 behind").waitFor();

  await visit(`topics?q=${topic}`);
  await becomes(() => cells(page, "Topics", 0, 4), [[`${topic}3 under-replicated`, "30"]]);

  await second.kill();
  await visit("cluster");
  await becomes(() => column(page, "Nodes", 1), ["up, no majority", "unreachable", "down"]);
  assert.equal(await stat(page, "Nodes up"), "1 of 3");
  await sees(page, "its leader, node 2, does not answer");
  await screenshot(page, "minority-cluster");
  const status = await millrace(first, "cluster");
  assert.match(status, /1 of 3 up[^]* unreachable [^]*its leader, node 2, does not answer, and an election takes/);

  const { partitions } = JSON.parse(await millrace(first, "topic", "describe", topic, "--json"));
  assert.deepEqual(new Set(partitions.map(({ leader, end }) => `${leader} ${end}`)), new Set(["1 10", "null null"]));
  assert.match(await millrace(first, "pipe", "list"), /copy +unknown +- /);

  const answers = await Promise.allSettled(GROUPS.map((group) => first.http("GET", `/v1/groups/${group}`)));
  const { name, lag } = answers.find((answer) => answer.value).value;
  assert.equal(lag, null);
  assert.match(await millrace(first, "group", "describe", name), /Total lag +unknown/);
  for (const [link, read, expected] of [
    ["pipes", () => cells(page, "Pipes", 1, 3), [["unknown", "–"]]],
    ["pipes/copy", () => stat(page, "Lag"), "–"],
    [`groups/${name}`, () => stat(page, "Time to catch up"), "Unknown"],
    ["groups", () => page.locator("main h2").textContent(), "Not known just now"],
    ["topics", async () => /^(≥ |–)/.test(await stat(page, "Size")), true],
    [`topics/${topic}/partitions`, async () => /^(≥ |–)/.test(await stat(page, "Records")), true],
  ]) {
    await visit(link);
    await becomes(read, expected);
    await sees(page, "This node cannot reach a majority");
    await screenshot(page, `minority-${link.replaceAll("/", "-")}`, { fullPage: true });
  }
});
