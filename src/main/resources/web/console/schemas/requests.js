// The console's requests to the schema registry, which speaks Confluent's API.
/** @import { RequestOptions } from "../app/api.js" */
/** @import { Schema, SchemaVersion } from "../app/types.js" */
import { request } from "../app/api.js";

/** @type {(method: string, path: string[], options?: RequestOptions) => Promise<any>} */
const ask = (method, path, options) => request(method, path, { ...options, root: "" });

/** @type {(kind: "config" | "mode", subject: string) => string[]} An empty subject stands for all. */
const settingPath = (kind, subject) => (subject ? [kind, subject] : [kind]);

/** @type {(deleted: boolean, signal: AbortSignal) => Promise<string[]>} */
export const listSubjects = (deleted, signal) => ask("GET", ["subjects"], { query: { deleted }, signal });

/** @type {(subjectPrefix: string, signal?: AbortSignal) => Promise<SchemaVersion[]>} */
export const listLatest = (subjectPrefix, signal) =>
  ask("GET", ["schemas"], { query: { subjectPrefix, latestOnly: true }, signal });

/** @type {(id: number, signal: AbortSignal) => Promise<{ subject: string, version: number }[]>} */
export const listUses = (id, signal) =>
  ask("GET", ["schemas", "ids", String(id), "versions"], { query: { deleted: true }, signal });

/** @type {(subject: string, which: "deleted" | "deletedOnly", signal: AbortSignal) => Promise<number[]>} */
export const listVersions = (subject, which, signal) =>
  ask("GET", ["subjects", subject, "versions"], { query: { [which]: true }, signal });

/** @type {(subject: string, version: number, signal: AbortSignal) => Promise<SchemaVersion>} */
export const describeVersion = (subject, version, signal) =>
  ask("GET", ["subjects", subject, "versions", String(version)], { query: { deleted: true }, signal });

/** @type {(subject: string, signal: AbortSignal) => Promise<{ level: string, mode: string }>} Its own, or inherited. */
export async function describeSettings(subject, signal) {
  const options = { query: { defaultToGlobal: true }, signal };
  const [{ compatibilityLevel }, { mode }] = await Promise.all([
    ask("GET", settingPath("config", subject), options),
    ask("GET", settingPath("mode", subject), options),
  ]);
  return { level: compatibilityLevel, mode };
}

/** @type {(subject: string, compatibility: string) => Promise<unknown>} An empty level takes the default. */
export const setCompatibility = (subject, compatibility) =>
  compatibility
    ? ask("PUT", settingPath("config", subject), { body: { compatibility } })
    : ask("DELETE", settingPath("config", subject));

/** @type {(subject: string, body: Schema) => Promise<{ is_compatible: boolean, messages: string[] }>} */
export const checkSchema = (subject, body) =>
  ask("POST", ["compatibility", "subjects", subject, "versions"], { query: { verbose: true }, body, onlyReads: true });

/** @type {(subject: string, body: Schema) => Promise<SchemaVersion>} */
export const registerSchema = (subject, body) => ask("POST", ["subjects", subject, "versions"], { body });

/** @type {(subject: string, version: number | undefined, permanent: boolean) => Promise<unknown>} */
export const deleteSchemas = (subject, version, permanent) =>
  ask("DELETE", ["subjects", subject, ...(version ? ["versions", String(version)] : [])], { query: { permanent } });
