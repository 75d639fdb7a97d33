// A topic's settings, and its deletion.
/** @import { TopicDetail, PageContext } from "../app/types.js" */
/** @import { Tab } from "./topic.js" */
import { changeTopic, deleteTopic } from "../app/api.js";
import { go, href } from "../app/links.js";
import { may } from "../app/rights.js";
import { confirmDeletion, field, input, openForm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { bytes, duration } from "../ui/format.js";
import { badge, button, empty, muted, toast } from "../ui/parts.js";
import { Table } from "../ui/table.js";

const NO_LIMIT = ["-1", "9223372036854775807"];

/** @type {Record<string, string>} The ones that most people look for. They come first. */
const MEANINGS = {
  "cleanup.policy": "delete drops old records; compact keeps each key's newest. Both may be given.",
  "retention.ms": "How long records are kept. -1 keeps them for good.",
  "retention.bytes": "How much each partition keeps. -1 sets no limit.",
  "min.insync.replicas": "How many replicas must be in sync for a write to count.",
  "max.message.bytes": "The largest batch that may be written.",
  "flush.messages":
    "With 1, a write is on disk before it is acknowledged. With more, a power cut can lose the last second.",
  "partitions.allow-rekeying": "Lets a compacted topic gain partitions. Kafka consumers may then see old values.",
  "segment.bytes": "How large a file grows. Old records go a file at a time.",
  "segment.ms": "How long a file is written to before the next is begun.",
};

/** @typedef {{ topic: TopicDetail, key: string, value: string }} Setting */

/**
 * @param {PageContext} _context
 * @param {TopicDetail} first
 * @returns {Tab}
 */
export function settingsTab(_context, first) {
  const table = new Table({
    label: "Settings",
    key: (/** @type {Setting} */ setting) => setting.key,
    empty: () => empty("Not allowed", "Seeing the settings takes the right describe-configs on this topic."),
    columns: [
      {
        title: "Setting",
        cell: ({ key }) => [h("code", {}, key), MEANINGS[key] && h("small", { class: "wide" }, MEANINGS[key])],
      },
      {
        title: "Value",
        cell: ({ topic, key, value }) => [
          h("span", {}, readable(key, value)),
          key in topic.settings && badge("info", "set", "Set on this topic, in place of the default"),
        ],
      },
      {
        title: "Change",
        class: "action",
        cell: (setting) =>
          !first.internal &&
          may("alter-configs", "topic", first.name) &&
          button("Edit", () => openEdit(setting), { class: "quiet", "aria-label": `Edit ${setting.key}` }),
      },
    ],
  });
  const remove = button("Delete topic", () => openDeleteTopic(first.name), { class: "danger" });
  const mayDelete = !first.internal && may("delete", "topic", first.name);
  const tools = h("div", { class: "tools" }, table.search(), mayDelete && h("div", { class: "end" }, remove));
  return {
    content: h("section", { class: "card" }, tools, table.element),
    show(topic) {
      const keys = new Set([MEANINGS, topic.settings, topic.effectiveSettings].flatMap(Object.keys));
      const shown = [...keys].filter((key) => key in topic.effectiveSettings);
      table.show(shown.map((key) => ({ topic, key, value: topic.effectiveSettings[key] })));
    },
  };
}

/** @type {(key: string, value: string) => string | HTMLElement} */
function readable(key, value) {
  if (value === "") return muted("none");
  if (NO_LIMIT.includes(value) && /^(?!remote).*\.(ms|bytes|messages)$/.test(key)) return "no limit";
  if (!/^\d+$/.test(value) || !/\.(ms|bytes)$/.test(key)) return value;
  return h("span", { title: value }, (key.endsWith(".ms") ? duration : bytes)(Number(value)));
}

/** @param {Setting} setting */
function openEdit({ topic, key, value }) {
  const typed = input({ value });
  const meaning = h("span");
  typed.oninput = () => {
    const text = typed.value.trim();
    const read = text === "" ? "The default" : readable(key, text);
    meaning.replaceChildren(read === text ? "" : read);
  };
  typed.dispatchEvent(new Event("input"));
  const submit = async () => {
    await changeTopic(topic.name, { settings: { [key]: typed.value.trim() || null } });
    toast(`Changed ${key}`);
  };
  openForm(
    { title: `Change ${key}`, action: "Save", submit },
    h("p", {}, MEANINGS[key], " Leave it empty to go back to the default."),
    field("Value", typed, meaning),
  );
  typed.select();
}

/** @param {string} name */
export function openDeleteTopic(name) {
  const submit = async () => {
    await deleteTopic(name);
    go(href(["topics"]));
    toast(`Deleted ${name}`);
  };
  confirmDeletion({ kind: "topic", name, loss: "All of its records go with it.", submit });
}
