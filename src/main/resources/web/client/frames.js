/** @import { Offsets, Placement, StoredRecord } from "./types.js" */
import { MillraceError } from "./error.js";

/**
 * A frame from the server. Which fields it has depends on `op`.
 * @typedef {{
 *   op: string, id: string, code: string, message: string, retryable: boolean, ended?: boolean,
 *   limits?: Record<string, number>, expires?: number | string, topicId: string, offsets: Offsets, ends: Offsets,
 *   partition: number, records: StoredRecord[], next: number, from: number, to: number, partitions: number[],
 *   results: Placement[]
 * }} Frame
 */

/** @param {Frame} frame */
export function errorOf({ code, message, retryable }) {
  return new MillraceError(code, message, retryable);
}
