/**
 * The requests that the group coordinator serves, and their responses. Start at {@link
 * dev.millrace.group.api.GroupRequest}.
 */
@NullMarked
package dev.millrace.group.api;

import org.jspecify.annotations.NullMarked;
