// Editing a pipe. The form has the fields that the pipe has, whatever their names.
/** @import { Pipe } from "../app/types.js" */
import { changePipe } from "../app/api.js";
import { field, input, openForm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { visible } from "../ui/format.js";
import { button, toast } from "../ui/parts.js";
import { pipePreview } from "./pipe-preview.js";
import { requireUnit } from "./setting-values.js";

/** @type {Record<string, string>} Offered even where the pipe lacks them. */
export const HINTS = {
  filter: "Which records go on, as in value.mag >= 4.5",
  map: 'The new value, as in {"mag": value.mag}',
  "map-key": "The new key, as in value.id",
  "dead-letters": "The topic for records that cannot go on. Without one, they stop the pipe.",
};

/** @type {(definition: object, prefix?: string) => string[][]} Dotted names, as in the config file. */
export function fieldsOf(definition, prefix = "") {
  return Object.entries(definition).flatMap(([name, value]) =>
    value && typeof value === "object" ? fieldsOf(value, `${prefix}${name}.`) : [[prefix + name, String(value)]],
  );
}

/** @type {(key: string, text: string) => string} The names of headers and of a map's fields are the user's own. */
const typedIn = (key, text) => (/^(from|to)\.[^.]+$/.test(key) ? requireUnit(key, text) : text);

/** @param {Pipe} pipe */
export function openEditPipe({ name, definition }) {
  const before = new Map(fieldsOf(definition).map(([key, text]) => [key, text]));
  /** @type {Map<string, HTMLTextAreaElement>} */
  const controls = new Map();
  const list = h("div", { class: "definition" });

  /** @param {string} key */
  const controlFor = (key) => {
    const known = controls.get(key);
    if (known) return known;
    // An input would drop the line breaks of a long expression.
    const control = h("textarea", { rows: 1, spellcheck: "false", placeholder: "None" }, before.get(key));
    controls.set(key, control);
    list.append(field(visible(key), control, Object.hasOwn(HINTS, key) && HINTS[key]));
    return control;
  };
  const keys = [...before.keys()];
  const hasMapFields = keys.some((key) => key.startsWith("map."));
  const offered = Object.keys(HINTS).filter((key) => key !== "map" || !hasMapFields);
  /** @param {string} section */
  const under = (section) => keys.filter((key) => key.startsWith(`${section}.`));
  [...under("from"), ...under("to"), "filter", ...under("map"), ...offered, ...keys].forEach(controlFor);

  const newName = input({ placeholder: "As in to.batch", "aria-label": "Another field's name" });
  const add = () => {
    if (newName.value.trim()) controlFor(newName.value.trim()).focus();
    newName.value = "";
  };
  newName.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    add();
  };

  const edited = () =>
    Object.fromEntries(
      [...controls]
        .map(([key, { value }]) => [key, value === before.get(key) ? value : typedIn(key, value.trim())])
        .filter(([key, text]) => text !== "" || before.get(key) === ""),
    );
  const submit = async () => {
    await changePipe(name, edited());
    toast(`Changed ${name}`);
  };
  openForm(
    { title: `Edit ${name}`, action: "Save", kind: "drawer", submit },
    h("p", { class: "muted" }, "An empty field is removed. With another source or target, the pipe starts again."),
    list,
    h("div", { class: "inline" }, newName, button("Add field", add)),
    before.has("from.topic") && pipePreview(edited, list),
  );
}
