package dev.havuz.server.observe;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class JsonTest {
  @Test
  void aClientsTextStaysInItsFieldAndOnItsLine() throws IOException {
    String message = "user \"},{\\\n\u001b çay";

    String line = Json.line(new LogLine(Instant.EPOCH, LogLine.Severity.WARNING, message, ""));

    assertThat(line).hasLineCount(1).endsWith("}\n");
    assertThat(JSON.std.mapFrom(line))
        .containsOnlyKeys("time", "level", "pid", "message")
        .containsEntry("time", "1970-01-01T00:00:00Z")
        .containsEntry("level", "WARNING")
        .containsEntry("message", message);
  }
}
