import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { Broker } from "./broker.js";
import { fieldOf, press } from "./console.js";

export const ADMIN_PASSWORD = "the admin's password";
const SECRET = "a-shared-secret-of-32-characters";

/** A token of the shared secret, for ten minutes. */
export function tokenOf(sub, claims) {
  const encode = (json) => Buffer.from(JSON.stringify(json)).toString("base64url");
  const now = Date.now() / 1000;
  const signed = `${encode({ alg: "HS256" })}.${encode({ sub, iat: now, exp: now + 600, ...claims })}`;
  return `${signed}.${createHmac("sha256", SECRET).update(signed).digest("base64url")}`;
}

/** A broker that requires authentication. Its `http` acts as the administrator. */
export class SecuredBroker extends Broker {
  constructor(settings) {
    super({ "auth.required": true, "auth.admin-password": ADMIN_PASSWORD, "auth.jwt.secret": SECRET, ...settings });
  }

  /** Gives the response, whatever its status. */
  as(token, method, path, body) {
    const headers = { "Content-Type": "application/json", Connection: "close", Authorization: `Bearer ${token}` };
    return fetch(this.url + path, { method, headers, body: body && JSON.stringify(body) });
  }

  async http(method, path, body) {
    const response = await this.as(tokenOf("admin"), method, path, body);
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  /** Rights read as "read topic orders" or "describe cluster". */
  async allow(user, ...rights) {
    for (const right of rights) await this.http("POST", "/v1/acls", aclOf(user, right));
  }

  disallow(user, right) {
    return this.http("DELETE", `/v1/acls?${new URLSearchParams(aclOf(user, right))}`);
  }
}

function aclOf(user, right) {
  const [operation, resource, name] = right.split(" ");
  return { user, permission: "allow", operation, resource, ...(name && { name }) };
}

export async function logIn(page, user, password) {
  await fieldOf(page, "User").fill(user);
  await fieldOf(page, "Password").fill(password);
  await press(page, "Log in");
}
