/**
 * Helpers for calls to other verticles: retries with backoff, and errors from leaders whose
 * metadata lags.
 */
@NullMarked
package dev.millrace.broker.rpc;

import org.jspecify.annotations.NullMarked;
