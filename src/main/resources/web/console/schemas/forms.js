// The forms that check, register and delete schemas, and set their compatibility.
/** @import { Schema, SchemaVersion } from "../app/types.js" */
import { messageOf } from "../app/api.js";
import { go, href } from "../app/links.js";
import { confirmDeletion, field, fieldRow, input, openDialog, openForm, select } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { button, toast } from "../ui/parts.js";
import { FORMATS } from "./names.js";
import { checkSchema, deleteSchemas, registerSchema, setCompatibility } from "./requests.js";
import { layOut } from "./text.js";

/** @type {Record<string, string>} */
const LEVELS = {
  BACKWARD: "A new version can read what the latest one wrote.",
  BACKWARD_TRANSITIVE: "A new version can read what any earlier one wrote.",
  FORWARD: "The latest version can read what a new one writes.",
  FORWARD_TRANSITIVE: "Every earlier version can read what a new one writes.",
  FULL: "A new version and the latest one can read each other's records.",
  FULL_TRANSITIVE: "A new version and every earlier one can read each other's records.",
  NONE: "Any new version is accepted, even one that breaks readers.",
};

/**
 * Takes a schema to check, and to register if the user may.
 * @param {{ subject?: string, latest?: SchemaVersion, mayRegister: boolean }} options
 */
export function openSchemaForm({ subject, latest, mayRegister }) {
  const name = input({ required: true, value: subject, placeholder: "orders-value" });
  const format = select(Object.entries(FORMATS), latest?.schemaType);
  const text = h("textarea", { rows: 12, required: true, spellcheck: "false" }, latest && layOut(latest));
  const known = latest?.references?.map((it) => `${it.name} = ${it.subject} ${it.version}`).join("\n");
  const references = h("textarea", { rows: 2, spellcheck: "false" }, known);
  const verdict = h("div", { class: "verdict", role: "status" });
  const nameOf = () => subject ?? name.value.trim();
  /** @returns {Schema} */
  const typed = () => ({ schemaType: format.value, schema: text.value, references: readReferences(references.value) });

  let asked = 0;
  const forget = () => {
    patch(verdict);
    return ++asked;
  };
  const check = async () => {
    if (!text.form?.reportValidity()) return;
    const turn = forget();
    let content;
    try {
      content = verdictOf(await checkSchema(nameOf(), typed()));
    } catch (error) {
      content = h("p", { class: "problem" }, messageOf(error));
    }
    if (turn !== asked) return;
    patch(verdict, content);
    verdict.scrollIntoView({ block: "nearest" });
  };
  const submit = async () => {
    forget();
    const { version, id } = await registerSchema(nameOf(), typed());
    const isNew = version > (latest?.version ?? 0);
    toast(`${isNew ? "Registered as" : "Nothing changed: this is"} version ${version}, with id ${id}`);
    go(href(["schemas", nameOf()], { version }));
  };

  const fields = h(
    "div",
    { class: "stack", oninput: forget },
    fieldRow(!subject && field("Subject", name, "TOPIC-value or TOPIC-key"), field("Format", format)),
    field("Schema", text),
    field("References", references, "One a line, as name = subject version."),
    h("div", {}, button("Check compatibility", check, { class: !mayRegister && "primary" })),
    verdict,
  );
  const title = subject ? `New version of ${subject}` : "Register a schema";
  if (mayRegister) openForm({ title, action: "Register", kind: "drawer", submit }, fields);
  else openDialog(`Check a schema against ${subject}`, "drawer", h("form", {}, fields));
}

/** @param {{ is_compatible: boolean, messages: string[] }} answer */
function verdictOf({ is_compatible: isCompatible, messages }) {
  if (isCompatible) return h("p", { class: "passed" }, "Compatible");
  const reasons = h("ul", {}, messages.map((message) => h("li", {}, message)));
  return h("div", { class: "problem" }, h("b", {}, "Not compatible"), reasons);
}

/** @param {string} text */
function readReferences(text) {
  return text.split("\n").flatMap((line, index) => {
    if (line.trim() === "") return [];
    const [, name, subject, version] = line.trim().match(/^(.+?)\s*=\s*(.+?)\s+(\d{1,9})$/) ?? [];
    if (!name) throw new Error(`Line ${index + 1} of the references is not name = subject version.`);
    return { name, subject, version: Number(version) };
  });
}

/** @type {(subject: string, present: string) => void} An empty subject stands for the default. */
export function openCompatibility(subject, present) {
  const levels = Object.keys(LEVELS).map((each) => [each, each]);
  const level = select(subject ? [...levels, ["", "The default"]] : levels, present);
  const meaning = h("span");
  level.onchange = () => patch(meaning, LEVELS[level.value] ?? "The subject follows the registry's default.");
  patch(meaning, LEVELS[present]);
  const title = subject ? `Compatibility of ${subject}` : "Default compatibility";
  const submit = () => setCompatibility(subject, level.value);
  openForm({ title, action: "Save", submit }, field("Level", level, meaning));
}

/**
 * The registry deletes in two steps, and only the second harms records.
 * @param {{ subject: string, version?: number, isPermanent: boolean, isLast?: boolean }} what Without a version, all.
 */
export function openDeleteSchemas({ subject, version, isPermanent, isLast = !version }) {
  const which = version ? "this version" : "its versions";
  const loss = isPermanent
    ? `Records that were written with ${which} can no longer be decoded, unless another subject has the same schema.`
    : `Clients no longer find ${which} under this subject. Records that are stored still decode.`;
  const submit = async () => {
    await deleteSchemas(subject, version, isPermanent);
    if (isPermanent) go(href(isLast ? ["schemas"] : ["schemas", subject]));
  };
  const name = version ? `${subject} v${version}` : subject;
  const verb = isPermanent ? "Permanently delete" : "Delete";
  confirmDeletion({ verb, kind: version ? "version" : "subject", name, loss, submit });
}
