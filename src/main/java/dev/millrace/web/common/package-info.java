/**
 * What the WebSocket protocol and the HTTP routes share: errors, limits, the JSON form of offsets,
 * and {@link dev.millrace.web.common.WebBackend}, their access to the broker.
 */
@NullMarked
package dev.millrace.web.common;

import org.jspecify.annotations.NullMarked;
