/** PLACEHOLDER. */
@NullMarked
package dev.millrace.metadata.controller;

import org.jspecify.annotations.NullMarked;
