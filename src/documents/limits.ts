export const MIB = 1024 * 1024;

export const MAX_FILE_BYTES = 128 * MIB;

/** Levels of lists and maps. The schemas inside large CRDs reach about 30. */
export const MAX_DEPTH = 100;

/** How many values the aliases of one document may add to those that are written out. */
export const MAX_ALIASED_VALUES = 1_000_000;

export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep, which is the limit`;
export const TOO_MANY_ALIASED = `aliases expand to more than ${MAX_ALIASED_VALUES} values, which is the limit`;

/**
 * The limit that a value passes when its aliases are followed, if any. It stops at the first excess,
 * so it ends quickly on a value that contains itself or doubles at every level.
 */
export function exceededLimit(root: unknown, maxValues: number): string | undefined {
  let remaining = maxValues;
  const visit = (value: unknown, depth: number): string | undefined => {
    if (--remaining < 0) return TOO_MANY_ALIASED;
    if (typeof value !== 'object' || value === null) return undefined;
    if (depth > MAX_DEPTH) return TOO_DEEP;
    for (const child of Array.isArray(value) ? value : Object.values(value)) {
      const excess = visit(child, depth + 1);
      if (excess) return excess;
    }
    return undefined;
  };
  return visit(root, 1);
}
