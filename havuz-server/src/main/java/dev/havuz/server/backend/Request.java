package dev.havuz.server.backend;

import static dev.havuz.pgwire.BackendMessage.BIND_COMPLETE;
import static dev.havuz.pgwire.BackendMessage.CLOSE_COMPLETE;
import static dev.havuz.pgwire.BackendMessage.COMMAND_COMPLETE;
import static dev.havuz.pgwire.BackendMessage.COPY_DATA;
import static dev.havuz.pgwire.BackendMessage.COPY_DONE;
import static dev.havuz.pgwire.BackendMessage.COPY_IN_RESPONSE;
import static dev.havuz.pgwire.BackendMessage.COPY_OUT_RESPONSE;
import static dev.havuz.pgwire.BackendMessage.DATA_ROW;
import static dev.havuz.pgwire.BackendMessage.EMPTY_QUERY_RESPONSE;
import static dev.havuz.pgwire.BackendMessage.FUNCTION_CALL_RESPONSE;
import static dev.havuz.pgwire.BackendMessage.NO_DATA;
import static dev.havuz.pgwire.BackendMessage.PARAMETER_DESCRIPTION;
import static dev.havuz.pgwire.BackendMessage.PARSE_COMPLETE;
import static dev.havuz.pgwire.BackendMessage.PORTAL_SUSPENDED;
import static dev.havuz.pgwire.BackendMessage.READY_FOR_QUERY;
import static dev.havuz.pgwire.BackendMessage.ROW_DESCRIPTION;

import dev.havuz.pgwire.FrontendMessage;
import org.jspecify.annotations.Nullable;

/** What a ledger entry stands for, and which messages answer it. */
public enum Request {
  PARSE(PARSE_COMPLETE),
  BIND(BIND_COMPLETE),
  CLOSE(CLOSE_COMPLETE),
  DESCRIBE(ROW_DESCRIPTION, NO_DATA),
  EXECUTE(COMMAND_COMPLETE, EMPTY_QUERY_RESPONSE, PORTAL_SUSPENDED),
  SYNC(READY_FOR_QUERY),
  QUERY(READY_FOR_QUERY),
  FUNCTION_CALL(READY_FOR_QUERY),
  /** A CopyDone or CopyFail. It has no answer, but tells which Syncs a COPY swallowed. */
  COPY_END,
  /** No message at all. It is settled as soon as everything before it is. */
  MARK;

  @SuppressWarnings("ImmutableEnumChecker") // Never written to.
  private final byte[] endings;

  Request(byte... endings) {
    this.endings = endings;
  }

  /** The entry for a client's message, or null if the message needs none. */
  public static @Nullable Request of(byte frontendType) {
    return switch (frontendType) {
      case FrontendMessage.PARSE -> PARSE;
      case FrontendMessage.BIND -> BIND;
      case FrontendMessage.CLOSE -> CLOSE;
      case FrontendMessage.DESCRIBE -> DESCRIBE;
      case FrontendMessage.EXECUTE -> EXECUTE;
      case FrontendMessage.SYNC -> SYNC;
      case FrontendMessage.QUERY -> QUERY;
      case FrontendMessage.FUNCTION_CALL -> FUNCTION_CALL;
      case FrontendMessage.COPY_DONE, FrontendMessage.COPY_FAIL -> COPY_END;
      default -> null;
    };
  }

  boolean isAnswered() {
    return endings.length > 0;
  }

  /** Whether an error in it makes the server skip to the next Sync. */
  boolean isExtended() {
    return isAnswered() && !isEndedBy(READY_FOR_QUERY);
  }

  boolean isEndedBy(byte type) {
    for (byte ending : endings) {
      if (ending == type) {
        return true;
      }
    }
    return false;
  }

  /** Whether this message can come before the one that ends the answer. */
  boolean isContinuedBy(byte type) {
    return switch (type) {
      case DATA_ROW, COPY_DATA, COPY_DONE, COPY_IN_RESPONSE, COPY_OUT_RESPONSE ->
          this == EXECUTE || this == QUERY;
      case ROW_DESCRIPTION, COMMAND_COMPLETE, EMPTY_QUERY_RESPONSE -> this == QUERY;
      case PARAMETER_DESCRIPTION -> this == DESCRIBE;
      case FUNCTION_CALL_RESPONSE -> this == FUNCTION_CALL;
      default -> false;
    };
  }
}
