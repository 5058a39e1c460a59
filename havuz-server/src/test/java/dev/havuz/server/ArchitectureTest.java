package dev.havuz.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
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
