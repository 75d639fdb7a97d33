/**
 * The next offset to read, by partition.
 * @typedef {Record<string, number>} Offsets
 */

/**
 * A place in a topic. It is plain JSON: store it, and give it back as `from`.
 * @typedef {object} Cursor
 * @property {Offsets} offsets A partition that is left out starts at its earliest record.
 * @property {string} [topicId] Guards against a topic that was deleted and created again.
 * @property {string | true} [view] Present in a snapshot's cursor, which resumes with retractions.
 * @property {string[]} [keys] The keys that the loop holds, for a reset to retract.
 * @property {boolean} [resetting] The loop has not been through a reset that had come.
 */

/** @typedef {"latest" | "earliest" | "snapshot" | { time: number } | { last: number } | Cursor} From */

/** @typedef {{ name: string, text?: string, base64?: string }} Header */

/**
 * The schema that encodes a key or a value: one by its id, or a subject's, by default the latest. `message` names a
 * Protobuf message.
 * @typedef {({ id: number } | { subject: string, version?: number }) & { message?: string }} SchemaChoice
 */

/**
 * The schema that decoded a key or a value.
 * @typedef {{ id: number, type: "AVRO" | "PROTOBUF" | "JSON", message?: string }} RecordSchema
 */

/**
 * A key to look up: its text, its bytes, what its schema decodes it to, or a record's `keyId`.
 * @typedef {string | { keyBase64: string } | number | bigint | boolean | object} Key
 */

/**
 * A record to produce. It has one of `value`, `text` and `base64`, or none for a tombstone.
 * @template [Value=any]
 * @typedef {object} NewRecord
 * @property {any} [key] A string, or with `keySchema` any JSON.
 * @property {SchemaChoice} [keySchema] Has the broker encode `key`.
 * @property {string} [keyBase64] A key that is not UTF-8.
 * @property {Value} [value] A payload that is JSON.
 * @property {SchemaChoice} [schema] Has the broker encode `value`.
 * @property {string} [text] A payload that is other UTF-8.
 * @property {string} [base64] Any other payload.
 * @property {Header[]} [headers]
 * @property {number} [partition]
 * @property {number} [timestamp] Milliseconds since 1970.
 */

/** @typedef {{ partition: number, offset: number }} Placement */

/**
 * @typedef {object} Decoding
 * @property {RecordSchema} [schema] What decoded `value`.
 * @property {RecordSchema} [keySchema] What decoded `key`.
 * @property {string} [keyId] With `keySchema`: a string that tells this key from every other, by every digit.
 * @property {string} [schemaError] Why the payload is not decoded, and comes as `base64`.
 * @property {string} [keySchemaError] Why the key is not decoded, and comes as `keyBase64`.
 */

/**
 * A record that was read. Its `id` is unique, even among topics that had the same name. One that is
 * `retracted` has no payload, and says that its key has left the snapshot.
 * @template [Value=any]
 * @typedef {Omit<NewRecord<Value>, "schema" | "keySchema"> & Decoding & Placement
 *   & { id: string, timestamp: number, retracted?: true }} StoredRecord
 */

/**
 * Retention removed the records from `from` up to, but not including, `to` before they were read.
 * @typedef {{ partition: number, from: number, to: number }} Gap
 */

/** @typedef {"connecting" | "connected" | "reconnecting" | "closed"} Status */

/** @typedef {"joining" | "active" | "standby" | "left"} Role */

/**
 * @typedef {object} ClientOptions
 * @property {() => string | Promise<string>} [token] Asked at each connection, and before a token expires.
 * @property {(status: Status, cause?: unknown) => void} [onStatus] Told of each change and each failed attempt.
 * @property {number} [deadLinkMs] How long a link may be silent before it is replaced. Default 10000.
 * @property {AbortSignal} [signal] Closes the client at once, failing all that is under way.
 * @property {new (url: string) => any} [WebSocket] For a runtime that has none, such as Node.js 20.
 */

