package dev.havuz.server.net;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class UserDatabaseTest {
  @Test
  void namesAnAccountIfThereIsOne() {
    assertThat(UserDatabase.nameOf(0)).isEqualTo("root");
    assertThat(UserDatabase.nameOf(1_987_654_321)).isNull();
  }
}
