package dev.havuz.server.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.config.Host;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ElectionTest {
  private static final Host A = new Host("a", 1);
  private static final Host B = new Host("b", 1);
  private static final Host C = new Host("c", 1);
  private static final Wal WAL = new Wal(8192, 16 << 20);

  private final Election election = new Election();

  @Test
  void aSilentPrimaryStaysUntilAnotherIsPromoted() {
    assertThat(election.decide(Map.of(A, primary(1), B, standby(1)))).isEqualTo(A);
    assertThat(election.decide(Map.of(B, standby(1)))).isEqualTo(A);
    assertThat(election.decide(Map.of(B, primary(2)))).isEqualTo(B);
    assertThat(election.conflict()).isNull();
  }

  @Test
  void anOldPrimaryGetsNothingEvenWhileTheNewOneIsAway() {
    assertThat(election.decide(Map.of(A, primary(1), B, primary(2)))).isEqualTo(B);
    assertThat(election.conflict()).contains("a:1 (timeline 1)", "only to b:1");
    assertThat(election.decide(Map.of(A, primary(1)))).isEqualTo(B);
    assertThat(election.decide(Map.of(A, primary(1), B, standby(2)))).isNull();
    assertThat(election.conflict()).contains("writes wait");
  }

  @Test
  void aReplicaOnANewerTimelineGivesAwayAPrimaryThatCannotBeSeen() {
    assertThat(election.decide(Map.of(A, primary(1), C, standby(2)))).isNull();
    assertThat(election.isComparable(standby(1))).isFalse();
  }

  @Test
  void ofTwoOnOneTimelineOnlyTheFirstIsEverWrittenTo() {
    assertThat(election.decide(Map.of(B, primary(2)))).isEqualTo(B);
    assertThat(election.decide(Map.of(B, primary(2), C, primary(2)))).isEqualTo(B);
    assertThat(election.isComparable(standby(2))).isFalse();
    assertThat(election.decide(Map.of(C, primary(2)))).isEqualTo(B);
    assertThat(new Election().decide(Map.of(B, primary(2), C, primary(2)))).isNull();
  }

  @Test
  void aHostOfAnotherClusterIsNeitherPrimaryNorReplica() {
    Report stranger = new Report(true, "other", 9, WAL, 0, 0);
    assertThat(election.decide(Map.of(A, primary(1), B, stranger))).isNull();
    assertThat(election.decide(Map.of(A, primary(1)))).isEqualTo(A);
    assertThat(election.decide(Map.of(A, stranger))).isNull();
    assertThat(election.isComparable(new Report(false, "other", 1, WAL, 0, 0))).isFalse();
  }

  private static Report primary(int timeline) {
    return new Report(true, "ours", timeline, WAL, 0, 0);
  }

  private static Report standby(int timeline) {
    return new Report(false, "ours", timeline, WAL, 0, 0);
  }
}
