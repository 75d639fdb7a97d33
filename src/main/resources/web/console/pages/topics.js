// Every topic, with its rate and size.
/** @import { ListedTopic, PageContext } from "../app/types.js" */
import { listTopics } from "../app/api.js";
import { series } from "../app/history.js";
import { go, hereWith } from "../app/links.js";
import { may } from "../app/rights.js";
import { sparkline } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { atLeast, bytes, count, rate, sum } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge, button, empty, heading, live, nameLink, statRow } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { openCreateTopic } from "./topic-forms.js";

/** @param {ListedTopic} topic */
const written = (topic) => series("written", topic.topicId);

/** @param {ListedTopic} topic */
const isPartlyKnown = (topic) => topic.figures.unavailable > 0;

/** @param {PageContext} context */
export function topicsPage({ query, signal }) {
  const withInternal = query.has("internal");
  const stats = statRow();
  const table = topicTable();
  const internal = h("input", { id: "internal", type: "checkbox", checked: withInternal });
  internal.onchange = () => go(hereWith({ internal: internal.checked ? "true" : "" }));

  /** @param {ListedTopic[]} topics */
  const show = (topics) => {
    for (const topic of topics) written(topic).add(topic.figures.unavailable ? null : topic.figures.written);
    const rates = topics.flatMap((topic) => written(topic).rate() ?? []);
    const isPartial = topics.some(isPartlyKnown);
    stats.show([
      ["Topics", count(topics.length)],
      ["Partitions", count(sum(topics, (topic) => topic.partitions))],
      ["Records a second", rates.length ? atLeast(sum(rates, Number), isPartial, rate) : rate(null)],
      ["Size", atLeast(sum(topics, (topic) => topic.figures.bytes), isPartial, bytes)],
    ]);
    table.show(topics);
  };

  const tools = h("div", { class: "tools" }, table.search(), h("label", {}, internal, "Internal topics"));
  const create = button([icon("plus"), "Create topic"], openCreateTopic, { class: "primary" });
  return h(
    "div",
    {},
    heading("Topics", { actions: may("create", "topic") && create }),
    live(
      signal,
      { load: () => listTopics(withInternal, signal), show },
      stats.element,
      h("section", { class: "card" }, tools, table.element),
    ),
  );
}

/** @returns {Table<ListedTopic>} */
function topicTable() {
  return new Table({
    label: "Topics",
    key: (/** @type {ListedTopic} */ topic) => topic.name,
    empty: () =>
      may("create", "topic")
        ? empty("No topics yet", "Create one here, or write to a new name with any Kafka client.")
        : empty("No topics for you", "None exists that you may see. An administrator can add an ACL for you."),
    columns: [
      { title: "Name", cell: (topic) => [nameLink("topics", topic.name), marks(topic)], order: (topic) => topic.name },
      { title: "Partitions", class: "number wide", cell: (t) => count(t.partitions), order: (t) => t.partitions },
      { title: "Replicas", class: "number wide", cell: (topic) => topic.replicas, order: (topic) => topic.replicas },
      {
        title: "Records/s",
        class: "number",
        cell: (topic) => [sparkline(written(topic).rates()), h("span", { class: "rate" }, rate(written(topic).rate()))],
        order: (topic) => written(topic).rate(),
      },
      {
        title: "Records",
        class: "number wide",
        cell: (topic) => atLeast(topic.figures.records, isPartlyKnown(topic)),
        order: (topic) => topic.figures.records,
      },
      {
        title: "Size",
        class: "number",
        cell: (topic) => atLeast(topic.figures.bytes, isPartlyKnown(topic), bytes),
        order: (topic) => topic.figures.bytes,
      },
    ],
  });
}

/** @param {ListedTopic} topic */
function marks({ internal, settings, figures }) {
  return [
    internal && badge("plain", "internal"),
    settings["cleanup.policy"]?.includes("compact") && badge("plain", "compacted"),
    figures.unavailable > 0 && badge("bad", `${figures.unavailable} unavailable`, "Left out of these figures"),
    figures.underReplicated > 0 && badge("warn", `${figures.underReplicated} under-replicated`),
  ];
}
