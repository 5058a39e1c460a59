package dev.havuz.testkit.process;

import dev.havuz.testkit.Folders;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Closes what a program has opened, last first, whether it ends, fails or gets a signal. */
public final class Teardown {
  /** Ctrl-C reaches our children too, and we may notice their end before the signal itself. */
  private static final long SIGNAL_GRACE_MILLIS = 500;

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final CountDownLatch ending = new CountDownLatch(1);

  private Teardown() {}

  /** The body of a program. */
  public interface Job {
    void run(Teardown teardown) throws Exception;
  }

  /** Runs the job and returns an exit status. What it opened is closed when the JVM exits. */
  public static int run(String name, Job job) throws InterruptedException {
    Teardown teardown = new Teardown();
    Runtime.getRuntime().addShutdownHook(new Thread(teardown::end, "teardown"));
    try {
      job.run(teardown);
      return 0;
    } catch (Exception e) {
      if (!teardown.ending.await(SIGNAL_GRACE_MILLIS, TimeUnit.MILLISECONDS)) {
        System.err.println(name + " failed: " + describe(e));
        return 1;
      }
      // The signal decides the exit status, unless a non-zero one gets in ahead of it.
      return 0;
    }
  }

  /** A signal waits for this to finish, so that nothing is started and then forgotten. */
  public synchronized <T extends AutoCloseable> T open(Callable<T> opener) throws Exception {
    if (ending.getCount() == 0) {
      throw new InterruptedException("the program is ending");
    }
    T resource = opener.call();
    opened.push(resource);
    return resource;
  }

  public Path temporaryFolder(String prefix) throws Exception {
    return open(() -> new Folder(Folders.temporary(prefix))).path();
  }

  private void end() {
    ending.countDown();
    synchronized (this) {
      for (AutoCloseable resource : opened) {
        try {
          resource.close();
        } catch (Exception e) {
          System.err.println("could not clean up: " + describe(e));
        }
      }
    }
  }

  private static String describe(Exception e) {
    return e instanceof IllegalStateException && e.getMessage() != null
        ? e.getMessage()
        : e.toString();
  }

  private record Folder(Path path) implements AutoCloseable {
    @Override
    public void close() {
      Folders.delete(path);
    }
  }
}
