package dev.havuz.server.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;

/** Finds what a mistyped word was meant to be. The results continue an error message. */
final class Suggestion {
  private Suggestion() {}

  /** The nearest of the words if one is near, else all of them. */
  static String among(String typed, Collection<String> words) {
    return nearest(typed, words).orElse("; use one of " + String.join(", ", words));
  }

  static Optional<String> nearest(String typed, Collection<String> words) {
    int allowed = Math.max(2, typed.length() / 4);
    return words.stream()
        .min(Comparator.comparingInt(word -> editDistance(typed, word)))
        .filter(word -> editDistance(typed, word) <= allowed)
        .map(word -> "; did you mean " + word + "?");
  }

  private static int editDistance(String a, String b) {
    int[] row = new int[b.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
    for (int i = 0; i < a.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replace = diagonal + (a.charAt(i) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
