package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.havuz.pgwire.BindValues;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A call of {@code pg_cancel_backend} or {@code pg_terminate_backend} on the pid that a client was
 * given at login, which the server knows nothing of.
 */
record Signal(int pid, boolean terminates) {
  private static final Pattern PLAIN_CALL =
      Pattern.compile(
          "(?i)\\s*select\\s+(?:pg_catalog\\.)?pg_(cancel|terminate)_backend\\s*\\(\\s*(?:'?(\\d{10})'?|\\$1)(?:::\\w+)?\\s*\\)\\s*+;?\\s*+");
  private static final Pattern PID = Pattern.compile("\\b\\d{10}\\b");
  private static final Pattern CANCEL = Pattern.compile("(?i)pg_cancel_backend");
  private static final Pattern TERMINATE = Pattern.compile("(?i)pg_terminate_backend");

  private static final ErrorResponse TERMINATED =
      ErrorResponse.fatal(
          SqlState.ADMIN_SHUTDOWN, "terminating connection due to administrator command");

  /** Whether SQL is just one such call, with a constant or with its only parameter. */
  static boolean isPlainCall(String sql) {
    return PLAIN_CALL.matcher(sql).matches();
  }

  /** The signal of a plain call, or null if it is none. */
  static @Nullable Signal of(String sql, BindValues bind) {
    Matcher call = PLAIN_CALL.matcher(sql);
    if (!call.matches() || bind.values().size() != (call.group(2) == null ? 1 : 0)) {
      return null;
    }
    String pid = bind.values().isEmpty() ? call.group(2) : bind.values().get(0);
    if (pid != null && bind.formats().contains(1) && pid.length() == Integer.BYTES) {
      pid = Integer.toString(ByteBuffer.wrap(pid.getBytes(ISO_8859_1)).getInt());
    }
    return pid == null ? null : of(pid, sql);
  }

  /** The signal that the server, by this warning, says it could not deliver; or null. */
  static @Nullable Signal ofWarning(ErrorResponse warning, String sql) {
    Matcher pid = PID.matcher(warning.message());
    // The warning does not say which of the two functions it comes from.
    boolean ambiguous = TERMINATE.matcher(sql).find() && CANCEL.matcher(sql).find();
    return warning.routine().equals("pg_signal_backend") && !ambiguous && pid.find()
        ? of(pid.group(), sql)
        : null;
  }

  private static @Nullable Signal of(String digits, String sql) {
    boolean valid = PID.matcher(digits).matches() && Long.parseLong(digits) <= Integer.MAX_VALUE;
    return valid ? new Signal(Integer.parseInt(digits), TERMINATE.matcher(sql).find()) : null;
  }

  String function() {
    return terminates ? "pg_terminate_backend" : "pg_cancel_backend";
  }

  /** Delivers it, if there is such a client and PostgreSQL would let {@code caller} reach it. */
  boolean send(Session caller) {
    Session target = caller.peer(pid);
    if (target == null || !caller.pool().sharesServerWith(target.pool())) {
      return false;
    }
    Map<String, String> settings = caller.state().settings().values();
    boolean sameUser =
        caller.pool().user().equals(target.pool().user())
            && !settings.containsKey("role")
            && !settings.containsKey("session_authorization");
    if (!sameUser && !"on".equals(caller.state().parameters().get("is_superuser"))) {
      return false;
    }
    target.connection().post(terminates ? () -> target.terminate(TERMINATED) : target::cancel);
    return true;
  }
}
