package dev.havuz.jdbc;

/** What one borrower did that must be undone. Its threads write here, and the closing one reads. */
final class Traces {
  /** Whether it ran any SQL. */
  boolean ran;

  /** Whether it may have done so since its last commit or rollback. */
  boolean uncommitted;

  /** Whether it had one of the driver's own objects, and so may have done anything unseen. */
  boolean unwrapped;

  Residue residue = Residue.NONE;

  /** One {@link Attribute#bit} for each that may differ from how it was lent. */
  int changed;
}
