// A schema's text, alone or compared with another's.
/** @import { Schema } from "../app/types.js" */
import { colourJson, indentJson, isJson } from "../records/json.js";
import { h } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { diffLines } from "./diff.js";

/** A longer text is shown without colours, which take an element for each word. */
const MOST_COLOURED = 100_000;
const CONTEXT_LINES = 6;
const LINE_LENGTH = 100;
/** An object or an array that holds no other, as `indentJson` lays it out. No string there has a line end. */
const LEAF = /^( *)(.*[[{])\n((?:.*[^[{\n]\n)+?)\1([\]}],?)$/gm;
const PROTO_TOKENS = /(\/\/.*|\/\*.*?\*\/)|("(?:[^"\\]|\\.)*")|(\b\d+\b)|[\w.]+|./gs;
const TAGS = /** @type {const} */ ({ same: "span", removed: "del", added: "ins" });

/**
 * JSON is laid out anew, with a line for each simple field, since clients send it all on one.
 * @param {Schema} schema
 */
export function layOut({ schema }) {
  if (!isJson(schema)) return schema.replaceAll("\r\n", "\n").trimEnd();
  return indentJson(schema).replace(LEAF, (whole, indent, open, inside, close) => {
    const line = `${indent}${open}${inside.trim().replace(/\n */g, " ")}${close}`;
    return line.length <= LINE_LENGTH ? line : whole;
  });
}

/** @param {Schema} schema */
export function schemaText(schema) {
  const text = layOut(schema);
  const colour = colourFor(schema);
  const lines = text.length > MOST_COLOURED ? text : text.split("\n").map((line) => h("span", {}, colour(line), "\n"));
  return h("pre", { class: "schema" }, lines);
}

/** @type {(before: Schema, after: Schema) => HTMLElement} */
export function schemaDiff(before, after) {
  const lines = diffLines(comparedLines(before), comparedLines(after));
  const [added, removed] = ["added", "removed"].map((kind) => lines.filter((line) => line.kind === kind).length);
  if (added + removed === 0) return h("p", { class: "summary" }, "They have the same text and references.");
  const colour = colourFor(after);
  const shown = [];
  let passed = 0;
  for (const [at, { kind, text }] of lines.entries()) {
    const near = lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1);
    const isShown = near.some((line) => line.kind !== "same");
    if (!isShown) passed++;
    if (passed > 0 && (isShown || at === lines.length - 1)) {
      shown.push(h("span", { class: "fold" }, plural(passed, "unchanged line")));
      passed = 0;
    }
    if (isShown) shown.push(h(TAGS[kind], {}, kind === "same" ? colour(text) : text, "\n"));
  }
  const summary = h("p", { class: "summary" }, `${plural(added, "line")} added, ${removed} removed`);
  return h("div", {}, summary, h("pre", { class: "schema diff" }, shown));
}

/** @param {Schema} schema */
function comparedLines(schema) {
  const references = (schema.references ?? []).map((it) => `${it.name} is ${it.subject}, version ${it.version}`);
  return [...references, ...layOut(schema).split("\n")];
}

/** @type {(schema: Schema) => (line: string) => (string | HTMLElement)[]} */
function colourFor({ schemaType }) {
  return schemaType === "PROTOBUF" ? colourProto : colourJson;
}

/** @param {string} line */
function colourProto(line) {
  return [...line.matchAll(PROTO_TOKENS)].map(([token, comment, string, number]) => {
    const kind = (comment && "json-name") || (string && "json-string") || (number && "json-literal");
    return kind ? h("span", { class: kind }, token) : token;
  });
}
