/**
 * What the two group protocols share: configuration, sessions, topics and writing records. Start at
 * {@link dev.millrace.group.common.GroupMembership}, which each protocol implements.
 */
@NullMarked
package dev.millrace.group.common;

import org.jspecify.annotations.NullMarked;
