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
  const nodes = nodeTable();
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
      ["Nodes up", `${cluster.nodes.filter((node) => !node.fenced).length} of ${cluster.nodes.length}`],
      ["Partitions", count(cluster.partitions)],
      ["Under-replicated", count(cluster.underReplicated)],
      ["Without a leader", count(cluster.leaderless)],
    ]);
    nodes.show(cluster.nodes.map((node) => ({ ...node, cluster })));
    behind.show(cluster.behind);
    patch(more, cluster.underReplicated > cluster.behind.length && `The first ${count(cluster.behind.length)}`);
    const doubt = cluster.controller === null && " It cannot reach a majority, so this may be out of date.";
    patch(about, `Cluster ${cluster.clusterId}, as node ${cluster.node} sees it.`, doubt);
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
      card("Replicas that are behind", more, behind.element),
      about,
    ),
  );
}

/** @param {Cluster} cluster */
function health({ controller, leaderless, underReplicated, nodes }) {
  if (controller === null) return badge("bad", "no controller");
  if (leaderless > 0) return badge("bad", "partly unavailable");
  if (underReplicated > 0 || nodes.some((node) => node.fenced)) return badge("warn", "degraded");
  return badge("good", "healthy");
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
        cell: ({ fenced, leaving }) => [
          fenced ? badge("bad", "down", "Starting, stopping or silent") : badge("good", "up"),
          leaving && badge("warn", "leaving"),
        ],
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
