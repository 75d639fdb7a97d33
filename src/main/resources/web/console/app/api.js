// How the console makes a request, most of its requests, and its one socket.
/** @import { Client, From, NewRecord, Offsets, Placement, Status } from "../../millrace.js" */
/** @import { Cluster, Group, ListedTopic, Pipe, RecordPage, Session, Topic, TopicDetail } from "./types.js" */
/** @import { PreviewedRecord, RawRecord, Rights, TopicPreview } from "./types.js" */
import { connect } from "../../millrace.js";
import { visible } from "../ui/format.js";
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

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof Error && "code" in error ? String(error.code) : "");

/** @param {unknown} error */
export const messageOf = (error) => visible(error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const passes = (error) => ["unreachable", "unavailable"].includes(codeOf(error));

/**
 * @param {string} method
 * @param {string[]} path Its segments after /v1.
 * @param {{ query?: object, body?: object, headers?: object, signal?: AbortSignal, timeoutMs?: number }} [options]
 * @returns {Promise<any>}
 */
export async function request(method, path, { query = {}, body, headers, signal, timeoutMs = TIMEOUT_MS } = {}) {
  if (path.some((segment) => /^\.{0,2}$/.test(segment))) {
    throw new ApiError("bad_request", "A browser cannot ask for a name that is empty, or one or two dots.");
  }
  const url = new URL(`v1/${path.map(encodeURIComponent).join("/")}`, BASE);
  for (const [name, value] of Object.entries(query)) {
    if (value == null || value === "") continue;
    url.searchParams.set(name, typeof value === "object" ? JSON.stringify(value) : String(value));
  }
  const isChange = method !== "GET" && !(body && "dryRun" in body);
  let response, answer;
  try {
    response = await fetch(url, {
      method,
      headers: { "Millrace-Console": "true", ...(body && { "Content-Type": "application/json" }), ...headers },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
    });
    answer = response.status === 204 ? null : await response.json();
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
  request("GET", ["topics", topic, "records"], {
    query: { ...query, raw: true },
    signal,
    timeoutMs: PAGE_TIMEOUT_MS,
  });

/** @type {(topic: string, key: string, signal: AbortSignal) => Promise<RawRecord>} */
export const lookUpKey = (topic, key, signal) =>
  request("GET", ["topics", topic, "keys"], { query: { key, raw: true }, signal, timeoutMs: PAGE_TIMEOUT_MS });

/**
 * With the topic's id, a topic that was deleted meanwhile is not made again.
 * @type {(topic: Topic, record: NewRecord, idempotencyKey: string) => Promise<Placement>}
 */
export async function produce({ name, topicId }, record, idempotencyKey) {
  const options = { query: { topicId }, headers: { "Idempotency-Key": idempotencyKey }, body: { records: [record] } };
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

/** @type {(definition: object) => Promise<PreviewedRecord[]>} Raw, so that numbers keep every digit. */
export const previewPipe = async (definition) =>
  (await request("POST", ["pipe-preview"], { body: { ...definition, raw: true } })).records;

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
