// The console's arithmetic, which needs no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { HISTORY_MS, Series } from "../../../main/resources/web/console/app/history.js";
import { recordLag, catchUpEstimate } from "../../../main/resources/web/console/pages/lag-trend.js";
import { bytes, duration, ranges, time } from "../../../main/resources/web/console/ui/format.js";

let groups = 0;

/** The catchUpEstimate after samples of [end, lag], 2 s apart. */
function outlookAfter(samples, members = [{}]) {
  const name = `group-${groups++}`;
  const states = samples.map(([end, lag]) => ({ name, lag, members, offsets: [{ end, lag: lag ?? undefined }] }));
  states.forEach((group, index) => recordLag(group, index * 2000));
  return catchUpEstimate(states.at(-1)).text;
}

const steadily = (written, read, lag) => [0, 2, 4, 6].map((s) => [1e6 + s * written, lag + s * (written - read)]);

test("time to catch up is the lag over how much faster a group reads than is written", () => {
  assert.equal(outlookAfter(steadily(100, 150, 10_300)), "3 min 20 s");
  assert.equal(outlookAfter(steadily(0, 10, 100)), "4 s");
  assert.equal(outlookAfter(steadily(100, 90, 10_000)), "Not catching up");
  assert.equal(outlookAfter(steadily(100, 100, 400)), "Keeping up");
  assert.equal(outlookAfter(steadily(100, 0, 400)), "Stalled");
  assert.equal(outlookAfter(steadily(100, 100, 0)), "Caught up");
  assert.equal(outlookAfter(steadily(100, 0, 400), []), "No readers");
});

test("no verdict comes from a pause between commits, a move, or a partition that does not answer", () => {
  assert.equal(outlookAfter(steadily(100, 0, 400).slice(0, 3)), "Measuring…");
  assert.equal(outlookAfter([...steadily(0, 10, 100), [1e6, 5000]]), "Measuring…");
  assert.equal(outlookAfter([...steadily(0, 10, 100), [undefined, null]]), "Unknown");
});

test("a rate is not taken across an unknown value or a long silence, and history is bounded", () => {
  const series = new Series().add(0, 0).add(10, 1000).add(null, 2000).add(500, 3000).add(520, 4000).add(900, 60_000);
  assert.deepEqual(series.rates().map(([, rate]) => rate), [null, 10, null, null, 20, null, null]);
  for (let second = 61; second < 5000; second++) series.add(second, second * 1000);
  assert.equal(series.points.length, HISTORY_MS / 1000 + 1);
});

test("figures are readable, and a timestamp that is no date is shown as it is", () => {
  assert.deepEqual([0, 1023, 1536, 2 ** 63].map(bytes), ["0 B", "1023 B", "1.5 KiB", "8 EiB"]);
  assert.deepEqual([0, 1500, 604_800_000].map(duration), ["0 ms", "1 s 500 ms", "7 d"]);
  assert.equal(ranges([7, 0, 2, 1, 10]), "0–2, 7, 10");
  assert.deepEqual([-1, 9e15, 8e15].map(time), ["-1", "9000000000000000", "8000000000000000"]);
});
