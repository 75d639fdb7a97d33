/**
 * The API that front ends call. It authorizes each request, finds the verticle that owns its
 * subject, and calls it, so that a rule exists once for every protocol. Start at {@link
 * dev.millrace.broker.Broker}, which wires the sub-packages together for one event loop. None of
 * them depends on this package.
 */
@NullMarked
package dev.millrace.broker;

import org.jspecify.annotations.NullMarked;
