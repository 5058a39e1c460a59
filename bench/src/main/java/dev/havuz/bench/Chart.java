package dev.havuz.bench;

import java.util.Formatter;
import java.util.Locale;
import java.util.Map;

/** Draws ratios of throughput as SVG bars, each with its range over the rounds. */
final class Chart {
  private static final int LABEL_WIDTH = 170;
  private static final int PLOT_WIDTH = 480;
  private static final int ROW_HEIGHT = 20;
  private static final int TOP = 36;

  private Chart() {}

  static String of(String title, Map<String, Spread> ratios) {
    double scale =
        PLOT_WIDTH / Math.max(1, ratios.values().stream().mapToDouble(Spread::max).max().orElse(1));
    int bottom = TOP + ratios.size() * ROW_HEIGHT;
    Formatter svg = new Formatter(Locale.ROOT);
    svg.format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>\n",
        LABEL_WIDTH + PLOT_WIDTH + 50, bottom + 24);
    svg.format("<rect width='100%%' height='100%%' fill='white'/>\n");
    svg.format("<text x='%d' y='20' font-weight='bold'>%s</text>\n", LABEL_WIDTH, title);
    int y = TOP;
    for (Map.Entry<String, Spread> row : ratios.entrySet()) {
      addBar(svg, row.getKey(), row.getValue(), y, scale);
      y += ROW_HEIGHT;
    }
    double parity = LABEL_WIDTH + scale;
    svg.format(
        "<path d='M%.0f %dV%d' stroke='black' stroke-dasharray='3'/>\n",
        parity, TOP - 4, bottom + 4);
    svg.format("<text x='%.0f' y='%d' text-anchor='middle'>equal</text>\n", parity, bottom + 18);
    return svg + "</svg>\n";
  }

  private static void addBar(Formatter svg, String name, Spread ratio, int y, double scale) {
    double end = LABEL_WIDTH + ratio.max() * scale;
    svg.format("<text x='%d' y='%d' text-anchor='end'>%s</text>\n", LABEL_WIDTH - 8, y + 12, name);
    svg.format(
        "<rect x='%d' y='%d' width='%.0f' height='15' fill='%s'/>\n",
        LABEL_WIDTH, y, ratio.median() * scale, ratio.median() < 1 ? "#e8a15c" : "#7fb2dd");
    svg.format(
        "<path d='M%.0f %dH%.0f' stroke='black'/>\n",
        LABEL_WIDTH + ratio.min() * scale, y + 8, end);
    svg.format(
        "<text x='%.0f' y='%d'>%.2f</text>\n",
        Math.max(end, LABEL_WIDTH + scale) + 6, y + 12, ratio.median());
  }
}
