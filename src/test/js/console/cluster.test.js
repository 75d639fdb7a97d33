import { test } from "node:test";
import { startCluster } from "../support/broker.js";
import { launchBrowser } from "../support/browser.js";
import { range } from "../support/clients.js";
import { becomes, cells, column, openConsole, sees, stat } from "../support/console.js";
import { until } from "../support/waiting.js";

test("one node's console counts the whole cluster's records, and shows what a lost node leaves behind", async (t) => {
  const [first, , third] = await startCluster(t, 3);
  await until("all are up", async () => (await first.http("GET", "/v1/cluster")).nodes.filter((n) => !n.fenced)[2]);
  const topic = await first.createTopic({ partitions: 3 });
  await first.writeNumbers(topic, range(0, 30), 3);
  const browser = await launchBrowser();
  const page = await openConsole(t, browser, `${first.url}/`, "").finally(() => t.after(() => browser.close()));
  await becomes(() => cells(page, "Topics", 0, 2, 4), [[topic, "3", "30"]]);

  await third.kill();
  await page.getByRole("link", { name: "Cluster" }).click();
  await becomes(() => column(page, "Nodes", 1), ["up", "up", "down"]);
  await becomes(() => stat(page, "Nodes up"), "2 of 3");
  await sees(page, "degraded");
  await page.getByRole("row").filter({ hasText: `${topic} 2` }).getByText("node 3 behind").waitFor();

  await page.getByRole("link", { name: "Topics" }).click();
  await becomes(() => cells(page, "Topics", 0, 4), [[`${topic}3 under-replicated`, "30"]]);
});
