package dev.havuz.jdbc;

import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.FilterReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Makes a large object and its streams die with their loan. PostgreSQL's call the server at each
 * use, and would do so in the next borrower's transaction.
 */
final class LargeObjects implements InvocationHandler {
  private final Object object;
  private final ConnectionHandle loan;

  private LargeObjects(Object object, ConnectionHandle loan) {
    this.object = object;
    this.loan = loan;
  }

  static Object guard(Object blobOrClob, ConnectionHandle loan) {
    Class<?>[] type = {blobOrClob instanceof Blob ? Blob.class : Clob.class};
    return Proxy.newProxyInstance(
        LargeObjects.class.getClassLoader(), type, new LargeObjects(blobOrClob, loan));
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("equals")) {
      return proxy == arguments[0];
    }
    if (loan.isReturned() && method.getName().equals("free")) {
      return null;
    }
    if (method.getDeclaringClass() != Object.class) {
      loan.checkOpen();
    }
    try {
      Object result = method.invoke(object, arguments);
      if (result instanceof InputStream in) {
        return new Input(in);
      }
      if (result instanceof OutputStream out) {
        return new Output(out);
      }
      return result instanceof Reader reader ? new Text(reader) : result;
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }

  private <T> T live(T stream) throws IOException {
    try {
      loan.checkOpen();
      return stream;
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private final class Input extends FilterInputStream {
    Input(InputStream in) {
      super(in);
    }

    @Override
    public int read() throws IOException {
      return live(in).read();
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      return live(in).read(bytes, offset, length);
    }

    @Override
    public long skip(long count) throws IOException {
      return live(in).skip(count);
    }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized")
    public void reset() throws IOException {
      live(in).reset();
    }

    @Override
    public void close() throws IOException {
      if (!loan.isReturned()) {
        in.close();
      }
    }
  }

  /** Closing it late fails, because what it still holds is lost. */
  private final class Output extends FilterOutputStream {
    Output(OutputStream out) {
      super(out);
    }

    @Override
    public void write(int one) throws IOException {
      live(out).write(one);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      live(out).write(bytes, offset, length);
    }

    @Override
    public void flush() throws IOException {
      live(out).flush();
    }

    @Override
    public void close() throws IOException {
      live(out).close();
    }
  }

  private final class Text extends FilterReader {
    Text(Reader in) {
      super(in);
    }

    @Override
    public int read() throws IOException {
      return live(in).read();
    }

    @Override
    public int read(char[] text, int offset, int length) throws IOException {
      return live(in).read(text, offset, length);
    }

    @Override
    public long skip(long count) throws IOException {
      return live(in).skip(count);
    }

    @Override
    public void close() throws IOException {
      if (!loan.isReturned()) {
        in.close();
      }
    }
  }
}
