// Every group, with its members and lag.
/** @import { Group, PageContext } from "../app/types.js" */
import { listGroups } from "../app/api.js";
import { sparkline } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { count, sum, total } from "../ui/format.js";
import { badge, empty, heading, live, muted, nameLink, statRow } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { recordLag, catchUpEstimate, lagTrendOf } from "./lag-trend.js";

const TOPICS_NAMED = 2;

/** @param {Group} group */
export const activeIn = (group) => group.members.filter((member) => member.role === "active").length;

/** @param {Group} group */
export const topicsOf = (group) => [...new Set(group.offsets.map((each) => each.topic))];

/** @param {Group} group */
export function stateBadge({ state }) {
  if (state === "Stable") return badge("good", "stable");
  return state === "Empty" ? badge("plain", "empty") : badge("warn", "rebalancing", state);
}

/** @param {PageContext} context */
export function groupsPage({ signal }) {
  const stats = statRow();
  const table = new Table({
    label: "Groups",
    key: (/** @type {Group} */ group) => group.name,
    empty: () => empty("No groups yet", "A group appears when a Kafka consumer or a page subscribes with its name."),
    columns: [
      { title: "Name", cell: (group) => nameLink("groups", group.name), order: (group) => group.name },
      { title: "State", class: "wide", cell: stateBadge, order: (group) => group.state },
      { title: "Topics", class: "wide", cell: topicLinks },
      { title: "Active", class: "number wide", cell: (group) => count(activeIn(group)), order: activeIn },
      { title: "Standby", class: "number wide", cell: (group) => count(group.standbys), order: (g) => g.standbys },
      {
        title: "Lag",
        class: "number",
        cell: ({ name, lag }) => [sparkline(lagTrendOf(name).lag.points), h("span", { class: "rate" }, count(lag))],
        order: (group) => group.lag,
      },
      { title: "To catch up", cell: (group) => badge(catchUpEstimate(group).tone, catchUpEstimate(group).text) },
    ],
  });

  /** @param {Group[]} groups */
  const show = (groups) => {
    for (const group of groups) recordLag(group);
    stats.show([
      ["Groups", count(groups.length)],
      ["Active members", count(sum(groups, activeIn))],
      ["Standing by", count(sum(groups, (group) => group.standbys))],
      ["Lag", total(groups, (group) => group.lag)],
    ]);
    table.show(groups);
  };

  const list = h("section", { class: "card" }, h("div", { class: "tools" }, table.search()), table.element);
  return h("div", {}, heading("Groups"), live(signal, { load: () => listGroups(signal), show }, stats.element, list));
}

/** @param {Group} group */
function topicLinks(group) {
  const topics = topicsOf(group);
  const links = topics.slice(0, TOPICS_NAMED).map((topic, index) => [index > 0 && ", ", nameLink("topics", topic)]);
  return [...links, topics.length > TOPICS_NAMED && muted(` and ${topics.length - TOPICS_NAMED} more`)];
}
