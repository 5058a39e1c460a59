package dev.havuz.server.e2e.harness;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.FragmentingStream;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/**
 * What one or more clients say on the wire. {@link #verify} plays it straight to PostgreSQL and
 * then through the pooler in several ways, and demands equal transcripts.
 *
 * <pre>{@code
 * script()
 *     .sync(parse("s", "SELECT v FROM t WHERE id = $1"))
 *     .as("b").sync(run("s", "1")).fails("26000")
 *     .as("a").sync(run("s", "1")).returns("one")
 *     .verify();
 * }</pre>
 *
 * <p>Each run starts from {@link SharedPostgres#resetSchema}. Steps run one at a time, so no client
 * may wait for another's lock. A client logs in at its first step; the first one is called a.
 *
 * <p>{@link #returns}, {@link #replies} and {@link #fails} say what PostgreSQL answers in the step
 * before them. An error that is not declared fails the test, since a script with a typing mistake
 * would otherwise pass by failing alike on both sides.
 */
public final class Script {
  private final List<String> setup = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<SentMessage> parses = new ArrayList<>();
  private final Map<String, Map<String, String>> startupParameters = new HashMap<>();
  private final Map<String, Object> poolerSettings = new LinkedHashMap<>();
  private IntSupplier fragmentSizes = FragmentingStream.randomSizes(1);
  private boolean checked = true;
  private String client = "a";

  private Script() {}

  public static Script script() {
    return new Script();
  }

  /** Adds SQL that runs straight on PostgreSQL before each run. */
  public Script setup(String sql) {
    setup.add(sql);
    return this;
  }

  /** Sets a line of the pooler's [pgbouncer] section. */
  public Script poolerSetting(String name, Object value) {
    poolerSettings.put(name, value);
    return this;
  }

  /** Chooses the sizes for the fragmented run, which are otherwise random. */
  public Script fragmentSizes(IntSupplier sizes) {
    fragmentSizes = sizes;
    return this;
  }

  /** Takes whatever PostgreSQL answers as right. For generated scripts, which cannot know. */
  public Script withoutExpectations() {
    checked = false;
    return this;
  }

  /** Gives the following steps to this client. */
  public Script as(String client) {
    this.client = client;
    return this;
  }

  /** Adds a parameter to the present client's startup packet. */
  public Script startup(String name, String value) {
    startupParameters.computeIfAbsent(client, unused -> new LinkedHashMap<>()).put(name, value);
    return this;
  }

  /** Sends a Query and reads its reply. */
  public Script query(String sql) {
    return pipeline(1, Frontend.query(sql));
  }

  /** Sends the messages and a Sync in one write, and reads the reply. */
  public Script sync(Bytes... messages) {
    return pipeline(1, Bytes.concat(messages), Frontend.sync());
  }

  /** Sends the messages in one write, and reads all that is owed: this many ReadyForQuery. */
  public Script pipeline(int replies, Bytes... messages) {
    return exchange(messages, actor -> actor.readReplies(replies));
  }

  /** Sends the messages in one write and reads nothing. */
  public Script send(Bytes... messages) {
    return exchange(messages, actor -> {});
  }

  /** Reads up to a message of this type. The client still counts as busy. */
  public Script until(char type) {
    return step(actor -> actor.readUntil(type));
  }

  /** Reads all that is owed: this many ReadyForQuery. */
  public Script ready(int replies) {
    return step(actor -> actor.readReplies(replies));
  }

  /** Reads until the server closes the connection. */
  public Script untilDisconnected() {
    return step(Actor::readToEnd);
  }

  /** Sends Terminate and waits for the close. */
  public Script leave() {
    return step(Actor::leave);
  }

  /** Drops the connection without a word. */
  public Script vanish() {
    return step(Actor::vanish);
  }

  /** Says whether the pooler may keep the client's backend from here on even while it is idle. */
  public Script pinned(boolean pinned) {
    return step(actor -> actor.pin(pinned));
  }

  /** Says whether the client may listen from here on. All who do share one more backend. */
  public Script listening(boolean listening) {
    return step(actor -> actor.listen(listening));
  }

  /** Runs SQL on a connection that the pooler knows nothing of. */
  public Script outside(String sql) {
    return step(actor -> SharedPostgres.execute(sql));
  }

  /** Expects exactly these rows, each with its columns joined by {@code |}. */
  public Script returns(String... rows) {
    lastStep()
        .expect(
            reply ->
                assertThat(reply.rows())
                    .map(row -> row.stream().map(String::valueOf).collect(joining("|")))
                    .containsExactly(rows));
    return this;
  }

  /** Expects exactly these message types, such as {@code "12DCZ"}, ParameterStatus aside. */
  public Script replies(String types) {
    lastStep().expect(reply -> assertThat(reply.types().replace("S", "")).isEqualTo(types));
    return this;
  }

  /** Expects errors with exactly these SQLSTATEs. */
  public Script fails(String... sqlStates) {
    lastStep().expectErrors(List.of(sqlStates));
    return this;
  }

  /** Fails unless every run through the pooler gives the transcript of the direct one. */
  public void verify() {
    new Differential(this).verify();
  }

  List<String> setup() {
    return setup;
  }

  List<Step> steps() {
    return steps;
  }

  List<SentMessage> parses() {
    return parses;
  }

  Map<String, Object> poolerSettings() {
    return poolerSettings;
  }

  IntSupplier fragmentSizes() {
    return fragmentSizes;
  }

  boolean hasExpectations() {
    return checked;
  }

  WireClient.Builder withStartup(String client, WireClient.Builder login) {
    startupParameters.getOrDefault(client, Map.of()).forEach(login::parameter);
    return login;
  }

  private Script exchange(Bytes[] messages, Consumer<Actor> read) {
    Bytes all = Bytes.concat(messages);
    SentMessage.split(all).stream().filter(sent -> sent.type() == 'P').forEach(parses::add);
    return step(
        actor -> {
          actor.send(all);
          read.accept(actor);
        });
  }

  private Script step(Consumer<Actor> action) {
    steps.add(new Step(client, action));
    return this;
  }

  private Step lastStep() {
    return steps.get(steps.size() - 1);
  }
}
