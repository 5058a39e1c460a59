package dev.havuz.server.auth;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import org.jspecify.annotations.Nullable;

/** Derived keys by password and salt, so that a reconnect skips PBKDF2. Thread-safe. */
final class ScramKeyCache {
  private static final int MAX_ENTRIES = 10_000;

  /** Holds a hash of the password, so that a look-up's time says nothing about its prefix. */
  private record Key(String passwordHash, ScramSalt salt) {}

  private final Cache<Key, ScramKeys> keys =
      Caffeine.newBuilder().maximumSize(MAX_ENTRIES).executor(Runnable::run).build();

  @Nullable ScramKeys get(String password, ScramSalt salt) {
    return keys.getIfPresent(key(password, salt));
  }

  void put(String password, ScramKeys derived) {
    keys.put(key(password, derived.salt()), derived);
  }

  /** Runs PBKDF2 unless the keys are known, and remembers them. */
  ScramKeys derive(String password, ScramSalt salt) {
    ScramKeys known = get(password, salt);
    if (known != null) {
      return known;
    }
    // Outside the cache's lock, on which an event loop could otherwise wait.
    ScramKeys derived = ScramKeys.derive(password, salt);
    put(password, derived);
    return derived;
  }

  private static Key key(String password, ScramSalt salt) {
    return new Key(Wire.base64(Hashes.sha256(Wire.utf8(password))), salt);
  }
}
