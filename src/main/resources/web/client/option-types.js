// The options of types.js, for `checkOptions`.

export const CLIENT_OPTIONS = {
  token: "function",
  onStatus: "function",
  deadLinkMs: "number",
  signal: "AbortSignal",
  WebSocket: "function",
};

export const SUBSCRIBE_OPTIONS = {
  from: "string or object",
  filter: "string",
  group: "string",
  name: "string",
  rebalanceTimeoutMs: "number",
  commit: "string",
  raw: "boolean",
  buffer: "number",
  signal: "AbortSignal",
  onCaughtUp: "function",
  onGap: "function",
  onReset: "function",
  onUnevaluated: "function",
  onRole: "function",
  onRevoke: "function",
};

export const START_FIELDS = { time: "number", last: "number" };

export const CURSOR_FIELDS = {
  offsets: "object",
  topicId: "string",
  view: "string or boolean",
  keys: "Array",
  resetting: "boolean",
  snapshotEnds: "object",
};

export const VIEW_OPTIONS = { filter: "string", raw: "boolean", maxRows: "number", signal: "AbortSignal" };

export const GET_OPTIONS = { raw: "boolean", timeoutMs: "number", signal: "AbortSignal" };

export const PRODUCE_OPTIONS = { idempotencyKey: "string", timeoutMs: "number", signal: "AbortSignal" };
