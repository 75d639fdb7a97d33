/**
 * Starts connecting, and returns at once. Calls made meanwhile wait for the connection.
 * @param {string | URL | (string | URL)[]} [servers] Nodes' HTTP addresses. Default: where this module came from.
 * @param {ClientOptions} [options]
 * @returns {Client}
 */
export function connect(servers?: string | URL | (string | URL)[], options?: ClientOptions): Client;
export class Client {
    /**
     * @param {string | URL | (string | URL)[]} [servers]
     * @param {ClientOptions} [options]
     */
    constructor(servers?: string | URL | (string | URL)[], options?: ClientOptions);
    /** @returns {Status} */
    get status(): Status;
    /**
     * Subscribes now. Read the result with `for await`.
     * @template [Value=any]
     * @param {string} topic
     * @param {SubscribeOptions} [options]
     * @returns {Subscription<Value>}
     */
    subscribe<Value = any>(topic: string, options?: SubscribeOptions): Subscription<Value>;
    /**
     * Each key's newest record, as a map that keeps itself up to date.
     * @template [Value=any]
     * @param {string} topic
     * @param {ViewOptions} [options]
     * @returns {View<Value>}
     */
    view<Value = any>(topic: string, options?: ViewOptions): View<Value>;
    /**
     * A key's newest record. It sees every write that was acknowledged before the call.
     * @template [Value=any]
     * @param {string} topic
     * @param {Key} key
     * @param {GetOptions} [options]
     * @returns {Promise<StoredRecord<Value> | undefined>} Undefined if the key has none, or is deleted or hidden.
     */
    get<Value = any>(topic: string, key: Key, options?: GetOptions): Promise<StoredRecord<Value> | undefined>;
    /**
     * Stores records once each, however often the connection drops, and in the order of the calls for this topic.
     * @param {string} topic
     * @param {NewRecord | NewRecord[]} records
     * @param {ProduceOptions} [options]
     * @returns {Promise<Placement[]>} One for each record, in the order given.
     */
    produce(topic: string, records: NewRecord | NewRecord[], options?: ProduceOptions): Promise<Placement[]>;
    /**
     * Ends the subscriptions, views and lookups, waits for the produce calls under way, and disconnects.
     * @returns {Promise<void>}
     */
    close(): Promise<void>;
    #private;
}
/** An error from the server, with its code, or the client's own `timeout`, `queue_full`, `reset` or `closed`. */
export class MillraceError extends Error {
    /**
     * @param {string} code
     * @param {string} message
     * @param {boolean} [retryable]
     */
    constructor(code: string, message: string, retryable?: boolean);
    code: string;
    retryable: boolean;
}
/**
 * The next offset to read, by partition.
 */
export type Offsets = Record<string, number>;
/**
 * A place in a topic. It is plain JSON: store it, and give it back as `from`.
 */
export type Cursor = {
    /**
     * A partition that is left out starts at its earliest record.
     */
    offsets: Offsets;
    /**
     * Guards against a topic that was deleted and created again.
     */
    topicId?: string | undefined;
    /**
     * Present in a snapshot's cursor, which resumes with retractions.
     */
    view?: string | true | undefined;
    /**
     * The keys that the loop holds, for a reset to retract.
     */
    keys?: string[] | undefined;
    /**
     * The loop has not been through a reset that had come.
     */
    resetting?: boolean | undefined;
};
export type From = "latest" | "earliest" | "snapshot" | {
    time: number;
} | {
    last: number;
} | Cursor;
export type Header = {
    name: string;
    text?: string;
    base64?: string;
};
/**
 * The schema that encodes a key or a value: one by its id, or a subject's, by default the latest. `message` names a
 * Protobuf message.
 */
export type SchemaChoice = ({
    id: number;
} | {
    subject: string;
    version?: number;
}) & {
    message?: string;
};
/**
 * The schema that decoded a key or a value.
 */
export type RecordSchema = {
    id: number;
    type: "AVRO" | "PROTOBUF" | "JSON";
    message?: string;
};
/**
 * A key to look up: its text, its bytes, what its schema decodes it to, or a record's `keyId`.
 */
