// Numbers, times and untrusted text, as people read them.

export const UNKNOWN = "–";

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
export const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
/** @type {[string, number][]} */
export const TIME_UNITS = [["d", 86_400_000], ["h", 3_600_000], ["min", 60_000], ["s", 1000], ["ms", 1]];
/** Controls but for tabs and line ends, and the marks that hide text or turn it round. */
const UNSEEN = /[^\P{Cc}\t\n\r]|\r(?!\n)|[\p{Bidi_Control}\u00ad\u200b\u2028\u2029\u2060-\u206f\ufeff]/gu;
/** Plain digits, or grouped as `count` writes them, or with a power of ten. */
const WHOLE_NUMBER = /^(\d+(e\+?\d+)?|[1-9]\d{0,2}(,\d{3})+)$/i;

/** @typedef {(value: number | null | undefined) => string} Format */

/** @type {Format} */
export const count = (value) => (value == null ? UNKNOWN : WHOLE.format(value));

/** @type {Format} */
export const short = (value) => (value == null ? UNKNOWN : SHORT.format(value));

/** @type {Format} */
export const rate = (value) => (value && value < 9.95 ? value.toFixed(1) : count(value));

/** @type {Format} */
export const bytes = (value) => {
  if (value == null) return UNKNOWN;
  const power = Math.floor(Math.log2(Math.max(1, value)) / 10);
  const scaled = value / 1024 ** power;
  return `${Number(scaled.toFixed(power === 0 || scaled >= 100 ? 0 : 1))} ${BYTE_UNITS[power]}`;
};

/**
 * In its two largest units.
 * @param {number} ms
 */
export function duration(ms) {
  const first = TIME_UNITS.findIndex(([, size]) => ms >= size);
  if (first < 0) return "0 ms";
  const [[unit, size], smaller] = TIME_UNITS.slice(first);
  const rest = smaller ? Math.floor((ms % size) / smaller[1]) : 0;
  return `${count(Math.floor(ms / size))} ${unit}${rest ? ` ${rest} ${smaller[0]}` : ""}`;
}

/** @type {(number: number, noun: string) => string} */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * Local time to the millisecond. A record's timestamp may be no date at all.
 * @param {number} ms
 */
export function time(ms) {
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  if (ms < 0 || !(local.getUTCFullYear() <= 9999)) return String(ms);
  return local.toISOString().slice(0, 23).replace("T", " ");
}

/** @param {number} ms */
export const clock = (ms) => time(ms).slice(11, 19);

/** @param {string} text */
export function visible(text) {
  return text.replace(UNSEEN, codePoint);
}

/** @param {string} char */
export const codePoint = (char) => `‹U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`;

/**
 * Reads what a user typed. Undefined for all that could be taken in two ways, or that a number cannot hold exactly.
 * @param {string} text
 */
export function wholeNumber(text) {
  const number = WHOLE_NUMBER.test(text.trim()) ? Number(text.replaceAll(",", "")) : NaN;
  return Number.isSafeInteger(number) ? number : undefined;
}

/**
 * Runs of numbers, as in "0–3, 7".
 * @param {number[]} numbers
 */
export function ranges(numbers) {
  /** @type {number[][]} */
  const runs = [];
  for (const number of [...numbers].sort((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.[1] === number - 1) run[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
}

/** @type {<T>(items: T[], figure: (item: T) => number | null | undefined) => number} */
export const sum = (items, figure) => items.reduce((total, item) => total + (figure(item) ?? 0), 0);

/**
 * A sum some of whose parts may be unknown, in which case it is only a lower bound.
 * @type {<T>(items: T[], figure: (item: T) => number | null | undefined, format?: Format) => string}
 */
export const total = (items, figure, format = count) =>
  atLeast(sum(items, figure), items.some((item) => figure(item) == null), format);

/** @type {(value: number, isPartial: boolean, format?: Format) => string} */
export function atLeast(value, isPartial, format = count) {
  if (!isPartial) return format(value);
  return value === 0 ? UNKNOWN : `≥ ${format(value)}`;
}
