package dev.havuz.server.net;

import com.sun.security.auth.module.UnixSystem;
import io.netty.channel.Channel;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.kqueue.KQueueDomainSocketChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import jdk.net.ExtendedSocketOptions;
import jdk.net.UnixDomainPrincipal;
import org.jspecify.annotations.Nullable;

/** The account that this process runs as. The uid is negative if it is not known. */
record SystemUser(long uid, @Nullable String name) {
  /** Asks the system's user database, which may block. */
  static SystemUser current() {
    UnixSystem system = new UnixSystem();
    if (system.getUsername() != null) {
      return new SystemUser(system.getUid(), system.getUsername());
    }
    // For a uid without an entry, which is common in containers, the JDK answers with root's.
    try {
      return new SystemUser((Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid"), null);
    } catch (IOException unknown) {
      return new SystemUser(-1, null);
    }
  }

  /** Whether the other end of a Unix socket is a process of this account. */
  boolean isPeerOf(Channel channel) {
    Integer peer = uidOfPeer(channel);
    return peer == null
        ? name != null && name.equals(principalOfPeer(channel))
        : Integer.toUnsignedLong(peer) == uid;
  }

  /** The account at the other end of a Unix socket, if it has a name. May block. */
  @Nullable String nameOfPeer(Channel channel) {
    Integer peer = uidOfPeer(channel);
    if (peer == null) {
      return principalOfPeer(channel);
    }
    try {
      return Integer.toUnsignedLong(peer) == uid ? name : UserDatabase.nameOf(peer);
    } catch (LinkageError e) {
      throw new IllegalStateException("cannot load the C library to name uid " + peer, e);
    }
  }

  private static @Nullable Integer uidOfPeer(Channel channel) {
    try {
      if (channel instanceof EpollDomainSocketChannel unix) {
        return unix.peerCredentials().uid();
      }
      return channel instanceof KQueueDomainSocketChannel unix
          ? unix.peerCredentials().uid()
          : null;
    } catch (IOException unknown) {
      return null;
    }
  }

  private static @Nullable String principalOfPeer(Channel channel) {
    UnixDomainPrincipal peer =
        channel instanceof NioDomainSocketChannel
            ? channel.config().getOption(NioChannelOption.of(ExtendedSocketOptions.SO_PEERCRED))
            : null;
    return peer == null ? null : peer.user().getName();
  }
}
