/** The group command. */
@NullMarked
package dev.millrace.cli.group;

import org.jspecify.annotations.NullMarked;
