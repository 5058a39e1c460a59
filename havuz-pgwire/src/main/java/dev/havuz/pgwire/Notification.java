package dev.havuz.pgwire;

/** The body of a NotificationResponse, in wire strings. */
public record Notification(int pid, String channel, String payload) {
  public static Notification read(BodyReader body) {
    return new Notification(body.int32(), body.wireString(), body.wireString());
  }

  public Notification from(int sender) {
    return sender == pid ? this : new Notification(sender, channel, payload);
  }
}
