/**
 * The web front end: routing, the origin check, authentication and static files. Start at {@link
 * dev.millrace.web.WebVerticle}, then {@link dev.millrace.web.RouteTable}. The handlers are in
 * {@code rest} and {@code socket}.
 */
@NullMarked
package dev.millrace.web;

import org.jspecify.annotations.NullMarked;
