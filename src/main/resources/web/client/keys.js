/** @import { NewRecord } from "./types.js" */

/** Half of a surrogate pair, which no key that is UTF-8 can hold. */
const BINARY_MARK = "\udc00";

/**
 * One string for a key of either kind, or undefined for a record without a key.
 * @param {NewRecord} record
 */
export function rowKey({ key, keyBase64 }) {
  return keyBase64 === undefined ? key : BINARY_MARK + keyBase64;
}

/**
 * The reverse of `rowKey`.
 * @param {string} key
 */
export function keyFields(key) {
  return key.startsWith(BINARY_MARK) ? { keyBase64: key.slice(1) } : { key };
}

/**
 * Whether it is a tombstone or a retraction.
 * @param {NewRecord} record
 */
export function removesKey({ value, text, base64 }) {
  return value === undefined && text === undefined && base64 === undefined;
}
