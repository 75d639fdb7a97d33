// The lines that two texts have in common, and those that they do not.

/** The table takes 4 bytes for each pair of lines. Beyond this, all between the common ends counts as changed. */
const MOST_PAIRS = 9_000_000;

/** @typedef {{ kind: "same" | "removed" | "added", text: string }} DiffLine */

/** @type {(kind: DiffLine["kind"], lines: string[]) => DiffLine[]} */
const allAs = (kind, lines) => lines.map((text) => ({ kind, text }));

/** @type {(before: string[], after: string[]) => DiffLine[]} */
export function diffLines(before, after) {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [
    ...allAs("same", before.slice(0, head)),
    ...align(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...allAs("same", before.slice(before.length - tail)),
  ];
}

/** @type {(before: string[], after: string[]) => DiffLine[]} By the longest common subsequence. */
function align(before, after) {
  /** @type {DiffLine[]} */
  const lines = [];
  let [i, j] = [0, 0];
  if (before.length * after.length <= MOST_PAIRS) {
    const common = Array.from({ length: before.length + 1 }, () => new Uint32Array(after.length + 1));
    for (let a = before.length - 1; a >= 0; a--) {
      for (let b = after.length - 1; b >= 0; b--) {
        common[a][b] = before[a] === after[b] ? common[a + 1][b + 1] + 1 : Math.max(common[a + 1][b], common[a][b + 1]);
      }
    }
    while (i < before.length && j < after.length) {
      const kind = before[i] === after[j] ? "same" : common[i + 1][j] >= common[i][j + 1] ? "removed" : "added";
      lines.push({ kind, text: kind === "added" ? after[j] : before[i] });
      if (kind !== "added") i++;
      if (kind !== "removed") j++;
    }
  }
  return [...lines, ...allAs("removed", before.slice(i)), ...allAs("added", after.slice(j))];
}
