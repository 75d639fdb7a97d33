/** @typedef {Record<string, string>} OptionTypes Each option's types, as `kindOf` names them, joined by " or ". */

/**
 * A misspelt `group`, or a function as `filter`, would otherwise change what a page reads, in silence.
 * Null and undefined stand for an option that is left out.
 * @param {any} options
 * @param {OptionTypes} types
 * @param {string} [owner] The option that these are the fields of.
 */
export function checkOptions(options, types, owner) {
  checkType(owner ?? "options", options, "object");
  const prefix = owner ? `${owner}.` : "";
  for (const name in options) {
    if (!Object.hasOwn(types, name)) {
      throw new TypeError(`Unknown option ${prefix}${name}; the options are: ${Object.keys(types).join(" ")}`);
    }
    if (options[name] != null) checkType(prefix + name, options[name], types[name]);
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 * @param {string} types
 */
export function checkType(name, value, types) {
  const kind = kindOf(value);
  if (types === kind || types.split(" or ").includes(kind)) return;
  const hint = name === "filter" ? `; it is CEL for the server to apply, such as "value.mag >= 4.5"` : "";
  throw new TypeError(`${name} must be of type ${types}, not ${kind}${hint}`);
}

/**
 * As `typeof`, but it tells arrays, promises, maps and the like from plain objects, and NaN from numbers.
 * @param {unknown} value
 */
function kindOf(value) {
  if (value === null || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  if (typeof value !== "object") return typeof value;
  if ("aborted" in value && "throwIfAborted" in value) return "AbortSignal";
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return tag === "Object" ? "object" : tag;
}

/**
 * @param {string} option
 * @param {number} value
 */
export function wholeNumber(option, value, most = 2 ** 31 - 1) {
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw new RangeError(`${option} must be a whole number from 1 to ${most}, not ${value}`);
}
