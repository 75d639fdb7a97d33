/** Load generators for any broker that speaks Kafka's protocol. The scripts in bench/ run them. */
package dev.millrace.bench;
