/** @import { Replicas } from "../app/types.js" */
/** @import { Column } from "../ui/table.js" */
import { badge } from "../ui/parts.js";

/** @type {Column<Replicas>[]} Who leads a partition, and which of its replicas are behind. */
export const replicaColumns = [
  {
    title: "Leader",
    cell: ({ leader }) => (leader === null ? badge("bad", "none") : `Node ${leader}`),
    order: ({ leader }) => leader,
  },
  {
    title: "Replicas",
    cell: ({ replicas, inSync }) =>
      replicas.map((node) => (inSync.includes(node) ? badge("plain", node) : badge("warn", `node ${node} behind`))),
    order: ({ replicas, inSync }) => inSync.length - replicas.length,
  },
];
