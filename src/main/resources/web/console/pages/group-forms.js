// Moving a group's offsets, and deleting a group.
/** @import { From, Offsets } from "../../millrace.js" */
/** @import { Group } from "../app/types.js" */
import { deleteGroup, messageOf, moveGroup } from "../app/api.js";
import { go, href } from "../app/links.js";
import { may } from "../app/rights.js";
import * as form from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { count, plural } from "../ui/format.js";
import { toast } from "../ui/parts.js";
import { topicsOf } from "./groups.js";

const PREVIEW_ROWS = 100;
const PLACES = [
  ["earliest", "The oldest record"],
  ["latest", "The end"],
  ["time", "A time"],
  ["offset", "An offset"],
];

/** @param {Group} group */
export const movableTopics = (group) =>
  topicsOf(group).filter((topic) => may("read", "group", group.name) && may("read", "topic", topic));

/**
 * @param {Group} group
 * @returns {(latest: Group) => void} Keeps the form true to the group, whose members may stop while it is open.
 */
export function openResetOffsets(group) {
  const topic = form.select([], null, { required: true });
  const inUse = h("p", { class: "notice" });
  const place = form.select(PLACES);
  const time = form.timeInput(Math.floor(Date.now() / 60_000 - 60) * 60_000, { required: true });
  const [partition, offset] = [1, 2].map(() => form.numberInput({ value: 0, required: true }));
  const preview = h("div", { class: "preview", "aria-live": "polite" });

  /** @returns {From} */
  const to = () => {
    if (place.value === "time") return { time: form.timeIn(time) };
    if (place.value === "offset") return { offsets: { [form.numberIn(partition) ?? 0]: form.numberIn(offset) ?? 0 } };
    return place.value === "latest" ? "latest" : "earliest";
  };
  let asked = 0;
  const updatePreview = async () => {
    const turn = ++asked;
    const body = { topic: topic.value, to: to(), dryRun: /** @type {const} */ (true) };
    const isFilled = [topic, time, partition, offset].every((control) => control.checkValidity());
    const shown =
      isFilled &&
      (await moveGroup(group.name, body).then(
        ({ offsets }) => changes(group, body.topic, offsets),
        (error) => h("p", { class: "problem" }, messageOf(error)),
      ));
    if (turn === asked) patch(preview, shown);
  };
  const submit = async () => {
    const { offsets } = await moveGroup(group.name, { topic: topic.value, to: to() });
    toast(`Moved ${plural(Object.keys(offsets).length, "offset")}`);
  };

  const dialog = form.openForm(
    { title: "Move offsets", action: "Move", submit },
    inUse,
    form.fieldRow(form.field("Topic", topic), form.field("Move to", place)),
    form.shownFor(place, ["time"], form.field("Time", time, "Local time.")),
    form.shownFor(place, ["offset"], form.fieldRow(form.field("Partition", partition), form.field("Offset", offset))),
    preview,
  );
  for (const choice of [topic, place]) choice.addEventListener("change", updatePreview);
  for (const typed of [time, partition, offset]) typed.addEventListener("input", updatePreview);

  /** @param {Group} latest */
  const update = (latest) => {
    if (!dialog.open) return;
    const haveLeft = group.members.length > 0 && latest.members.length === 0;
    if (haveLeft) patch(/** @type {Element} */ (dialog.querySelector("[role=alert]")));
    group = latest;
    inUse.hidden = group.members.length === 0;
    patch(inUse, `The group is in use. Stop its ${plural(group.members.length, "member")} first.`);
    // A topic in which nothing was committed leaves the group with its members, and can still be moved in.
    const offered = [...topic.options].map((option) => option.value);
    for (const name of movableTopics(group)) if (!offered.includes(name)) topic.add(new Option(name, name));
    void updatePreview();
  };
  update(group);
  return update;
}

/** @type {(group: Group, topic: string, offsets: Offsets) => HTMLElement} */
function changes(group, topic, offsets) {
  const now = new Map(group.offsets.filter((at) => at.topic === topic).map((at) => [at.partition, at]));
  const moves = Object.entries(offsets);
  const rows = moves.slice(0, PREVIEW_ROWS).map(([partition, next]) => {
    const { offset: was, start = 0, lag = 0 } = now.get(Number(partition)) ?? {};
    const step = was === undefined ? 0 : Math.min(lag, next - Math.max(was, start));
    const effect = step < 0 ? `reads ${count(-step)} again` : step > 0 && `skips ${count(step)}`;
    return h("tr", {}, [partition, count(was), count(next), effect].map((cell) => h("td", {}, cell)));
  });
  return h(
    "table",
    { "aria-label": "What would change" },
    moves.length > rows.length && h("caption", {}, `The first ${rows.length} of ${count(moves.length)} partitions`),
    h("thead", {}, h("tr", {}, ["Partition", "Now", "Then", "Effect"].map((title) => h("th", {}, title)))),
    h("tbody", {}, rows),
  );
}

/** @param {Group} group */
export function openDeleteGroup({ name }) {
  const submit = async () => {
    await deleteGroup(name);
    go(href(["groups"]));
    toast(`Deleted ${name}`);
  };
  form.confirmDeletion({ kind: "group", name, loss: "Its offsets go with it. It must have no members.", submit });
}
