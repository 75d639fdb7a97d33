import { payloadsAsText } from "./payload-text.js";

/** The console's WebSocket. The broker lets the console's login count only where a request asks for it. */
export class ConsoleSocket extends WebSocket {
  /** @param {string | URL} url */
  constructor(url) {
    super(`${url}?console`);
    // This is the first listener, so the client gets the records as the console wants them.
    this.addEventListener("message", (event) => {
      Object.defineProperty(event, "data", { value: payloadsAsText(event.data) });
    });
  }
}
