/** Writes the audit trail's entries to its topic, and keeps the unwritten ones over a restart. */
@NullMarked
package dev.millrace.broker.audit;

import org.jspecify.annotations.NullMarked;
