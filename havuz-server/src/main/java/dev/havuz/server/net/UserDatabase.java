package dev.havuz.server.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import org.jspecify.annotations.Nullable;

/** The system's accounts, wherever it keeps them. The JDK has no way from a uid to a name. */
final class UserDatabase {
  /** More than any system's {@code struct passwd}, which begins with the name on all of them. */
  private static final int ENTRY_BYTES = 256;

  private static final int STRINGS_BYTES = 16 * 1024;

  interface Libc extends Library {
    int getpwuid_r(
        int uid, Pointer entry, Pointer strings, NativeLong size, PointerByReference found);
  }

  private static final Libc LIBC = Native.load(Platform.C_LIBRARY_NAME, Libc.class);

  private UserDatabase() {}

  /** May block. Returns null if the uid has no entry. */
  static @Nullable String nameOf(int uid) {
    try (Memory entry = new Memory(ENTRY_BYTES);
        Memory strings = new Memory(STRINGS_BYTES)) {
      PointerByReference found = new PointerByReference();
      LIBC.getpwuid_r(uid, entry, strings, new NativeLong(STRINGS_BYTES), found);
      return found.getValue() == null ? null : entry.getPointer(0).getString(0, UTF_8.name());
    }
  }
}
