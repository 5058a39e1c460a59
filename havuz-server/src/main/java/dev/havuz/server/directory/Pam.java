package dev.havuz.server.directory;

import com.sun.jna.Callback;
import com.sun.jna.CallbackReference;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import dev.havuz.server.auth.Directory;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Checks a password, and then the account, with the system's PAM library. */
public final class Pam implements Directory {
  /** PgBouncer's name, so that its file in {@code /etc/pam.d} goes on working. */
  public static final String SERVICE = "pgbouncer";

  private static final int SUCCESS = 0;
  private static final int CONVERSATION_ERROR = 19;
  private static final int DISALLOW_NULL_PASSWORD = 1;
  private static final int ITEM_REMOTE_HOST = 4;
  private static final int ITEM_FAIL_DELAY = 10;
  private static final int PROMPT_ECHO_OFF = 1;
  private static final int PROMPT_ECHO_ON = 2;

  /** Not every module is thread-safe, and a fault in one would end the process. */
  private static final Object ONE_AT_A_TIME = new Object();

  interface Libpam extends Library {
    int pam_start(String service, String user, Pointer conversation, PointerByReference handle);

    int pam_start_confdir(
        String service, String user, Pointer conversation, String dir, PointerByReference handle);

    int pam_set_item(Pointer handle, int item, String value);

    int pam_set_item(Pointer handle, int item, Callback value);

    int pam_authenticate(Pointer handle, int flags);

    int pam_acct_mgmt(Pointer handle, int flags);

    int pam_end(Pointer handle, int status);

    String pam_strerror(@Nullable Pointer handle, int status);
  }

  interface Conversation extends Callback {
    int converse(int count, Pointer messages, Pointer responses, Pointer unused);
  }

  interface Delay extends Callback {
    void delay(int status, int micros, Pointer unused);
  }

  private final Libpam pam;
  private final @Nullable Path configDirectory;

  /**
   * Loads the library, which blocks.
   *
   * @param configDirectory null for the system's
   * @throws IllegalArgumentException if this system cannot do it
   */
  public Pam(@Nullable Path configDirectory) {
    this.configDirectory = configDirectory;
    try {
      pam = Native.load("pam", Libpam.class, Map.of(Library.OPTION_STRING_ENCODING, "UTF-8"));
      if (configDirectory != null) {
        Native.getNativeLibrary(pam).getFunction("pam_start_confdir");
      }
    } catch (LinkageError e) {
      throw new IllegalArgumentException("cannot use the PAM library: " + e.getMessage(), e);
    }
  }

  @Override
  public @Nullable String refusal(String user, byte[] password, String host) {
    AtomicLong penaltyMicros = new AtomicLong();
    Delay delay = (status, micros, unused) -> penaltyMicros.set(Integer.toUnsignedLong(micros));
    Conversation conversation =
        (count, messages, responses, unused) -> answer(count, messages, responses, password);
    String refusal;
    try (Memory struct = new Memory(2L * Native.POINTER_SIZE)) {
      struct.clear();
      struct.setPointer(0, CallbackReference.getFunctionPointer(conversation));
      synchronized (ONE_AT_A_TIME) {
        refusal = transact(user, host, struct, delay);
      }
    } finally {
      Reference.reachabilityFence(conversation);
      Reference.reachabilityFence(delay);
    }
    if (refusal != null) {
      // Outside the lock, so that one wrong password does not hold up everybody.
      LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(penaltyMicros.get()));
    }
    return refusal;
  }

  private @Nullable String transact(String user, String host, Pointer conversation, Delay delay) {
    PointerByReference started = new PointerByReference();
    int status =
        configDirectory == null
            ? pam.pam_start(SERVICE, user, conversation, started)
            : pam.pam_start_confdir(
                SERVICE, user, conversation, configDirectory.toAbsolutePath().toString(), started);
    if (status != SUCCESS) {
      return failure("pam_start", null, status);
    }
    Pointer handle = started.getValue();
    try {
      if (Platform.isLinux()) {
        pam.pam_set_item(handle, ITEM_FAIL_DELAY, delay);
      }
      status = pam.pam_set_item(handle, ITEM_REMOTE_HOST, host);
      if (status != SUCCESS) {
        return failure("pam_set_item", handle, status);
      }
      status = pam.pam_authenticate(handle, DISALLOW_NULL_PASSWORD);
      if (status != SUCCESS) {
        return failure("pam_authenticate", handle, status);
      }
      status = pam.pam_acct_mgmt(handle, DISALLOW_NULL_PASSWORD);
      return status == SUCCESS ? null : failure("pam_acct_mgmt", handle, status);
    } finally {
      pam.pam_end(handle, status);
    }
  }

  private String failure(String function, @Nullable Pointer handle, int status) {
    return function + "() failed: " + pam.pam_strerror(handle, status);
  }

  /** Gives the password at each hidden prompt. PAM frees the responses. */
  private static int answer(int count, Pointer messages, Pointer responses, byte[] password) {
    int[] styles = new int[count];
    Arrays.setAll(styles, i -> messages.getPointer((long) i * Native.POINTER_SIZE).getInt(0));
    if (count == 0 || IntStream.of(styles).anyMatch(style -> style == PROMPT_ECHO_ON)) {
      return CONVERSATION_ERROR;
    }
    long responseSize = 2L * Native.POINTER_SIZE;
    Pointer array = zeroed(count * responseSize);
    for (int i = 0; i < count; i++) {
      if (styles[i] == PROMPT_ECHO_OFF) {
        Pointer copy = zeroed(password.length + 1L);
        copy.write(0, password, 0, password.length);
        array.setPointer(i * responseSize, copy);
      }
    }
    responses.setPointer(0, array);
    return SUCCESS;
  }

  private static Pointer zeroed(long size) {
    Pointer memory = new Pointer(Native.malloc(size));
    memory.clear(size);
    return memory;
  }
}
