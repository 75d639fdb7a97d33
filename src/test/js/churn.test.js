// Members come and go in a seeded order while records are written and read.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { useBroker } from "./support/broker.js";
import { openClient, range, sorted } from "./support/clients.js";
import { openProxy } from "./support/proxy.js";
import { seededRandom } from "./support/views.js";
import { until } from "./support/waiting.js";

const SEED = Number(process.env.SEED ?? 1);
const [PARTITIONS, STEPS, RECORDS_A_STEP] = [5, 40, 30];
const WANTED = range(0, STEPS * RECORDS_A_STEP).filter((value) => value % 3 !== 0);

const broker = useBroker();

function seededPicker(seed) {
  const random = seededRandom(seed);
  return (choices) => choices[random(choices.length)];
}

/** Runs the given kinds of event, and gives the values that each member processed. */
async function churn(t, events) {
  const pick = seededPicker(SEED);
  const topic = await broker.createTopic({ partitions: PARTITIONS });
  const [everyone, present] = [[], new Set()];

  async function join() {
    const member = { values: [], proxy: await openProxy(t, broker) };
    const options = { group: topic, filter: "int(value) % 3 != 0", buffer: pick([1, 7, 100]) };
    const subscription = openClient(t, member.proxy.url).subscribe(topic, options);
    member.loop = (async () => {
      for await (const { value } of subscription) {
        if (!present.has(member)) break;
        await sleep(1);
        member.values.push(value);
      }
    })();
    member.loop.catch((error) => assert.equal(error.name, "AbortError"));
    everyone.push(member);
    present.add(member);
  }

  for (const step of range(0, STEPS)) {
    await broker.writeNumbers(topic, range(step * RECORDS_A_STEP, (step + 1) * RECORDS_A_STEP), PARTITIONS);
    const event = present.size < 2 ? "join" : pick(events);
    if (event === "join") await join();
    else if (event === "leave") present.delete(pick([...present]));
    else pick([...present]).proxy.cut();
    await sleep(pick([0, 5, 20]));
  }
  await until("all are processed", () => new Set(everyone.flatMap(({ values }) => values)).size === WANTED.length);
  return everyone.map(({ values }) => values);
}

test(`members that join and leave in good order process each record exactly once (seed ${SEED})`, async (t) => {
  const processed = await churn(t, ["join", "leave"]);

  assert.deepEqual(sorted(processed.flat()), WANTED);
});

test(`members that also lose their links miss nothing, and none repeats its own records (seed ${SEED})`, async (t) => {
  const processed = await churn(t, ["join", "leave", "cut", "cut"]);

  assert.deepEqual(sorted(new Set(processed.flat())), WANTED);
  for (const values of processed) assert.equal(new Set(values).size, values.length);
});
