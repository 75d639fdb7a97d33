// One group: who holds which partition, who stands by, and how its lag develops.
/** @import { Group, Member, PartitionLag, PageContext } from "../app/types.js" */
/** @import { Tone } from "../ui/parts.js" */
import { describeGroup } from "../app/api.js";
import { href } from "../app/links.js";
import { may } from "../app/rights.js";
import { Chart } from "../ui/chart.js";
import { h, patch } from "../ui/dom.js";
import { count, ranges, rate, visible } from "../ui/format.js";
import { badge, button, card, empty, heading, live, muted, nameLink, statRow } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { movableTopics, openDeleteGroup, openResetOffsets } from "./group-forms.js";
import { activeIn, stateBadge } from "./groups.js";
import { COMMIT_MS, recordLag, catchUpEstimate, lagTrendOf } from "./lag-trend.js";

/** @type {Record<string, string>} */
const KINDS = { web: "WebSocket", classic: "Kafka, classic", consumer: "Kafka" };

/** @type {Record<Member["role"], Tone>} */
const ROLE_TONES = { active: "good", joining: "warn", standby: "info" };

/** @typedef {PartitionLag & { holder?: Member }} LagRow */

/** @param {Member} member */
const nameOf = (member) => visible(member.label);

/** @param {PageContext} context */
export function groupPage({ name, signal }) {
  const stats = statRow();
  const [beside, actions] = [h("div"), h("div")];
  const lags = new Chart(signal, { title: "Lag", lines: ["Records"], format: count });
  const rates = new Chart(signal, { title: "Records a second", lines: ["Read", "Written"], format: rate });
  const [members, lagRows] = [memberTable(), lagTable()];
  /** @type {((group: Group) => void) | undefined} */
  let updateMoveForm;

  /** @param {Group} group */
  const show = (group) => {
    recordLag(group);
    updateMoveForm?.(group);
    const trend = lagTrendOf(name);
    patch(beside, stateBadge(group));
    patch(
      actions,
      may("delete", "group", name) && button("Delete", () => openDeleteGroup(group), { class: "danger" }),
      movableTopics(group).length > 0 &&
        button("Move offsets", () => (updateMoveForm = openResetOffsets(group)), { class: "primary" }),
    );
    const joining = group.members.filter((member) => member.role === "joining").length;
    stats.show([
      ["Lag", count(group.lag)],
      ["Time to catch up", catchUpEstimate(group).text],
      ["Active members", [count(activeIn(group)), joining > 0 && badge("warn", `${joining} joining`)]],
      ["Standing by", count(group.standbys)],
    ]);
    lags.show(trend.lag.points);
    rates.show(trend.read.rates(COMMIT_MS), trend.written.rates(COMMIT_MS));
    const holders = new Map(group.members.map((member) => [member.id, member]));
    members.show([...group.members].sort((a, b) => a.role.localeCompare(b.role) || a.label.localeCompare(b.label)));
    lagRows.show(group.offsets.map((each) => ({ ...each, holder: holders.get(each.member ?? "") })));
  };

  return h(
    "div",
    {},
    heading(name, { parent: "Groups", beside, actions }),
    live(
      signal,
      { load: () => describeGroup(name, signal), show },
      stats.element,
      h("div", { class: "pair" }, lags.element, rates.element),
      card("Members", members.element),
      card("Partitions", lagRows.element),
    ),
  );
}

function memberTable() {
  return new Table({
    label: "Members",
    prefix: "members-",
    key: (/** @type {Member} */ member) => member.id,
    empty: () => empty("No members", "The group's offsets are kept, and can be moved now."),
    columns: [
      { title: "Member", cell: (m) => h("span", { class: "name", title: m.id }, nameOf(m)), order: nameOf },
      { title: "Role", cell: ({ role }) => badge(ROLE_TONES[role], role), order: (m) => m.role },
      { title: "Holds", cell: assignmentOf },
      { title: "Client", class: "wide", cell: ({ kind, clientHost }) => [KINDS[kind] ?? kind, " ", muted(clientHost)] },
      { title: "Lag", class: "number wide", cell: (member) => count(member.lag) },
    ],
  });
}

/** @param {Member} member */
function assignmentOf({ partitions, role }) {
  const topics = [...new Set(partitions.map((held) => held.topic))];
  /** @param {string} topic */
  const heldIn = (topic) => partitions.filter((held) => held.topic === topic).map((held) => held.partition);
  if (topics.length === 0) return muted(role === "joining" ? "waits for the rebalance" : "nothing");
  return topics.map((topic) => h("div", {}, nameLink("topics", topic), " ", ranges(heldIn(topic))));
}

/** @param {PartitionLag} row */
function doubtAbout({ offset, start, end }) {
  if (start === undefined || end === undefined) return badge("bad", "no answer");
  if (offset === undefined || offset >= start) return null;
  return badge("warn", `${count(start - offset)} deleted unread`, "A consumer goes on as its auto.offset.reset says");
}

/** @param {PartitionLag} row */
const committed = ({ offset }) => (offset === undefined ? muted("none") : count(offset));

function lagTable() {
  /** @param {LagRow} row */
  const unread = ({ topic, partition, offset = 0, start = 0 }) =>
    href(["topics", topic, "records"], { from: "offset", partition, offset: Math.max(start, offset) });
  return new Table({
    label: "Partitions",
    key: (/** @type {LagRow} */ row) => `${row.topic} ${row.partition}`,
    empty: () => empty("No offsets", "The group holds no partition, and has committed nothing."),
    columns: [
      {
        title: "Partition",
        cell: (row) => [nameLink("topics", row.topic), " ", h("span", {}, row.partition), doubtAbout(row)],
        order: (row) => `${row.topic} ${row.partition}`,
      },
      { title: "Held by", class: "text", cell: ({ holder }) => (holder ? nameOf(holder) : muted("nobody")) },
      {
        title: "Committed",
        class: "number wide",
        cell: (row) =>
          row.offset !== undefined && may("read", "topic", row.topic)
            ? h("a", { href: unread(row), title: "Read on from here" }, count(row.offset))
            : committed(row),
        order: (row) => row.offset,
      },
      { title: "End", class: "number wide", cell: (row) => count(row.end), order: (row) => row.end },
      { title: "Lag", class: "number", cell: (row) => count(row.lag), order: (row) => row.lag },
    ],
  });
}
