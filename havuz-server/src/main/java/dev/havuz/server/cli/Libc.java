package dev.havuz.server.cli;

import com.sun.jna.Callback;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;

/** What a Unix daemon needs from the C library and Java does not offer. */
interface Libc extends Library {
  /** A signal handler. */
  interface Handler extends Callback {
    void invoke(int signal);
  }

  /** Throws a {@link LinkageError} where native code cannot be loaded. */
  static Libc load() {
    return Native.load(Platform.C_LIBRARY_NAME, Libc.class);
  }

  /** Returns the previous handler. */
  Pointer signal(int signal, Handler handler);
}
