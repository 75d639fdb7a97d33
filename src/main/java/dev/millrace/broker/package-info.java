/**
 * What front ends call. It checks each request, finds the owner and asks it, so that a rule exists
 * once for every protocol.
 */
@NullMarked
package dev.millrace.broker;

import org.jspecify.annotations.NullMarked;
