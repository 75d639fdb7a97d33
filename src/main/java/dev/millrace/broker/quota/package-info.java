/**
 * Byte-rate quotas for each user ({@code ByteRateQuota}), and the throttling of clients that exceed
 * them.
 */
@NullMarked
package dev.millrace.broker.quota;

import org.jspecify.annotations.NullMarked;
