package dev.havuz.server.cli;

import dev.havuz.server.admin.Control;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives signals PgBouncer's meanings. One that comes during the start waits for its end. */
final class Signals {
  private static final Logger LOG = LoggerFactory.getLogger(Signals.class);

  private final CompletableFuture<Control> target = new CompletableFuture<>();

  /**
   * Loading native code takes a while, so it runs beside the rest of the start. The JVM's hold on
   * the other handlers keeps this one reachable.
   */
  private final CompletableFuture<@Nullable QuitSignal> quit =
      CompletableFuture.supplyAsync(this::takeQuit);

  Signals() {
    on("HUP", Signals::reload);
    on(
        "TERM",
        control ->
            shutDown(control, "TERM", Control.Shutdown.WAIT_FOR_CLIENTS, "all clients disconnect"));
    on(
        "INT",
        control ->
            shutDown(
                control,
                "INT",
                Control.Shutdown.WAIT_FOR_SERVERS,
                "all servers connections to be released"));
    on("USR1", Signals::pause);
    // The JVM suspends threads with USR2 unless the launcher has given it another signal.
    if (System.getenv("_JAVA_SR_SIGNUM") != null) {
      on("USR2", Signals::resume);
    }
  }

  /** Returns once every signal has its meaning. */
  void awaitHandlers() {
    quit.join();
  }

  void deliverTo(Control control) {
    target.complete(control);
  }

  private static void reload(Control control) {
    LOG.info("got SIGHUP, re-reading config");
    control.reload();
  }

  private static void shutDown(Control control, String name, Control.Shutdown how, String awaited) {
    if (control.isShuttingDown()) {
      LOG.info("got SIG{} while shutting down, fast exit", name);
      control.fastExit();
    } else {
      LOG.info("got SIG{}, shutting down, waiting for {}", name, awaited);
      control.shutdown(how);
    }
  }

  private static void quit(Control control) {
    LOG.info("got SIGQUIT, fast exit");
    control.fastExit();
  }

  private static void pause(Control control) {
    if (control.maintenance().isPaused()) {
      LOG.info("got SIGUSR1, but already paused/suspended");
    } else {
      LOG.info("got SIGUSR1, pausing all activity");
      control.maintenance().pause(null);
    }
  }

  private static void resume(Control control) {
    if (control.isShuttingDown()) {
      LOG.info("got SIGUSR2 while shutting down, ignoring");
    } else if (control.maintenance().isPaused()) {
      LOG.info("got SIGUSR2, continuing from PAUSE");
      control.maintenance().resume(null);
    } else {
      LOG.info("got SIGUSR2, but not paused/suspended");
    }
  }

  private @Nullable QuitSignal takeQuit() {
    try {
      return new QuitSignal(() -> target.thenAccept(Signals::quit));
    } catch (LinkageError e) {
      LOG.warn("cannot handle SIGQUIT: {}", e.toString());
      return null;
    }
  }

  /** By reflection, because javac has a warning for {@code sun.misc} that cannot be suppressed. */
  private void on(String name, Consumer<Control> action) {
    Runnable handler = () -> target.thenAccept(action);
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      MethodHandle run =
          MethodHandles.publicLookup()
              .findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
      signal
          .getMethod("handle", signal, handlerType)
          .invoke(
              null,
              signal.getConstructor(String.class).newInstance(name),
              MethodHandleProxies.asInterfaceInstance(
                  handlerType, MethodHandles.dropArguments(run.bindTo(handler), 0, signal)));
    } catch (ReflectiveOperationException e) {
      LOG.warn("cannot handle SIG{}: {}", name, e.toString());
    }
  }
}
