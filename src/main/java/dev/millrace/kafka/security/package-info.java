/**
 * The handlers of Kafka's APIs for SASL, users and ACLs. {@link
 * dev.millrace.kafka.security.SecurityApis} lists them.
 */
@NullMarked
package dev.millrace.kafka.security;

import org.jspecify.annotations.NullMarked;
