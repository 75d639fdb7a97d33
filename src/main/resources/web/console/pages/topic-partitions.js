// A topic's charts, and its partitions with their replicas.
/** @import { Log, TopicDetail, PageContext } from "../app/types.js" */
/** @import { Tab } from "./topic.js" */
import { series } from "../app/history.js";
import { href } from "../app/links.js";
import { may } from "../app/rights.js";
import { Chart } from "../ui/chart.js";
import { h, patch } from "../ui/dom.js";
import { bytes, count, rate } from "../ui/format.js";
import { badge, button, card } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { replicaColumns } from "./replicas.js";
import { openAddPartitions } from "./topic-forms.js";

/**
 * @param {PageContext} context
 * @returns {Tab}
 */
export function partitionsTab({ name, signal }) {
  const rates = new Chart(signal, { title: "Records a second", lines: ["Written"], format: rate });
  const sizes = new Chart(signal, { title: "Size", lines: ["One replica"], format: bytes });
  const actions = h("div", { class: "corner" });
  /** @param {Log} log */
  const records = ({ partition }) => href(["topics", name, "records"], { from: "earliest", partition });
  const mayRead = may("read", "topic", name);
  const table = new Table({
    label: "Partitions",
    key: (/** @type {Log} */ log) => log.partition,
    empty: () => null,
    columns: [
      {
        title: "Partition",
        cell: (log) => [
          h("a", { class: "name", ...(mayRead && { href: records(log), title: "Read its records" }) }, log.partition),
          log.error && badge("bad", "unavailable", log.error.message),
        ],
        order: (log) => log.partition,
      },
      ...replicaColumns,
      { title: "First offset", class: "number wide", cell: (log) => count(log.start), order: (log) => log.start },
      { title: "Next offset", class: "number", cell: (log) => count(log.end), order: (log) => log.end },
      { title: "Size", class: "number wide", cell: (log) => bytes(log.bytes), order: (log) => log.bytes },
    ],
  });
  return {
    content: [h("div", { class: "pair" }, rates.element, sizes.element), card("Partitions", actions, table.element)],
    show(/** @type {TopicDetail} */ topic) {
      rates.show(series("written", topic.topicId).rates());
      sizes.show(series("bytes", topic.topicId).points);
      const mayAdd = !topic.internal && may("alter", "topic", name);
      patch(actions, mayAdd && button("Add partitions", () => openAddPartitions(topic)));
      table.show(topic.logs);
    },
  };
}
