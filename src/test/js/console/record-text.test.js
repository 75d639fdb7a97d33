import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, column, sees, useConsole } from "../support/console.js";
import { screenshot, screenshots } from "../support/screenshot.js";

const { broker, open } = useConsole();
const part = (page, name) => page.getByRole("dialog").getByRole("region", { name });
const cell = (page, offset, index) => page.locator(`[data-record="0-${offset}"] td`).nth(index);

/** The characters in the order in which they are drawn: by line, and from left to right. */
function drawn(locator) {
  return locator.evaluate((element) => {
    const { ownerDocument: document } = element;
    const texts = document.createTreeWalker(element, document.defaultView.NodeFilter.SHOW_TEXT);
    const chars = [];
    while (texts.nextNode()) {
      for (let at = 0; at < texts.currentNode.length; at++) {
        const range = document.createRange();
        range.setStart(texts.currentNode, at);
        range.setEnd(texts.currentNode, at + 1);
        const { x, y, width } = range.getBoundingClientRect();
        if (width > 0) chars.push({ char: range.toString(), x, y });
      }
    }
    return chars.sort((a, b) => (Math.abs(a.y - b.y) > 9 ? a.y - b.y : a.x - b.x)).map(({ char }) => char).join("");
  });
}

const backwards = (text) => [...text].reverse().join("");
/** As it should be drawn: only the letters of each right-to-left phrase are turned round. */
const turned = (text) => text.replace(/[\u0590-\u06ff]+(,? [\u0590-\u06ff]+)*/g, backwards);

test("Hebrew and Arabic leave the numbers, arrays and names around them in order", async (t) => {
  const topic = await broker.createTopic();
  const texts = [
    '{"יתרה":-250,"ערים":["חיפה","עכו",1,2]}',
    '{"رصيد":-250,"مدن":["دبي","مصر"]}',
    "שלום, עולם -250 אב,גד",
  ];
  const headers = [{ name: "שם-1", text: "דוד 10-20" }];
  await broker.write(topic, texts.map((text, index) => ({ key: `חשבון:${index}:אב`, text, headers })));
  const page = await open(t, `#/topics/${topic}/records?from=earliest`);
  for (const [offset, text] of texts.entries()) {
    assert.equal(await drawn(cell(page, offset, 4)), `1 header${turned(text)}`);
  }
  assert.equal(await drawn(cell(page, 0, 3)), turned("חשבון:0:אב"));
  await screenshot(page, "bidi-list");
  await cell(page, 0, 4).click();
  assert.equal((await drawn(part(page, "Value").locator("pre"))).replaceAll(" ", ""), turned(texts[0]));
  assert.equal(await drawn(part(page, "Headers").locator("tr")), turned("שם-1") + turned("דוד 10-20"));
  await screenshot(page, "bidi-record");
});

test("a mark of writing direction is shown and not obeyed, wherever a user's text goes", async (t) => {
  const topic = await broker.createTopic();
  const name = "a\u202eb\u2067c\u2029שם";
  const shown = "a‹U+202E›b‹U+2067›c‹U+2029›שם";
  await broker.http("POST", `/v1/groups/${encodeURIComponent(name)}/offsets`, { topic, to: "earliest" });
  const page = await open(t, `#/groups?q=${encodeURIComponent(`${name} 12`)}`);
  assert.equal(await drawn(page.getByText(/^No name has/)), turned(`No name has “${shown} 12”.`));
  await screenshot(page, "bidi-controls-search");
  await page.goto(page.url().replace(/\?.*/, `/${encodeURIComponent(name)}`));
  await page.getByRole("button", { name: "Delete" }).click();
  assert.equal(await drawn(page.getByRole("dialog").locator("h2")), turned(`Delete ${shown}?`));
  await screenshot(page, "bidi-controls-dialog");
});

test("keys and headers that differ only in white space look different", async (t) => {
  const topic = await broker.createTopic();
  const keys = ["a b", " a b", "a b ", "a  b", "a\tb", "a\nb", "a\r\nb", "a\u00a0b", " "];
  keys.push("", "empty", undefined, "none");
  const headers = [...keys, "null"].map((text) => ({ name: "h", text }));
  headers.push({ name: " h\t", text: "v" }, { name: "", text: "v" });
  await broker.write(topic, keys.map((key) => ({ key, value: { s: "a  b" }, headers })));
  const context = { viewport: { width: 1280, height: 900 } };
  const page = await open(t, `#/topics/${topic}/records?from=earliest`, { context });
  /** Pictures of equal size, so that they differ only by what is drawn. */
  const assertAllDiffer = async (cells) => {
    const pictures = new Set();
    for (const each of await cells.all()) {
      const { x, y } = await each.boundingBox();
      const picture = await page.screenshot({ clip: { x, y: y + 4, width: 130, height: 24 }, caret: "initial" });
      pictures.add(picture.toString("base64"));
    }
    assert.equal(pictures.size, await cells.count());
  };
  await becomes(async () => (await column(page, "Records", 3)).slice(0, 6), keys.slice(0, 6));
  await assertAllDiffer(page.locator("[data-record] td:nth-child(4)"));
  assert.equal(await drawn(cell(page, 3, 3)), "a  b");
  assert.match(await drawn(cell(page, 3, 4)), /"a {2}b"/);
  await screenshot(page, "white-space-list");

  await cell(page, 2, 4).click();
  await sees(page, "Headers");
  const texts = await part(page, "Headers").locator("td").all();
  for (const at of [1, 2, 3, 8]) assert.equal(await drawn(texts[at]), keys[at]);
  assert.deepEqual(await part(page, "Headers").locator(".absent").allTextContents(), ["empty", "null", "empty"]);
  await screenshot(page, "white-space-record");
});

test("a right-to-left phrase that is too long for its cell shows its start", async (t) => {
  const topic = await broker.createTopic();
  const text = `אבג ${"דהו ".repeat(40)}שת`;
  await broker.write(topic, [{ key: text, text }, { key: "שם", value: { n: -1, text }, headers: [{ name: "h" }] }]);
  /** Whether the phrase's first and last letters can be seen. */
  const ends = (phrase) => {
    const document = phrase.ownerDocument;
    return [0, phrase.firstChild.length - 1].map((at) => {
      const range = document.createRange();
      range.setStart(phrase.firstChild, at);
      range.setEnd(phrase.firstChild, at + 1);
      const { x, y, width, height } = range.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === phrase;
    });
  };
  const page = await open(t, "");
  for (const tab of ["records", "keys"]) {
    await page.goto(`${broker.url}/#/topics/${topic}/${tab}`);
    const phrases = page.locator(`.${tab} bdi`, { hasText: "אבג" });
    await becomes(() => phrases.count(), 3);
    for (const phrase of await phrases.all()) assert.deepEqual(await phrase.evaluate(ends), [true, false]);
    await screenshots(page, `bidi-cut-${tab}`);
  }
});

test("names that differ only in white space look different", async (t) => {
  const topic = await broker.createTopic();
  const names = ["pay roll", "pay  roll", "pay roll ", " pay roll"];
  for (const name of names) {
    await broker.http("POST", `/v1/groups/${encodeURIComponent(name)}/offsets`, { topic, to: "earliest" });
  }
  const page = await open(t, "#/groups?q=pay");
  const links = page.locator('td a[href^="#/groups/"]');
  await becomes(async () => (await Promise.all((await links.all()).map(drawn))).sort(), [...names].sort());
  await screenshot(page, "white-space-names");
  await page.goto(`${broker.url}/#/groups/pay%20%20roll`);
  await becomes(() => drawn(page.locator("h1")), "pay  roll");
});
