package dev.havuz.testkit.wire;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** Writes in pieces, so that the reader meets messages that are cut short. */
public final class FragmentingStream extends OutputStream {
  /** Without a pause the kernel joins the pieces again before the reader wakes. */
  private static final long PAUSE_NANOS = 20_000;

  private final OutputStream out;
  private final IntSupplier sizes;

  /** Cuts each write into pieces of the supplied sizes. */
  public FragmentingStream(OutputStream out, IntSupplier sizes) {
    this.out = out;
    this.sizes = sizes;
  }

  /** Sizes that leave every write whole. */
  public static IntSupplier whole() {
    return () -> Integer.MAX_VALUE;
  }

  /** Repeatable sizes: mostly a few bytes, and now and then enough to get a long message over. */
  public static IntSupplier randomSizes(long seed) {
    Random random = new Random(seed);
    return () -> 1 + random.nextInt(random.nextInt(16) == 0 ? 8192 : 8);
  }

  @Override
  public void write(int value) throws IOException {
    out.write(value);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      if (done > 0) {
        LockSupport.parkNanos(PAUSE_NANOS);
      }
      int size = Math.min(sizes.getAsInt(), length - done);
      out.write(bytes, offset + done, size);
      done += size;
    }
  }
}
