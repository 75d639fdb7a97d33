/**
 * The audit trail: who logged in, changed something or was refused. Code that knows of an event
 * gives an {@link dev.millrace.audit.AuditEvent} to the node's {@link
 * dev.millrace.audit.AuditTrail}, which summarises floods, logs each entry and queues it. {@code
 * broker.audit} writes the queue to the topic.
 */
@NullMarked
package dev.millrace.audit;

import org.jspecify.annotations.NullMarked;
