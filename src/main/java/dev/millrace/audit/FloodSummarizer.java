package dev.millrace.audit;

import dev.millrace.model.ErrorCode;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the entries for events that a client can repeat at will. The first of a kind is passed on
 * at once. Its repeats are counted, and passed on as one entry at growing intervals. A client that
 * varies its requests has its further resources counted together, and when there are too many
 * clients, so are they. Unknown clients have a budget of their own, so that they cannot crowd out
 * users. No event goes uncounted. Not thread-safe.
 */
final class FloodSummarizer {
  /** Stands for several users, addresses or resources. */
  static final String SEVERAL = "*";

  static final int MAX_KINDS_PER_USER = 100;
  static final int MAX_KINDS_OF_USERS = 10_000;
  static final int MAX_KINDS_PER_STRANGER = 10;
  static final int MAX_KINDS_OF_STRANGERS = 100;

  private static final long FIRST_INTERVAL_MS = 1000;
  private static final int INTERVAL_GROWTH = 4;

  interface Output {
    void accept(long timeMs, byte[] fields, long count);
  }

  private record Kind(
      @Nullable String user,
      String address,
      String action,
      String resource,
      Outcome outcome,
      @Nullable ErrorCode error) {

    static Kind of(AuditEvent event) {
      return new Kind(
          event.user(),
          event.address(),
          event.action(),
          EntryFormat.clip(event.resource()),
          event.outcome(),
          event.error());
    }

    /** A failed login names a user, and anybody can cause it. */
    boolean isOfStranger() {
      return user == null || error == ErrorCode.SASL_AUTHENTICATION_FAILED;
    }

    String client() {
      return isOfStranger() ? "address " + address : "user " + user;
    }
  }

  private static final class Repeats {
    byte[] lastFields = {};
    long lastTimeMs;
    long count;
    long intervalMs;
    long passedOnMs;
  }

  private final long maxIntervalMs;
  private final Output output;
  private final Map<Kind, Repeats> kinds = new LinkedHashMap<>();
  private final Map<String, Integer> kindsByClient = new HashMap<>();
  private int kindsOfStrangers;

  FloodSummarizer(long maxIntervalMs, Output output) {
    this.maxIntervalMs = maxIntervalMs;
    this.output = output;
  }

  /** {@code timeMs} is the wall clock's, and {@code nowMs} is monotonic. */
  void add(AuditEvent given, long timeMs, long nowMs) {
    if (maxIntervalMs == 0) {
      output.accept(timeMs, EntryFormat.fields(given, false), 1);
      return;
    }
    AuditEvent event = withinBudget(given);
    byte[] fields = EntryFormat.fields(event, false);
    Kind kind = Kind.of(event);
    Repeats repeats = kinds.get(kind);
    if (repeats == null) {
      repeats = new Repeats();
      repeats.intervalMs = Math.min(FIRST_INTERVAL_MS, maxIntervalMs);
      repeats.passedOnMs = nowMs;
      kinds.put(kind, repeats);
      count(kind, 1);
      output.accept(timeMs, fields, 1);
    } else {
      repeats.lastFields = fields;
      repeats.lastTimeMs = timeMs;
      repeats.count++;
    }
  }

  /** Passes on the summaries that are due, and forgets the kinds that have ceased. */
  void tick(long nowMs) {
    for (var each = kinds.entrySet().iterator(); each.hasNext(); ) {
      var kind = each.next();
      Repeats repeats = kind.getValue();
      long waitedMs = nowMs - repeats.passedOnMs;
      if (repeats.count > 0 && waitedMs >= repeats.intervalMs) {
        passOn(repeats);
        repeats.passedOnMs = nowMs;
        repeats.intervalMs = Math.min(repeats.intervalMs * INTERVAL_GROWTH, maxIntervalMs);
      } else if (waitedMs >= maxIntervalMs) {
        count(kind.getKey(), -1);
        each.remove();
      }
    }
  }

  /** Passes on every summary, due or not. */
  void flush() {
    kinds.values().stream().filter(repeats -> repeats.count > 0).forEach(this::passOn);
  }

  int size() {
    return kinds.size();
  }

  private void passOn(Repeats repeats) {
    output.accept(repeats.lastTimeMs, repeats.lastFields, repeats.count);
    repeats.count = 0;
  }

  /** Past the budgets, kinds differ only in what the code names: action, outcome and error. */
  private AuditEvent withinBudget(AuditEvent event) {
    Kind kind = Kind.of(event);
    if (kinds.containsKey(kind)) {
      return event;
    }
    boolean isStranger = kind.isOfStranger();
    AuditEvent ofClient =
        isStranger
            ? generalized(event, null, event.address())
            : generalized(event, event.user(), SEVERAL);
    boolean isFull =
        isStranger
            ? kindsOfStrangers >= MAX_KINDS_OF_STRANGERS
            : kinds.size() - kindsOfStrangers >= MAX_KINDS_OF_USERS;
    if (isFull && !kinds.containsKey(Kind.of(ofClient))) {
      return generalized(event, isStranger ? null : SEVERAL, SEVERAL);
    }
    int share = isStranger ? MAX_KINDS_PER_STRANGER : MAX_KINDS_PER_USER;
    return isFull || kindsByClient.getOrDefault(kind.client(), 0) >= share ? ofClient : event;
  }

  private static AuditEvent generalized(AuditEvent event, @Nullable String user, String address) {
    return new AuditEvent(
        user, address, event.action(), SEVERAL, event.outcome(), event.error(), Map.of());
  }

  private void count(Kind kind, int change) {
    kindsByClient.merge(kind.client(), change, (was, by) -> was + by == 0 ? null : was + by);
    kindsOfStrangers += kind.isOfStranger() ? change : 0;
  }
}
