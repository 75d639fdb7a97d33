// Every subject, with its latest version.
/** @import { PageContext, SchemaVersion } from "../app/types.js" */
import { may } from "../app/rights.js";
import { h, patch } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge, button, empty, heading, live, nameLink, statRow } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { openCompatibility, openSchemaForm } from "./forms.js";
import { formatName } from "./names.js";
import { describeSettings, listLatest, listSubjects } from "./requests.js";

/** The latest versions come with their whole texts, so they are asked for less often than the names. */
const LATEST_MS = 10_000;

/** A deleted subject has no latest version. @typedef {{ name: string, latest?: SchemaVersion }} Row */

/** @param {PageContext} context */
export function subjectsPage({ signal }) {
  const [stats, actions] = [statRow(), h("div")];
  const table = new Table({
    label: "Subjects",
    key: (/** @type {Row} */ row) => row.name,
    empty: () => empty("No schemas yet", "Register one here, or give this address to Confluent's serializers."),
    columns: [
      {
        title: "Name",
        cell: ({ name, latest }) => [nameLink("schemas", name), !latest && badge("warn", "deleted")],
        order: (row) => row.name,
      },
      { title: "Format", cell: formatOf, order: formatOf },
      { title: "Version", class: "number", cell: (row) => row.latest?.version, order: (row) => row.latest?.version },
      { title: "Id", class: "number wide", cell: (row) => row.latest?.id, order: (row) => row.latest?.id },
    ],
  });

  let known = { names: "", atMs: 0, /** @type {Map<string, SchemaVersion>} */ latest: new Map() };
  const load = async () => {
    const [all, present, settings] = await Promise.all([
      listSubjects(true, signal),
      listSubjects(false, signal),
      describeSettings("", signal),
    ]);
    const names = JSON.stringify(present);
    if (names !== known.names || Date.now() - known.atMs > LATEST_MS) {
      const latest = new Map((await listLatest("", signal)).map((each) => [each.subject, each]));
      known = { names, atMs: Date.now(), latest };
    }
    return { rows: all.map((name) => ({ name, latest: known.latest.get(name) })), ...settings };
  };

  /** @param {{ rows: Row[], level: string, mode: string }} loaded */
  const show = ({ rows, level, mode }) => {
    const deleted = rows.filter((row) => !row.latest).length;
    stats.show([
      ["Subjects", count(rows.length - deleted)],
      ["Deleted", count(deleted)],
      ["Default compatibility", h("span", { class: "setting" }, level)],
      ["Mode", h("span", { class: "setting" }, mode)],
    ]);
    const register = () => openSchemaForm({ mayRegister: true });
    patch(
      actions,
      may("alter-configs", "cluster") && button("Set compatibility", () => openCompatibility("", level)),
      may("write", "topic") && button([icon("plus"), "Register schema"], register, { class: "primary" }),
    );
    table.show(rows);
  };

  const list = h("section", { class: "card" }, h("div", { class: "tools" }, table.search()), table.element);
  const content = live(signal, { load, show }, stats.element, list);
  return h("div", { class: "schemas" }, heading("Schemas", { actions }), content);
}

/** @param {Row} row */
function formatOf({ latest }) {
  return latest && formatName(latest.schemaType);
}
