import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { freePort } from "./broker.js";

export const CLIENT_SECRET = "a secret + with/signs: 100%";
const GROUPS = { ann: ["ops"], bob: ["support", "staff"] };
const FORM = `<!doctype html><title>Provider</title><link rel="icon" href="data:,"><form method="post">
  <label>Account <input name="account"></label> <button>Sign in</button> <button name="deny" value="1">Deny</button>`;

/**
 * A real OpenID Connect provider on loopback, as another site than the broker. It lets in any account, and names its
 * groups at the UserInfo endpoint. Its own pages would load a font from the internet, so all of them are replaced.
 */
export class TestProvider {
  #server;
  /** Requests for this path get no answer. */
  stalledPath;

  async choosePort() {
    this.port = await freePort();
    this.issuer = `http://localhost:${this.port}`;
    return { "auth.oidc.issuer": this.issuer, "auth.oidc.client-id": "console", "auth.oidc.scopes": "groups" };
  }

  /** Each start has a new signing key. */
  async start(redirectUris) {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
    const provider = new Provider(this.issuer, {
      clients: [{ client_id: "console", client_secret: CLIENT_SECRET, redirect_uris: redirectUris }],
      jwks: { keys: [key] },
      cookies: { keys: ["only for tests"] },
      claims: { openid: ["sub"], groups: ["groups"] },
      pkce: { required: () => true },
      ttl: { Interaction: 600, Session: 600, Grant: 600, AccessToken: 600, IdToken: 600 },
      features: { devInteractions: { enabled: false }, rpInitiatedLogout: { enabled: false } },
      renderError: (context, error) => void (context.body = error),
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, groups: GROUPS[sub] }) }),
    });
    const serve = provider.callback();
    this.#server = createServer((request, response) => {
      if (request.url === this.stalledPath) return;
      if (request.url.startsWith("/interaction/")) void interact(provider, request, response);
      else serve(request, response);
    });
    await once(this.#server.listen(this.port, "127.0.0.1"), "listening");
  }

  stop() {
    this.#server?.close().closeAllConnections();
  }
}

async function interact(provider, request, response) {
  if (request.method === "GET") return void response.setHeader("Content-Type", "text/html").end(FORM);
  const form = new URLSearchParams(await text(request));
  if (form.has("deny")) {
    const refusal = { error: "access_denied", error_description: "<b>Not</b> in the team" };
    return provider.interactionFinished(request, response, refusal);
  }
  const accountId = form.get("account");
  const grant = new provider.Grant({ accountId, clientId: "console" });
  grant.addOIDCScope("openid groups");
  const consent = { grantId: await grant.save() };
  return provider.interactionFinished(request, response, { login: { accountId }, consent });
}
