import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, createHmac, X509Certificate } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Broker } from "../support/broker.js";
import { launchBrowser } from "../support/browser.js";
import { becomes, column, fieldOf, openConsole, press, sees } from "../support/console.js";
import { screenshot } from "../support/screenshot.js";

const [PASSWORD, SECRET] = ["the admin's password", "a-shared-secret-of-32-characters"];
const folder = mkdtempSync(join(tmpdir(), "millrace-tls-"));
const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
const selfSigned = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1";
execFileSync("openssl", [...selfSigned.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });

function token(seconds, claims) {
  const encode = (json) => Buffer.from(JSON.stringify(json)).toString("base64url");
  const signed = `${encode({ alg: "HS256" })}.${encode({ sub: "admin", exp: Date.now() / 1000 + seconds, ...claims })}`;
  return `${signed}.${createHmac("sha256", SECRET).update(signed).digest("base64url")}`;
}

class SecuredBroker extends Broker {
  get url() {
    return `https://127.0.0.1:${this.port}`;
  }

  isReady() {
    return this.http("GET", "/health/ready").catch(() => false);
  }

  http(method, path, body) {
    const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token(60)}` };
    return new Promise((resolve, reject) => {
      const onAnswer = (answer) => (answer.resume().statusCode < 300 ? resolve(true) : reject(answer.statusCode));
      request(this.url + path, { method, headers, ca: readFileSync(cert) }, onAnswer)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }
}

const broker = new SecuredBroker({
  "tls.cert": cert,
  "tls.key": key,
  "auth.required": true,
  "auth.admin-password": PASSWORD,
  "auth.jwt.secret": SECRET,
  "auth.super-users": "ann",
});
let browser;
before(async () => {
  const publicKey = new X509Certificate(readFileSync(cert)).publicKey.export({ type: "spki", format: "der" });
  const trust = `--ignore-certificate-errors-spki-list=${createHash("sha256").update(publicKey).digest("base64")}`;
  await broker.start();
  browser = await launchBrowser(trust);
});
after(async () => {
  await Promise.all([browser?.close(), broker.remove()]);
  rmSync(folder, { recursive: true });
});

const open = (t, link) => openConsole(t, browser, `${broker.url}/`, link, { refusals: /401|WebSocket/ });

async function logIn(page, password) {
  await fieldOf(page, "User").fill("admin");
  await fieldOf(page, "Password").fill(password);
  await press(page, "Log in");
}

test("a login leads to the page that was asked for, and a logout anywhere leads back", async (t) => {
  const topic = await broker.createTopic();
  const page = await open(t, `#/topics/${topic}`);
  await logIn(page, "a guess");
  await sees(page, "The user name or the password is wrong");
  await logIn(page, PASSWORD);
  await sees(page, "No records yet");
  await broker.writeNumbers(topic, [7]);
  await becomes(() => column(page, "Records", 4), ["7"]);

  const [{ httpOnly, secure, sameSite, value }] = await page.context().cookies();
  assert.deepEqual([httpOnly, secure, sameSite], [true, true, "Strict"]);
  assert.ok(page.requests.every((url) => !url.includes(value) && !url.includes("password")));
  await page.evaluate(() => fetch("v1/session?console", { method: "DELETE" }).then(() => {}));
  await logIn(page, PASSWORD);
  await press(page, "Log out admin");
  await fieldOf(page, "Password").waitFor();
  assert.deepEqual(await page.context().cookies(), []);
});

test("Log out appears although the first request for the session failed", async (t) => {
  const page = await openConsole(t, browser, `${broker.url}/`, "", { refusals: /401|net::ERR/ });
  await logIn(page, PASSWORD);
  await sees(page, "Log out admin");
  await page.route("**/v1/session", (route) => route.abort(), { times: 1 });
  await Promise.all([page.waitForEvent("requestfailed", (asked) => asked.url().endsWith("/session")), page.reload()]);
  await sees(page, "Log out admin");
  await screenshot(page, "logout-after-failed-session");
});

test("a page reads only its own records, on one socket that outlives its first tokens", async (t) => {
  const topic = await broker.createTopic();
  const page = await open(t, "");
  let tokens = 0;
  await page.exposeFunction("nextToken", () => (tokens++, token(4, { filters: { [topic]: "key == 'ann'" } })));
  await page.evaluate(async (name) => {
    const { connect } = await import("/millrace.js");
    const records = connect(undefined, { token: globalThis.nextToken, deadLinkMs: 4000 }).subscribe(name);
    await records.ready;
    globalThis.first = records[Symbol.asyncIterator]().next();
  }, topic);
  await becomes(() => tokens >= 4, true);
  await broker.write(topic, [{ key: "bob", value: 1 }, { key: "ann", value: 2 }]);
  assert.equal(await page.evaluate(async () => (await globalThis.first).value.value), 2);
  assert.equal(page.requests.filter((url) => url.endsWith("/v1/ws")).length, 1);
});

