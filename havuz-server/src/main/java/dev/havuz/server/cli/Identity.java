package dev.havuz.server.cli;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Whom the process runs as, and the name under which it is found. */
final class Identity {
  private static final Logger LOG = LoggerFactory.getLogger(Identity.class);

  private Identity() {}

  /** Sets the name that ps, pgrep and killall see, where the system lets a process do that. */
  static void name(String name) {
    try {
      Files.writeString(Path.of("/proc/self/comm"), name, StandardOpenOption.WRITE);
    } catch (IOException e) {
      LOG.debug("cannot set the name of the process: {}", e.toString());
    }
  }

  /** Gives up root for good, in all threads. */
  static void become(String user) throws IOException {
    Libc libc = Libc.load();
    Pointer entry = libc.getpwnam(user);
    if (entry == null) {
      throw new IOException("could not find user '" + user + "' to switch to");
    }
    // On every Unix, struct passwd begins with the name, the password, the uid and the gid.
    int uid = entry.getInt(2L * Native.POINTER_SIZE);
    int gid = entry.getInt(2L * Native.POINTER_SIZE + Integer.BYTES);
    if (uid == libc.geteuid()) {
      return;
    }
    // Opens every jar now, since the user may not be allowed to.
    Collections.list(ClassLoader.getSystemResources("META-INF/MANIFEST.MF"));
    if (libc.initgroups(user, gid) != 0 || libc.setgid(gid) != 0 || libc.setuid(uid) != 0) {
      throw new IOException("failed to assume identity of user '" + user + "'; only root can");
    }
  }
}
