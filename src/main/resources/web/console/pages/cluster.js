// The nodes, what they lead, and the replicas that are behind.
/** @import { Cluster, ClusterNode, PageContext } from "../app/types.js" */
import { describeCluster } from "../app/api.js";
import { h, patch } from "../ui/dom.js";
import { UNKNOWN, count } from "../ui/format.js";
import { badge, card, empty, heading, live, muted, nameLink, statRow } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { replicaColumns } from "./replicas.js";

/** @typedef {ClusterNode & { cluster: Cluster }} NodeRow */

/** @param {PageContext} context */
export function clusterPage({ signal }) {
  const stats = statRow();
  const [beside, more, about] = [h("div"), h("div", { class: "corner muted" }), h("p", { class: "muted text" })];
  const [nodes, damage] = [nodeTable(), damageTable()];
  const damageCard = card("Damaged records", damage.element);
  const behind = new Table({
    label: "Replicas that are behind",
    key: (/** @type {Cluster["behind"][0]} */ row) => `${row.topic} ${row.partition}`,
    empty: () => empty("Every replica is in sync"),
    columns: [
      { title: "Partition", cell: (row) => [nameLink("topics", row.topic), " ", row.partition], order: (r) => r.topic },
      ...replicaColumns,
    ],
  });

  /** @param {Cluster} cluster */
  const show = (cluster) => {
    patch(beside, health(cluster));
    stats.show([
      ["Nodes up", `${cluster.nodes.filter((node) => node.state === "up").length} of ${cluster.nodes.length}`],
      ["Partitions", count(cluster.partitions)],
      ["Under-replicated", count(cluster.underReplicated)],
      ["Without a leader", count(cluster.leaderless)],
    ]);
    nodes.show(cluster.nodes.map((node) => ({ ...node, cluster })));
    damageCard.hidden = cluster.damaged.length === 0;
    damage.show(cluster.damaged);
    behind.show(cluster.behind);
    patch(more, cluster.underReplicated > cluster.behind.length && `The first ${count(cluster.behind.length)}`);
    patch(about, `Cluster ${cluster.clusterId}, as node ${cluster.node} sees it.`);
  };

  return h(
    "div",
    {},
    heading("Cluster", { beside }),
    live(
      signal,
      { load: () => describeCluster(signal), show },
      stats.element,
      card("Nodes", nodes.element),
      damageCard,
      card("Replicas that are behind", more, behind.element),
      about,
    ),
  );
}

/** @param {Cluster} cluster */
function health({ controller, leaderless, underReplicated, nodes, damaged }) {
  if (controller === null) return badge("bad", "no majority");
  if (leaderless > 0) return badge("bad", "partly unavailable");
  if (damaged.length > 0) return badge("bad", "damaged");
  if (underReplicated > 0 || nodes.some((node) => node.state !== "up")) return badge("warn", "degraded");
  return badge("good", "healthy");
}

/** @param {NodeRow} row */
function stateBadge({ state, cluster }) {
  if (state === "down") return badge("bad", state, "Starting, stopping or silent");
  if (state === "unreachable") return badge("bad", state, `Node ${cluster.node} gets no heartbeats from it`);
  return cluster.controller === null ? badge("warn", "up, no majority") : badge("good", "up");
}

function nodeTable() {
  return new Table({
    label: "Nodes",
    prefix: "nodes-",
    key: (/** @type {NodeRow} */ row) => row.node,
    empty: () => empty("No node has registered yet"),
    columns: [
      {
        title: "Node",
        cell: ({ node, rack, cluster }) => [
          h("span", { class: "name whole" }, `Node ${node}`),
          node === cluster.controller && badge("info", "controller"),
          rack && badge("plain", rack, "Rack"),
        ],
      },
      {
        title: "State",
        cell: (row) => [stateBadge(row), row.leaving && badge("warn", "leaving")],
      },
      { title: "Kafka", class: "wide", cell: (row) => Object.values(row.listeners).map((at) => h("div", {}, at)) },
      { title: "HTTP", class: "wide", cell: (row) => row.httpAddress ?? muted(UNKNOWN) },
      {
        title: "Leads",
        class: "number",
        cell: ({ leaders, cluster }) => [
          h("progress", { class: "wide", max: cluster.partitions || 1, value: leaders, "aria-hidden": "true" }),
          h("span", { class: "rate" }, count(leaders)),
        ],
      },
      { title: "In sync", class: "number", cell: (row) => [count(row.inSync), muted(` of ${count(row.replicas)}`)] },
    ],
  });
}

function damageTable() {
  return new Table({
    label: "Damaged records",
    prefix: "damage-",
    key: (/** @type {Cluster["damaged"][0]} */ row) => `${row.topic} ${row.partition} ${row.node} ${row.from}`,
    empty: () => null,
    columns: [
      { title: "Partition", cell: (row) => [nameLink("topics", row.topic), " ", row.partition] },
      { title: "Node", cell: (row) => `Node ${row.node}` },
      { title: "Offsets", cell: ({ from, to }) => `${count(from)} to ${count(to - 1)}` },
      {
        title: "State",
        cell: ({ lost }) => (lost ? badge("bad", "lost", "See millrace log repair") : badge("warn", "awaits repair")),
      },
    ],
  });
}
