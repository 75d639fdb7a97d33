package dev.millrace.transaction.api;

import dev.millrace.bus.Request;
import dev.millrace.model.WireId;
import java.util.List;

/** Asks a node for the transactional ids that it coordinates. */
@WireId(404)
public record ListTransactions() implements Request<List<TransactionSummary>> {}
