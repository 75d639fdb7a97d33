/**
 * Calls of our own that give the command line and the Java client what HTTP gives the console, by
 * the same rules. Start at {@code ReportApis}.
 */
@NullMarked
package dev.millrace.kafka.report;

import org.jspecify.annotations.NullMarked;
