package dev.havuz.server.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.testkit.wire.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** One thing that one client does, and what the script's author says PostgreSQL answers. */
final class Step {
  private final String client;
  private final Consumer<Actor> action;
  private final List<Consumer<Reply>> expectations = new ArrayList<>();
  private List<String> sqlStates = List.of();

  Step(String client, Consumer<Actor> action) {
    this.client = client;
    this.action = action;
  }

  String client() {
    return client;
  }

  Reply perform(Actor actor) {
    action.accept(actor);
    return actor.takeReceived();
  }

  void expect(Consumer<Reply> expectation) {
    expectations.add(expectation);
  }

  void expectErrors(List<String> sqlStates) {
    this.sqlStates = sqlStates;
  }

  void check(Reply reply) {
    assertThat(reply.ofType('E').map(error -> error.fields().get('C')))
        .as("the errors that the script declares")
        .containsExactlyElementsOf(sqlStates);
    expectations.forEach(expectation -> expectation.accept(reply));
  }
}
