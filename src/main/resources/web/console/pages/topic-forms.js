// Creating a topic, and giving one more partitions.
/** @import { TopicDetail } from "../app/types.js" */
import { changeTopic, createTopic } from "../app/api.js";
import { go, href } from "../app/links.js";
import { field, fieldRow, input, numberIn, numberInput, openForm, select, shownFor } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { toast } from "../ui/parts.js";
import { POLICIES } from "./setting-values.js";

const RETENTIONS = [
  ["3600000", "An hour"],
  ["86400000", "A day"],
  ["", "A week"],
  ["2592000000", "30 days"],
  ["-1", "For good"],
];

export function openCreateTopic() {
  const name = input({ required: true });
  const [partitions, replicas] = [1, 2].map(() => numberInput({ min: 1, placeholder: "Default" }));
  const [policy, retention] = [select(POLICIES), select(RETENTIONS, "")];
  const submit = async () => {
    const settings = {
      "cleanup.policy": policy.value === "delete" ? undefined : policy.value,
      "retention.ms": (policy.value !== "compact" && retention.value) || undefined,
    };
    const sizes = { partitions: numberIn(partitions), replicas: numberIn(replicas) };
    const topic = await createTopic({ name: name.value.trim(), ...sizes, settings });
    go(href(["topics", topic.name]));
    toast(`Created ${topic.name}`);
  };
  openForm(
    { title: "Create a topic", action: "Create", submit },
    field("Name", name, "Letters, digits, dots, dashes and underscores."),
    fieldRow(field("Partitions", partitions), field("Replicas", replicas)),
    fieldRow(
      field("Clean-up", policy),
      shownFor(policy, ["delete", "compact,delete"], field("Keep records", retention)),
    ),
  );
}

/** @param {TopicDetail} topic */
export function openAddPartitions({ name, partitions, effectiveSettings: settings }) {
  const isGuarded = settings["cleanup.policy"]?.includes("compact") && settings["partitions.allow-rekeying"] !== "true";
  const total = numberInput({ min: partitions + 1, value: partitions + 1, required: true });
  const submit = async () => {
    await changeTopic(name, { partitions: numberIn(total) });
    toast(`${name} now has ${plural(numberIn(total) ?? 0, "partition")}`);
  };
  openForm(
    { title: "Add partitions", action: "Add", submit },
    h("p", {}, "A key's new records may then go to another partition than its old ones. None can be removed later."),
    isGuarded &&
      h(
        "p",
        { class: "notice" },
        "This topic is compacted, so once it holds records this takes partitions.allow-rekeying in its ",
        h("a", { href: href(["topics", name, "settings"]) }, "settings"),
        ".",
      ),
    field("New total", total, `It has ${partitions} now.`),
  );
}
