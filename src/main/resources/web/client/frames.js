/** @import { Offsets, Placement, StoredRecord } from "./types.js" */
import { MillraceError } from "./error.js";
import { fieldsOf, partsOf } from "./json-text.js";
import { decodedKeyId } from "./keys.js";

/**
 * A frame from the server. Which fields it has depends on `op`.
 * @typedef {{
 *   op: string, id: string, code: string, message: string, retryable: boolean, ended?: boolean,
 *   limits?: Record<string, number>, expires?: number | string, topicId: string, offsets: Offsets, ends: Offsets,
 *   partition: number, records: StoredRecord[], next: number, from: number, to: number, partitions: number[],
 *   results: Placement[], record: StoredRecord | null, view?: string, unevaluated?: number, reset?: number[],
 *   fresh?: number[], user?: string | null, tokenFilter?: string
 * }} Frame
 */

/**
 * Gives each record with a decoded key its `keyId`, which only the text can tell.
 * @param {string} text
 * @returns {Frame | null}
 */
export function parseFrame(text) {
  /** @type {Frame | null} */
  const frame = JSON.parse(text);
  const records = frame?.record ? [frame.record] : frame?.records;
  if (!Array.isArray(records) || !records.some((record) => record?.keySchema)) return frame;
  const fields = fieldsOf(text);
  const texts = partsOf(fields.get("records") ?? `[${fields.get("record")}]`);
  records.forEach((record, at) => {
    if (record.keySchema) record.keyId = decodedKeyId(record.keySchema, fieldsOf(texts[at]).get("key") ?? "null");
  });
  return frame;
}

/**
 * Gives a record its `id`. A retraction can have the place of the record that it takes back.
 * @param {StoredRecord} record
 * @param {string | undefined} topicId
 */
export function identify(record, topicId) {
  record.id = `${topicId}:${record.partition}:${record.offset}${record.retracted ? ":retracted" : ""}`;
  return record;
}

/** @param {Frame} frame */
export function errorOf({ code, message, retryable }) {
  return new MillraceError(code, message, retryable);
}
