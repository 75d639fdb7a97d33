// Parsing would round large numbers, so records' JSON is made into strings before an answer is parsed.

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;
const STRINGS_AND_MARKS = new RegExp(`${STRING}:?|[[\\]{},]`, "g");

/**
 * In an answer with records, each `value` becomes `text`, and each decoded `key` the text of its JSON.
 * @param {string} json As the broker writes it, with no space before a colon.
 */
export function payloadsAsText(json) {
  let result = "";
  let [copied, depth] = [0, 0];
  /** @type {{ name: string, at: number } | undefined} The field that is being passed over. */
  let field;
  for (const { 0: token, index } of json.matchAll(STRINGS_AND_MARKS)) {
    if (!field) {
      if (token === '"value":' || token === '"key":') field = { name: token, at: index };
    } else if (token === "{" || token === "[") {
      depth++;
    } else if (depth > 0) {
      if (token === "}" || token === "]") depth--;
    } else if (token === "," || token === "}") {
      const isValue = field.name === '"value":';
      if (isValue || json.startsWith(',"keySchema":', index)) {
        const text = JSON.stringify(json.slice(field.at + field.name.length, index));
        result += `${json.slice(copied, field.at)}${isValue ? '"text":' : field.name}${text}`;
        copied = index;
      }
      field = undefined;
    }
  }
  return result + json.slice(copied);
}
