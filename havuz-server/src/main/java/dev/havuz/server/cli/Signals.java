package dev.havuz.server.cli;

import dev.havuz.server.admin.Control;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives signals PgBouncer's meanings. One that comes during the start waits for its end. */
final class Signals {
  private static final Logger LOG = LoggerFactory.getLogger(Signals.class);

  private final CompletableFuture<Control> target = new CompletableFuture<>();

  Signals() {
    on("HUP", Control::reload);
    on("TERM", control -> control.shutdown(Control.Shutdown.WAIT_FOR_CLIENTS));
    on("INT", control -> control.shutdown(Control.Shutdown.WAIT_FOR_SERVERS));
  }

  void deliverTo(Control control) {
    target.complete(control);
  }

  /** By reflection, because javac has a warning for {@code sun.misc} that cannot be suppressed. */
  private void on(String name, Consumer<Control> action) {
    Runnable handler =
        () -> {
          LOG.info("got SIG{}", name);
          target.thenAccept(action);
        };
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
