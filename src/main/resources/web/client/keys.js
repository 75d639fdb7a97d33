/** @import { Key, NewRecord, RecordSchema, StoredRecord } from "./types.js" */
import { canonicalJson } from "./json-text.js";

/** Halves of surrogate pairs, which no key that is UTF-8 can hold. */
const BINARY_MARK = "\udc00";
const DECODED_MARK = "\udc01";

/**
 * The broker tells keys apart by their bytes, so this has the schema as well as every digit.
 * @param {RecordSchema} schema
 * @param {string} json
 */
export function decodedKeyId({ id, type, message = "" }, json) {
  return DECODED_MARK + [id, type, message, canonicalJson(json)].join(" ");
}

/**
 * One string for a key of any kind, or undefined for a record without a key.
 * @param {StoredRecord} record
 * @returns {string | undefined}
 */
export function rowKey({ key, keyBase64, keyId }) {
  return keyId ?? (keyBase64 === undefined ? key : BINARY_MARK + keyBase64);
}

/**
 * The reverse of `rowKey`.
 * @param {string} key
 * @returns {Pick<StoredRecord, "key" | "keyBase64" | "keySchema" | "keyId">}
 */
export function keyFields(key) {
  if (key.startsWith(BINARY_MARK)) return { keyBase64: key.slice(1) };
  if (!key.startsWith(DECODED_MARK)) return { key };
  const [id, type, message] = key.slice(1).split(" ", 3);
  const keySchema = /** @type {RecordSchema} */ ({ id: Number(id), type, ...(message && { message }) });
  return { key: JSON.parse(jsonIn(key)), keySchema, keyId: key };
}

/**
 * How a view lists a `rowKey`, and a lookup names it: a decoded key by its text if it is a string, else by its JSON.
 * @param {string} key
 * @returns {string}
 */
export function keyName(key) {
  if (!key.startsWith(DECODED_MARK)) return key;
  const json = jsonIn(key);
  return json[0] === '"' ? JSON.parse(json) : json;
}

/**
 * The `keyName` of what a caller gave as a key, or undefined if that cannot be one.
 * @param {Key} key
 */
export function nameOfGiven(key) {
  if (typeof key === "string") return keyName(key);
  if (["bigint", "boolean"].includes(typeof key) || Number.isFinite(key)) return String(key);
  if (typeof key !== "object" || key === null) return undefined;
  if ("keyBase64" in key) return typeof key.keyBase64 === "string" ? BINARY_MARK + key.keyBase64 : undefined;
  // JSON would make {} of a promise, a map and the like.
  const isPlain = Array.isArray(key) || Object.prototype.toString.call(key) === "[object Object]";
  return isPlain ? canonicalJson(JSON.stringify(key)) : undefined;
}

/**
 * Whether it is a tombstone or a retraction.
 * @param {NewRecord} record
 */
export function removesKey({ value, text, base64 }) {
  return value === undefined && text === undefined && base64 === undefined;
}

/** @param {string} keyId */
function jsonIn(keyId) {
  return keyId.replace(/^(\S* ){3}/, "");
}
