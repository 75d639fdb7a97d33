/** @import { Replicas } from "../app/types.js" */
/** @import { Column } from "../ui/table.js" */
import { h } from "../ui/dom.js";
import { badge } from "../ui/parts.js";

/** @type {Column<Replicas>[]} Who leads a partition, and which of its replicas are behind. */
export const replicaColumns = [
  {
    title: "Leader",
    cell: ({ leader, whyNoLeader }) =>
      leader === null ? [badge("bad", "none"), h("small", { class: "text" }, whyNoLeader)] : `Node ${leader}`,
    order: ({ leader }) => leader,
  },
  {
    title: "Replicas",
    cell: ({ replicas, inSync, movingTo }) => [
      replicas.map((node) => (inSync.includes(node) ? badge("plain", node) : badge("warn", `node ${node} behind`))),
      movingTo && badge("info", `moving to ${movingTo.join(", ")}`),
    ],
    order: ({ replicas, inSync }) => inSync.length - replicas.length,
  },
];
