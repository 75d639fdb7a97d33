// Dialogs and the forms in them. The browser keeps the focus inside, closes on Escape, and gives the focus back.
/** @import { Attributes, Content } from "./dom.js" */
import { messageOf } from "../app/api.js";
import { h, patch } from "./dom.js";
import { count, time, visible, wholeNumber } from "./format.js";
import { icon } from "./icons.js";
import { button } from "./parts.js";

let fields = 0;

/** @type {(title: string, kind: "box" | "drawer", ...content: Content[]) => HTMLDialogElement} */
export function openDialog(title, kind, ...content) {
  const close = button(icon("close"), () => dialog.close(), { class: "quiet", "aria-label": "Close" });
  const head = h("header", {}, h("h2", {}, visible(title)), close);
  const dialog = h("dialog", { class: kind, "aria-label": title }, head, ...content);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector(/** @type {"input"} */ ("input, select, textarea"))?.focus();
  return dialog;
}

/**
 * A form that stays open, with all that was typed and the reason, until `submit` succeeds.
 * @param {{
 *   title: string, action: string, isDangerous?: boolean, kind?: "box" | "drawer", submit: () => Promise<unknown>
 * }} options
 * @param {Content[]} content
 */
export function openForm({ title, action, isDangerous, kind = "box", submit }, ...content) {
  const problem = h("p", { class: "problem", role: "alert" });
  const send = h("button", { class: isDangerous ? "danger solid" : "primary" }, action);
  // The second half of a double click was meant for whatever opened this form.
  if (isDangerous) send.onclick = (event) => event.detail < 2;
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (send.ariaDisabled) return;
    send.ariaDisabled = "true";
    problem.textContent = "";
    try {
      await submit();
      dialog.close();
    } catch (error) {
      patch(problem, messageOf(error));
      for (const part of [foot, problem]) part.scrollIntoView({ block: "nearest" });
      send.ariaDisabled = null;
    }
  };
  // The reason was about what has just been changed.
  const oninput = () => (problem.textContent = "");
  const foot = h("footer", {}, button("Cancel", () => dialog.close()), send);
  const dialog = openDialog(title, kind, h("form", { onsubmit, oninput }, ...content, problem, foot));
  return dialog;
}

/**
 * Asks for the name to be typed, since nothing brings back what is deleted.
 * @param {{ kind: string, verb?: string, name: string, loss: string, submit: () => Promise<unknown> }} options
 */
export function confirmDeletion({ kind, verb = "Delete", name, loss, submit }) {
  const typed = input({ required: true });
  const check = async () => {
    if (![name, visible(name)].includes(typed.value)) throw new Error(`That is not the ${kind}'s name.`);
    await submit();
  };
  openForm(
    { title: `${verb} ${name}?`, action: `${verb} ${kind}`, isDangerous: true, submit: check },
    h("p", {}, `${loss} This cannot be undone.`),
    field(`Type the ${kind}'s name to confirm`, typed),
  );
}

/** @type {(label: string, control: HTMLElement, hint?: Content) => HTMLElement} */
export function field(label, control, hint) {
  control.id ||= `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const note = hint && h("small", { id: `${control.id}-hint` }, hint);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, note);
}

/** @type {(...content: Content[]) => HTMLElement} */
export const fieldRow = (...content) => h("div", { class: "fields" }, ...content);

/** @param {Attributes} [attributes] */
export const input = (attributes) =>
  h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/**
 * A field for a whole number from `min` to `max`, to be read with `numberIn`. It is a text field, since one of the type
 * "number" drops the characters that it does not like, and so takes 0x10 for 10.
 * @param {Attributes} [attributes]
 */
export function numberInput(attributes) {
  return validated(input({ inputmode: "numeric", min: 0, ...attributes }), ({ value, min, max }) => {
    const number = wholeNumber(value) ?? NaN;
    const [least, most] = [Number(min), max ? Number(max) : Infinity];
    if (value === "" || (number >= least && number <= most)) return "";
    return `Give a whole number${max ? ` from ${count(least)} to ${count(most)}` : `, ${count(least)} or more`}.`;
  });
}

/** @param {HTMLInputElement} control */
export const numberIn = (control) => wholeNumber(control.value);

/**
 * A field for a local time, to be read with `timeIn`.
 * @type {(ms: number, attributes?: Attributes) => HTMLInputElement}
 */
export function timeInput(ms, attributes) {
  const value = time(ms).replace(" ", "T").replace(".000", "");
  const control = input({ type: "datetime-local", step: "any", max: "9999-12-31T23:59", value, ...attributes });
  Object.assign(control.dataset, { ms, shown: control.value });
  return validated(control, () => {
    if (!control.value || control.validity.rangeOverflow) return "";
    if (timeIn(control) < 0) return `Give a time from ${time(0).slice(0, 16)} on.`;
    const exists = time(timeIn(control)).startsWith(control.value.replace("T", " "));
    return exists ? "" : "The clocks were put forward then, so there is no such local time.";
  });
}

/**
 * A field that was not changed keeps its time, also in the hour that comes twice when the clocks are put back.
 * @param {HTMLInputElement} control
 */
export const timeIn = ({ value, dataset }) => (value === dataset.shown ? Number(dataset.ms) : Date.parse(value));

/** @type {(control: HTMLInputElement, problemOf: (control: HTMLInputElement) => string) => HTMLInputElement} */
function validated(control, problemOf) {
  const check = () => {
    const problem = problemOf(control);
    control.setCustomValidity(problem);
    control.ariaInvalid = problem ? "true" : null;
  };
  control.addEventListener("input", check);
  check();
  return control;
}

/** @type {(options: string[][], chosen?: string | null, attributes?: Attributes) => HTMLSelectElement} */
export const select = (options, chosen, attributes) =>
  h("select", attributes, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

/**
 * Shows a field only while the choice is one of these. A hidden one does not hold up its form.
 * @template {HTMLElement} E
 * @param {HTMLSelectElement} choice
 * @param {string[]} values
 * @param {E} element
 */
export function shownFor(choice, values, element) {
  const update = () => {
    const isHidden = (element.hidden = !values.includes(choice.value));
    for (const control of element.querySelectorAll("input, textarea")) control.toggleAttribute("disabled", isHidden);
  };
  choice.addEventListener("change", update);
  update();
  return element;
}
