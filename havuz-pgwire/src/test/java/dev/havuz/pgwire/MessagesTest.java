package dev.havuz.pgwire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MessagesTest {
  private static ByteBuf hex(String hex) {
    return Unpooled.wrappedBuffer(HexFormat.of().parseHex(hex.replace(" ", "")));
  }

  private static Frame frame(ByteBuf buffer) {
    Frame frame = new Frame();
    assertThat(frame.pointAt(buffer, 0)).isTrue();
    return frame;
  }

  @ParameterizedTest
  @ValueSource(strings = {"51 00000003", "51 7fffffff", "51 ffffffff"})
  void impossibleLengthIsRefused(String header) {
    assertThatThrownBy(() -> frame(hex(header))).hasMessage("invalid message length");
  }

  @Test
  void readerStopsAtTheEndOfItsMessage() {
    Frame frame = frame(hex("51 00000006 6162 00 00000000"));
    assertThatThrownBy(() -> frame.body().wireString()).isInstanceOf(ProtocolException.class);
    assertThatThrownBy(() -> frame.body().int32()).isInstanceOf(ProtocolException.class);
    assertThatThrownBy(() -> frame.body().bytes(-2)).isInstanceOf(ProtocolException.class);
  }

  @Test
  void renamedBindCountsTheBytesStillToCome() {
    Frame frame = frame(hex("42 00000010 00 6100 0102"));
    BodyReader body = frame.body();
    String portal = body.wireString();
    assertThat(body.wireString()).isEqualTo("a");
    ByteBuf out = Unpooled.buffer();
    FrontendMessage.bind(out, portal, "bc", body, frame.size() - frame.present());
    assertThat(out).isEqualTo(hex("42 00000011 00 626300 0102"));
  }

  @Test
  void errorKeepsTextOutOfItsFraming() {
    ByteBuf out = Unpooled.buffer();
    ErrorResponse.error("42601", "ı\0C00000").asFatal().writeTo(out);
    ErrorResponse read = ErrorResponse.read(frame(out).body());
    assertThat(read.sqlState()).isEqualTo("42601");
    assertThat(read.message()).isEqualTo("ı?C00000");
    assertThat(read.isFatal()).isTrue();
  }

  @Test
  void positionThatIsNoNumberStaysAsItIs() {
    ErrorResponse error = new ErrorResponse(Map.of('P', ""));
    assertThat(error.mapPosition(at -> at + 1)).isEqualTo(error);
  }

  @Test
  void errorWithoutFieldsHasACode() {
    assertThat(ErrorResponse.read(frame(hex("45 00000005 00")).body()).sqlState())
        .isEqualTo(SqlState.INTERNAL_ERROR);
  }

  @Test
  void startupPacketIsReadOnlyWhenWhole() {
    StartupPacket packet =
        new StartupPacket.Startup(StartupPacket.PROTOCOL_3_2, Map.of("user", "ada"));
    ByteBuf out = Unpooled.buffer();
    packet.writeTo(out);
    for (int size = 0; size < out.readableBytes(); size++) {
      assertThat(StartupPacket.read(out.slice(0, size))).isNull();
    }
    assertThat(StartupPacket.read(out)).isEqualTo(packet);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"00000007", "00010000", "0000000a 00030000 6100", "0000000a 00030000 0061"})
  void faultyStartupPacketIsRefused(String packet) {
    assertThatThrownBy(() -> StartupPacket.read(hex(packet))).isInstanceOf(ProtocolException.class);
  }
}
