import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { freePort, startCluster } from "../support/broker.js";
import { launchBrowser } from "../support/browser.js";
import { becomes, column, fieldOf, openConsole, openPrefixProxy, press, sees } from "../support/console.js";
import { startNginx } from "../support/nginx.js";
import { CLIENT_SECRET, TestProvider } from "../support/provider.js";
import { screenshots } from "../support/screenshot.js";
import { ADMIN_PASSWORD, logIn, SecuredBroker } from "../support/secured.js";

const BUTTON = "Log in with localhost";
const provider = new TestProvider();
let broker, browser, settings;
before(async () => {
  settings = {
    ...(await provider.choosePort()),
    "auth.oidc.client-secret": CLIENT_SECRET,
    "auth.oidc.timeout-ms": 4000,
    "auth.super-users": "Group:ops",
    // Or failures in a row would share one entry.
    "audit.summary-ms": 0,
  };
  broker = new SecuredBroker(settings);
  [browser] = await Promise.all([launchBrowser(), broker.start()]);
});
after(() => Promise.all([provider.stop(), browser?.close(), broker.remove()]));

function open(t, link, base = `${broker.url}/`) {
  const options = { refusals: /40[13]|503|WebSocket/, alsoAt: provider.issuer, context: { ignoreHTTPSErrors: true } };
  return openConsole(t, browser, base, link, options);
}

async function signIn(page, account) {
  await press(page, BUTTON);
  await fieldOf(page, "Account").fill(account);
  await press(page, "Sign in");
}

async function logins() {
  const { records } = await broker.http("GET", "/v1/topics/__millrace_audit/records?limit=1000");
  assert.ok(!JSON.stringify(records).includes(CLIENT_SECRET));
  const found = records.map((record) => record.value).filter((entry) => entry.action === "login.oidc");
  return found.map((entry) => `${entry.user} ${entry.allowed} ${entry.detail?.reason ?? ""}`).join("\n");
}

test("a provider that is down or silent is named, passwords still work, and it may come later", async (t) => {
  const page = await open(t, "");
  await sees(page, BUTTON);
  await screenshots(page, "login");
  await press(page, BUTTON);
  await sees(page, "did not give its configuration: this server cannot connect to it");
  await screenshots(page, "login-provider-down");
  await logIn(page, "admin", ADMIN_PASSWORD);
  await press(page, "Log out admin");

  await provider.start([`${broker.url}/`]);
  provider.stalledPath = "/token";
  // The failure is remembered for a moment.
  const headers = { "Content-Type": "application/json", Origin: broker.url };
  const begin = { method: "POST", headers, body: JSON.stringify({ redirectUri: `${broker.url}/` }) };
  await becomes(async () => (await fetch(`${broker.url}/v1/session/authorization`, begin)).status, 200);
  await signIn(page, "ann");
  await sees(page, "Logging you in…");
  await sees(page, "did not exchange the code: no answer came in 4000 ms");
  await screenshots(page, "login-provider-slow");
  provider.stalledPath = undefined;
});

test("a login leads to the page that was asked for, with the rights of the user's groups", async (t) => {
  const topic = await broker.createTopic();
  await broker.writeNumbers(topic, [7]);
  await broker.allow("Group:support", `read topic ${topic}`);
  const link = `#/topics/${topic}/records?filter=value+%3E+1`;
  const page = await open(t, link);
  await signIn(page, "bob");
  await sees(page, "Log out provider:bob");
  assert.equal(page.url(), `${broker.url}/${link}`);
  await broker.writeNumbers(topic, [8]);
  await becomes(() => column(page, "Records", 4), ["8", "7"]);
  assert.equal(await page.getByRole("button", { name: "Produce" }).count(), 0);
  await becomes(async () => (await logins()).includes("provider:bob true"), true);

  // The provider still knows bob, and must ask all the same.
  await press(page, "Log out provider:bob");
  await signIn(page, "ann");
  await sees(page, "Log out provider:ann");
  await page.getByRole("button", { name: "Produce" }).waitFor();

  await broker.http("DELETE", "/v1/sessions/provider:ann");
  await sees(page, "Your session has ended");
  await screenshots(page, "login-session-ended");
  await press(page, BUTTON);
  await sees(page, "Log out provider:ann");
});

test("a refusal, another browser's answer and a used code each get their own message", async (t) => {
  const page = await open(t, "#//elsewhere.test/");
  await press(page, BUTTON);
  await press(page, "Deny");
  await sees(page, "did not let you in (access_denied: <b>Not</b> in the team)");
  assert.equal(page.url(), `${broker.url}/#//elsewhere.test/`);
  await screenshots(page, "login-refused");

  await signIn(page, "cy");
  await press(page, "Log out provider:cy");
  await sees(page, BUTTON);
  const answer = page.requests.findLast((url) => url.includes("?code="));
  const stranger = await open(t, answer.slice(`${broker.url}/`.length));
  await sees(stranger, "not begun in this browser");
  await page.goto(answer);
  await sees(page, "code has expired, or has been used");
  await becomes(async () => /null false .*access_denied[^]*not begun[^]*been used/.test(await logins()), true);
});

test("it works under a proxy's prefix, and after the provider has changed its key", async (t) => {
  const base = await openPrefixProxy(t, broker);
  provider.stop();
  await provider.start([base]);
  const page = await open(t, "#/users", base);
  await signIn(page, "ann");
  await becomes(() => column(page, "Logged in", 0), ["provider:ann"]);
  assert.equal(page.url(), `${base}#/users`);
});

test("behind nginx, a login begun on one node ends on another, and runs out on both", async (t) => {
  const more = { "http.allowed-hosts": "millrace.test", "http.trusted-proxies": "127.0.0.1", "auth.session-ms": 8000 };
  const [first, second] = await startCluster(t, 2, (own) => new SecuredBroker({ ...settings, ...more, ...own }));
  const port = await freePort();
  const callback = `location = /v1/session/callback { proxy_pass ${second.url}; }`;
  await startNginx(t, port, first, (site) => site.replace("location / {", `$& ${callback}`));
  const base = `https://millrace.test:${port}/`;
  provider.stop();
  await provider.start([base]);

  const page = await open(t, "#/cluster", base);
  await signIn(page, "ann");
  await sees(page, "Log out provider:ann");
  const cookies = await page.context().cookies(base);
  assert.deepEqual(cookies.map((cookie) => [cookie.name, cookie.httpOnly, cookie.secure]).sort(), [
    ["millrace_console", true, true],
    ["millrace_login", true, true],
  ]);
  await sees(page, "Your session has ended");
  const { value } = cookies.find((cookie) => cookie.name === "millrace_console");
  for (const node of [first, second]) assert.equal((await node.as(value, "GET", "/v1/topics")).status, 401);
});
