import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/clients.js";
import { becomes, fieldOf, press, sees, stat, useConsole } from "../support/console.js";
import { screenshot } from "../support/screenshot.js";

const { broker, open } = useConsole();
const settingsOf = async (topic) => (await broker.http("GET", `/v1/topics/${topic}`)).settings;

async function openSettings(t) {
  const topic = await broker.createTopic();
  await broker.writeNumbers(topic, range(0, 1200));
  return [topic, await open(t, `#/topics/${topic}/settings`)];
}

test("times and sizes take units, and a bare number is not guessed", async (t) => {
  const [topic, page] = await openSettings(t);
  for (const [key, shown, typed] of [
    ["retention.ms", "7 d", "3 days"],
    ["retention.bytes", "no limit", "1.5 GiB"],
    ["max.message.bytes", "1048588 B", "2MiB"],
  ]) {
    await press(page, `Edit ${key}`);
    assert.equal(await fieldOf(page, "Value").inputValue(), shown);
    await page.keyboard.type("7\n");
    await page.getByRole("alert").getByText("needs a unit").waitFor();
    if (key === "retention.ms") await screenshot(page, "setting-bare-number");
    await fieldOf(page, "Value").fill(typed);
    await sees(page, "It becomes");
    if (key === "retention.ms") await screenshot(page, "setting-with-unit");
    await press(page, "Save");
    await sees(page, `Changed ${key}`);
  }
  const sizes = { "retention.bytes": "1610612736", "max.message.bytes": "2097152" };
  assert.deepEqual(await settingsOf(topic), { "retention.ms": "259200000", ...sizes });
});

test("a change that deletes records says so, and waits for a second word", async (t) => {
  const [topic, page] = await openSettings(t);
  await press(page, "Edit retention.ms");
  await page.keyboard.type("7 ms\n");
  await sees(page, `Delete records of ${topic}?`);
  await sees(page, "This deletes all of the topic's records (1,200)");
  await screenshot(page, "setting-confirm");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.deepEqual(await settingsOf(topic), {});

  await press(page, "Edit retention.ms");
  await fieldOf(page, "Value").fill("7 ms");
  await sees(page, "This deletes all");
  await screenshot(page, "setting-warning");
  await press(page, "Save");
  const confirm = page.getByRole("button", { name: "Delete and save" });
  await confirm.dispatchEvent("click", { detail: 2 });
  assert.equal(await confirm.getAttribute("aria-disabled"), null, "the second half of a double click is ignored");
  await confirm.click();
  await becomes(() => stat(page, "Records"), "0");
});

test("the cleanup policy is a choice, and compaction says what it deletes", async (t) => {
  const [topic, page] = await openSettings(t);
  await press(page, "Edit cleanup.policy");
  await fieldOf(page, "Value").selectOption("Both (compact,delete)");
  await sees(page, "Compaction will delete");
  await screenshot(page, "setting-policy");
  await press(page, "Save");
  await press(page, "Delete and save");
  await becomes(() => settingsOf(topic), { "cleanup.policy": "compact,delete" });
});
