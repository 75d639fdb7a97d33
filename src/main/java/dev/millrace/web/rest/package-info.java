/** The REST routes and the event stream. */
@NullMarked
package dev.millrace.web.rest;

import org.jspecify.annotations.NullMarked;
