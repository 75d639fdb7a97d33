// Topic settings' values, as people read and type them.
import { h } from "../ui/dom.js";
import { BYTE_UNITS, TIME_UNITS, bytes, duration } from "../ui/format.js";
import { muted } from "../ui/parts.js";

const NO_LIMIT = "no limit";
const LARGEST = "9223372036854775807";
const SIZE_UNITS = BYTE_UNITS.slice(0, 5)
  .map((unit, power) => /** @type {[string, number]} */ ([unit, 1024 ** power]))
  .reverse();

/** @type {Record<string, string>} The ones that most people look for. They come first. */
export const MEANINGS = {
  "cleanup.policy": "Whether old records go by age and size, when their key has a newer one, or both.",
  "retention.ms": "How long records are kept.",
  "retention.bytes": "How much each partition keeps.",
  "min.insync.replicas": "How many replicas must be in sync for a write to count.",
  "max.message.bytes": "The largest batch that may be written.",
  "flush.messages":
    "With 1, a write is on disk before it is acknowledged. With more, a power cut can lose the last second.",
  "partitions.allow-rekeying": "Lets a compacted topic gain partitions. Kafka consumers may then see old values.",
  "schema.validation": "none, key, value or both: refuses records that fit no schema of the topic's subject.",
  "segment.bytes": "How large a file grows. Old records go a file at a time.",
  "segment.ms": "How long a file is written to before the next is begun.",
};

export const POLICIES = [
  ["delete", "Delete old records"],
  ["compact", "Keep each key's newest"],
  ["compact,delete", "Both"],
];

/** @param {string} key */
const unitsOf = (key) => (/[.-]ms$/.test(key) ? TIME_UNITS : /[.-]bytes$/.test(key) ? SIZE_UNITS : null);

/** @param {string} key */
function unlimited(key) {
  if (/^(local\.)?retention\./.test(key)) return "-1";
  return /^(?!remote).*\.(ms|messages)$/.test(key) ? LARGEST : null;
}

/** @type {(key: string, value: string) => boolean} */
const isUnlimited = (key, value) => unlimited(key) !== null && [LARGEST, "-1"].includes(value);

/** @type {(key: string, value: string) => string | HTMLElement} */
export function readable(key, value) {
  if (value === "") return muted("none");
  if (isUnlimited(key, value)) return NO_LIMIT;
  if (!/^\d+$/.test(value) || !unitsOf(key)) return value;
  return h("span", { title: value }, (key.endsWith(".ms") ? duration : bytes)(Number(value)));
}

/** @type {(key: string, value: string) => string} In the largest unit that loses nothing. */
export function editable(key, value) {
  if (isUnlimited(key, value)) return NO_LIMIT;
  const unit = /^[1-9]\d*$/.test(value) && unitsOf(key)?.find(([, size]) => BigInt(value) % BigInt(size) === 0n);
  return unit ? `${BigInt(value) / BigInt(unit[1])} ${unit[0]}` : value;
}

/** @param {string} key */
export function unitHint(key) {
  const example = key.endsWith(".ms") ? "30 s, 15 min, 12 h or 7 d" : "512 KiB, 100 MiB or 10 GiB";
  return unitsOf(key) && `With a unit, as in ${example}.${unlimited(key) ? ` Or type “${NO_LIMIT}”.` : ""}`;
}

/** @type {(key: string, typed: string) => string | null} Null for the default. */
export function toSend(key, typed) {
  const text = typed.trim();
  if (text.toLowerCase() === NO_LIMIT) return unlimited(key) ?? text;
  return requireUnit(key, text) || null;
}

/**
 * The broker would take a bare number for milliseconds or bytes, though the field has just shown days.
 * @type {(key: string, text: string) => string}
 */
export function requireUnit(key, text) {
  if (!unitsOf(key) || !(Number(text) > 0)) return text;
  const [large, medium, small] = unitsOf(key) === TIME_UNITS ? ["d", "min", "ms"] : ["GiB", "MiB", "B"];
  throw new Error(`${key} needs a unit: ${text} ${large}, ${text} ${medium} or ${text} ${small}?`);
}
