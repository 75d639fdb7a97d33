/**
 * What people are shown of groups, and of a change before it is made. Every front end gives these
 * same reports. Start at {@code GroupReporter}.
 */
@NullMarked
package dev.millrace.broker.report;

import org.jspecify.annotations.NullMarked;
