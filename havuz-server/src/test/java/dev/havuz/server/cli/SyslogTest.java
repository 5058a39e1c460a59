package dev.havuz.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Pointer;
import dev.havuz.server.observe.LogLine;
import java.lang.reflect.Proxy;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is asked of the C library, since a test cannot count on reading the system's log. */
class SyslogTest {
  @ParameterizedTest
  @CsvSource({"daemon, 24", "LOCAL3, 152", "authpriv, 80", "nonsense, 24"})
  void aMessageIsNeverTakenForAFormat(String facility, int code) {
    List<String> calls = new ArrayList<>();
    Libc libc =
        (Libc)
            Proxy.newProxyInstance(
                Libc.class.getClassLoader(),
                new Class<?>[] {Libc.class},
                (proxy, method, arguments) -> {
                  calls.add(method.getName() + Arrays.deepToString(arguments));
                  return method.getName().equals("strdup") ? new Pointer(1) : null;
                });

    new Syslog(libc, "pool", facility)
        .write(List.of(new LogLine(Instant.EPOCH, LogLine.Severity.WARNING, "%n\nx", "")));

    assertThat(calls)
        .containsExactly(
            "strdup[pool]", "openlog[native@0x1, 1, " + code + "]", "syslog[4, %s, [%n\\u000ax]]");
  }
}
