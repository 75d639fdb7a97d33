package dev.millrace.simulation.cluster;

import dev.millrace.bus.Request;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchProgress;
import dev.millrace.partition.api.ReplicaFetchResponse;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult;
import java.util.HashMap;
import java.util.Map;

/** Follows the replica fetches on the network, to tell which states they reach. */
final class FetchObserver {
  /** No two sessions have the same number. */
  record Fetch(long session, long id) {}

  private final Trace trace;

  /** Where the records end that were sent and are not yet reported as durable. */
  private final Map<Fetch, Long> inFlightUpTo = new HashMap<>();

  FetchObserver(Trace trace) {
    this.trace = trace;
  }

  void observe(Request<?> message) {
    if (message instanceof ReplicaFetchRequest request) {
      onRequest(request);
    } else if (message instanceof ReplicaFetchResponse response) {
      response.results().forEach(result -> onResult(response.session(), result));
    }
  }

  private void onRequest(ReplicaFetchRequest request) {
    for (long id : request.ended()) {
      if (inFlightUpTo.remove(new Fetch(request.session(), id)) != null) {
        trace.cover(Coverage.FETCH_ENDED_WITH_RECORDS_IN_FLIGHT);
      }
    }
    for (FetchProgress progress : request.progress()) {
      inFlightUpTo.computeIfPresent(
          new Fetch(request.session(), progress.fetchId()),
          (fetch, upTo) -> upTo > progress.durableEndOffset() ? upTo : null);
    }
  }

  private void onResult(long session, FetchResult result) {
    if (result instanceof FetchResult.DivergingEpoch) {
      trace.cover(Coverage.TRUNCATION);
    } else if (result instanceof FetchResult.Records records
        && records.batches().size() > 0
        && inFlightUpTo.put(new Fetch(session, result.fetchId()), records.nextOffset()) != null) {
      trace.cover(Coverage.RECORDS_PIPELINED);
    }
  }
}
