/**
 * The byte rates that are stored in the metadata ({@code ClientQuota}), whom each is for ({@code
 * QuotaEntity}), and the rules for changing them ({@code QuotaChange}).
 */
@NullMarked
package dev.millrace.metadata.quota;

import org.jspecify.annotations.NullMarked;
