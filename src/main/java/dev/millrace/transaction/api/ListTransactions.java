package dev.millrace.transaction.api;

import dev.millrace.bus.Request;
import dev.millrace.model.WireId;
import java.util.List;

/** Lists the transactional ids that a node coordinates. */
@WireId(404)
public record ListTransactions() implements Request<List<TransactionSummary>> {}
