// One group: who holds which partition, who stands by, and how its lag develops.
/** @import { Group, Member, PartitionLag, PageContext } from "../app/types.js" */
import { describeGroup } from "../app/api.js";
import { href } from "../app/links.js";
import { may } from "../app/rights.js";
import { Chart } from "../ui/chart.js";
import { h, patch } from "../ui/dom.js";
import { UNKNOWN, count, ranges, rate, visible } from "../ui/format.js";
import { badge, button, card, empty, heading, live, muted, nameLink, statRow } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { movableTopics, openDeleteGroup, openResetOffsets } from "./group-forms.js";
import { activeIn, stateBadge } from "./groups.js";
import { COMMIT_MS, recordLag, catchUpEstimate, lagTrendOf } from "./lag-trend.js";

/** @type {Record<string, string>} */
const KINDS = { web: "WebSocket", classic: "Kafka, classic", consumer: "Kafka" };

/** @typedef {Member & { lag: number }} MemberRow */
/** @typedef {PartitionLag & { holder?: Member }} LagRow */

/** @param {Member} member */
const nameOf = (member) => visible(member.name || member.clientId || member.id);

/** @param {PageContext} context */
export function groupPage({ name, signal }) {
  const stats = statRow();
  const [beside, actions] = [h("div"), h("div")];
  const lags = new Chart(signal, { title: "Lag", lines: ["Records"], format: count });
  const rates = new Chart(signal, { title: "Records a second", lines: ["Read", "Written"], format: rate });
  const [members, lagRows] = [memberTable(), lagTable()];

  /** @param {Group} group */
  const show = (group) => {
    recordLag(group);
    const trend = lagTrendOf(name);
    patch(beside, stateBadge(group));
    patch(
      actions,
      may("delete", "group", name) && button("Delete", () => openDeleteGroup(group), { class: "danger" }),
      movableTopics(group).length > 0 && button("Move offsets", () => openResetOffsets(group), { class: "primary" }),
    );
    stats.show([
      ["Lag", count(group.lag)],
      ["Time to catch up", catchUpEstimate(group).text],
      ["Active members", count(activeIn(group))],
      ["Standing by", count(group.standbys)],
    ]);
    lags.show(trend.lag.points);
    rates.show(trend.read.rates(COMMIT_MS), trend.written.rates(COMMIT_MS));
    const rows = group.members.map((member) => ({ ...member, lag: 0 }));
    const holders = new Map(rows.map((member) => [member.id, member]));
    for (const { member, lag = 0 } of group.offsets) {
      const holder = holders.get(member ?? "");
      if (holder) holder.lag += lag;
    }
    members.show(rows.sort((a, b) => a.role.localeCompare(b.role) || nameOf(a).localeCompare(nameOf(b))));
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
    key: (/** @type {MemberRow} */ member) => member.id,
    empty: () => empty("No members", "The group's offsets are kept, and can be moved now."),
    columns: [
      { title: "Member", cell: (m) => h("span", { class: "name", title: m.id }, nameOf(m)), order: nameOf },
      { title: "Role", cell: ({ role }) => badge(role === "active" ? "good" : "info", role), order: (m) => m.role },
      { title: "Holds", cell: assignmentOf },
      { title: "Client", class: "wide", cell: ({ kind, clientHost }) => [KINDS[kind] ?? kind, " ", muted(clientHost)] },
      { title: "Lag", class: "number wide", cell: (m) => (m.partitions.length ? count(m.lag) : UNKNOWN) },
    ],
  });
}

/** @param {Member} member */
function assignmentOf({ partitions }) {
  const topics = [...new Set(partitions.map((held) => held.topic))];
  /** @param {string} topic */
  const heldIn = (topic) => partitions.filter((held) => held.topic === topic).map((held) => held.partition);
  if (topics.length === 0) return muted("nothing");
  return topics.map((topic) => h("div", {}, nameLink("topics", topic), " ", ranges(heldIn(topic))));
}

function lagTable() {
  /** @param {LagRow} row */
  const unread = ({ topic, partition, offset }) =>
    href(["topics", topic, "records"], { from: "offset", partition, offset: Math.max(0, offset ?? 0) });
  return new Table({
    label: "Partitions",
    key: (/** @type {LagRow} */ row) => `${row.topic} ${row.partition}`,
    empty: () => empty("No offsets", "The group holds no partition, and has committed nothing."),
    columns: [
      {
        title: "Partition",
        cell: (row) => [nameLink("topics", row.topic), " ", row.partition],
        order: (row) => `${row.topic} ${row.partition}`,
      },
      { title: "Held by", class: "text", cell: ({ holder }) => (holder ? nameOf(holder) : muted("nobody")) },
      {
        title: "Committed",
        class: "number wide",
        cell: (row) =>
          may("read", "topic", row.topic)
            ? h("a", { href: unread(row), title: "Read on from here" }, count(row.offset))
            : count(row.offset),
        order: (row) => row.offset,
      },
      { title: "End", class: "number wide", cell: (row) => count(row.end), order: (row) => row.end },
      { title: "Lag", class: "number", cell: (row) => count(row.lag), order: (row) => row.lag },
    ],
  });
}
