/** @param {string | URL} server `host:port`, or a URL, whose path is kept for the sake of reverse proxies. */
export function socketUrl(server) {
  const text = String(server);
  const page = globalThis.location;
  const scheme = page?.protocol === "https:" ? "https" : "http";
  const url = new URL(/^\/|:\/\//.test(text) ? text : `${scheme}://${text}`, page?.href);
  if (!/^(http|ws)s?:$/.test(url.protocol)) {
    throw new TypeError(`Give a server's address, such as http://localhost:8080, not ${text}`);
  }
  return `${url.protocol.replace("http", "ws")}//${url.host}${url.pathname.replace(/(\/v1\/ws)?\/?$/, "")}/v1/ws`;
}

/** The node that served this module. One that was installed or bundled has no such node, and is not named so. */
export function servingNode() {
  const folder = /^(https?:[^?#]*\/)millrace\.js([?#]|$)/.exec(import.meta.url)?.[1];
  if (!folder) throw new TypeError("Give connect a node's address, such as http://localhost:8080");
  return folder;
}
