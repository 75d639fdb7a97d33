/** An error from the server, with its code, or the client's own `timeout`, `queue_full`, `reset` or `closed`. */
export class MillraceError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {boolean} [retryable]
   */
  constructor(code, message, retryable = false) {
    super(message);
    this.name = "MillraceError";
    this.code = code;
    this.retryable = retryable;
  }
}
