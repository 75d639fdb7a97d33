// Takes valid JSON apart as text, since parsing rounds large numbers.

const STRINGS_AND_MARKS = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]/g;

/**
 * An array's items, or an object's names and values in turn.
 * @param {string} json
 */
export function partsOf(json) {
  const parts = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of json.matchAll(STRINGS_AND_MARKS)) {
    if (token[0] === '"') continue;
    const opens = token === "[" || token === "{";
    if (depth === 1 && !opens) parts.push(json.slice(start, index).trim());
    if (depth === (opens ? 0 : 1)) start = index + 1;
    depth += opens ? 1 : token === "]" || token === "}" ? -1 : 0;
  }
  return parts.filter(Boolean);
}

/**
 * An object's values by their names.
 * @param {string} json
 * @returns {Map<string, string>}
 */
export function fieldsOf(json) {
  const parts = partsOf(json);
  return new Map(parts.flatMap((part, at) => (at % 2 ? [[JSON.parse(parts[at - 1]), part]] : [])));
}

/**
 * The same JSON with no white space, its fields in order of name, and its numbers as they were spelled.
 * @param {string} json
 * @returns {string}
 */
export function canonicalJson(json) {
  if (json[0] === "[") return `[${partsOf(json).map(canonicalJson)}]`;
  if (json[0] !== "{") return json[0] === '"' ? JSON.stringify(JSON.parse(json)) : json;
  const fields = [...fieldsOf(json)].sort(([one], [other]) => (one < other ? -1 : 1));
  return `{${fields.map(([name, value]) => `${JSON.stringify(name)}:${canonicalJson(value)}`)}}`;
}
