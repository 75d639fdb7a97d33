import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { becomes, cells, sees, useConsole } from "../support/console.js";
import { openProxy } from "../support/proxy.js";
import { screenshot } from "../support/screenshot.js";

const { broker, open } = useConsole();

test("nothing stays green once the console's own node hangs or is gone", async (t) => {
  const proxy = await openProxy(t, broker);
  const page = await open(t, "#/cluster", { base: `${proxy.url}/`, refusals: /net::ERR/ });
  const health = page.getByText("healthy");
  const filter = () => health.evaluate((badge) => String(badge.computedStyleMap().get("filter")));
  assert.equal(await filter(), "none");

  proxy.loseAnswers();
  await sees(page, "The broker is not answering. These figures are from");
  assert.equal(await filter(), "grayscale(1)");
  proxy.goDown();
  await sees(page, "The broker cannot be reached. These figures are from");
  await screenshot(page, "own-node-gone");

  proxy.restore();
  await page.getByText("These figures are from").waitFor({ state: "detached" });
  assert.equal(await filter(), "none");
});

test("a cluster with damaged records is not healthy", async (t) => {
  const topic = await broker.createTopic();
  for (const text of ["first", "amount 4000", "last"]) await broker.write(topic, [{ text }]);
  const files = readdirSync(join(broker.folder, "topics"), { recursive: true });
  const segment = join(broker.folder, "topics", files.find((file) => file.includes(topic) && file.endsWith(".log")));
  const bytes = readFileSync(segment, "latin1").replace("amount 4000", "amount 5000");
  writeFileSync(segment, bytes, { encoding: "latin1", flag: "r+" });
  await assert.rejects(broker.http("GET", `/v1/topics/${topic}/records?last=2`), /is damaged/);

  const page = await open(t, "#/cluster");
  await becomes(() => cells(page, "Damaged records"), [[`${topic} 0`, "Node 1", "1 to 1", "lost"]]);
  assert.equal(await page.locator(".heading .badge").textContent(), "damaged");
  await screenshot(page, "cluster-damaged");
});

test("the page of a pipe or a group that was deleted shows no state, and offers nothing", async (t) => {
  const topic = await broker.createTopic();
  await broker.http("POST", "/v1/pipes", { name: "gone", from: { topic }, to: { topic: "copies" } });
  await broker.http("POST", "/v1/groups/gone/offsets", { topic, to: "latest" });
  const page = await open(t, "", { refusals: /404/ });
  const inHeading = page.locator(".heading :is(.badge, button) >> visible=true");
  for (const kind of ["pipe", "group"]) {
    await page.goto(`${broker.url}/#/${kind}s/gone`);
    await page.getByRole("button", { name: "Delete" }).waitFor();
    await broker.http("DELETE", `/v1/${kind}s/gone`);
    await sees(page, `There is no such ${kind}`);
    assert.deepEqual(await inHeading.allTextContents(), []);
    await screenshot(page, `deleted-${kind}`);
  }
});
