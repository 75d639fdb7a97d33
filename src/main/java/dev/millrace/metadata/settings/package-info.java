/**
 * Topic settings (Kafka's topic configs). Start at {@link
 * dev.millrace.metadata.settings.TopicSetting}, which lists each with its default and its valid
 * values. {@link dev.millrace.metadata.settings.TopicSettings} holds one topic's.
 */
@NullMarked
package dev.millrace.metadata.settings;

import org.jspecify.annotations.NullMarked;