export type Key = string | {
    keyBase64: string;
} | number | bigint | boolean | object;
/**
 * A record to produce. It has one of `value`, `text` and `base64`, or none for a tombstone.
 */
export type NewRecord<Value = any> = {
    /**
     * A string, or with `keySchema` any JSON.
     */
    key?: any;
    /**
     * Has the broker encode `key`.
     */
    keySchema?: SchemaChoice | undefined;
    /**
     * A key that is not UTF-8.
     */
    keyBase64?: string | undefined;
    /**
     * A payload that is JSON.
     */
    value?: Value | undefined;
    /**
     * Has the broker encode `value`.
     */
    schema?: SchemaChoice | undefined;
    /**
     * A payload that is other UTF-8.
     */
    text?: string | undefined;
    /**
     * Any other payload.
     */
    base64?: string | undefined;
    headers?: Header[] | undefined;
    partition?: number | undefined;
    /**
     * Milliseconds since 1970.
     */
    timestamp?: number | undefined;
};
export type Placement = {
    partition: number;
    offset: number;
};
export type Decoding = {
    /**
     * What decoded `value`.
     */
    schema?: RecordSchema | undefined;
    /**
     * What decoded `key`.
     */
    keySchema?: RecordSchema | undefined;
    /**
     * With `keySchema`: a string that tells this key from every other, by every digit.
     */
    keyId?: string | undefined;
    /**
     * Why the payload is not decoded, and comes as `base64`.
     */
    schemaError?: string | undefined;
    /**
     * Why the key is not decoded, and comes as `keyBase64`.
     */
    keySchemaError?: string | undefined;
};
/**
 * A record that was read. Its `id` is unique, even among topics that had the same name. One that is
 * `retracted` has no payload, and says that its key has left the snapshot.
 */
export type StoredRecord<Value = any> = Omit<NewRecord<Value>, "schema" | "keySchema"> & Decoding & Placement & {
    id: string;
    timestamp: number;
    retracted?: true;
};
/**
 * Retention removed the records from `from` up to, but not including, `to` before they were read.
 */
