package dev.havuz.server.cli;

import com.sun.jna.Callback;
import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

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

  @Nullable Pointer getpwnam(String name);

  int geteuid();

  int initgroups(String user, int gid);

  int setgid(int gid);

  int setuid(int uid);

  int setsid();

  int open(String path, int flags);

  int dup2(int from, int to);

  int close(int descriptor);

  int socket(int domain, int type, int protocol) throws LastErrorException;

  NativeLong sendto(
      int socket, byte[] message, NativeLong length, int flags, byte[] address, int addressLength)
      throws LastErrorException;

  Pointer strdup(String text);

  void openlog(Pointer ident, int options, int facility);

  void syslog(int priority, String format, Object... arguments);
}
