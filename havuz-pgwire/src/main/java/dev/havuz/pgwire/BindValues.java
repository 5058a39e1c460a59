package dev.havuz.pgwire;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What follows the two names in a Bind.
 *
 * @param values wire strings, whatever their format
 */
public record BindValues(
    List<Integer> formats, List<@Nullable String> values, List<Integer> resultFormats) {
  public static final BindValues NONE = new BindValues(List.of(), List.of(), List.of());

  public static BindValues read(BodyReader afterNames) {
    return new BindValues(formats(afterNames), afterNames.values(), formats(afterNames));
  }

  private static List<Integer> formats(BodyReader body) {
    List<Integer> formats = new ArrayList<>();
    for (int count = body.uint16(); count > 0; count--) {
      formats.add(body.uint16());
    }
    return formats;
  }
}
