// Reads the audit trail backwards, a page at a time. Its topic has one partition.
/** @import { AuditEntry } from "../app/types.js" */
import { readRecords } from "../app/api.js";

export const AUDIT_TOPIC = "__millrace_audit";
const PAGE_ENTRIES = 100;

/** @typedef {{ user: string, action: string, resource: string, refused: boolean }} AuditSearch */

/**
 * @typedef {object} AuditPage
 * @property {AuditEntry[]} entries The newest first.
 * @property {number} end The offset after those that were searched.
 * @property {number | undefined} older The offset before which the next page lies, if there is one.
 */

/**
 * As a CEL expression. The user's text becomes a string literal, whatever it holds.
 * @param {AuditSearch} search
 */
export function filterOf({ refused, ...texts }) {
  const terms = Object.entries(texts)
    .filter(([, text]) => text)
    .map(([name, text]) => `value.${name} != null && value.${name}.contains(${JSON.stringify(text)})`);
  return [...terms, ...(refused ? ["value.allowed == false"] : [])].join(" && ");
}

/** @type {(filter: string, before: number, signal: AbortSignal) => Promise<AuditPage>} */
export async function pageBefore(filter, before, signal) {
  const { entries, reached, bound } = await read({ filter, offsets: { 0: before } }, signal);
  return { entries, end: before, older: reached > bound ? reached : undefined };
}

/**
 * The newest page. With the last one, only what has come since is searched.
 * @type {(filter: string, last: AuditPage | undefined, signal: AbortSignal) => Promise<AuditPage>}
 */
export async function newestPage(filter, last, signal) {
  const end = (await readRecords(AUDIT_TOPIC, { from: "latest" }, signal)).ends[0];
  if (!last || end < last.end) return pageBefore(filter, end, signal);
  if (end === last.end) return last;
  const { entries, reached } = await read({ filter, offsets: { 0: end }, until: { 0: last.end } }, signal);
  if (reached > last.end) return { entries, end, older: reached };
  const all = [...entries, ...last.entries];
  const older = all.length > PAGE_ENTRIES ? all[PAGE_ENTRIES - 1].offset : last.older;
  return { entries: all.slice(0, PAGE_ENTRIES), end, older };
}

/**
 * @param {object} query
 * @param {AbortSignal} signal
 * @returns {Promise<{ entries: AuditEntry[], reached: number, bound: number }>}
 */
async function read(query, signal) {
  const page = await readRecords(AUDIT_TOPIC, { ...query, order: "newest", limit: PAGE_ENTRIES }, signal);
  const entries = page.records.map(({ text, offset }) => ({ ...JSON.parse(text ?? "{}"), offset }));
  return { entries, reached: page.offsets[0], bound: page.ends[0] };
}
