/**
 * The calls of our own by which the Java client and the command line look up keys and read views.
 * Start at {@link dev.millrace.kafka.view.ViewApis}.
 */
@NullMarked
package dev.millrace.kafka.view;

import org.jspecify.annotations.NullMarked;
