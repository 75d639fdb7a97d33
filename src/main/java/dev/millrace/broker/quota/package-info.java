/**
 * Byte-rate quotas ({@code ByteRateQuota}), the throttling of clients that exceed them, and their
 * administration ({@code QuotaAdmin}).
 */
@NullMarked
package dev.millrace.broker.quota;

import org.jspecify.annotations.NullMarked;
