// Builds and updates elements. A string only ever becomes a text node or an attribute's value.
import { visible } from "./format.js";

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

const RTL = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]+/u.source;
/** Words of a right-to-left script, with what stands between the words of a sentence. */
const RTL_PHRASE = new RegExp(`(${RTL}(?:(?:[,.!?]? (?:\\d+ )?|['-]|\\p{Join_Control})${RTL})*)`, "u");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes] A function is an event handler. False and null leave one out.
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), attributes, content);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/**
 * Makes the element's children like `content`, keeping those that are there, so that focus, selected text and a
 * click that is under way all survive. Children are matched by `data-key`, or else in order.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function patch(parent, ...content) {
  const focused = document.activeElement;
  patchChildren(parent, nodesOf(parent, content));
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (name === "title" && typeof value === "string") element.setAttribute(name, visible(value));
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const node of nodesOf(element, content)) element.append(node);
  return element;
}

/** @type {(parent: Element, content: Content[]) => Node[]} */
function nodesOf(parent, content) {
  return content
    .flat(2)
    .filter((leaf) => leaf != null && leaf !== false && leaf !== "")
    .map((leaf) => (leaf instanceof Node ? leaf : textIn(parent, String(leaf))));
}

/**
 * Text that cannot reorder what is around it. Left alone, a browser draws the numbers and punctuation next to Hebrew or
 * Arabic from right to left too.
 * @type {(parent: Element, text: string) => Node}
 */
function textIn(parent, text) {
  // What is edited must stay exact.
  if (parent instanceof HTMLTextAreaElement) return new Text(text);
  const parts = visible(text).split(RTL_PHRASE);
  if (parts.length === 1 || parent instanceof HTMLOptionElement) return new Text(parts.join(""));
  const span = h("span");
  parts.forEach((part, index) => span.append(index % 2 ? h("bdi", {}, new Text(part)) : part));
  return span;
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function patchChildren(parent, wanted) {
  const old = [...parent.childNodes];
  const keyed = new Map(old.map((node) => [keyOf(node), node]));
  const plain = old.filter((node) => keyOf(node) === null);
  const next = wanted.map((node) => {
    const twin = keyOf(node) === null ? plain.shift() : keyed.get(keyOf(node));
    return twin?.nodeName === node.nodeName ? copy(node, twin) : node;
  });
  const kept = new Set(next);
  for (const node of old) if (!kept.has(node)) node.remove();
  let place = parent.firstChild;
  for (const node of next) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/**
 * @param {Node} from
 * @param {Node} to
 */
function copy(from, to) {
  if (from === to) return to;
  if (from instanceof Element && to instanceof Element) {
    for (const name of to.getAttributeNames()) if (!from.hasAttribute(name)) to.removeAttribute(name);
    for (const { name, value } of from.attributes) if (to.getAttribute(name) !== value) to.setAttribute(name, value);
    if (from instanceof HTMLElement && to instanceof HTMLElement) to.onclick = from.onclick;
    patchChildren(to, [...from.childNodes]);
  } else if (to.nodeValue !== from.nodeValue) {
    to.nodeValue = from.nodeValue;
  }
  return to;
}
