import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, fieldOf, press, sees, useConsole } from "../support/console.js";
import { screenshot } from "../support/screenshot.js";

const { broker, open } = useConsole();

/** Presses Produce. The broker gets the request, and the page no answer. */
async function produceUnanswered(page) {
  const lose = async (route) => {
    await route.fetch();
    await route.abort();
  };
  await page.route(/records\?topicId/, lose, { times: 1 });
  const failed = page.waitForEvent("requestfailed", (request) => request.method() === "POST");
  await press(page, "Produce");
  await failed;
  await sees(page, "may or may not have been made");
}

async function openForm(page, value) {
  await press(page, "Produce");
  await fieldOf(page, "Value").fill(value);
}

test("a retry stores once, and a changed form or a second send stores again", async (t) => {
  const topic = await broker.createTopic();
  const page = await open(t, `#/topics/${topic}`, { refusals: /net::ERR/ });
  await openForm(page, "1");
  await produceUnanswered(page);
  await screenshot(page, "produce-unanswered");
  await fieldOf(page, "Value").fill("2");
  await produceUnanswered(page);
  await fieldOf(page, "Value").fill("1");
  await press(page, "Produce");
  await sees(page, "Stored in partition 0 at offset 0");
  await page.locator('[data-record="0-1"]').waitFor();
  await screenshot(page, "produce-retried");
  await openForm(page, "1");
  await press(page, "Produce");
  await sees(page, "Stored in partition 0 at offset 2");
  assert.deepEqual(await broker.readValues(topic), [1, 2, 1]);
});

test("a retry that the broker would no longer know is not sent unasked", async (t) => {
  const topic = await broker.createTopic();
  const page = await open(t, `#/topics/${topic}`, { refusals: /net::ERR/ });
  await openForm(page, "1");
  await produceUnanswered(page);
  await page.clock.setFixedTime(Date.now() + 120_000);
  await press(page, "Produce");
  await sees(page, "This record may be stored already");
  await screenshot(page, "produce-late-retry");
  assert.deepEqual(await broker.readValues(topic), [1]);
  await press(page, "Produce");
  await sees(page, "Stored in partition 0 at offset 1");
});

test("a deleted topic is not made again by a form that was open, and its page offers none", async (t) => {
  const topic = await broker.createTopic();
  const page = await open(t, `#/topics/${topic}`, { refusals: /status of 404/ });
  await openForm(page, "1");
  await broker.http("DELETE", `/v1/topics/${topic}`);
  await press(page, "Produce");
  await page.getByRole("dialog").getByRole("alert").getByText(topic).waitFor();
  await screenshot(page, "produce-deleted-form");
  await press(page, "Cancel");
  await becomes(() => page.getByRole("button", { name: "Produce" }).count(), 0);
  await screenshot(page, "produce-deleted-page");
  const { topics } = await broker.http("GET", "/v1/topics");
  assert.ok(topics.every(({ name }) => name !== topic));
});
