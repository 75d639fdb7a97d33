// How the console makes a request, most of its requests, and its one socket.
/** @import { Client, From, Offsets, Placement, Status } from "../../millrace.js" */
/** @import { Cluster, Group, ListedTopic, Pipe, RecordPage, Session, Topic, TopicDetail } from "./types.js" */
/** @import { PreviewedRecord, RawRecord, Rights, TopicPreview } from "./types.js" */
import { connect } from "../../millrace.js";
import { visible } from "../ui/format.js";
import { payloadsAsText } from "./payload-text.js";
import { ConsoleSocket } from "./socket.js";

/** Found from this module's own address, so that a proxy may put any prefix before it. */
const BASE = new URL("../../", import.meta.url);
const TIMEOUT_MS = 15_000;
/** The broker searches for 10 s, and gives up on a page after a minute. */
const PAGE_TIMEOUT_MS = 65_000;

/** Fires "change" when a request that changes something has succeeded. */
export const changes = new EventTarget();

/** What the node's last answer said of itself. Without a majority, its view of the cluster may be out of date. */
export const node = { lacksMajority: false };

/** The window's event for a request that was refused because nobody is logged in. */
export const LOGGED_OUT = "loggedout";

/** The broker's error, or the code `unreachable` if it was not the broker that answered. */
export class ApiError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @type {Record<number, string>} By the schema registry's error code, or else by its status. */
const REGISTRY_CODES = { 40401: "unknown_subject", 42205: "registry_off", 403: "forbidden", 503: "unavailable" };

/** @type {(code: number, status?: number) => string} */
const registryCode = (code, status = 0) => REGISTRY_CODES[code] ?? REGISTRY_CODES[status] ?? "bad_request";

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof Error && "code" in error ? String(error.code) : "");