/**
 * @typedef {object} SubscribeOptions
 * @property {From | null} [from] Default "latest". In a group, "earliest", and only where nothing is committed.
 * @property {string} [filter] A CEL expression that the server applies.
 * @property {string} [group] Shares the partitions, and the progress, with this group's other members.
 * @property {string} [name] This member's name, for display.
 * @property {number} [rebalanceTimeoutMs] How long a partition that must move waits for the loop's body and for
 *   `onRevoke`. Default 300000.
 * @property {"auto" | "manual"} [commit] With "manual", only `commit()` marks a record as processed.
 * @property {boolean} [raw] Gives `text` in place of `value`, for numbers that JavaScript cannot hold.
 * @property {number} [buffer] The most records to hold ahead of the loop. Default 500.
 * @property {AbortSignal} [signal] Ends the subscription; the loop throws the signal's reason.
 * @property {() => void} [onCaughtUp] The loop has been through all that existed when it last connected.
 * @property {(gap: Gap) => void} [onGap]
 * @property {(partitions: number[]) => void} [onReset] Forget the keys of these partitions; a new snapshot follows.
 *   Without it, the loop gets a retraction for each.
 * @property {(count: number) => void} [onUnevaluated] The filter could not be evaluated on so many records by now.
 * @property {(role: Role, partitions: number[]) => void} [onRole]
 * @property {(partitions: number[]) => void | Promise<void>} [onRevoke] A last chance to commit for these.
 */

/**
 * @typedef {object} SubscriptionControls
 * @property {Promise<void>} ready Resolves once the server has accepted the subscription.
 * @property {Cursor | null} cursor Just past the processed records, or null until the start is known.
 * @property {boolean} caughtUp
 * @property {number} unevaluated How many records the filter could not be evaluated on.
 * @property {Role | null} role Null outside a group.
 * @property {number[]} partitions Those being read.
 * @property {(record?: Placement) => Promise<void>} commit Marks as processed this record and those before it in
 *   its partition, or else all that were handed out. In a group, resolves once the server has stored that.
 * @property {() => Promise<void>} close Commits what was processed, and ends the loop.
 */

/**
 * @template [Value=any]
 * @typedef {AsyncIterable<StoredRecord<Value>> & Readonly<SubscriptionControls>} Subscription
 */

/**
 * @typedef {object} GetOptions
 * @property {boolean} [raw] Gives `text` in place of `value`, for numbers that JavaScript cannot hold.
 * @property {number} [timeoutMs] How long to keep trying. Default 60000.
 * @property {AbortSignal} [signal]
 */

/**
 * @typedef {object} ViewOptions
 * @property {string} [filter] A CEL expression that the server applies to each key's newest record.
 * @property {boolean} [raw] Gives `text` in place of `value`, for numbers that JavaScript cannot hold.
 * @property {number} [maxRows] With more rows, the view fails with `too_large`. Default 2000000.
 * @property {AbortSignal} [signal] Closes the view.
 */

/**
 * A view is empty while "loading". While "stale" it is reconnecting or catching up, and keeps its last complete rows.
 * @typedef {"loading" | "live" | "stale" | "closed"} ViewStatus
 */

/**
 * @typedef {object} ViewState
 * @property {ViewStatus} status
 * @property {unknown} error Why it is closed, unless `close()` did that.
 * @property {number} unevaluated How many records the filter could not be evaluated on.
 */

/**
 * A view at one moment, in the order of its keys. It never changes.
 * @template [Value=any]
 * @typedef {ReadonlyMap<string, StoredRecord<Value>> & Readonly<ViewState>
 *   & { get(key: Key): StoredRecord<Value> | undefined, has(key: Key): boolean }} ViewSnapshot
 */

/**
 * @template [Value=any]
 * @typedef {object} ViewControls
 * @property {Promise<void>} ready Resolves once the view holds all of its first rows.
 * @property {(listener: (snapshot: ViewSnapshot<Value>) => void) => () => void} subscribe Calls the listener now, and
 *   after each change. Gives a function that stops that.
 * @property {() => ViewSnapshot<Value>} getSnapshot Gives the same object until something changes.
 * @property {() => Promise<void>} close
 */

/**
 * A map that always reads from its newest snapshot.
 * @template [Value=any]
 * @typedef {ViewSnapshot<Value> & Readonly<ViewControls<Value>>} View
 */

/**
 * @typedef {object} ProduceOptions
 * @property {string} [idempotencyKey] Your own, to be safe across page loads too. Default: a random one.
 * @property {number} [timeoutMs] How long to keep trying. The default, 60000, is also the most.
 * @property {AbortSignal} [signal]
 */

export {};
