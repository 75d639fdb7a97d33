// Millrace's client for browsers and Node.js. Apache-2.0.
//
//   import { connect } from "http://localhost:8080/millrace.js";
//   for await (const record of connect().subscribe("quakes", { filter: "value.mag >= 4.5" })) show(record);
//
// A node serves it as one module, joined from the files of client/, so that a page needs no build step. The main parts:
//
//   Client       what `connect` returns
//   Link         one WebSocket at a time: reconnecting, the heartbeat, and routing answers by id
//   Credentials  presents and renews the token
//   Outbox       produce calls, in order, until each is answered
//   Inbox        one subscription's buffer, and how far each partition has got
//   Feed         one subscription on the wire; SoloFeed resumes by itself, GroupFeed through a group
//   Committer    sends a group member's progress
//
// Only retries and the heartbeat use timers, because a background tab's may run once a minute.

import "./client/types.js";
export { MillraceError } from "./client/error.js";
export { Client, connect } from "./client/client.js";
