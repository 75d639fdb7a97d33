// Every pipe, with its state, lag and last error.
/** @import { Pipe, PageContext } from "../app/types.js" */
/** @import { Tone } from "../ui/parts.js" */
import { listPipes } from "../app/api.js";
import { series } from "../app/history.js";
import { may } from "../app/rights.js";
import { sparkline } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { UNKNOWN, count, rate, total, visible } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge, button, empty, heading, live, nameLink, statRow } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { openCreatePipe, pauseButton } from "./pipe-forms.js";

/** @type {Record<string, Tone>} */
const TONES = { running: "good", starting: "info", waiting: "info", unknown: "warn", retrying: "warn", failed: "bad" };

/** @param {Pipe} pipe */
export const pipeBadge = ({ state }) => badge(TONES[state] ?? "plain", state);

/** @param {Pipe} pipe */
export const isFailing = ({ state }) => state === "failed" || state === "retrying";

/** @param {Pipe} pipe */
export const throughputOf = ({ name }) => ({ lag: series("pipe lag", name), delivered: series("delivered", name) });

/** @param {Pipe} pipe */
export function recordThroughput(pipe) {
  throughputOf(pipe).lag.add(pipe.lag);
  throughputOf(pipe).delivered.add(pipe.countsStale ? null : pipe.delivered);
}

/** @param {PageContext} context */
export function pipesPage({ signal }) {
  const stats = statRow();
  const table = new Table({
    label: "Pipes",
    key: (/** @type {Pipe} */ pipe) => pipe.name,
    empty: () => empty("No pipes yet", "A pipe copies records to a topic, a table, an HTTP endpoint or files."),
    columns: [
      { title: "Name", cell: summary, order: (pipe) => pipe.name },
      { title: "State", cell: pipeBadge, order: (pipe) => pipe.state },
      {
        title: "Records/s",
        class: "number wide",
        cell: (pipe) => [
          sparkline(throughputOf(pipe).delivered.rates()),
          h("span", { class: "rate" }, rate(throughputOf(pipe).delivered.rate())),
        ],
        order: (pipe) => throughputOf(pipe).delivered.rate(),
      },
      { title: "Lag", class: "number", cell: (pipe) => count(pipe.lag), order: (pipe) => pipe.lag },
      { title: "Change", class: "action wide", cell: (pipe) => may("alter", "cluster") && pauseButton(pipe, "quiet") },
    ],
  });

  /** @param {Pipe[]} pipes */
  const show = (pipes) => {
    pipes.forEach(recordThroughput);
    /** @param {string} state */
    const inState = (state) => pipes.filter((pipe) => pipe.state === state).length;
    const fromTopics = pipes.filter((pipe) => pipe.partitions.length > 0);
    const unknown = inState("unknown");
    stats.show([
      ["Pipes", count(pipes.length)],
      ["Running", [count(inState("running")), unknown > 0 && badge("warn", `${count(unknown)} unknown`)]],
      ["Failed or retrying", count(pipes.filter(isFailing).length)],
      ["Lag", fromTopics.length > 0 ? total(fromTopics, (pipe) => pipe.lag) : UNKNOWN],
    ]);
    table.show(pipes);
  };

  const list = h("section", { class: "card" }, h("div", { class: "tools" }, table.search()), table.element);
  const create = button([icon("plus"), "Create pipe"], openCreatePipe, { class: "primary" });
  // Every pipe reads a topic or writes to one, with its maker's rights.
  const mayCreate = may("alter", "cluster") && (may("read", "topic") || may("write", "topic"));
  return h(
    "div",
    {},
    heading("Pipes", { actions: mayCreate && create }),
    live(signal, { load: () => listPipes(signal), show }, stats.element, list),
  );
}

/** @param {Pipe} pipe */
function summary(pipe) {
  return [
    nameLink("pipes", pipe.name),
    h("small", { class: "text" }, visible(`${pipe.source} → ${pipe.target}`)),
    isFailing(pipe) && pipe.lastError && h("small", { class: "text fault" }, visible(pipe.lastError.message)),
  ];
}
