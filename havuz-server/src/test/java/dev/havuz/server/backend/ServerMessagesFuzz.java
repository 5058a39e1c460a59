package dev.havuz.server.backend;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.Notification;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.server.fuzz.FuzzTarget;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;

/** The types of some requests up to a zero, and then the server's messages, through a ledger. */
public final class ServerMessagesFuzz implements FuzzTarget {
  @Override
  public List<String> seeds() {
    String ready = FuzzTarget.message('Z', "I");
    String error = FuzzTarget.message('E', "SERROR\0C42601\0Mbad\0P7\0\0");
    return List.of(
        "PBDES\0"
            + FuzzTarget.message('1', "")
            + FuzzTarget.message('2', "")
            + FuzzTarget.message('T', "\0\1a\0" + "\1".repeat(18))
            + FuzzTarget.message('D', "\0\1\0\0\0\1x")
            + FuzzTarget.message('C', "SELECT 1\0")
            + ready,
        "ESc\0" + FuzzTarget.message('G', "\0\0\0") + error + ready + FuzzTarget.message('3', ""),
        "Q\0" + error + ready + FuzzTarget.message('A', "\0\0\0\1jobs\0go\0"),
        "\0" + FuzzTarget.message('K', "12345678"));
  }

  @Override
  public void test(byte[] input) {
    ByteBuf in = Unpooled.wrappedBuffer(input);
    Ledger ledger = new Ledger();
    int[] unsettled = {0};
    Reply reply =
        new Reply() {
          @Override
          public void settled(Outcome outcome) {
            unsettled[0]--;
          }
        };
    for (byte type; in.isReadable() && (type = in.readByte()) != 0; ) {
      Request request = Request.of(type);
      unsettled[0]++;
      ledger.expect(request == null ? Request.MARK : request, reply);
    }
    try {
      Frame frame = new Frame();
      for (int at = in.readerIndex();
          frame.pointAt(in, at) && frame.isViewable();
          at += frame.size()) {
        decode(frame);
        ledger.receive(frame, Reply.IGNORED);
      }
    } catch (ProtocolException refused) {
      // This closes the backend.
    }
    ledger.abandon();
    FuzzTarget.check(unsettled[0] == 0, "each entry is settled once");
  }

  private static void decode(Frame frame) {
    switch (frame.type()) {
      case BackendMessage.ERROR_RESPONSE -> {
        ErrorResponse error = ErrorResponse.read(frame.body()).mapPosition(at -> at).asFatal();
        ByteBuf written = Unpooled.buffer();
        error.writeTo(written);
        Frame again = new Frame();
        again.pointAt(written, 0);
        FuzzTarget.check(
            ErrorResponse.read(again.body()).equals(error), "an error is passed on whole");
      }
      case BackendMessage.NOTIFICATION_RESPONSE -> Notification.read(frame.body());
      case BackendMessage.ROW_DESCRIPTION -> BackendMessage.resultShape(frame.body());
      case BackendMessage.DATA_ROW -> frame.body().values();
      case BackendMessage.BACKEND_KEY_DATA -> CancelKey.read(frame.body());
      default -> {}
    }
  }
}
