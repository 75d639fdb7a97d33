/** The commands that list, set and remove quotas ({@code QuotaCommand}). */
@NullMarked
package dev.millrace.cli.quota;

import org.jspecify.annotations.NullMarked;
