/** What the group protocols share: time, sessions, limits and the way to answer. */
@NullMarked
package dev.millrace.group.core;

import org.jspecify.annotations.NullMarked;
