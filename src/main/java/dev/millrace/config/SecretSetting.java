package dev.millrace.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A secret that is set either directly or as the path of a file that holds it. */
record SecretSetting(Setting<Optional<Secret>> plain, Setting<Optional<Path>> file) {
  static final SecretSetting ADMIN_PASSWORD =
      new SecretSetting(Settings.AUTH_ADMIN_PASSWORD, Settings.AUTH_ADMIN_PASSWORD_FILE);
  static final SecretSetting TOKEN_SECRET =
      new SecretSetting(Settings.AUTH_JWT_SECRET, Settings.AUTH_JWT_SECRET_FILE);
  static final SecretSetting OIDC_CLIENT_SECRET =
      new SecretSetting(Settings.AUTH_OIDC_CLIENT_SECRET, Settings.AUTH_OIDC_CLIENT_SECRET_FILE);
  static final SecretSetting CLUSTER_SECRET =
      new SecretSetting(Settings.CLUSTER_SECRET, Settings.CLUSTER_SECRET_FILE);

  Optional<Secret> readFrom(Config config) {
    Optional<Path> path = config.get(file);
    if (path.isEmpty()) {
      return config.get(plain);
    }
    if (config.get(plain).isPresent()) {
      throw config.invalid(file.key(), plain + " is set too; keep one of them");
    }
    if (!Files.isRegularFile(path.get()) || !Files.isReadable(path.get())) {
      throw config.invalid(file.key(), "that is no file that this user can read");
    }
    return new RawSetting(plain.key(), TextFile.read(path.get()), path.get().toString())
        .parse(plain.type());
  }
}
