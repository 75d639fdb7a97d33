import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/clients.js";
import { becomes, column, fieldOf, focused, press, sees, useConsole } from "../support/console.js";
import { screenshot } from "../support/screenshot.js";

const { broker, open } = useConsole();
const first = async (page) => (await column(page, "Records", 0))[0];
const button = (page, name) => page.getByRole("button", { name, exact: true }).last();
const complaint = (page, label) => fieldOf(page, label).evaluate((control) => control.validationMessage);
const hash = (page) => new URL(page.url()).hash;

async function topicOf(count) {
  const topic = await broker.createTopic();
  await broker.write(topic, range(0, count).map((value) => ({ key: `k${value}`, value })));
  return topic;
}

test("a double click, or a held Enter, does what one click does", async (t) => {
  const topic = await topicOf(300);
  const page = await open(t, `#/topics/${topic}`);
  const twice = (target) => target.dblclick({ delay: 100 });
  await becomes(() => first(page), "299");
  await twice(button(page, "Pause"));
  assert.equal(await page.locator("#pause").textContent(), "Resume");
  await screenshot(page, "double-click-pause");
  await page.keyboard.down("Enter");
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  assert.equal(await page.locator("#pause").textContent(), "Pause");

  await twice(button(page, "Produce"));
  assert.equal(await focused(page), "Key");
  await fieldOf(page, "Value").fill("300");
  await twice(button(page, "Produce"));
  await becomes(() => first(page), "300");
  assert.equal(await page.getByRole("dialog").count(), 0, "the second click opened the record behind the form");

  await fieldOf(page, "Read").selectOption("Oldest");
  await twice(page.getByRole("link", { name: "Next page" }));
  await becomes(() => first(page), "100");

  const theme = () => page.locator("#theme").textContent();
  const before = await theme();
  await twice(page.locator("#theme"));
  assert.notEqual(await theme(), before);
  await page.locator("h1").dblclick({ position: { x: 10, y: 10 } });
  assert.equal(await page.evaluate("getSelection().toString()"), "topic");
});

test("a number is read as it is meant or refused, in a field and in a link", async (t) => {
  const topic = await topicOf(1300);
  const page = await open(t, `#/topics/${topic}/records?offset=1e2`);
  await becomes(() => first(page), "100");
  const seek = async (text) => {
    await fieldOf(page, "Offset").fill("");
    await fieldOf(page, "Offset").pressSequentially(text);
    await press(page, "Apply");
  };
  for (const [text, offset] of [["1,200", "1200"], [" 7 ", "7"], ["1e3", "1000"]]) {
    await seek(text);
    await becomes(() => first(page), offset);
  }
  await screenshot(page, "offset-1e3");
  for (const text of ["1.000", "1,5", "-1", "1e-1", "9007199254740993", "12k", "0x10"]) {
    await seek(text);
    assert.equal(await complaint(page, "Offset"), "Give a whole number, 0 or more.", text);
    assert.match(hash(page), /offset=1000$/);
  }
  await screenshot(page, "offset-refused");
  await fieldOf(page, "Partition").fill("1");
  assert.equal(await complaint(page, "Partition"), "Give a whole number from 0 to 0.");

  for (const query of ["from=oldest", "partition=-1", "after=0-x", "time=2020-01-01", "offset=1.5"]) {
    await page.goto(page.url().replace(/\?.*/, `?${query}`));
    await sees(page, `In the address, ${query.split("=")[0]} must be`);
    assert.equal(await first(page), undefined);
  }
  await screenshot(page, "link-refused");
});

test("a time that does not exist is refused, and one that comes twice is kept", async (t) => {
  const secondHalfPastTwo = Date.parse("2024-10-27T01:30:00Z");
  const link = `#/topics/${await topicOf(1)}/records?from=time&time=${secondHalfPastTwo}`;
  const page = await open(t, link, { context: { timezoneId: "Europe/Berlin" } });
  await fieldOf(page, "Partition").fill("0");
  await press(page, "Apply");
  await becomes(() => hash(page).split("?")[1], `from=time&partition=0&time=${secondHalfPastTwo}`);
  await fieldOf(page, "Time").fill("1969-12-31T12:00");
  assert.equal(await complaint(page, "Time"), "Give a time from 1970-01-01 01:00 on.");
  await fieldOf(page, "Time").fill("2024-03-31T02:30");
  await press(page, "Apply");
  assert.match(await complaint(page, "Time"), /no such local time/);
  await screenshot(page, "time-refused");
});

test("Back closes a record and leaves the list as it was, and Forward opens it again", async (t) => {
  const topic = await topicOf(100);
  const page = await open(t, "#/topics", { refusals: /WebSocket is closed before/ });
  const dialogs = () => page.getByRole("dialog").count();
  await page.getByRole("link", { name: topic, exact: true }).click();
  await page.locator('[data-record="0-50"] td').last().click();
  await sees(page, "Partition 0, offset 50");
  const scrolled = await page.evaluate("scrollY");
  await screenshot(page, "back-before");
  await page.goBack();
  await becomes(dialogs, 0);
  assert.deepEqual([hash(page), await page.evaluate("scrollY")], [`#/topics/${topic}`, scrolled]);
  assert.equal(await focused(page), "Partition 0, offset 50");
  await sees(page, "Paused");
  await screenshot(page, "back-after");
  await page.goForward();
  await becomes(dialogs, 1);

  await page.keyboard.press("Escape");
  await becomes(() => hash(page), `#/topics/${topic}`);
  await page.getByRole("link", { name: "Latest by key" }).click();
  await page.getByRole("link", { name: "k1", exact: true }).click();
  await becomes(dialogs, 1);
  await page.goBack();
  await becomes(dialogs, 0);
  for (const expected of [`#/topics/${topic}`, "#/topics"]) {
    await page.goBack();
    assert.equal(hash(page), expected, "a closed record leaves no step in the history");
  }
});
