package dev.millrace.transaction.api;

import dev.millrace.bus.Request;
import java.util.List;

/** Asks a node for the transactional ids that it coordinates. */
public record ListTransactions() implements Request<List<TransactionSummary>> {}
