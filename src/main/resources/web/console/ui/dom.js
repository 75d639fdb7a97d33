// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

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
  patchChildren(parent, nodesOf(content));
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
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const node of nodesOf(content)) element.append(node);
  return element;
}

/** @param {Content[]} content */
function nodesOf(content) {
  return content
    .flat(2)
    .filter((leaf) => leaf != null && leaf !== false && leaf !== "")
    .map((leaf) => (leaf instanceof Node ? leaf : new Text(String(leaf))));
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
