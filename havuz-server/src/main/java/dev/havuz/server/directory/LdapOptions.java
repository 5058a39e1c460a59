package dev.havuz.server.directory;

import com.unboundid.ldap.sdk.Filter;
import com.unboundid.ldap.sdk.LDAPException;
import com.unboundid.ldap.sdk.LDAPURL;
import com.unboundid.ldap.sdk.RDN;
import com.unboundid.ldap.sdk.SearchScope;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The options of an {@code ldap} line of {@code pg_hba.conf}, checked. */
final class LdapOptions {
  private static final String USER_MARK = "$username";
  private static final List<String> SIMPLE_BIND = List.of("ldapprefix", "ldapsuffix");
  private static final List<String> SEARCH =
      List.of(
          "ldapbasedn", "ldapbinddn", "ldapbindpasswd", "ldapsearchattribute", "ldapsearchfilter");
  private static final List<String> OTHERS =
      List.of("ldapurl", "ldapserver", "ldapport", "ldapscheme", "ldaptls", "ldapcafile");

  record Server(String host, int port) {}

  private final Map<String, String> options = new HashMap<>();
  private final List<Server> servers;
  private SearchScope scope = SearchScope.SUB;

  /** Throws {@link IllegalArgumentException} with words for the operator. */
  LdapOptions(Map<String, String> given) {
    String url = given.get("ldapurl");
    if (url != null) {
      takeUrl(url);
    }
    options.putAll(given);
    checkNames();
    checkOneOf("ldapscheme", "ldap", "ldaps");
    checkOneOf("ldaptls", "0", "1");
    checkMode();
    servers = readServers();
  }

  List<Server> servers() {
    return servers;
  }

  /** Whether connections begin with TLS. */
  boolean isLdaps() {
    return get("ldapscheme").equals("ldaps");
  }

  boolean startsTls() {
    return get("ldaptls").equals("1");
  }

  /** Whether the user's entry is searched for, rather than named by prefix and suffix. */
  boolean searches() {
    return options.containsKey("ldapbasedn");
  }

  SearchScope scope() {
    return scope;
  }

  /** The value of an option, or an empty string. */
  String get(String option) {
    return options.getOrDefault(option, "");
  }

  /** The name to bind as. Outside a DN, such as in {@code user@domain}, nothing is special. */
  String bindName(String user) {
    String prefix = get("ldapprefix");
    String name = prefix.contains("=") ? new RDN("x", user).toString().substring(2) : user;
    return prefix + name + get("ldapsuffix");
  }

  Filter filter(String user) throws LDAPException {
    String template = options.get("ldapsearchfilter");
    return template == null
        ? Filter.createEqualityFilter(options.getOrDefault("ldapsearchattribute", "uid"), user)
        : Filter.create(template.replace(USER_MARK, Filter.encodeValue(user)));
  }

  private void takeUrl(String text) {
    LDAPURL url;
    try {
      url = new LDAPURL(text);
    } catch (LDAPException e) {
      throw new IllegalArgumentException("could not parse LDAP URL: " + e.getMessage(), e);
    }
    options.put("ldapscheme", url.getScheme());
    if (url.hostProvided()) {
      String host = url.getHost();
      options.put("ldapserver", host.contains(":") ? "[" + host + "]" : host);
    }
    if (url.portProvided()) {
      options.put("ldapport", Integer.toString(url.getPort()));
    }
    if (!url.getBaseDN().isNullDN()) {
      options.put("ldapbasedn", url.getBaseDN().toString());
    }
    if (url.attributesProvided()) {
      options.put("ldapsearchattribute", url.getAttributes()[0]);
    }
    if (url.filterProvided()) {
      options.put("ldapsearchfilter", url.getFilter().toString());
    }
    scope = url.getScope();
  }

  private void checkNames() {
    for (String name : options.keySet()) {
      if (Stream.of(SIMPLE_BIND, SEARCH, OTHERS).noneMatch(names -> names.contains(name))) {
        throw new IllegalArgumentException(
            "invalid LDAP option: \"" + name + "\"; a value with a comma needs double quotes");
      }
    }
  }

  private void checkOneOf(String option, String first, String second) {
    if (!List.of(first, second).contains(options.getOrDefault(option, first))) {
      throw new IllegalArgumentException(option + " must be " + first + " or " + second);
    }
  }

  private void checkMode() {
    boolean binds = SIMPLE_BIND.stream().anyMatch(options::containsKey);
    if (binds && SEARCH.stream().anyMatch(options::containsKey)) {
      throw new IllegalArgumentException(
          "cannot mix options for simple bind and search+bind modes");
    }
    if (!binds && !searches()) {
      throw new IllegalArgumentException("ldap needs ldapbasedn, ldapprefix or ldapsuffix");
    }
    if (options.containsKey("ldapsearchattribute") && options.containsKey("ldapsearchfilter")) {
      throw new IllegalArgumentException(
          "cannot use ldapsearchattribute together with ldapsearchfilter");
    }
    try {
      filter("user");
    } catch (LDAPException e) {
      throw new IllegalArgumentException("invalid ldapsearchfilter: " + e.getMessage(), e);
    }
  }

  private List<Server> readServers() {
    if (get("ldapserver").isBlank()) {
      throw new IllegalArgumentException("ldap needs ldapserver, or a host in ldapurl");
    }
    String port = options.getOrDefault("ldapport", isLdaps() ? "636" : "389");
    return Stream.of(get("ldapserver").strip().split("\\s+"))
        .map(server -> server(server.matches(".*:\\d+") ? server : server + ":" + port))
        .toList();
  }

  private static Server server(String hostAndPort) {
    int colon = hostAndPort.lastIndexOf(':');
    String port = hostAndPort.substring(colon + 1);
    if (!port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 65_535) {
      throw new IllegalArgumentException("invalid LDAP port number: \"" + port + "\"");
    }
    return new Server(
        hostAndPort.substring(0, colon).replaceAll("[\\[\\]]", ""), Integer.parseInt(port));
  }
}
