// What the broker's routes answer with; openapi.json describes each field.
import type { Offsets, StoredRecord } from "../../millrace.js";

export interface Topic {
  name: string;
  topicId: string;
  internal: boolean;
  partitions: number;
  replicas: number;
  settings: Record<string, string>;
}

/** A topic as a change would leave it. */
export interface TopicPreview extends Topic {
  deletes: { warning: string | null };
}

export interface Figures {
  records: number;
  written: number;
  bytes: number;
  underReplicated: number;
  unavailable: number;
}

export interface ListedTopic extends Topic {
  figures: Figures;
}

export interface Replicas {
  partition: number;
  leader: number | null;
  replicas: number[];
  inSync: number[];
  whyNoLeader?: string;
  movingTo?: number[];
}

export interface Log extends Replicas {
  start?: number;
  end?: number;
  bytes?: number;
  error?: { message: string };
}

export interface TopicDetail extends Topic {
  effectiveSettings: Record<string, string>;
  logs: Log[];
}

/** A record with `text` in place of `value`, and with a decoded key's JSON as text too. */
export type RawRecord = Omit<StoredRecord, "id" | "key"> & { key?: string };

export interface Schema {
  /** The registry leaves out Avro. */
  schemaType?: string;
  schema: string;
  references?: { name: string; subject: string; version: number }[];
}

export interface SchemaVersion extends Schema {
  subject: string;
  version: number;
  id: number;
  deleted?: true;
}

export interface RecordPage {
  topicId: string;
  records: RawRecord[];
  offsets: Offsets;
  ends: Offsets;
  gaps: { partition: number; from: number; to: number }[];
  unevaluated?: number;
}

export interface Member {
  id: string;
  name: string | null;
  label: string;
  role: "active" | "joining" | "standby";
  lag: number | null;
  kind: string;
  clientId: string;
  clientHost: string;
  partitions: { topic: string; partition: number }[];
}

export interface PartitionLag {
  topic: string;
  partition: number;
  member: string | null;
  offset?: number;
  start?: number;
  end?: number;
  lag?: number;
}

export interface Group {
  name: string;
  state: string;
  protocol: string;
  standbys: number;
  lag: number | null;
  members: Member[];
  offsets: PartitionLag[];
}

export interface Pipe {
  name: string;
  origin: "file" | "api";
  needsOwner: boolean;
  state: string;
  source: string;
  target: string;
  definition: object;
  lag: number | null;
  countsStale: boolean;
  delivered: number;
  filtered: number;
  deadLetters: number;
  deadLettersWaiting: number | null;
  slot: { name: string; lagBytes: number | null; time: number } | null;
  lost: number;
  lastError: { message: string; time: number; node: number } | null;
  partitions: { partition: number; node: number | null; offset: number | null; end: number | null; lag: number | null }[];
}

export interface PreviewedRecord {
  record: RawRecord;
  outcome: "passed" | "filtered" | "failed";
  result?: RawRecord;
  error?: string;
}

export interface ClusterNode {
  node: number;
  state: "up" | "unreachable" | "down";
  leaving: boolean;
  rack: string | null;
  httpAddress: string | null;
  listeners: Record<string, string>;
  leaders: number;
  replicas: number;
  inSync: number;
}

export interface Cluster {
  clusterId: string;
  node: number;
  controller: number | null;
  partitions: number;
  underReplicated: number;
  leaderless: number;
  nodes: ClusterNode[];
  behind: (Replicas & { topic: string })[];
  damaged: { topic: string; partition: number; node: number; from: number; to: number; lost: boolean }[];
}

/** What a page is given. It lives until `signal` aborts. */
export interface PageContext {
  /** The topic, group or pipe that the link names. */
  name: string;
  tab: string;
  query: URLSearchParams;
  signal: AbortSignal;
}

export type Operation =
  | "read" | "write" | "create" | "delete" | "alter" | "describe"
  | "cluster-action" | "describe-configs" | "alter-configs" | "idempotent-write";

export interface Rights {
  cluster: Operation[];
  anyTopic: Operation[];
  anyGroup: Operation[];
  topics: Record<string, Operation[]>;
  groups: Record<string, Operation[]>;
}

export interface Session {
  required: boolean;
  provider: string | null;
  session: boolean;
  user: string | null;
}

export interface User {
  name: string;
  created: number;
  mechanisms: string[];
}

export interface OpenSessions {
  user: string;
  sessions: number;
  expires: number;
  groups: string[];
}

export interface Acl {
  user: string;
  permission: string;
  operation: string;
  resource: string;
  name: string;
  prefix: boolean;
  host: string;
}

export interface AclList {
  acls: Acl[];
  operations: Record<string, Operation[]>;
}

/** With its offset in the trail's topic. */
export interface AuditEntry {
  offset: number;
  time: number;
  user: string | null;
  address: string | null;
  action: string;
  resource: string;
  outcome: string;
  error?: string;
  detail?: Record<string, unknown>;
  count: number;
}
