/** What a pipe is told to do, and every check that can be made when it is declared. */
@NullMarked
package dev.millrace.pipe.define;

import org.jspecify.annotations.NullMarked;
