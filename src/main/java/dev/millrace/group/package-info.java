/** The group coordinator: it keeps each group's members and committed offsets. */
@NullMarked
package dev.millrace.group;

import org.jspecify.annotations.NullMarked;
