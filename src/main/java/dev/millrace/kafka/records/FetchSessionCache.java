package dev.millrace.kafka.records;

import dev.millrace.model.ErrorCode;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.requests.FetchMetadata;

/**
 * One event loop's fetch sessions. When the cache is full, a consumer fetches without a session.
 * One whose session is gone gets an error and starts a new one.
 */
final class FetchSessionCache {
  private static final int MAX_SESSIONS = 1000;
  private static final int MAX_PARTITIONS = 100_000;
  private static final long STALE_MS = 120_000;

  sealed interface Lookup {
    /** Unless {@code incremental}, the response lists every partition. */
    record Found(FetchSession session, boolean incremental) implements Lookup {}

    record Failed(ErrorCode error) implements Lookup {}
  }

  /** In order of last use. */
  private final Map<Integer, FetchSession> sessions = new LinkedHashMap<>(16, 0.75f, true);

  private int partitions;

  Lookup find(String user, FetchRequestData request, boolean usesTopicIds, long nowMs) {
    int epoch = request.sessionEpoch();
    FetchSession named = sessions.get(request.sessionId());
    // A session's responses name its topics, which another user may not be allowed to see.
    FetchSession session = named != null && named.user().equals(user) ? named : null;
    if (epoch == FetchMetadata.INITIAL_EPOCH || epoch == FetchMetadata.FINAL_EPOCH) {
      if (session != null) {
        remove(session);
      }
      var fresh = new FetchSession(user, usesTopicIds);
      fresh.update(request, nowMs);
      if (epoch == FetchMetadata.INITIAL_EPOCH && makeRoom(fresh, nowMs)) {
        keep(fresh);
      }
      return new Lookup.Found(fresh, false);
    }
    if (session == null) {
      return new Lookup.Failed(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
    }
    if (session.nextEpoch() != epoch) {
      return new Lookup.Failed(ErrorCode.INVALID_FETCH_SESSION_EPOCH);
    }
    if (session.usesTopicIds() != usesTopicIds) {
      return new Lookup.Failed(ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR);
    }
    return resume(session, request, nowMs);
  }

  private Lookup resume(FetchSession session, FetchRequestData request, long nowMs) {
    partitions -= session.size();
    session.update(request, nowMs);
    partitions += session.size();
    boolean outgrown = partitions > MAX_PARTITIONS;
    if (outgrown || session.size() == 0) {
      remove(session);
    }
    return outgrown
        ? new Lookup.Failed(ErrorCode.FETCH_SESSION_ID_NOT_FOUND)
        : new Lookup.Found(session, true);
  }

  private boolean makeRoom(FetchSession fresh, long nowMs) {
    while (!sessions.isEmpty()) {
      FetchSession oldest = sessions.values().iterator().next();
      if (nowMs - oldest.lastUsedMs() < STALE_MS) {
        break;
      }
      remove(oldest);
    }
    return sessions.size() < MAX_SESSIONS && partitions + fresh.size() <= MAX_PARTITIONS;
  }

  private void keep(FetchSession session) {
    do {
      session.setId(ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE));
    } while (sessions.putIfAbsent(session.id(), session) != null);
    partitions += session.size();
  }

  private void remove(FetchSession session) {
    sessions.remove(session.id());
    partitions -= session.size();
    session.setId(FetchSession.NO_ID);
  }
}
