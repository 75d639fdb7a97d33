import assert from "node:assert/strict";
import { test } from "node:test";
import { RowsBuilder } from "../../main/resources/web/client/sorted-rows.js";
import { seededRandom } from "./support/views.js";

const SEED = Number(process.env.SEED ?? 1);

test(`rows equal a sorted Map as it was when they were built, while it grows and empties (seed ${SEED})`, () => {
  const random = seededRandom(SEED);
  const [builder, model, built] = [new RowsBuilder(), new Map(), []];
  const build = () => built.push([builder.build(), new Map([...model].sort(([a], [b]) => (a < b ? -1 : 1)))]);
  const remove = (key) => [model, builder].forEach((map) => map.delete(key));
  for (let round = 0; round < 2; round++) {
    for (let step = 0; step < 10_000; step++) {
      const key = String(random(4000));
      if (random(4) === 0) remove(key);
      else builder.set(key, model.set(key, { step }).get(key));
      if (random(500) === 0) build();
    }
    for (const key of [...model.keys()].sort()) {
      remove(key);
      if (random(300) === 0) build();
    }
    build();
  }

  assert.ok(built.some(([rows]) => rows.size > 2000));
  for (const [rows, expected] of built) {
    assert.deepEqual([rows.size, [...rows]], [expected.size, [...expected]]);
    assert.deepEqual([[...rows.keys()], [...rows.values()]], [[...expected.keys()], [...expected.values()]]);
    for (const key of ["", "0", "17", "2999", "999", "x"]) assert.equal(rows.get(key), expected.get(key));
  }
});
