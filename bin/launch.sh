# shellcheck shell=sh
# Finds Java and keeps the build fresh, for bin/havuz and the run scripts. They set $root, the checkout.

: "${root:?}"
oldest_java=17
build_lock=$root/target/build.lock

say() {
  printf 'havuz: %s\n' "$*" >&2
}

die() {
  say "$@"
  exit 1
}

# Sets $java, and $native_flags, which let Netty use JNI and Unsafe without a warning.
find_java() {
  if [ -n "${JAVA_HOME-}" ]; then
    java=$JAVA_HOME/bin/java
    [ -x "$java" ] || die "JAVA_HOME is $JAVA_HOME, which has no bin/java; point it at a JDK, or unset it"
  else
    java=$(command -v java) || die "no Java found; install a JDK $oldest_java or later, or set JAVA_HOME"
  fi
  version=$(java_version)
  major=${version%%[!0-9]*}
  [ -n "$major" ] || die "$java does not run; install a JDK $oldest_java or later, or set JAVA_HOME"
  [ "$major" -ge "$oldest_java" ] ||
    die "$java is Java $version; install a JDK $oldest_java or later, or point JAVA_HOME at one"
  native_flags=--enable-native-access=ALL-UNNAMED
  if [ "$major" -ge 23 ]; then
    native_flags="$native_flags --sun-misc-unsafe-memory-access=allow"
  fi
}

java_home() {
  binary=$(readlink -f -- "$java" 2>/dev/null) || binary=$java
  printf '%s' "${binary%/bin/java}"
}

# Asking Java costs a start of the JVM, so that is only for shims, which have no release file.
java_version() {
  release=$(java_home)/release
  if [ -r "$release" ]; then
    sed -n 's/^JAVA_VERSION="\(.*\)"$/\1/p' "$release"
  else
    "$java" -version 2>&1 | sed -n 's/^[a-z]* version "\([^"]*\)".*/\1/p'
  fi
}

# class_path MODULE
class_path() {
  printf '%s' "$root/$1/target/$1.jar:$root/$1/target/lib/*"
}

# exec_tool MODULE MAIN_CLASS [ARGUMENT]...
# For the programs that run beside Havuz, and should take little from it.
exec_tool() {
  ensure_built "$1"
  tool_path=$(class_path "$1")
  shift
  # Java has no way to tell that works in all its versions.
  terminal=false
  [ ! -t 1 ] || terminal=true
  # shellcheck disable=SC2086 # The flags are meant to be split.
  exec "$java" $native_flags -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+PerfDisableSharedMem \
    "-Dhavuz.root=$root" -Dhavuz.terminal=$terminal -cp "$tool_path" "$@"
}

# ensure_built MODULE
ensure_built() {
  # Maven writes this file last, so a build that was cut short has none.
  stamp=$root/$1/target/lib/contents.txt
  if is_fresh "$1"; then
    return
  elif [ ! -w "$root" ]; then
    [ -f "$stamp" ] || die "$root is not built, and you cannot write there; run this once as its owner"
  elif command -v mvn >/dev/null; then
    build "$1"
  elif [ -f "$stamp" ]; then
    say "the sources have changed, but there is no mvn on PATH; running the last build"
  else
    die "the first run needs Maven to build, and there is no mvn on PATH; install Maven"
  fi
}

# Folders count too, since a deleted source shows only there.
is_fresh() {
  [ -f "$stamp" ] && [ -z "$(
    cd "$root" && find pom.xml havuz-*/pom.xml havuz-*/src/main "$1/pom.xml" "$1/src/main" \
      -newer "$stamp" 2>/dev/null
  )" ]
}

build() {
  maven=
  trap abandon_build EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  lock_build
  is_fresh "$1" || run_maven "$1"
  rm -f "$build_lock"
  trap - EXIT HUP INT TERM
}

# In the background, because a shell runs no trap while it has a command in the foreground.
run_maven() {
  say "building $1"
  (cd "$root" && exec mvn -B -q -Dquick -Dmaven.test.skip -pl "$1" -am package) </dev/null >&2 &
  maven=$!
  status=0
  wait "$maven" || status=$?
  maven=
  [ "$status" -eq 0 ] || die "the build failed; it needs a full JDK, and Maven Central on first use"
}

abandon_build() {
  if [ -n "$maven" ]; then
    kill "$maven" 2>/dev/null || :
    wait "$maven" || :
  fi
  [ "$(lock_owner)" != $$ ] || rm -f "$build_lock"
}

# The lock is a link to its owner's pid: one atomic step takes it and says whose it is.
lock_build() {
  mkdir -p "$root/target"
  [ -w "$root/target" ] || die "cannot build: $root/target belongs to another user"
  waited=0
  until ln -s $$ "$build_lock" 2>/dev/null; do
    [ "$waited" -ne 1 ] || say "waiting for the build of process $(lock_owner)"
    [ "$waited" -lt 900 ] || die "gave up waiting; if no build is running, remove $build_lock*"
    break_dead_lock
    sleep 1
    waited=$((waited + 1))
  done
}

lock_owner() {
  readlink "$build_lock" || :
}

# One waiter at a time, or a slow one would remove the lock that a quick one has just taken.
break_dead_lock() {
  mkdir "$build_lock.check" 2>/dev/null || return 0
  owner=$(lock_owner)
  if [ -n "$owner" ] && ! is_another_process "$owner"; then
    rm -f "$build_lock"
  fi
  rmdir "$build_lock.check"
}

# A restarted container gives out the same pids again, and kill cannot see other users' processes.
is_another_process() {
  [ "$1" != $$ ] && { [ -d "/proc/$1" ] || ps -p "$1" >/dev/null 2>&1; }
}
