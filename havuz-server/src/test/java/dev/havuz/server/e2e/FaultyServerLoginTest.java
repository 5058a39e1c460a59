package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.refusal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.server.tls.TestAuthority;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Frontend;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that misbehaves during a login costs that login, and nothing else. */
class FaultyServerLoginTest {
  private static final Bytes OK = authentication(0, "");

  private interface Script {
    void play(Socket socket) throws Exception;
  }

  @AutoClose
  private final TestHavuz havuz = new TestHavuz().setting("server_tls_sslmode", "disable");

  @AutoClose private ServerSocket listener;

  @Test
  void anErrorNeedsNoSqlState() throws IOException {
    serve(
        socket ->
            answerStartup(socket, Frontend.message('E', Bytes.cstring("Mgo away"), Bytes.int8(0))));
    assertRefused("go away");
  }

  @ParameterizedTest
  @CsvSource({"100000, 4096, longer than", "8, 999999999, iterations"})
  void scramIsBounded(int nonceLength, int iterations, String cause) throws IOException {
    serve(
        socket -> {
          answerStartup(socket, authentication(10, "SCRAM-SHA-256\0\0"));
          socket.getInputStream().read();
          String first = new String(readPacket(socket), UTF_8);
          String nonce = first.substring(first.indexOf("r=")) + "x".repeat(nonceLength);
          send(socket, authentication(11, nonce + ",s=c2FsdA==,i=" + iterations));
        });
    assertRefused(cause);
  }

  @Test
  void plainTextBeforeTheHandshakeIsNotTakenForEncrypted() throws IOException {
    havuz.setting("server_tls_sslmode", "require");
    serve(
        socket ->
            answerStartup(socket, Bytes.text("S"), OK, Frontend.message('Z', Bytes.text("I"))));
    assertRefused("invalid answer to the SSL request");
  }

  /** The error can only be read by one who has got through all that is before it. */
  @ParameterizedTest
  @ValueSource(ints = {5_000, 70_000})
  void longMessagesInLongTlsRecordsDoNotStall(int length) throws Exception {
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(
        new TestAuthority(havuz.folder(), "ours")
            .issue("server")
            .bundle()
            .toKeyManagerFactory()
            .getKeyManagers(),
        null,
        null);
    havuz.setting("server_tls_sslmode", "require");
    serve(
        plain -> {
          answerStartup(plain, Bytes.text("S"));
          answerStartup(
              tls.getSocketFactory().createSocket(plain, null, false),
              OK,
              Frontend.message('S', Bytes.cstring("long"), Bytes.cstring("x".repeat(length))),
              Frontend.message(
                  'E', Bytes.cstring("C28000"), Bytes.cstring("Mthe end"), Bytes.int8(0)));
        });
    assertRefused("the end");
  }

  private void assertRefused(String cause) {
    assertThat(refusal(havuz.client().database("faulty"))).hasMessageContaining(cause);
    havuz.setting("server_tls_sslmode", "disable").reload();
    assertServed(havuz.client());
  }

  /** Plays the script to the first connection, and keeps that open until Havuz closes it. */
  private void serve(Script script) throws IOException {
    listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    Callable<Long> server =
        () -> {
          try (Socket socket = listener.accept()) {
            socket.setSoTimeout(30_000);
            script.play(socket);
            return socket.getInputStream().transferTo(OutputStream.nullOutputStream());
          }
        };
    new Thread(new FutureTask<>(server)).start();
    havuz.database("faulty", listener.getLocalPort(), "user=app password=pw pool_size=1").start();
  }

  private static void answerStartup(Socket socket, Bytes... answer) throws IOException {
    readPacket(socket);
    send(socket, answer);
  }

  private static byte[] readPacket(Socket socket) throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    return in.readNBytes(in.readInt() - Integer.BYTES);
  }

  private static void send(Socket socket, Bytes... messages) throws IOException {
    ByteArrayOutputStream whole = new ByteArrayOutputStream();
    Bytes.concat(messages).writeTo(whole);
    whole.writeTo(socket.getOutputStream());
  }

  private static Bytes authentication(int code, String payload) {
    return Frontend.message('R', Bytes.int32(code), Bytes.text(payload));
  }
}
