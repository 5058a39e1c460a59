package dev.havuz.server.cli;

import com.sun.jna.Function;
import com.sun.jna.Pointer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Takes SIGQUIT from the JVM, which would print its threads and lets no Java code handle it.
 *
 * <p>Calling Java from a signal handler is safe here: the JVM blocks this signal in all its Java
 * threads, so it arrives on the launcher's first thread, which does nothing but wait for the end.
 */
final class QuitSignal implements Libc.Handler {
  private static final int SIGQUIT = 3;

  private final Runnable action;
  private volatile @Nullable Pointer jvmHandler;

  /** The caller must keep it reachable, or the handler is freed. */
  QuitSignal(Runnable action) {
    this.action = action;
    jvmHandler = Libc.load().signal(SIGQUIT, this);
  }

  @Override
  public void invoke(int signal) {
    Pointer jvm = jvmHandler;
    if (!isAttachRequest()) {
      Thread thread = new Thread(action, "SIGQUIT handler");
      thread.setDaemon(true);
      thread.start();
    } else if (jvm != null) {
      Function.getFunction(jvm).invokeVoid(new Object[] {signal, null, null});
    }
  }

  /** jcmd and jstack leave this file and send SIGQUIT to make the JVM listen to them. */
  private static boolean isAttachRequest() {
    String name = ".attach_pid" + ProcessHandle.current().pid();
    return Files.exists(Path.of(name)) || Files.exists(Path.of("/tmp", name));
  }
}
