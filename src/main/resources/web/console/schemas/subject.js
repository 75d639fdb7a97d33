// One subject: its settings, its versions, and the text of one or its difference from another.
/** @import { PageContext, SchemaVersion } from "../app/types.js" */
import { go, href } from "../app/links.js";
import { may } from "../app/rights.js";
import { select } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { UNKNOWN, count, wholeNumber } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge, button, card, empty, heading, live, muted, statRow } from "../ui/parts.js";
import { openCompatibility, openDeleteSchemas, openSchemaForm } from "./forms.js";
import { versionLink } from "./links.js";
import { formatName, topicOf } from "./names.js";
import { describeSettings, describeVersion, listVersions } from "./requests.js";
import { schemaDiff, schemaText } from "./text.js";

/** @typedef {Awaited<ReturnType<typeof loadSubject>>} Subject */

/** @param {PageContext} context */
export function subjectPage({ name, query, signal }) {
  const [stats, beside, actions] = [statRow(), h("div"), h("div")];
  const versions = h("nav", { class: "versions", "aria-label": "Versions" });
  const [tools, text] = [h("div", { class: "tools" }), h("div")];
  let drawn = "";

  /** @param {Subject} subject */
  const show = (subject) => {
    const { all, deleted, latest, shown, against, level, mode } = subject;
    patch(beside, !latest && badge("warn", "deleted"));
    patch(actions, commands(name, subject));
    stats.show([
      ["Latest version", latest ? count(latest.version) : UNKNOWN],
      ["Format", latest ? formatName(latest.schemaType) : UNKNOWN],
      ["Compatibility", h("span", { class: "setting" }, level)],
      ["Mode", h("span", { class: "setting" }, mode)],
    ]);
    /** @param {number} version */
    const isShown = (version) => version === shown?.version && "page";
    /** @param {number} version */
    const link = (version) =>
      h(
        "a",
        { id: `version-${version}`, href: href(["schemas", name], { version }), "aria-current": isShown(version) },
        `Version ${version}`,
        deleted.includes(version) ? badge("warn", "deleted") : version === latest?.version && badge("good", "latest"),
      );
    patch(versions, all.map(link).reverse());
    // Drawing a long text takes a while, and drawing the choice anew would close it.
    const state = JSON.stringify([all, deleted, shown?.id, against?.id, may("delete", "topic", topicOf(name))]);
    if (state === drawn) return;
    drawn = state;
    tools.replaceChildren(...(shown ? versionTools(subject, shown) : []));
    const missing = (!shown && query.get("version")) || (!against && query.get("against"));
    if (missing || !shown) patch(text, empty("There is no such version", `“${missing}” is not among its versions.`));
    else patch(text, against ? schemaDiff(against, shown) : [referencesOf(shown), schemaText(shown)]);
  };

  const load = () => loadSubject(name, query, signal);
  const schema = h("section", { class: "card", "aria-label": "Schema" }, tools, text);
  return h(
    "div",
    { class: "schemas" },
    heading(name, { parent: "Schemas", beside, actions }),
    live(signal, { load, show }, stats.element, h("div", { class: "subject" }, card("Versions", versions), schema)),
  );
}

/**
 * @param {string} name
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
async function loadSubject(name, query, signal) {
  const [all, deleted, settings] = await Promise.all([
    listVersions(name, "deleted", signal),
    listVersions(name, "deletedOnly", signal),
    describeSettings(name, signal),
  ]);
  const newest = all.filter((version) => !deleted.includes(version)).at(-1);
  /** @type {(parameter: string, otherwise?: number) => number | undefined} */
  const named = (parameter, otherwise) => (query.get(parameter) ? wholeNumber(query.get(parameter) ?? "") : otherwise);
  const numbers = [newest, named("version", newest ?? all.at(-1)), named("against")];
  const wanted = all.filter((version) => numbers.includes(version));
  const found = await Promise.all(wanted.map((version) => describeVersion(name, version, signal)));
  const [latest, shown, against] = numbers.map((number) => found.find(({ version }) => version === number));
  return { all, deleted, latest, shown, against, ...settings };
}

/** @type {(name: string, subject: Subject) => (HTMLElement | false)[]} */
function commands(name, { latest, level, mode }) {
  const topic = topicOf(name);
  const mayRegister = may("write", "topic", topic) && mode === "READWRITE";
  const remove = () => openDeleteSchemas({ subject: name, isPermanent: !latest });
  const add = () => openSchemaForm({ subject: name, latest, mayRegister });
  return [
    may("delete", "topic", topic) && button(latest ? "Delete" : "Delete permanently", remove, { class: "danger" }),
    may("alter-configs", "topic", topic) && button("Set compatibility", () => openCompatibility(name, level)),
    mayRegister ? button([icon("plus"), "New version"], add, { class: "primary" }) : button("Check a schema", add),
  ];
}

/** @type {(subject: Subject, shown: SchemaVersion) => HTMLElement[]} */
function versionTools({ all, against }, { subject, version, id, deleted, schemaType }) {
  const others = all.filter((each) => each !== version).map((each) => [String(each), `Changes from version ${each}`]);
  const attributes = { id: "against", "aria-label": "Compare" };
  const compare = select([["", "Its whole text"], ...others.reverse()], String(against?.version), attributes);
  compare.onchange = () => go(href(["schemas", subject], { version, against: compare.value }));
  const remove = () => openDeleteSchemas({ subject, version, isPermanent: Boolean(deleted), isLast: all.length === 1 });
  const label = deleted ? "Delete version permanently" : "Delete version";
  const controls = [
    others.length > 0 && compare,
    may("delete", "topic", topicOf(subject)) && button(label, remove, { class: "danger" }),
  ];
  const about = muted(`${formatName(schemaType)}, id ${id}`);
  return [h("h2", {}, `Version ${version}`), about, h("div", { class: "end" }, controls)];
}

/** @param {SchemaVersion} schema */
function referencesOf({ references = [] }) {
  const lines = references.map((each) => h("div", {}, h("code", {}, each.name), muted(" is "), versionLink(each)));
  return lines.length > 0 && h("div", { class: "summary" }, lines);
}
