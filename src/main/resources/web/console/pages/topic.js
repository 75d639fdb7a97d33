// One topic: its figures, and tabs for its records, keys, partitions and settings.
/** @import { Operation, TopicDetail, PageContext } from "../app/types.js" */
/** @import { Content } from "../ui/dom.js" */
import { codeOf, describeTopic } from "../app/api.js";
import { series } from "../app/history.js";
import { go, href } from "../app/links.js";
import { may } from "../app/rights.js";
import { recordsTab } from "../records/browser.js";
import { keysTab } from "../records/keys-tab.js";
import { openProduce } from "../records/produce.js";
import { h, patch } from "../ui/dom.js";
import { bytes, count, rate, sum, total } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge, button, heading, live, statRow } from "../ui/parts.js";
import { partitionsTab } from "./topic-partitions.js";
import { openDeleteTopic, settingsTab } from "./topic-settings.js";

/** @typedef {{ content: Content, show: (topic: TopicDetail) => void }} Tab */

/** @typedef {(context: PageContext, topic: TopicDetail) => Tab} OpenTab */

/** @type {{ id: string, title: string, needs: Operation, open: OpenTab }[]} */
const TABS = [
  { id: "records", title: "Records", needs: "read", open: recordsTab },
  { id: "keys", title: "Latest by key", needs: "read", open: keysTab },
  { id: "partitions", title: "Partitions", needs: "describe", open: partitionsTab },
  { id: "settings", title: "Settings", needs: "describe-configs", open: settingsTab },
];

/** @type {TopicDetail | undefined} Shown at once when only the tab or the search changes. */
let lastSeen;

/** @param {PageContext} context */
export function topicPage(context) {
  const { name, signal } = context;
  const offered = TABS.filter((tab) => may(tab.needs, "topic", name));
  const chosen = TABS.find((tab) => tab.id === context.tab) ?? offered[0] ?? TABS[0];
  const stats = statRow();
  const [actions, body] = [h("div"), h("div", { class: "stack" })];
  /** @type {Tab & { topicId: string } | undefined} The id tells of a topic that was deleted and made anew. */
  let opened;

  /** @param {TopicDetail} topic */
  const show = (topic) => {
    const produce = button([icon("plus"), "Produce"], () => openProduce(topic), { class: "primary" });
    // It is among the settings for those who see them.
    const remove =
      may("delete", "topic", name) &&
      !may("describe-configs", "topic", name) &&
      button("Delete topic", () => openDeleteTopic(name), { class: "danger" });
    const commands = [remove, may("write", "topic", name) && produce];
    patch(actions, topic.internal ? badge("plain", "internal, read only") : commands);
    stats.show([
      ["Records a second", rate(series("written", topic.topicId).rate())],
      ["Records", total(topic.logs, ({ start = 0, end }) => (end === undefined ? null : end - start))],
      ["Size", total(topic.logs, (log) => log.bytes, bytes)],
      ["Partitions", [count(topic.partitions), health(topic)]],
    ]);
    if (opened && opened.topicId !== topic.topicId) return go(location.hash);
    if (!opened) patch(body, (opened = { ...chosen.open(context, topic), topicId: topic.topicId }).content);
    opened.show(topic);
  };

  const load = async () => {
    const topic = await describeTopic(name, signal).catch((error) => {
      if (codeOf(error) === "unknown_topic") lastSeen = undefined;
      throw error;
    });
    const isWhole = topic.logs.every((log) => !log.error);
    series("written", topic.topicId).add(isWhole ? sum(topic.logs, (log) => log.end) : null);
    series("bytes", topic.topicId).add(isWhole ? sum(topic.logs, (log) => log.bytes) : null);
    return (lastSeen = topic);
  };

  const links = offered.map((each) =>
    h(
      "a",
      { id: `tab-${each.id}`, href: href(["topics", name, each.id]), "aria-current": each === chosen && "page" },
      each.title,
    ),
  );
  const tabs = h("nav", { class: "tabs", "aria-label": "Topic" }, links);
  const known = lastSeen?.name === name ? lastSeen : undefined;
  return h(
    "div",
    {},
    heading(name, { parent: "Topics", actions }),
    live(signal, { load, show, known }, stats.element, tabs, body),
  );
}

/** @param {TopicDetail} topic */
function health({ logs }) {
  const unavailable = logs.filter((log) => log.error).length;
  const behind = logs.filter((log) => log.inSync.length < log.replicas.length).length;
  if (unavailable) return badge("bad", `${unavailable} unavailable`);
  return behind > 0 && badge("warn", `${behind} under-replicated`);
}
