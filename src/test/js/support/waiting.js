import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 30_000;

/** Polls until `condition` gives something truthy, and returns that. */
export async function until(what, condition, patienceMs = PATIENCE_MS) {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const result = await condition();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`Gave up waiting until ${what}`);
    await sleep(10);
  }
}

/** Fails a test that would otherwise hang on this promise. */
export function soon(what, promise) {
  const late = sleep(PATIENCE_MS, null, { ref: false }).then(() => {
    throw new Error(`Gave up waiting for ${what}`);
  });
  return Promise.race([promise, late]);
}
