/**
 * The REST handlers, one class for each resource, and server-sent events. Start at {@link
 * dev.millrace.web.rest.RecordRoutes}.
 */
@NullMarked
package dev.millrace.web.rest;

import org.jspecify.annotations.NullMarked;
