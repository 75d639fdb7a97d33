/** The sink that writes JSON Lines files: see {@link dev.millrace.pipe.file.FolderSink}. */
@NullMarked
package dev.millrace.pipe.file;

import org.jspecify.annotations.NullMarked;
