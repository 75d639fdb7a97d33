import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { becomes, cells, column, fieldOf, openConsole, press, sees } from "../support/console.js";
import { screenshots } from "../support/screenshot.js";
import { ADMIN_PASSWORD, logIn, SecuredBroker, tokenOf } from "../support/secured.js";

const broker = new SecuredBroker();
let browser;
before(async () => ([browser] = await Promise.all([launchBrowser(), broker.start()])));
after(() => Promise.all([browser?.close(), broker.remove()]));

/** Unless `refusals` says otherwise, a request that the broker refuses fails the test. */
async function openAs(t, user, link, refusals) {
  const cookie = { name: "millrace_token", value: tokenOf(user), domain: "127.0.0.1", path: "/" };
  const context = { storageState: { cookies: [cookie] } };
  return openConsole(t, browser, `${broker.url}/`, link, { refusals, context });
}

const texts = (page, selector) => page.locator(`${selector} >> visible=true`).allTextContents();
const sections = (page) => texts(page, "#sections a");
const commands = (page) => texts(page, ".heading button");
const closed = (page) => page.locator("dialog").waitFor({ state: "detached" });

test("each page offers only what the user may do, and follows a change of rights", async (t) => {
  await broker.createTopic({ name: "orders" });
  await broker.http("POST", "/v1/groups/billing/offsets", { topic: "orders", to: "latest" });
  await broker.http("POST", "/v1/pipes", { name: "copy", from: { topic: "orders" }, to: { topic: "copies" } });
  const page = await openAs(t, "kim", "", /closed before the connection is established/);
  const visit = async (link, text) => {
    await page.goto(`${broker.url}/#/${link}`);
    await sees(page, text);
  };
  await sees(page, "No topics for you");
  assert.deepEqual([await sections(page), await commands(page), await texts(page, "#metrics")], [["Topics"], [], []]);
  await screenshots(page, "no-rights");

  await broker.allow("kim", "describe topic orders", "describe group billing", "describe cluster");
  await becomes(() => sections(page), ["Topics", "Groups", "Pipes", "Schemas", "Cluster", "Users", "ACLs"]);
  for (const [link, text] of [
    ["topics/orders", "Next offset"],
    ["groups/billing", "Committed"],
    ["pipes", "orders → "],
    ["pipes/copy", "Filtered out"],
    ["users", "No users yet"],
    ["acls", "topic orders"],
  ]) {
    await visit(link, text);
    assert.deepEqual(await texts(page, "main button:not(th button)"), [], link);
  }
  await visit("topics/orders", "Next offset");
  assert.deepEqual(await texts(page, ".tabs a"), ["Partitions"]);
  await screenshots(page, "describe-only");

  await broker.allow("kim", "all topic orders", "read group billing");
  await becomes(() => texts(page, ".tabs a"), ["Records", "Latest by key", "Partitions", "Settings"]);
  await becomes(() => commands(page), ["Produce"]);
  await visit("groups/billing", "Committed");
  await becomes(() => commands(page), ["Move offsets"]);
  await broker.disallow("kim", "all topic orders");
  await becomes(() => commands(page), []);
  await broker.allow("kim", "create cluster", "read topic __millrace_audit");
  await visit("topics", "Create topic");
  await becomes(async () => (await sections(page)).at(-1), "Audit");
});

test("a pipe is made or edited only with rights to its topics, and a token cannot log out", async (t) => {
  await broker.createTopic({ name: "raw" });
  await broker.http("POST", "/v1/pipes", { name: "clean", from: { topic: "raw" }, to: { topic: "cleaned" } });
  await broker.allow("ops", "alter cluster");
  const page = await openAs(t, "ops", "#/pipes");
  await sees(page, "raw → ");
  assert.deepEqual(await commands(page), []);
  await sees(page, "Logged in as ops");
  assert.deepEqual(await texts(page, "#logout"), []);

  await broker.allow("ops", "read topic raw");
  await becomes(() => commands(page), ["Create pipe"]);
  await page.goto(`${broker.url}/#/pipes/clean`);
  await page.getByRole("link", { name: "raw", exact: true }).waitFor();
  assert.deepEqual(await commands(page), ["Delete", "Pause"]);
  await screenshots(page, "pipe-of-others");
  await broker.allow("ops", "write topic cleaned");
  await becomes(() => commands(page), ["Delete", "Edit", "Pause"]);
});

