import assert from "node:assert/strict";
import { test } from "node:test";
import { gather, openClient, range } from "../support/clients.js";
import { becomes, cells, column, fieldOf, focused, openPrefixProxy } from "../support/console.js";
import { press, sees, stat, useConsole } from "../support/console.js";
import { openProxy } from "../support/proxy.js";
import { until } from "../support/waiting.js";

const { broker, open } = useConsole();
const describe = (topic) => broker.http("GET", `/v1/topics/${topic}`);
const visit = (page, link) => page.goto(new URL(link, page.url()).href);

test("says so when there is nothing, no such thing, or no broker", async (t) => {
  const proxy = await openProxy(t, broker);
  const page = await open(t, "", { base: `${proxy.url}/`, refusals: /status of 404|net::ERR/ });
  await sees(page, "No topics yet");
  for (const [link, text] of [
    ["#/groups", "No groups yet"],
    ["#/topics/absent", "There is no such topic"],
    ["#/pipes/absent", "There is no such pipe"],
    ["#/groups/%zz", "There is no such group"],
    ["#/groups/a%E2%80%AEb", "Group a‹U+202E›b not found"],
    ["#/groups/..", "A browser cannot ask for"],
    ["#/nowhere", "There is no such page"],
  ]) {
    await visit(page, link);
    await sees(page, text);
  }
  proxy.goDown();
  await visit(page, "#/cluster");
  await sees(page, "No connection");
  proxy.restore();
  await becomes(() => cells(page, "Nodes", 0, 1), [["Node 1controller", "up"]]);
  await sees(page, "Every replica is in sync");
});

test("the example page waits for its topic, plots it live, and filters it", async (t) => {
  const page = await open(t, "quakes.html", { base: await openPrefixProxy(t, broker) });
  await sees(page, "Waiting for the topic quakes");
  const quake = (mag, place) => ({ value: { mag, place, where: { lat: -20, lon: 175 } } });
  await broker.write("quakes", [quake(1.2, "<b>Alaska</b>"), { text: "no quake" }, { value: { where: 1 } }]);
  await sees(page, "<b>Alaska</b>");
  await broker.write("quakes", [quake(6.1, "Fiji")]);
  await becomes(() => page.locator("li").allTextContents(), ["6.1Fiji", "1.2<b>Alaska</b>"]);
  assert.equal(await page.locator('circle[cx="200"][cy="110"]').count(), 2);

  await page.getByRole("slider").press("End");
  await becomes(() => page.locator("li").allTextContents(), ["6.1Fiji"]);
  await page.getByRole("link", { name: "quakes" }).click();
  await becomes(() => column(page, "Records", 0), ["3", "2", "1", "0"]);
});

test("topics are listed with rates by one request, and are searched, sorted and paged in the link", async (t) => {
  await Promise.all(range(0, 60).map((number) => broker.createTopic({ name: `many-${number}` })));
  const page = await open(t, "#/topics?q=many&sort=Name");
  await sees(page, "1–50 of 60");
  await press(page, "Next");
  await page.reload();
  await becomes(() => column(page, "Topics", 0), range(50, 60).map((number) => `many-${number}`));

  await press(page, "Records");
  await page.getByRole("link", { name: "many-12" }).focus();
  await broker.writeNumbers("many-12", range(0, 1200));
  const [name, rate] = await until("it is counted", async () => {
    const [top] = await cells(page, "Topics", 0, 3, 4);
    return top[2] === "1,200" && top;
  });
  assert.equal(name, "many-12");
  assert.match(rate, /^[1-9]/);
  assert.equal(await focused(page), "many-12");
  await fieldOf(page, "Find topics").fill("Y-59");
  assert.deepEqual(await column(page, "Topics", 0), ["many-59"]);
  const asked = page.requests.filter((url) => url.includes("/v1/")).map((url) => new URL(url).pathname);
  assert.deepEqual([...new Set(asked)], ["/v1/session", "/v1/topics"]);
});

