package dev.millrace.broker.pipe;

import dev.millrace.audit.AuditEvent;
import dev.millrace.model.Principal;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Describes changes to pipes for the audit trail. */
final class PipeEvents {
  /** Any other field may hold a secret, or a value from the records. */
  private static final Set<String> SHOWN =
      Set.of("from.topic", "from.table", "to.topic", "to.table", "to.folder", "dead-letters");

  private static final Set<String> URLS = Set.of("from.url", "to.url");

  /** A webhook's path is often its secret, so only the server is shown, and only a plain one. */
  private static final Pattern SERVER =
      Pattern.compile("([a-z:]+://(?:[\\w.-]+|\\[[\\p{XDigit}:]+])(?::\\d+)?)(?:[/?;][^@]*)?");

  private static final String HIDDEN = "(hidden)";

  private PipeEvents() {}

  /** Null for a request that changes nothing. */
  static @Nullable AuditEvent attempt(Principal principal, PipeRequest request) {
    if (request instanceof PipeRequest.Declare declare) {
      return of(principal, declare.replace() ? "replace" : "create", declare.name());
    } else if (request instanceof PipeRequest.Control control) {
      return of(principal, control.action().name().toLowerCase(Locale.ROOT), control.name());
    } else if (request instanceof PipeRequest.Adopt adopt) {
      return of(principal, "adopt", adopt.name());
    } else if (request instanceof PipeRequest.Delete delete) {
      return of(principal, "delete", delete.name());
    } else if (request instanceof PipeRequest.ListAll
        || request instanceof PipeRequest.ListCoordinated
        || request instanceof PipeRequest.Describe) {
      return null;
    }
    throw new IllegalArgumentException(
        "Not known to be a change or a query: " + request.getClass());
  }

  /** A definition is shown only once it is accepted: until then any field may hold anything. */
  static AuditEvent accepted(AuditEvent attempt, PipeRequest request) {
    if (!(request instanceof PipeRequest.Declare declare)) {
      return attempt;
    }
    Map<String, String> fields = new TreeMap<>();
    declare.fields().forEach((name, value) -> fields.put(name, shown(name, value.strip())));
    return attempt.with("fields", fields);
  }

  private static String shown(String name, String value) {
    if (URLS.contains(name)) {
      Matcher server = SERVER.matcher(value);
      return server.matches() ? server.group(1) : HIDDEN;
    }
    return SHOWN.contains(name) ? value : HIDDEN;
  }

  private static AuditEvent of(Principal principal, String verb, String pipe) {
    return AuditEvent.of(principal, "pipe." + verb, "pipe:" + pipe);
  }
}
