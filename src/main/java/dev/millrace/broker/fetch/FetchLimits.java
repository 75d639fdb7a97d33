package dev.millrace.broker.fetch;

/**
 * The limits of a whole fetch. The first batch found comes whole, even if it is over either limit
 * on bytes.
 *
 * @param readCommitted whether to stop at the last stable offset, and list the aborted transactions
 */
public record FetchLimits(int maxBytes, int minBytes, long maxWaitMs, boolean readCommitted) {}
