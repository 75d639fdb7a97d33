/**
 * A misspelt `group` or `filter` would otherwise change what a page reads, in silence.
 * @param {object} options
 * @param {string} known Names with spaces between them.
 */
export function refuseUnknown(options, known) {
  const unknown = Object.keys(options).find((name) => !known.split(" ").includes(name));
  if (unknown) throw new TypeError(`Unknown option ${unknown}; the options are: ${known}`);
}

/**
 * @param {string} option
 * @param {number} value
 */
export function wholeNumber(option, value, most = 2 ** 31 - 1) {
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw new RangeError(`${option} must be a whole number from 1 to ${most}, not ${value}`);
}