test("a view and lookups follow the filter of each new token, on one socket and across a reconnect", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, ["ann", "bob", "cy"].map((name) => ({ key: name, value: 1 })));
  const page = await open(t, "");
  let user = "ann";
  await page.exposeFunction("nextToken", () => token(4, { filters: { [topic]: `key == '${user}'` } }));
  await page.evaluate(async (name) => {
    const client = (await import("/millrace.js")).connect(undefined, { token: globalThis.nextToken, deadLinkMs: 2000 });
    const view = client.view(name);
    globalThis.seen = async () => [view.status, ...view.keys(), (await client.get(name, "ann"))?.value];
  }, topic);
  const seen = () => page.evaluate(() => globalThis.seen());
  await becomes(seen, ["live", "ann", 1]);

  user = "bob";
  await becomes(seen, ["live", "bob", undefined]);

  user = "cy";
  await page.evaluate(() => globalThis.dispatchEvent(new Event("pagehide")));
  await becomes(seen, ["live", "cy", undefined]);
});

test("a page beside the console reads as its own user, by token() and by EventSource", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, [{ key: "bob", value: 1 }, { key: "ann", value: 2 }]);
  const page = await open(t, "");
  await logIn(page, PASSWORD);
  await sees(page, "Log out admin");
  const firstEvent = () =>
    page.evaluate((name) => {
      const events = new globalThis.EventSource(`/v1/topics/${name}/events?from=earliest`);
      return new Promise((resolve) => {
        events.onmessage = (event) => resolve(JSON.parse(event.data).key);
        events.onerror = () => resolve("refused");
      }).finally(() => events.close());
    }, topic);
  assert.equal(await firstEvent(), "refused");

  const value = token(60, { sub: "ann", filters: { [topic]: "key == 'ann'" } });
  await page.context().addCookies([{ name: "millrace_token", value, url: broker.url }]);
  assert.equal(await firstEvent(), "ann");
  await page.context().clearCookies({ name: "millrace_token" });
  const lookUp = async ([name, own]) =>
    (await (await import("/millrace.js")).connect(undefined, { token: () => own }).get(name, "ann")).value;
  assert.equal(await page.evaluate(lookUp, [topic, value]), 2);
  await page.reload();
  await sees(page, "Log out admin");
});

for (const [what, sub, filter, code] of [
  ["user", "ann", "true", "unauthorized"],
  ["filter", "admin", "key == 'bob'", "forbidden"],
]) {
  test(`a subscription ends when a reconnect brings another ${what}`, async (t) => {
    const topic = await broker.createTopic();
    const page = await open(t, "");
    let claims = { filters: { [topic]: "true" } };
    await page.exposeFunction("nextToken", () => token(60, claims));
    await page.evaluate(async (name) => {
      globalThis.client = (await import("/millrace.js")).connect(undefined, { token: globalThis.nextToken });
      globalThis.records = globalThis.client.subscribe(name);
      await globalThis.records.ready;
    }, topic);

    claims = { sub, filters: { [topic]: filter } };
    const outcomes = await page.evaluate((name) => {
      globalThis.dispatchEvent(new Event("pagehide"));
      const { records, client } = globalThis;
      const calls = [records[Symbol.asyncIterator]().next(), client.produce(name, { key: "bob" })];
      return Promise.all(calls.map((call) => call.then(() => "done").catch((error) => error.code)));
    }, topic);

    assert.deepEqual(outcomes, [code, what === "user" ? code : "done"]);
    const write = async (name) => (await globalThis.client.produce(name, { key: "bob" }))[0].offset;
    assert.equal(await page.evaluate(write, topic), what === "user" ? 0 : 1);
  });
}

test("a user who may not see a topic's settings is told so", async (t) => {
  const topic = await broker.createTopic();
  const page = await open(t, `#/topics/${topic}/settings`);
  const value = token(60, { filters: { [topic]: "true" } });
  await page.context().addCookies([{ name: "millrace_token", value, url: broker.url }]);
  await page.reload();
  await sees(page, "takes the right describe-configs");
});
