/**
 * Adds event listeners where their targets exist, and gives a function that removes them.
 * @param {[Partial<EventTarget> | undefined, string, () => void][]} listeners
 */
export function listen(listeners) {
  for (const [target, type, listener] of listeners) target?.addEventListener?.(type, listener);
  return () => {
    for (const [target, type, listener] of listeners) target?.removeEventListener?.(type, listener);
  };
}
