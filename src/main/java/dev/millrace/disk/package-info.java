/**
 * The file operations that storage needs, behind {@link dev.millrace.disk.Disk} so that tests can
 * make them fail. {@link dev.millrace.disk.ChecksummedFrame} is the checksummed container of the
 * stored formats.
 */
@NullMarked
package dev.millrace.disk;

import org.jspecify.annotations.NullMarked;
