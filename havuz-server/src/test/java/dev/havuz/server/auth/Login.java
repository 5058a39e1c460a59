package dev.havuz.server.auth;

import java.util.ArrayList;
import java.util.List;

/** One whole login, with our side for servers playing the client of our side for clients. */
final class Login {
  final List<Integer> codes = new ArrayList<>();
  ScramSalt salt;
  boolean verifierWasExpensive;
  boolean proverWasExpensive;
  ClientStep verdict;
  ServerStep prover;

  Login(ClientStep start, ServerStep.Waiting first) {
    verdict = start;
    prover = first;
    while (verdict instanceof ClientStep.Challenge challenge) {
      deliver(challenge.request());
      if (!(prover instanceof ServerStep.Waiting waiting)) {
        return;
      }
      verdict = challenge.answer(waiting.reply());
    }
    if (verdict instanceof ClientStep.Expensive expensive) {
      verifierWasExpensive = true;
      verdict = expensive.work().get();
    }
    if (verdict instanceof ClientStep.Accepted accepted) {
      if (accepted.last() != null) {
        deliver(accepted.last());
      }
      deliver(new ClientStep.Request(AuthCode.OK, new byte[0]));
    }
  }

  boolean succeeded() {
    return verdict instanceof ClientStep.Accepted && prover instanceof ServerStep.Done;
  }

  ScramKeys keys() {
    return ((ClientStep.Accepted) verdict).keys();
  }

  ClientStep.Refused refusal() {
    return (ClientStep.Refused) verdict;
  }

  private void deliver(ClientStep.Request request) {
    codes.add(request.code());
    if (request.code() == AuthCode.SASL_CONTINUE) {
      try {
        salt = ScramMessages.ServerFirst.parse(request.payload()).salt();
      } catch (MalformedMessage e) {
        throw new AssertionError(e);
      }
    }
    prover = ((ServerStep.Waiting) prover).on(request.code(), request.payload());
    if (prover instanceof ServerStep.Expensive expensive) {
      proverWasExpensive = true;
      prover = expensive.work().get();
    }
  }
}