export type Gap = {
    partition: number;
    from: number;
    to: number;
};
export type Status = "connecting" | "connected" | "reconnecting" | "closed";
export type Role = "joining" | "active" | "standby" | "left";
export type ClientOptions = {
    /**
     * Asked at each connection, and before a token expires.
     */
    token?: (() => string | Promise<string>) | undefined;
    /**
     * Told of each change and each failed attempt.
     */
    onStatus?: ((status: Status, cause?: unknown) => void) | undefined;
    /**
     * How long a link may be silent before it is replaced. Default 10000.
     */
    deadLinkMs?: number | undefined;
    /**
     * Closes the client at once, failing all that is under way.
     */
    signal?: AbortSignal | undefined;
    /**
     * For a runtime that has none, such as Node.js 20.
     */
    WebSocket?: (new (url: string) => any) | undefined;
};
export type SubscribeOptions = {
    /**
     * Default "latest". In a group, "earliest", and only where nothing is committed.
     */
    from?: From | null | undefined;
    /**
     * A CEL expression that the server applies.
     */
    filter?: string | undefined;
    /**
     * Shares the partitions, and the progress, with this group's other members.
     */
    group?: string | undefined;
    /**
     * This member's name, for display.
     */
    name?: string | undefined;
    /**
     * How long a partition that must move waits for the loop's body and for
     * `onRevoke`. Default 300000.
     */
    rebalanceTimeoutMs?: number | undefined;
    /**
     * With "manual", only `commit()` marks a record as processed.
     */
    commit?: "auto" | "manual" | undefined;
    /**
     * Gives `text` in place of `value`, for numbers that JavaScript cannot hold.
     */
    raw?: boolean | undefined;
    /**
     * The most records to hold ahead of the loop. Default 500.
     */
    buffer?: number | undefined;
    /**
     * Ends the subscription; the loop throws the signal's reason.
     */
    signal?: AbortSignal | undefined;
    /**
     * The loop has been through all that existed when it last connected.
     */
    onCaughtUp?: (() => void) | undefined;
    onGap?: ((gap: Gap) => void) | undefined;
    /**
     * Forget the keys of these partitions; a new snapshot follows.
     * Without it, the loop gets a retraction for each.
     */
    onReset?: ((partitions: number[]) => void) | undefined;
    /**
     * The filter could not be evaluated on so many records by now.
     */
    onUnevaluated?: ((count: number) => void) | undefined;
    onRole?: ((role: Role, partitions: number[]) => void) | undefined;
    /**
     * A last chance to commit for these.
     */
    onRevoke?: ((partitions: number[]) => void | Promise<void>) | undefined;
};
export type SubscriptionControls = {
    /**
     * Resolves once the server has accepted the subscription.
     */
    ready: Promise<void>;
    /**
     * Just past the processed records, or null until the start is known.
     */
    cursor: Cursor | null;
    caughtUp: boolean;
    /**
     * How many records the filter could not be evaluated on.
     */
    unevaluated: number;
    /**
     * Null outside a group.
     */
    role: Role | null;
    /**
     * Those being read.
     */
    partitions: number[];
    /**
     * Marks as processed this record and those before it in
     * its partition, or else all that were handed out. In a group, resolves once the server has stored that.
     */
    commit: (record?: Placement) => Promise<void>;
    /**
     * Commits what was processed, and ends the loop.
     */
    close: () => Promise<void>;
};
export type Subscription<Value = any> = AsyncIterable<StoredRecord<Value>> & Readonly<SubscriptionControls>;
export type GetOptions = {
    /**
     * Gives `text` in place of `value`, for numbers that JavaScript cannot hold.
     */
    raw?: boolean | undefined;
    /**
     * How long to keep trying. Default 60000.
     */
    timeoutMs?: number | undefined;
    signal?: AbortSignal | undefined;
};
export type ViewOptions = {
    /**
     * A CEL expression that the server applies to each key's newest record.
     */
    filter?: string | undefined;
    /**
     * Gives `text` in place of `value`, for numbers that JavaScript cannot hold.
     */
    raw?: boolean | undefined;
    /**
     * With more rows, the view fails with `too_large`. Default 2000000.
     */
    maxRows?: number | undefined;
    /**
     * Closes the view.
     */
    signal?: AbortSignal | undefined;
};
/**
 * A view is empty while "loading". While "stale" it is reconnecting or catching up, and keeps its last complete rows.
 */
export type ViewStatus = "loading" | "live" | "stale" | "closed";
export type ViewState = {
    status: ViewStatus;
    /**
     * Why it is closed, unless `close()` did that.
     */
    error: unknown;
    /**
     * How many records the filter could not be evaluated on.
     */
    unevaluated: number;
};
/**
 * A view at one moment, in the order of its keys. It never changes.
 */
export type ViewSnapshot<Value = any> = ReadonlyMap<string, StoredRecord<Value>> & Readonly<ViewState> & {
    get(key: Key): StoredRecord<Value> | undefined;
    has(key: Key): boolean;
};
export type ViewControls<Value = any> = {
    /**
     * Resolves once the view holds all of its first rows.
     */
    ready: Promise<void>;
    /**
     * Calls the listener now, and
     * after each change. Gives a function that stops that.
     */
    subscribe: (listener: (snapshot: ViewSnapshot<Value>) => void) => () => void;
    /**
     * Gives the same object until something changes.
     */
    getSnapshot: () => ViewSnapshot<Value>;
    close: () => Promise<void>;
};
/**
 * A map that always reads from its newest snapshot.
 */
export type View<Value = any> = ViewSnapshot<Value> & Readonly<ViewControls<Value>>;
export type ProduceOptions = {
    /**
     * Your own, to be safe across page loads too. Default: a random one.
     */
    idempotencyKey?: string | undefined;
    /**
     * How long to keep trying. The default, 60000, is also the most.
     */
    timeoutMs?: number | undefined;
    signal?: AbortSignal | undefined;
};
