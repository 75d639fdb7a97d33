package dev.millrace.metadata;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.regex.Pattern;

/** Which names a new topic can have. */
public final class TopicNames {
  private static final Pattern LEGAL = Pattern.compile("(?!\\.{1,2}$)[a-zA-Z0-9._-]{1,249}");
  private static final int MAX_SHOWN_CHARS = 260;

  private TopicNames() {}

  /** For a topic to read, which may also be the audit trail. */
  public static void checkSource(String name) {
    if (!name.equals(Topic.AUDIT)) {
      check(name);
    }
  }

  public static void check(String name) {
    if (!LEGAL.matcher(name).matches()) {
      String shown =
          name.length() > MAX_SHOWN_CHARS ? name.substring(0, MAX_SHOWN_CHARS) + "..." : name;
      throw new BrokerException(
          ErrorCode.INVALID_TOPIC_EXCEPTION,
          "\""
              + shown
              + "\" cannot name a topic: use 1 to 249 ASCII letters, digits, '.', '_' and '-',"
              + " but not \".\" or \"..\"");
    }
    if (name.startsWith(Topic.RESERVED_PREFIX)) {
      throw new BrokerException(
          ErrorCode.INVALID_TOPIC_EXCEPTION,
          "Topic names that start with " + Topic.RESERVED_PREFIX + " are reserved");
    }
  }
}
