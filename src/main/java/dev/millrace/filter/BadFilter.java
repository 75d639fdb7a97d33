package dev.millrace.filter;

/** A filter that cannot be used, with a message for its author. */
public final class BadFilter extends RuntimeException {
  private static final long serialVersionUID = 1L;

  BadFilter(String reason) {
    super(reason, null, false, false);
  }
}
