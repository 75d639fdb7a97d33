// Bytes that are not text.

const DUMP_WIDTH = 16;

/** @param {string} base64 */
export const decodeBase64 = (base64) => Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));

/** @param {Uint8Array} bytes */
export const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");

/** @param {Uint8Array} bytes */
export function hexDump(bytes) {
  const lines = [];
  for (let at = 0; at < bytes.length; at += DUMP_WIDTH) {
    const line = bytes.subarray(at, at + DUMP_WIDTH);
    const letters = String.fromCharCode(...line).replace(/[^ -~]/g, ".");
    lines.push(`${at.toString(16).padStart(4, "0")}  ${hex(line).padEnd(DUMP_WIDTH * 3)} ${letters}`);
  }
  return lines.join("\n");
}
