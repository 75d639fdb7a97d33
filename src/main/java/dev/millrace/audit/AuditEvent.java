package dev.millrace.audit;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Something that a client did or tried. It must hold no secret and nothing of a record. An error's
 * message may quote either, so only its code is kept.
 *
 * @param user null if the client is not known
 * @param address the client's IP address, or "" where there is none
 * @param action as docs/audit.md lists them, such as {@code topic.create}
 * @param resource {@code KIND:NAME}, or {@link #CLUSTER}
 * @param detail values are numbers, booleans, text, or collections and maps of those
 */
public record AuditEvent(
    @Nullable String user,
    String address,
    String action,
    String resource,
    Outcome outcome,
    @Nullable ErrorCode error,
    Map<String, Object> detail) {
  public static final String CLUSTER = "cluster";

  /** An event that is {@link Outcome#DONE}. */
  public static AuditEvent of(Principal principal, String action, String resource) {
    String user = principal.isAnonymous() ? null : principal.name();
    return new AuditEvent(user, principal.host(), action, resource, Outcome.DONE, null, Map.of());
  }

  /** Adds a detail, unless it is null. */
  public AuditEvent with(String name, @Nullable Object value) {
    if (value == null) {
      return this;
    }
    Map<String, Object> more = new LinkedHashMap<>(detail);
    more.put(name, value);
    return new AuditEvent(user, address, action, resource, outcome, error, more);
  }

  public AuditEvent as(Outcome other) {
    return new AuditEvent(user, address, action, resource, other, error, detail);
  }

  public AuditEvent refused(ErrorCode code) {
    return endedBy(code).as(Outcome.REFUSED);
  }

  public AuditEvent dryRunIf(boolean isDryRun) {
    return isDryRun ? as(Outcome.VALIDATED) : this;
  }

  public AuditEvent doneIf(boolean hasChanged) {
    return as(hasChanged ? Outcome.DONE : Outcome.UNCHANGED);
  }

  /** Refused, failed or unknown, as the error tells. */
  public AuditEvent endedBy(ErrorCode code) {
    var ended = new AuditEvent(user, address, action, resource, Outcome.of(code), code, detail);
    if (outcome != Outcome.VALIDATED) {
      return ended;
    }
    return (ended.mayHaveChanged() ? ended.as(Outcome.FAILED) : ended).with("dryRun", true);
  }

  public AuditEvent endedBy(Throwable failure) {
    return endedBy(
        failure instanceof BrokerException known ? known.code() : ErrorCode.UNKNOWN_SERVER_ERROR);
  }

  boolean mayHaveChanged() {
    return outcome == Outcome.DONE || outcome == Outcome.UNKNOWN;
  }
}
