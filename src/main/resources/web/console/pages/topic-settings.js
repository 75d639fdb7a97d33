// A topic's settings, and its deletion.
/** @import { TopicDetail, PageContext } from "../app/types.js" */
/** @import { Tab } from "./topic.js" */
import { deleteTopic } from "../app/api.js";
import { go, href } from "../app/links.js";
import { may } from "../app/rights.js";
import { confirmDeletion } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { badge, button, empty, toast } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { openSettingEditor } from "./setting-editor.js";
import { MEANINGS, readable } from "./setting-values.js";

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
          isIdle(topic, key) && badge("plain", "not in effect", "Retention needs delete in cleanup.policy"),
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

/** @type {(topic: TopicDetail, key: string) => boolean} */
const isIdle = ({ effectiveSettings }, key) =>
  key.startsWith("retention.") && !effectiveSettings["cleanup.policy"].includes("delete");

/** @param {Setting} setting */
const openEdit = ({ topic, key, value }) => openSettingEditor(topic.name, key, value);

/** @param {string} name */
export function openDeleteTopic(name) {
  const submit = async () => {
    await deleteTopic(name);
    go(href(["topics"]));
    toast(`Deleted ${name}`);
  };
  confirmDeletion({ kind: "topic", name, loss: "All of its records go with it.", submit });
}