test("a topic is created, grown, changed and deleted", async (t) => {
  const page = await open(t, "", { refusals: /status of 40[04]/ });
  await press(page, "Create topic");
  await fieldOf(page, "Name").fill("no spaces");
  await fieldOf(page, "Partitions").fill("2");
  await fieldOf(page, "Keep records").selectOption("A day");
  await press(page, "Create");
  await page.getByRole("dialog").getByRole("alert").getByText("no spaces").waitFor();
  await fieldOf(page, "Name").fill("orders");
  await press(page, "Create");

  await page.getByRole("link", { name: "Partitions" }).click();
  await broker.write("orders", [{ partition: 1, value: 1 }]);
  await press(page, "Add partitions");
  await press(page, "Add");
  await becomes(() => cells(page, "Partitions", 0, 4), [["0", "0"], ["1", "1"], ["2", "0"]]);
  assert.equal(await page.locator(".chart canvas").count(), 2);

  await page.getByRole("link", { name: "Settings" }).click();
  await becomes(async () => (await column(page, "Settings", 1))[1], "1 dset");
  await press(page, "Edit retention.bytes");
  await fieldOf(page, "Value").fill("much");
  await press(page, "Save");
  await sees(page, 'Invalid value "much" for retention.bytes');
  await fieldOf(page, "Value").fill("9007199254740993 B");
  await press(page, "Save");
  await sees(page, "Changed retention.bytes");
  await press(page, "Edit retention.ms");
  await fieldOf(page, "Value").fill("");
  await press(page, "Save");
  await becomes(async () => (await describe("orders")).settings, { "retention.bytes": "9007199254740993" });

  await press(page, "Delete topic");
  await page.keyboard.type("order\n");
  await sees(page, "That is not the topic's name");
  await page.keyboard.type("s\n");
  await sees(page, "Deleted orders");
  await assert.rejects(describe("orders"), /unknown_topic/);
});

test("a group shows who holds what and who stands by, and is moved and deleted once they have left", async (t) => {
  const topic = await broker.createTopic();
  const group = '<img src="/hit"> a/b?c#d%';
  const path = `/v1/groups/${encodeURIComponent(group)}`;
  await broker.writeNumbers(topic, range(0, 10));
  const client = openClient(t, broker.url);
  for (const [name, role] of [["<b>first</b>", "active"], ["second", "standby"]]) {
    const member = client.subscribe(topic, { group, name, commit: "manual" });
    gather(member);
    await until(`${name} is ${role}`, () => member.role === role);
  }
  const page = await open(t, "#/groups", { refusals: /status of 40[049]/ });
  await becomes(() => cells(page, "Groups", 0, 1, 2, 3, 4, 5), [[group, "stable", topic, "1", "1", "10"]]);
  await page.getByRole("link", { name: group }).click();
  await becomes(() => cells(page, "Members", 0, 1, 2), [
    ["<b>first</b>", "active", `${topic} 0`],
    ["second", "standby", "nothing"],
  ]);
  assert.deepEqual(await cells(page, "Partitions"), [[`${topic} 0`, "<b>first</b>", "0", "10", "10"]]);
  assert.equal(await page.getByRole("region", { name: "Lag" }).locator(".legend").textContent(), "Records 10");

  await press(page, "Move offsets");
  await fieldOf(page, "Move to").selectOption("An offset");
  await fieldOf(page, "Offset").fill("11");
  await sees(page, "past the end");
  await fieldOf(page, "Offset").fill("4");
  await becomes(() => cells(page, "What would change"), [["0", "0", "4", "skips 4"]]);
  await press(page, "Move");
  await sees(page, "has members; stop them");
  await client.close();
  await until("they have left", async () => (await broker.http("GET", path)).members.length === 0);
  await press(page, "Move");
  await becomes(() => Promise.all([stat(page, "Lag"), stat(page, "Time to catch up")]), ["6", "No readers"]);

  await press(page, "Delete");
  await page.keyboard.type(`${group}\n`);
  await sees(page, "No groups yet");
});

test("every page fits 360 pixels under a proxy's prefix, whatever the names", async (t) => {
  const name = "long".repeat(60);
  await broker.createTopic({ name });
  await broker.write(name, [{ key: name, text: name, headers: [{ name, text: name }] }]);
  await broker.http("POST", `/v1/groups/${name}/offsets`, { topic: name, to: "earliest" });
  const context = { viewport: { width: 360, height: 700 } };
  const page = await open(t, "", { base: await openPrefixProxy(t, broker), context });
  const tabs = ["records", "keys", "partitions", "settings", "records?from=time&time=0&record=0-0"];
  for (const link of ["topics", "groups", `groups/${name}`, "cluster", ...tabs.map((tab) => `topics/${name}/${tab}`)]) {
    await visit(page, `#/${link}`);
    await page.locator(link.includes("record=") ? "dialog td" : "main td").first().waitFor();
    const overflows = await page
      .locator(":root, .card, .scroll, dialog")
      .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className));
    assert.deepEqual(overflows, [], link);
  }
});

test("the theme follows the system until one is chosen, and then stays", async (t) => {
  const page = await open(t, "", { context: { colorScheme: "dark" } });
  const ground = () => page.locator("body").evaluate((body) => String(body.computedStyleMap().get("background-color")));
  const isDark = async () => parseInt((await ground()).replace("rgb(", "")) < 128;
  assert.equal(await isDark(), true);
  await press(page, "Light theme");
  await page.reload();
  await sees(page, "Dark theme");
  assert.equal(await isDark(), false);
});
