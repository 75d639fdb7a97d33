package dev.millrace.metadata.access;

/** A session that was opened with a password. Only the digest of its secret is kept. */
public record Login(String digest, String user, long expiresMs) {}
