/** What a group's coordinator can be asked, and what it answers. */
@NullMarked
package dev.millrace.group.api;

import org.jspecify.annotations.NullMarked;
