package dev.havuz.server.cli;

import dev.havuz.server.Supervisor;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.LogFormat;
import dev.havuz.server.config.Settings;
import dev.havuz.server.observe.Logs;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the log and the service manager in step with a pooler. */
final class Service implements Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Service.class);

  private final Logs logs;
  private final boolean verbose;
  private List<?> syslogInUse = List.of();

  Service(Logs logs, boolean verbose) {
    this.logs = logs;
    this.verbose = verbose;
  }

  void openLogs(Config config) throws ConfigException {

    boolean wanted = config.get(Settings.SYSLOG);
    String ident = config.get(Settings.SYSLOG_IDENT);
    String facility = config.get(Settings.SYSLOG_FACILITY);
    logs.setJson(config.get(Settings.LOG_FORMAT) == LogFormat.JSON);
    try {
      if (!List.of(wanted, ident, facility).equals(syslogInUse)) {
        logs.setSyslog(wanted ? new Syslog(Libc.load(), ident, facility) : null);
        syslogInUse = List.of(wanted, ident, facility);
      }
      logs.setFile(config.get(Settings.LOGFILE));
      logs.setVerbose(verbose || config.get(Settings.VERBOSE) > 0);
    } catch (LinkageError e) {
      throw config.error(Settings.SYSLOG, "cannot load native code: " + e.getMessage());
    } catch (IOException e) {
      throw config.error(Settings.LOGFILE, "cannot write the file: " + e.getMessage());
    }
  }

  @Override
  public void reloading() {
    Systemd.send("RELOADING=1\nMONOTONIC_USEC=" + TimeUnit.NANOSECONDS.toMicros(System.nanoTime()));
  }

  @Override
  public void configured(Config config) {
    try {
      openLogs(config);
    } catch (ConfigException e) {
      LOG.warn("the log stays as it was: {}", e.getMessage());
    }
  }

  @Override
  public void ready() {
    Systemd.send("READY=1");
  }

  @Override
  public void status(String summary) {
    Systemd.send("STATUS=" + summary);
  }

  @Override
  public void stopping() {
    Systemd.send("STOPPING=1");
  }
}
