import assert from "node:assert/strict";
import { test } from "node:test";
import { sees, useConsole } from "../support/console.js";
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
