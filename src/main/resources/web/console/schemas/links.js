// Links to a subject's versions.
/** @import { RecordSchema } from "../../millrace.js" */
import { href } from "../app/links.js";
import { h } from "../ui/dom.js";
import { muted } from "../ui/parts.js";
import { topicOf } from "./names.js";
import { listUses } from "./requests.js";

/** @param {{ subject: string, version: number }} use */
export const versionLink = ({ subject, version }) =>
  h("a", { href: href(["schemas", subject], { version }) }, `${subject}, version ${version}`);

/**
 * Names the schema of a topic's record, by a subject of that topic if it has one. One who may read the record need not
 * have a right to any subject.
 * @type {(schema: RecordSchema, topic: string, signal: AbortSignal) => Promise<HTMLElement | undefined>}
 */
export async function schemaSource({ id, message }, topic, signal) {
  const uses = await listUses(id, signal).catch(() => []);
  const use = uses.filter(({ subject }) => topicOf(subject) === topic).at(-1) ?? uses.at(-1);
  if (!use && !message) return undefined;
  return h("p", { class: "source" }, muted("Schema "), use && versionLink(use), message && muted(` ${message}`));
}
