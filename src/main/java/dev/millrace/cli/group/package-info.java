/**
 * The {@code group} command: consumer groups, their lag and their offsets. Start at {@code
 * GroupCommand}.
 */
@NullMarked
package dev.millrace.cli.group;

import org.jspecify.annotations.NullMarked;
