package dev.havuz.server.backend;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The client loses the setting that a refusal is blamed on, so that must be the right one. */
class MarksTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          invalid value for parameter "ext.level": "app.tenant" | ext.level
          invalid value for parameter "Ext.Level": "x"          | ext.level
          Parameter »ext.level«: »x«                            | ext.level
          invalid value for parameter "myapp.tenant": "x"       |
          invalid value for parameter "app.tenant_limit": "x"   |
          invalid value for parameter "app.tenant.size": "x"    |
          role "app.tenant_42" does not exist                   |
          """)
  void onlyAWholeNameIsBlamed(String message, String blamed) {
    Marks marks = new Marks();
    Set<String> names = Set.of("app.tenant", "ext.level");
    marks.noteExamined(names, names);

    assertThat(marks.noteRefusal(ErrorResponse.error(SqlState.INVALID_PARAMETER_VALUE, message)))
        .isEqualTo(Optional.ofNullable(blamed));
  }
}
