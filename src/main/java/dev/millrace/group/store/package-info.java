/**
 * The records of the group coordinator's log, and their stored format. Start at {@link
 * dev.millrace.group.store.GroupRecord}.
 */
@NullMarked
package dev.millrace.group.store;

import org.jspecify.annotations.NullMarked;
