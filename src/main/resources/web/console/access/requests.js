// The requests about logins, users, tokens and ACLs.
/** @import { Acl, AclList, OpenSessions, Session, User } from "../app/types.js" */
import { request } from "../app/api.js";

/** The broker may have to wait for several of the provider's answers. */
const PROVIDER_TIMEOUT_MS = 60_000;

/** @type {(body: { redirectUri: string, askAgain: boolean }) => Promise<{ url: string }>} */
export const beginProviderLogin = (body) =>
  request("POST", ["session", "authorization"], { body, timeoutMs: PROVIDER_TIMEOUT_MS });

/** @type {(body: Record<string, string | null>) => Promise<Session>} */
export const finishProviderLogin = (body) =>
  request("POST", ["session", "callback"], { body, timeoutMs: PROVIDER_TIMEOUT_MS });

/** @type {(signal: AbortSignal) => Promise<OpenSessions[]>} */
export const listSessions = async (signal) => (await request("GET", ["sessions"], { signal })).users;

/** @type {(user: string) => Promise<void>} */
export const endSessions = (user) => request("DELETE", ["sessions", user]);

/** @type {(body: { token: string } | { jti: string, expires: number }) => Promise<unknown>} */
export const revokeToken = (body) => request("POST", ["revocations"], { body });

/** @type {(signal: AbortSignal) => Promise<User[]>} */
export const listUsers = async (signal) => (await request("GET", ["users"], { signal })).users;

/** @type {(name: string, password: string) => Promise<unknown>} */
export const addUser = (name, password) => request("POST", ["users"], { body: { name, password } });

/** @type {(name: string, password: string) => Promise<void>} */
export const changePassword = (name, password) => request("PATCH", ["users", name], { body: { password } });

/** @type {(name: string) => Promise<void>} */
export const removeUser = (name) => request("DELETE", ["users", name]);

/** @type {(signal: AbortSignal) => Promise<AclList>} */
export const listAcls = (signal) => request("GET", ["acls"], { signal });

/** @type {(body: Partial<Acl>) => Promise<Acl>} */
export const addAcl = (body) => request("POST", ["acls"], { body });

/** @type {(acl: Acl) => Promise<void>} */
export const removeAcl = (acl) => request("DELETE", ["acls"], { query: acl });
