// The one file that a node joins from the client's modules.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import WebSocket from "ws";
import * as source from "../../main/resources/web/millrace.js";
import { useBroker } from "./support/broker.js";
import { takeValues } from "./support/clients.js";
import { saveClient } from "./support/saved-client.js";

const TSC = createRequire(import.meta.url).resolve("typescript/bin/tsc");

const broker = useBroker();

test("it exports what the entry module does, and so do its declarations", async (t) => {
  const served = await import(pathToFileURL(await saveClient(t, broker)));
  const declarations = await (await fetch(`${broker.url}/millrace.d.ts`)).text();
  const declared = [...declarations.matchAll(/^export (?!type )\w+ (\w+)/gm)].map(([, name]) => name);

  assert.deepEqual(Object.keys(served), Object.keys(source));
  assert.deepEqual(declared.sort(), Object.keys(source));
});

test("saved alone, it produces, reads in a group, and throws its own error class", async (t) => {
  const { connect, MillraceError } = await import(pathToFileURL(await saveClient(t, broker)));
  const topic = await broker.createTopic();
  const client = connect(broker.url, { WebSocket });
  t.after(() => client.close());

  await client.produce(topic, [{ value: 1 }, { value: 2 }]);

  assert.deepEqual(await takeValues(client.subscribe(topic, { group: "saved" }), 2), [1, 2]);
  await assert.rejects(client.subscribe(topic, { filter: "(" }).ready, MillraceError);
});

test("saved alone, it has every type that its JSDoc names", async (t) => {
  const flags = "--checkJs --strict --noEmit --skipLibCheck --target es2022 --module es2022".split(" ");

  const { status, stdout } = spawnSync(process.execPath, [TSC, ...flags, await saveClient(t, broker)]);

  assert.equal(status, 0, String(stdout));
});

test("a copy that is still current is not sent again", async () => {
  const { headers } = await fetch(`${broker.url}/millrace.js`);

  const again = await fetch(`${broker.url}/millrace.js`, { headers: { "If-None-Match": headers.get("ETag") } });

  assert.equal(headers.get("Content-Type"), "text/javascript; charset=utf-8");
  assert.equal(headers.get("Cache-Control"), "no-cache");
  assert.equal(again.status, 304);
});
