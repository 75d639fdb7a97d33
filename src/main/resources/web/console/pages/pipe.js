// One pipe: its definition, its progress and its last error.
/** @import { Operation, Pipe, PageContext } from "../app/types.js" */
import { describePipe } from "../app/api.js";
import { may } from "../app/rights.js";
import { Chart } from "../ui/chart.js";
import { h, patch } from "../ui/dom.js";
import { UNKNOWN, atLeast, bytes, count, plural, rate, time, visible } from "../ui/format.js";
import { badge, button, card, empty, heading, live, muted, nameLink, statRow } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { fieldsOf, openEditPipe } from "./pipe-editor.js";
import { openAdopt, openDeletePipe, openResend, pauseButton } from "./pipe-forms.js";
import { throughputOf, isFailing, recordThroughput, pipeBadge } from "./pipes.js";

const OLD_READING_MS = 60_000;
/** @type {Map<string, Operation>} The fields that name a topic, and what the pipe does there. */
const TOPIC_FIELDS = new Map([["from.topic", "read"], ["to.topic", "write"], ["dead-letters", "write"]]);
const UNKNOWN_STATE = "Whether it runs is not known: a node that runs it or keeps its position gives no answer.";

/** @param {PageContext} context */
export function pipePage({ name, signal }) {
  const stats = statRow();
  const [beside, actions, origin] = [h("div"), h("div"), h("div", { class: "corner muted" })];
  const [faults, definition] = [h("div", { class: "stack faults" }), h("tbody")];
  const lags = new Chart(signal, { title: "Lag", lines: ["Records"], format: count });
  const rates = new Chart(signal, { title: "Records a second", lines: ["Delivered"], format: rate });
  const partitions = new Table({
    label: "Partitions",
    key: (/** @type {Pipe["partitions"][0]} */ row) => row.partition,
    empty: () => empty("No partitions", "Its source is a table, or a topic that does not exist yet."),
    columns: [
      { title: "Partition", cell: (row) => row.partition, order: (row) => row.partition },
      {
        title: "Runs on",
        cell: ({ node, offset }) => (node === null ? muted(offset === null ? UNKNOWN : "no node") : `Node ${node}`),
      },
      { title: "Offset", class: "number wide", cell: (row) => count(row.offset) },
      { title: "End", class: "number wide", cell: (row) => count(row.end) },
      { title: "Lag", class: "number", cell: (row) => count(row.lag), order: (row) => row.lag },
    ],
  });

  /** @param {Pipe} pipe */
  const show = (pipe) => {
    recordThroughput(pipe);
    patch(beside, pipeBadge(pipe));
    const mayOwn = may("alter", "cluster") && mayUseTopicsOf(pipe);
    const commands = [
      pipe.origin === "api" && button("Delete", () => openDeletePipe(pipe), { class: "danger" }),
      "dead-letters" in pipe.definition && button("Resend", () => openResend(pipe)),
      pipe.origin === "api" && mayOwn && button("Edit", () => openEditPipe(pipe)),
      pipe.needsOwner && mayOwn && button("Adopt", () => openAdopt(pipe)),
      pauseButton(pipe, "primary"),
    ];
    patch(actions, may("alter", "cluster") && commands);
    stats.show([
      pipe.slot ? ["Slot's lag", slotLag(pipe.slot)] : ["Lag", count(pipe.lag)],
      ["Delivered", atLeast(pipe.delivered, pipe.countsStale)],
      ["Filtered out", atLeast(pipe.filtered, pipe.countsStale)],
      ["Dead letters", deadLetters(pipe)],
    ]);
    patch(faults, pipe.state === "unknown" && h("p", { class: "notice" }, UNKNOWN_STATE), lastError(pipe));
    lags.show(throughputOf(pipe).lag.points);
    rates.show(throughputOf(pipe).delivered.rates());
    patch(origin, pipe.origin === "file" && "From the config file");
    patch(definition, fieldsOf(pipe.definition).map(fieldLine));
    partitions.show(pipe.partitions);
  };

  return h(
    "div",
    {},
    heading(name, { parent: "Pipes", beside, actions }),
    live(
      signal,
      { load: () => describePipe(name, signal), show },
      faults,
      stats.element,
      h("div", { class: "pair" }, lags.element, rates.element),
      card("Definition", origin, h("table", { class: "facts", "aria-label": "Definition" }, definition)),
      card("Partitions", partitions.element),
    ),
  );
}

/**
 * Whoever edits or adopts a pipe becomes its owner. Only the broker can tell which topics to.topic-prefix stands for.
 * @param {Pipe} pipe
 */
function mayUseTopicsOf({ definition }) {
  return fieldsOf(definition).every(([name, value]) => {
    const operation = TOPIC_FIELDS.get(name);
    return !operation || may(operation, "topic", value);
  });
}

/** @param {NonNullable<Pipe["slot"]>} slot The last reading stays while the database cannot be reached. */
function slotLag({ lagBytes, time: atMs }) {
  return [
    lagBytes === null ? badge("bad", "No slot") : bytes(lagBytes),
    Date.now() - atMs > OLD_READING_MS && badge("warn", `at ${time(atMs).slice(0, -4)}`),
  ];
}

/** @param {Pipe} pipe */
function deadLetters({ deadLetters: ever, deadLettersWaiting: waiting, lost, countsStale }) {
  return [
    atLeast(ever, countsStale),
    waiting !== null && waiting > 0 && badge("warn", `${count(waiting)} waiting`),
    lost > 0 && badge("bad", `${plural(lost, "record")} lost`),
  ];
}

/** @param {Pipe} pipe */
function lastError(pipe) {
  if (!pipe.lastError) return null;
  const { message, node, time: atMs } = pipe.lastError;
  const when = h("b", {}, `Last error, at ${time(atMs).slice(0, -4)} on node ${node}`);
  return h("p", { class: isFailing(pipe) ? "problem" : "notice" }, when, h("br"), visible(message));
}

/** @param {string[]} field */
function fieldLine([name, value]) {
  const isTopic = TOPIC_FIELDS.has(name);
  const shown = isTopic && may("describe", "topic", value) ? nameLink("topics", value) : h("code", {}, visible(value));
  return h("tr", {}, h("th", { scope: "row" }, visible(name)), h("td", {}, shown));
}
