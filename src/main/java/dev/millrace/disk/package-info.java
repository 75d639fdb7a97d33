/** The file operations that storage needs, behind an interface so that tests can make them fail. */
@NullMarked
package dev.millrace.disk;

import org.jspecify.annotations.NullMarked;