/** @param {unknown} error */
export const messageOf = (error) => visible(error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const passes = (error) => ["unreachable", "unavailable"].includes(codeOf(error));

/**
 * @typedef {object} RequestOptions
 * @property {string} [root]
 * @property {object} [query]
 * @property {object | string} [body] A string is JSON already.
 * @property {object} [headers]
 * @property {AbortSignal} [signal]
 * @property {number} [timeoutMs]
 * @property {boolean} [hasRecords] The answer's records keep their JSON as text.
 * @property {boolean} [onlyReads] It changes nothing, whatever its method.
 */

/**
 * @param {string} method
 * @param {string[]} path Its segments after the root.
 * @param {RequestOptions} [options]
 * @returns {Promise<any>}
 */
export async function request(method, path, options = {}) {
  const { root = "v1/", query = {}, body, headers, signal, timeoutMs = TIMEOUT_MS, hasRecords } = options;
  if (path.some((segment) => /^\.{0,2}$/.test(segment))) {
    throw new ApiError("bad_request", "A browser cannot ask for a name that is empty, or one or two dots.");
  }
  const url = new URL(root + path.map(encodeURIComponent).join("/"), BASE);
  for (const [name, value] of Object.entries(query)) {
    if (value == null || value === "") continue;
    url.searchParams.set(name, typeof value === "object" ? JSON.stringify(value) : String(value));
  }
  const isChange = method !== "GET" && !options.onlyReads && !(typeof body === "object" && "dryRun" in body);
  let response, answer;
  try {
    response = await fetch(url, {
      method,
      headers: { "Millrace-Console": "true", ...(body && { "Content-Type": "application/json" }), ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
    });
    const text = await response.text();
    answer = response.status === 204 ? null : JSON.parse(hasRecords && response.ok ? payloadsAsText(text) : text);
  } catch {
    signal?.throwIfAborted();
  }
  node.lacksMajority = response?.headers.has("Millrace-Stale") ?? false;
  if (response?.ok && answer !== undefined) {
    if (isChange) changes.dispatchEvent(new Event("change"));
    return answer;
  }
  if (response?.status === 401 && path[0] !== "session") dispatchEvent(new Event(LOGGED_OUT));
  if (answer?.code) throw new ApiError(answer.code, answer.message);
  if (answer?.error_code) throw new ApiError(registryCode(answer.error_code, response?.status), answer.message);
  const status = response && !response.ok ? `: a proxy answered ${response.status}` : "";
  const fate = isChange ? " The change may or may not have been made." : "";
  throw new ApiError("unreachable", `The broker cannot be reached${status}.${fate}`);
}

/** @type {() => Promise<Session>} */
export const describeSession = () => request("GET", ["session"]);

/** @type {(user: string, password: string) => Promise<Session>} */
export const logIn = (user, password) => request("POST", ["session"], { body: { user, password } });

/** @type {() => Promise<void>} */
export const logOut = () => request("DELETE", ["session"]);

/** @type {(topics: string[], groups: string[], signal: AbortSignal) => Promise<Rights>} */
export const describeRights = (topics, groups, signal) =>
  request("GET", ["rights"], { query: { topics, groups }, signal });

/** @type {(internal: boolean, signal: AbortSignal) => Promise<ListedTopic[]>} */
export const listTopics = async (internal, signal) =>
  (await request("GET", ["topics"], { query: { figures: true, internal }, signal })).topics;

/** @type {(name: string, signal?: AbortSignal) => Promise<TopicDetail>} */
export const describeTopic = (name, signal) => request("GET", ["topics", name], { signal });

/** @type {(body: { name: string, partitions?: number, replicas?: number, settings: object }) => Promise<Topic>} */
export const createTopic = (body) => request("POST", ["topics"], { body });

/** @type {(name: string, body: { partitions?: number, settings?: object }) => Promise<Topic>} */
export const changeTopic = (name, body) => request("PATCH", ["topics", name], { body });

/** @type {(name: string, settings: object) => Promise<TopicPreview>} */
export const previewTopic = (name, settings) =>
  request("PATCH", ["topics", name], { body: { settings, dryRun: true } });

/** @type {(name: string) => Promise<void>} */
export const deleteTopic = (name) => request("DELETE", ["topics", name]);

/** @type {(topic: string, query: object, signal: AbortSignal) => Promise<RecordPage>} */
export const readRecords = (topic, query, signal) =>
  request("GET", ["topics", topic, "records"], { query, signal, timeoutMs: PAGE_TIMEOUT_MS, hasRecords: true });

/** @type {(topic: string, key: string, signal: AbortSignal) => Promise<RawRecord>} */
export const lookUpKey = (topic, key, signal) =>
  request("GET", ["topics", topic, "keys"], { query: { key, raw: true }, signal, timeoutMs: PAGE_TIMEOUT_MS });

/**
 * With the topic's id, a topic that was deleted meanwhile is not made again.
 * @type {(topic: Topic, recordJson: string, idempotencyKey: string) => Promise<Placement>}
 */
export async function produce({ name, topicId }, recordJson, idempotencyKey) {
  const body = `{"records":[${recordJson}]}`;
  const options = { query: { topicId }, headers: { "Idempotency-Key": idempotencyKey }, body };
  return (await request("POST", ["topics", name, "records"], options)).results[0];
}

/** @type {(signal: AbortSignal) => Promise<Group[]>} */
export const listGroups = async (signal) => (await request("GET", ["groups"], { signal })).groups;

/** @type {(name: string, signal: AbortSignal) => Promise<Group>} */
export const describeGroup = (name, signal) => request("GET", ["groups", name], { signal });

/** @type {(name: string, body: { topic: string, to: From, dryRun?: true }) => Promise<{ offsets: Offsets }>} */
export const moveGroup = (name, body) => request("POST", ["groups", name, "offsets"], { body });

/** @type {(name: string) => Promise<void>} */
export const deleteGroup = (name) => request("DELETE", ["groups", name]);

/** @type {(signal: AbortSignal) => Promise<Pipe[]>} */
export const listPipes = async (signal) => (await request("GET", ["pipes"], { signal })).pipes;

/** @type {(name: string, signal: AbortSignal) => Promise<Pipe>} */
export const describePipe = (name, signal) => request("GET", ["pipes", name], { signal });

/** @type {(body: object) => Promise<Pipe>} */
export const createPipe = (body) => request("POST", ["pipes"], { body });

/** @type {(name: string, body: object) => Promise<Pipe>} */
export const changePipe = (name, body) => request("PUT", ["pipes", name], { body });

/** @type {(definition: object) => Promise<PreviewedRecord[]>} */
export const previewPipe = async (definition) =>
  (await request("POST", ["pipe-preview"], { body: definition, hasRecords: true, onlyReads: true })).records;

/** @type {(name: string, command: "pause" | "resume" | "resend" | "adopt") => Promise<Pipe>} */
export const commandPipe = (name, command) => request("POST", ["pipes", name, command], { body: {} });

/** @type {(name: string) => Promise<void>} */
export const deletePipe = (name) => request("DELETE", ["pipes", name]);

/** @type {(signal: AbortSignal) => Promise<Cluster>} */
export const describeCluster = (signal) => request("GET", ["cluster"], { signal });

/**
 * A socket that reconnects by itself until the signal aborts.
 * @type {(signal: AbortSignal, onStatus: (status: Status) => void) => Client}
 */
export const openSocket = (signal, onStatus) => connect(BASE, { signal, onStatus, WebSocket: ConsoleSocket });
