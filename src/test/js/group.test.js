import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { useBroker } from "./support/broker.js";
import { framesOf, gather, openClient, range, sorted, take, takeValues, untilReceived } from "./support/clients.js";
import { openProxy } from "./support/proxy.js";
import { until } from "./support/waiting.js";

const broker = useBroker();

async function topicOf(count, partitions = 1) {
  const topic = await broker.createTopic({ partitions });
  await broker.writeNumbers(topic, range(0, count), partitions);
  return topic;
}

/** Each topic has a group of the same name. */
function join(t, topic, options = {}, client = openClient(t, broker.url)) {
  return client.subscribe(topic, { group: topic, ...options });
}

test("a standby carries on at the record where the active member broke off", async (t) => {
  const topic = await topicOf(10);
  const active = join(t, topic);
  await until("the first is active", () => active.role === "active");
  const roles = [];
  const standby = join(t, topic, { onRole: (role, partitions) => roles.push([role, partitions]) });
  await until("the second stands by", () => standby.role === "standby");

  for await (const { value } of active) if (value === 6) break;

  assert.deepEqual(await takeValues(standby, 4), [6, 7, 8, 9]);
  assert.deepEqual(roles, [["standby", []], ["active", [0]]]);
  assert.equal(active.role, "left");
});

test("a promoted standby has caught up only after what was written while it stood by", async (t) => {
  const topic = await topicOf(0);
  const active = join(t, topic);
  await until("the first is active", () => active.role === "active");
  const notices = [];
  const standby = join(t, topic, { onCaughtUp: () => notices.push(values.length) });
  const { values } = gather(standby);
  await until("the second stands by", () => standby.role === "standby");

  await broker.writeNumbers(topic, range(0, 10));
  await active.close();

  await until("it has caught up", () => standby.caughtUp);
  assert.deepEqual(notices, [10]);
});

test("a record whose body threw is not committed", async (t) => {
  const topic = await topicOf(10);

  await assert.rejects(async () => {
    for await (const { value } of join(t, topic)) assert.notEqual(value, 3);
  }, assert.AssertionError);

  assert.deepEqual(await takeValues(join(t, topic), 1), [3]);
});

test("with manual commits, the group gets only what was committed", async (t) => {
  const topic = await topicOf(10);
  const first = join(t, topic, { commit: "manual" });
  const records = await take(first, 8);

  await first.commit(records[4]);
  await first.close();

  assert.deepEqual(await takeValues(join(t, topic), 1), [5]);
});

test("commits pass the records that a filter left out", async (t) => {
  const topic = await topicOf(100);
  const first = join(t, topic, { filter: "value == 3" });
  const { values } = gather(first);
  await until("it has caught up", () => first.caughtUp);
  await first.close();

  const client = openClient(t, broker.url);
  await join(t, topic, { filter: "value == 3" }, client).ready;
  await untilReceived(client, "assigned");

  assert.deepEqual(values, [3]);
  assert.deepEqual(framesOf(client.received, "assigned")[0].offsets, { 0: 100 });
});

test("a revoke waits for the body that is running, so the two members share out each record once", async (t) => {
  const topic = await topicOf(40, 2);
  const client = openClient(t, broker.url);
  const first = join(t, topic, {}, client);
  const seenByFirst = await takeValues(first, 1);

  const second = gather(join(t, topic));
  await untilReceived(client, "revoke");
  const [revoked] = framesOf(client.received, "revoke")[0].partitions;
  const rest = gather(first);
  await until("all are read", () => seenByFirst.length + rest.values.length + second.values.length >= 40);

  assert.deepEqual(sorted([...seenByFirst, ...rest.values, ...second.values]), range(0, 40));
  assert.ok(rest.values.every((value) => value % 2 !== revoked), "the buffer's revoked records were handed out");
});

/** A member whose loop is in the body for partition 1's only record, and a second member that is due to get it. */
async function revokeDuringJob(t, options) {
  const topic = await broker.createTopic({ partitions: 2 });
  const client = openClient(t, broker.url);
  await client.produce(topic, { partition: 1, value: 7 });
  const first = join(t, topic, options, client);
  await takeValues(first, 1);
  const second = join(t, topic);
  await untilReceived(client, "revoke");
  return { first, second };
}

test("by default a job of several seconds is not started by another member too", async (t) => {
  const { first, second } = await revokeDuringJob(t, {});
  const { values } = gather(second);

  await setTimeout(6_000); // The job.
  assert.equal(second.role, "joining");
  gather(first);
  await until("the second has caught up", () => second.caughtUp);

  assert.deepEqual([second.partitions, values], [[1], []]);
});

test("a job that outlasts its member's rebalanceTimeoutMs goes to another", async (t) => {
  const { second } = await revokeDuringJob(t, { rebalanceTimeoutMs: 100 });

  assert.deepEqual(await takeValues(second, 1), [7]);
  assert.throws(() => join(t, "t", { rebalanceTimeoutMs: "5 s" }), TypeError);
});

test("onRevoke lets a member with manual commits save its work first", async (t) => {
  const topic = await topicOf(10, 2);
  const first = join(t, topic, { commit: "manual", onRevoke: () => first.commit() });
  const { values } = gather(first);
  await until("all are read", () => values.length === 10);

  const second = join(t, topic);
  await until("the second is active", () => second.role === "active");
  await broker.writeNumbers(topic, [10, 11], 2);

  assert.deepEqual(await takeValues(second, 1), [10 + second.partitions[0]]);
});

for (const commit of ["auto", "manual"]) {
  test(`a member whose ${commit} commits were lost with the link repeats nothing`, async (t) => {
    const topic = await topicOf(20);
    const proxy = await openProxy(t, broker);
    const client = openClient(t, proxy.url);
    const member = join(t, topic, { commit }, client);
    const values = await takeValues(member, 1);

    proxy.loseRequests();
    values.push(...(await takeValues(member, 9)));
    const committed = member.commit();
    proxy.cut();
    await committed;
    values.push(...(await takeValues(member, 5)));
    await member.commit();
    await member.close();

    assert.deepEqual(values, range(0, 15));
    assert.deepEqual(await takeValues(join(t, topic), 1), [15]);
  });
}

test("a member that lost its link hands out nothing that its successor now has", async (t) => {
  const topic = await topicOf(10);
  const proxy = await openProxy(t, broker);
  const first = join(t, topic, {}, openClient(t, proxy.url));
  await take(first, 1);
  const second = gather(join(t, topic));

  proxy.goDown();
  await until("the second has read all", () => second.values.length === 10);
  await until("the first knows", () => first.role === "joining");
  const rest = gather(first);
  proxy.restore();
  await until("the first stands by", () => first.role === "standby");

  assert.deepEqual(rest.values, []);
});
