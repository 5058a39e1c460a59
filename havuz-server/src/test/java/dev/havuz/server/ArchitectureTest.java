package dev.havuz.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.havuz.server.config.Setting;
import dev.havuz.server.config.Settings;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The boundaries between modules, and the house rules that a compiler cannot hold. */
class ArchitectureTest {
  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.havuz");

  @Test
  void thePoolKnowsNoNettyIoOrPostgres() {
    classes()
        .that()
        .resideInAPackage("dev.havuz.pool..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "dev.havuz.pool..", "java.lang..", "java.util..", "java.time", "org.jspecify..")
        .check(CODE);
  }

  @Test
  void thePoolIsGivenItsTime() {
    noClasses()
        .that()
        .resideInAPackage("dev.havuz.pool..")
        .should()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(CODE);
  }

  @Test
  void theWireModuleKnowsOnlyBuffers() {
    classes()
        .that()
        .resideInAPackage("dev.havuz.pgwire..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "dev.havuz.pgwire..", "java..", "io.netty.buffer", "io.netty.util", "org.jspecify..")
        .check(CODE);
  }

  /** A wire client that shared code with the proxy would share its mistakes. */
  @Test
  void theTestkitAndTheProductShareNothing() {
    noClasses()
        .that()
        .resideInAPackage("dev.havuz.testkit..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "dev.havuz.pool..", "dev.havuz.pgwire..", "dev.havuz.server..", "io.netty..")
        .check(CODE);
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.havuz.testkit..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.havuz.testkit..")
        .check(CODE);
  }

  @Test
  void theServersPackagesHaveNoCycles() {
    slices().matching("dev.havuz.(**)").should().beFreeOfCycles().check(CODE);
  }

  /** One that has no meaning here is declared as such, and has no constant. */
  @Test
  void noSettingIsSilentlyIgnored() {
    // These declare, check or preset a value, which does not yet make it take effect.
    Set<String> bookkeepers =
        Stream.of("Settings", "Review", "UrlLoader")
            .map(name -> Settings.class.getPackageName() + "." + name)
            .collect(Collectors.toSet());

    assertThat(CODE.get(Settings.class).getFields())
        .filteredOn(field -> field.getRawType().isEquivalentTo(Setting.class))
        .isNotEmpty()
        .filteredOn(
            field ->
                field.getAccessesToSelf().stream()
                    .allMatch(access -> bookkeepers.contains(access.getOriginOwner().getName())))
        .as("settings that nothing reads")
        .isEmpty();
  }

  @Test
  void nothingStaticChanges() {
    fields().that().areStatic().should().beFinal().check(CODE);
    noFields()
        .that()
        .areStatic()
        .should()
        .haveRawType(JavaClass.Predicates.resideInAPackage("java.util.concurrent.."))
        .check(CODE);
  }

  @Test
  void caseIsNotFoldedByTheLocale() {
    noClasses()
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                "folds case by the locale",
                access ->
                    access
                        .getTarget()
                        .getFullName()
                        .matches("java\\.lang\\.String\\.to(Lower|Upper)Case\\(\\)")))
        .check(CODE);
  }
}
