package dev.havuz.server.session;

/** Why a client keeps its backend while it is idle. */
enum Pin {
  ADVISORY_LOCK("advisory lock"),
  TEMP("temporary object"),
  CURSOR("WITH HOLD cursor"),
  LISTEN("LISTEN that cannot be shared"),
  STATEMENT("prepared statement that cannot be repeated"),
  SETTING("setting that the login user cannot make"),
  COMPUTED_SETTING("setting with a computed name"),
  SEED("random seed"),
  LIBRARY("state that no reset removes"),
  UNREAD("state that could not be read");

  private final String reason;

  Pin(String reason) {
    this.reason = reason;
  }

  @Override
  public String toString() {
    return reason;
  }
}
