package dev.havuz.server.doctor;

/** One thing that is wrong: where, how that is known, and what to do about it. */
public record Finding(Kind kind, Severity severity, String subject, String evidence, String fix) {
  /** What was found. Scripts match on these names, in lower case. */
  public enum Kind {
    CONFIGURATION,
    CANNOT_CONNECT,
    CANNOT_INSPECT,
    NO_SINGLE_PRIMARY,
    TOO_MANY_CONNECTIONS,
    OUTLIVES_SERVER_TIMEOUT,
    ENDLESS_WAIT,
    MIN_POOL_SIZE_UNDER_WILDCARD,
    NO_AUTHENTICATION,
    CLEAR_TEXT_PASSWORD,
    CLEAR_TEXT_TRAFFIC,
    IDLE_TRANSACTION,
    POLICY_ON_SHARED_LOGIN,
    LOGIN_BYPASSES_POLICIES,
    POLICIES_NOT_ENABLED,
    VIEW_BYPASSES_POLICIES,
    PARTITION_BYPASSES_POLICIES,
    IMMUTABLE_READS_SETTING,
    TENANTS_SHARE_ROWS,
    TENANT_QUERY_INCONCLUSIVE
  }

  /** A serious finding fails the command. */
  public enum Severity {
    SERIOUS,
    WARNING;

    static Severity seriousIf(boolean serious) {
      return serious ? SERIOUS : WARNING;
    }
  }
}
