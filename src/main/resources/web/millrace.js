// Millrace's client for browsers and Node.js. Apache-2.0.
//
//   import { connect } from "http://localhost:8080/millrace.js";
//   for await (const record of connect().subscribe("quakes", { filter: "value.mag >= 4.5" })) show(record);
//
// A node serves it as one module, joined from the files of client/, so that a page needs no build step. The main parts:
//
//   Client        what `connect` returns
//   Connection    one WebSocket at a time: reconnecting, the heartbeat, and routing responses by id
//   Credentials   presents and renews the token
//   ProduceQueue  produce calls, until each has its outcome; a TopicProducer batches and pipelines one topic's
//   RecordBuffer  one subscription's records, and each partition's positions
//   Consumer      runs one subscription; StandaloneConsumer resumes by itself, GroupConsumer through a group
//   ViewConsumer  applies a snapshot and its changes to Rows, for `view`; LookupQueue serves `get`
//   Committer     commits a group member's offsets
//
// Only retries and the heartbeat use timers, because a background tab's may run once a minute.

import "./client/types.js";
export { MillraceError } from "./client/error.js";
export { Client, connect } from "./client/client.js";
