import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Broker } from "./support/broker.js";
import { launchBrowser, openPage, openSite } from "./support/browser.js";
import { range, sorted } from "./support/clients.js";
import { until } from "./support/waiting.js";

let site, broker, browser;

before(async () => {
  site = await openSite();
  broker = new Broker({ "http.allowed-origins": site.origin("allowed.test") });
  await broker.start();
  browser = await launchBrowser();
});

after(async () => {
  await browser?.close();
  await broker?.remove();
  site?.close();
});

/** A page that loads the client from the broker, and logs each value and each role. */
async function openReader(t, topic, options, pauseMs = 0) {
  const script = `
    import { connect } from "${broker.url}/millrace.js";
    const options = { ...${JSON.stringify(options)}, onRole: (role) => console.log(role) };
    for await (const record of connect().subscribe("${topic}", options)) {
      console.log(record.value);
      if (${pauseMs}) await new Promise((resolve) => setTimeout(resolve, ${pauseMs}));
    }`;
  const reader = await openPage(t, browser, site.origin(), script);
  return { ...reader, values: () => reader.logged().map(Number).filter(Number.isInteger) };
}

test("pages receive every record exactly once while the broker is killed and restarted", async (t) => {
  const [total, partitions] = [900, 3];
  const topic = await broker.createTopic({ partitions });
  const readers = [
    await openReader(t, topic, { from: "earliest", buffer: 20 }, 1),
    await openReader(t, topic, { group: "survivors", buffer: 20 }, 1),
  ];
  const script = `
    import { connect } from "${broker.url}/millrace.js";
    const client = connect();
    for (let value = 0; value < ${total}; value++) {
      await client.produce("${topic}", { value, partition: value % ${partitions} });
    }
    console.log("done");`;
  const writer = await openPage(t, browser, site.origin(), script);

  for (const count of [50, 400]) {
    await until(`${count} are read`, () => readers.every((reader) => reader.values().length >= count));
    await broker.kill();
    assert.ok(readers.some((reader) => reader.values().length < total), "the kill came too late to test anything");
    await broker.start();
  }
  await until("all are written", () => writer.logged().includes("done"));
  // A repeat would have to come before its partition's last record.
  const last = range(total, total + partitions);
  await broker.writeNumbers(topic, last, partitions);

  for (const reader of readers) {
    await until("all are read", () => last.every((value) => reader.values().includes(value)));
    assert.deepEqual(sorted(reader.values()), range(0, total + partitions));
    const firstPartition = reader.values().filter((value) => value % partitions === 0);
    assert.deepEqual(firstPartition, sorted(firstPartition));
  }
});

test("a second page takes over when the first closes", async (t) => {
  const topic = await broker.createTopic();
  const first = await openReader(t, topic, { group: "tabs" });
  await until("the first is active", () => first.logged().includes("active"));
  const second = await openReader(t, topic, { group: "tabs" });
  await until("the second stands by", () => second.logged().includes("standby"));
  await broker.writeNumbers(topic, range(0, 50));
  await until("the first has read all", () => first.values().length === 50);

  await first.page.close({ runBeforeUnload: true });
  await until("the second is active", () => second.logged().includes("active"));
  await broker.writeNumbers(topic, range(50, 60));

  await until("the second has read all", () => second.values().includes(59));
  assert.deepEqual(second.values(), range(50, 60));
});

test("a page that is told it will be frozen gives way to a standby, and later stands by", async (t) => {
  const topic = await broker.createTopic();
  const first = await openReader(t, topic, { group: "sleepers" });
  await until("the first is active", () => first.logged().includes("active"));
  const second = await openReader(t, topic, { group: "sleepers" });
  await until("the second stands by", () => second.logged().includes("standby"));

  // Playwright keeps its pages visible, and Chromium freezes only hidden ones.
  await first.page.evaluate('document.dispatchEvent(new Event("freeze"))');

  await until("the second is active", () => second.logged().includes("active"));
  await until("the first stands by", () => first.logged().includes("standby"));
});

test("a page from a foreign origin is refused, and the same page from an allowed one is not", async (t) => {
  await site.copyClient(broker);
  const script = `
    import { connect } from "/millrace.js";
    connect("${broker.url}", { onStatus: (status, cause) => console.log(status, cause?.message) });`;
  const foreign = await openPage(t, browser, site.origin("foreign.test"), script);
  const allowed = await openPage(t, browser, site.origin("allowed.test"), script);

  await until("the allowed page connects", () => allowed.logged().some((line) => line.startsWith("connected")));
  await until("the foreign page has tried thrice", () => foreign.logged().length >= 3);

  for (const line of foreign.logged()) assert.match(line, /^connecting .*http\.allowed-origins/);
});
