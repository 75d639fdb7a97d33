/**
 * Views: what a reader must be sent so that it holds exactly the newest records that pass its
 * filter. A reader's whole state is its {@link dev.millrace.stream.view.ViewPosition} in each
 * partition, which means the same on every node. {@link dev.millrace.stream.view.ViewScanner} has
 * the rules, and knows nothing of JSON or sockets. {@link dev.millrace.stream.view.ViewReader} runs
 * it for a subscription.
 */
@NullMarked
package dev.millrace.stream.view;

import org.jspecify.annotations.NullMarked;