test("a user is added, given a new password and removed, and a token is revoked", async (t) => {
  const page = await openConsole(t, browser, `${broker.url}/`, "#/users", { refusals: /400|409/ });
  await logIn(page, "admin", ADMIN_PASSWORD);
  const name = "<i>ann</i>";
  const type = async (password, again = password) => {
    await fieldOf(page, "Password").fill(password);
    await fieldOf(page, "Password again").fill(again);
  };
  const logsIn = async (password) =>
    (await broker.as(tokenOf("x"), "POST", "/v1/session", { user: name, password })).ok;
  await press(page, "Add user");
  await fieldOf(page, "Name").fill(name);
  await type("first password", "another");
  await press(page, "Add");
  await sees(page, "The two passwords differ");
  await type("short");
  await press(page, "Add");
  await sees(page, "needs at least 8 characters");
  await screenshots(page, "user-add");
  await type("first password");
  await press(page, "Add");
  await becomes(() => column(page, "Users", 0), [name]);
  assert.ok(await logsIn("first password"));
  await becomes(() => column(page, "Logged in", 0), [name, "admin"]);
  await screenshots(page, "users");
  await press(page, `End sessions ${name}`);
  await press(page, "End sessions");
  await becomes(() => column(page, "Logged in", 0), ["admin"]);

  await press(page, `Password ${name}`);
  await type("second password");
  await press(page, "Change");
  await closed(page);
  assert.deepEqual([await logsIn("first password"), await logsIn("second password")], [false, true]);
  await press(page, `Remove ${name}`);
  await fieldOf(page, "Type the user's name to confirm").fill(name);
  await screenshots(page, "user-remove");
  await press(page, "Remove user");
  await sees(page, "No users yet");

  const tokens = [tokenOf("bob"), tokenOf("bob", { jti: "j-1" }), tokenOf("bob", { jti: "j-2" })];
  await press(page, "Revoke a token");
  await fieldOf(page, "Token").fill(tokens[0]);
  await screenshots(page, "token-revoke");
  await press(page, "Revoke");
  await closed(page);
  await press(page, "Revoke a token");
  await fieldOf(page, "Find it by").selectOption("jti");
  await fieldOf(page, "Id").fill("j-1");
  await screenshots(page, "token-revoke-jti");
  await press(page, "Revoke");
  await closed(page);
  const statuses = await Promise.all(tokens.map(async (token) => (await broker.as(token, "GET", "/v1/topics")).status));
  assert.deepEqual(statuses, [401, 401, 200]);
});

test("ACLs are added for a group and for a user, take effect, and are removed", async (t) => {
  await broker.createTopic({ name: "shop.sales" });
  const read = async () =>
    (await broker.as(tokenOf("lee", { groups: ["staff"] }), "GET", "/v1/topics/shop.sales/records")).status;
  const page = await openAs(t, "admin", "#/acls?q=shop", /400/);
  await press(page, "Add ACL");
  await fieldOf(page, "For").selectOption("Group:");
  await fieldOf(page, "Name").fill("staff");
  await fieldOf(page, "Resource name").fill("shop.*");
  for (const operation of ["read", "write"]) await fieldOf(page, operation).check();
  await press(page, "Add");
  await sees(page, "A * works only alone");
  await screenshots(page, "acl-add");
  await fieldOf(page, "Which").selectOption("prefix");
  await fieldOf(page, "Resource name").fill("shop.");
  await press(page, "Add");
  await closed(page);
  assert.equal(await read(), 200);

  await press(page, "Add ACL");
  await fieldOf(page, "Permission").selectOption("deny");
  await fieldOf(page, "Name").fill("lee");
  await fieldOf(page, "Resource name").fill("shop.sales");
  await fieldOf(page, "all").check();
  await fieldOf(page, "Only from this IP").fill("127.0.0.1");
  await press(page, "Add");
  await becomes(() => cells(page, "ACLs", 0, 1, 2), [
    ["staffgroup", "allow read", "topics that start with shop."],
    ["staffgroup", "allow write", "topics that start with shop."],
    ["lee", "deny all", "topic shop.salesonly from 127.0.0.1"],
  ]);
  assert.equal(await read(), 403);
  await screenshots(page, "acls");

  await press(page, "Remove: Deny user lee all on topic shop.sales from 127.0.0.1");
  await press(page, "Remove");
  await closed(page);
  assert.equal(await read(), 200);
});

test("the audit trail is live, newest first, filtered, and paged back without a gap", async (t) => {
  const page = await openAs(t, "admin", "#/audit");
  await sees(page, "Outcome");
  const odd = 'a") || true || ("\\';
  await broker.as(tokenOf(odd), "DELETE", "/v1/topics/payroll");
  await broker.createTopic({ name: "newest" });
  const aboutTopics = async () => (await cells(page, "Audit trail", 2, 4)).filter(([action]) => /^topic/.test(action));
  await becomes(async () => (await aboutTopics())[0], ["topic.create", "done"]);
  await screenshots(page, "audit");

  await fieldOf(page, "User").fill(odd);
  await fieldOf(page, "Refusals only").check();
  await becomes(() => cells(page, "Audit trail", 1, 3, 4), [[`${odd}127.0.0.1`, "topic:payroll", "refused"]]);
  await screenshots(page, "audit-refusals");

  await page.goto(`${broker.url}/#/audit?action=acl.add&resource=paged-`);
  await sees(page, "Nothing matches");
  const numbers = () => column(page, "Audit trail", 3).then((all) => all.map((text) => Number(text.match(/\d+/)[0])));
  const down = (from, length) => Array.from({ length }, (_, index) => from - index);
  const add = (from, length) =>
    broker.allow("max", ...down(from, length).reverse().map((n) => `read topic paged-${n}`));
  await add(60, 60);
  await becomes(numbers, down(60, 60));
  await add(120, 60);
  await becomes(numbers, down(120, 100));
  await page.getByRole("link", { name: "Older" }).click();
  await becomes(numbers, down(20, 20));
  await sees(page, "The trail has nothing older");
  await screenshots(page, "audit-older");
});
