package dev.havuz.server.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.config.Config;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.epoll.EpollSocketChannelConfig;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Each {@code tcp_*} setting, read back from the kernel. */
@EnabledOnOs(OS.LINUX)
class TcpOptionsTest {
  private Config config;

  @BeforeEach
  void load(@TempDir Path dir) throws Exception {
    String ini =
        """
        [pgbouncer]
        tcp_keepidle = 11
        tcp_keepintvl = 12
        tcp_keepcnt = 13
        tcp_user_timeout = 14000
        tcp_socket_buffer = 15000
        """;
    config = Config.load(Files.writeString(dir.resolve("h.ini"), ini));
  }

  @Test
  void onEpoll() {
    Epoll.ensureAvailability();
    EpollSocketChannel channel = new EpollSocketChannel();
    try {
      TcpOptions.apply(config, channel);

      EpollSocketChannelConfig socket = channel.config();
      assertThat(socket.isKeepAlive()).isTrue();
      assertThat(
              List.of(
                  socket.getTcpKeepIdle(),
                  socket.getTcpKeepIntvl(),
                  socket.getTcpKeepCnt(),
                  socket.getTcpUserTimeout()))
          .containsExactly(11, 12, 13, 14000);
      // Linux doubles it, for its own bookkeeping.
      assertThat(socket.getReceiveBufferSize()).isEqualTo(2 * 15000);
      assertThat(socket.getSendBufferSize()).as("raised to the least").isEqualTo(2 * 65536);
    } finally {
      channel.unsafe().closeForcibly();
    }
  }

  @Test
  void onNio() {
    NioSocketChannel channel = new NioSocketChannel();
    try {
      TcpOptions.apply(config, channel);

      assertThat(
              Stream.of(
                      ExtendedSocketOptions.TCP_KEEPIDLE,
                      ExtendedSocketOptions.TCP_KEEPINTERVAL,
                      ExtendedSocketOptions.TCP_KEEPCOUNT)
                  .map(option -> channel.config().getOption(NioChannelOption.of(option))))
          .containsExactly(11, 12, 13);
    } finally {
      channel.unsafe().closeForcibly();
    }
  }
}
